"""Serves the public and the final board, as a page, as JSON and as CSV."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from flask import Blueprint, Flask, Response, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_compress import Compress
from markupsafe import Markup
from werkzeug.exceptions import NotFound

from grader.assignments.registry import words_of
from grader.config import AssignmentConfig
from grader.course.ranks.boards import Board
from grader.course.ranks.ranking import DIGITS, OVERALL
from grader.course.snapshot import Snapshot, snapshot
from grader.wording import figures
from grader.wording.plural import count
from leaderboard import addresses, board_formats, filters
from leaderboard.board_formats import BoardTables, Heading, Standing

Written = TypeVar("Written")

pages = Blueprint("board", __name__)
pages.add_app_template_filter(count, "counted")
pages.add_app_template_filter(figures.ratio)


def compress_replies(app: Flask) -> None:
    """Only the board is large enough to need it. The levels are the quickest, since each reply is compressed anew."""
    app.config.update(
        COMPRESS_REGISTER=False,
        COMPRESS_MIMETYPES=["text/html", "text/csv", "application/json"],
        COMPRESS_LEVEL=1,
        COMPRESS_BR_LEVEL=0,
        COMPRESS_ZSTD_LEVEL=1,
    )
    app.after_request_funcs[pages.name].append(Compress(app).after_request)


class Unpublished(NotFound):
    description = "The final board appears when the TA publishes it."


@pages.before_request
def _keep_strangers_out() -> ResponseReturnValue | None:
    if g.person or not filters.assignment().board.members_only:
        return None
    return render_template("sign_in.html", members_only=True), 403


@pages.get("/")
def index() -> ResponseReturnValue:
    return _page(final=False)


@pages.get("/final")
def final() -> ResponseReturnValue:
    try:
        return _page(final=True)
    except Unpublished:
        return Response("" if "live" in request.args else render_template("board/awaited.html"), 404)


@pages.get("/board.json")
def as_json() -> Response:
    return _download(board_formats.as_json, "application/json")


@pages.get("/board.csv")
def as_csv() -> Response:
    reply = _download(_csv, "text/csv")
    name = addresses.file_name("final.csv" if _wants_final() else "board.csv")
    reply.headers.set("Content-Disposition", "attachment", filename=name)
    return reply


def _download(write: Callable[[Board, Heading], bytes], mimetype: str) -> Response:
    reply = Response(_shown(write, _wants_final()).written, mimetype=mimetype)
    reply.add_etag(weak=True)
    reply.make_conditional(request)
    return reply


def _wants_final() -> bool:
    which = request.args.get("board", "public")
    if which not in ("public", "final"):
        abort(404, "The boards are public and final.")
    return which == "final"


@dataclass(frozen=True)
class _Shown(Generic[Written]):
    """All that a reply needs of one snapshot, so that no reader in a crowd has to wait for the next."""

    board: Board
    heading: Heading
    written: Written
    config: AssignmentConfig
    teams: dict[int, int]
    has_public_board: bool
    parts: dict[Hashable, Markup] = field(default_factory=dict)
    """These parts of the page are the same for every reader."""


def _shown(write: Callable[[Board, Heading], Written], final: bool) -> _Shown[Written]:
    """A TA always gets the board of this moment, and their preview never enters what the crowd shares."""
    is_staff = bool(g.person and g.person.is_staff)

    def make(last: _Shown[Written] | None) -> _Shown[Written] | None:
        current = snapshot(addresses.database())
        if final and not (is_staff or current.published):
            return None
        board = current.results.final if final else current.public_board
        heading = Heading(current.config.title, _standing(current))
        written = last.written if last and last.board is board and last.heading == heading else write(board, heading)
        return _Shown(board, heading, written, current.config, current.shown_teams, bool(current.public_board.periods))

    if made := addresses.database().cache.get((write, final, is_staff), make, may_lag=not is_staff):
        return made
    raise Unpublished


def _standing(current: Snapshot) -> Standing:
    if not current.published:
        return Standing.UNPUBLISHED
    return Standing.FINAL if current.published.book.final else Standing.PROVISIONAL


class Unscored(NamedTuple):
    board: Board
    standing: Standing


def _tables(board: Board, heading: Heading) -> BoardTables | Unscored:
    return BoardTables(board, heading) if board.periods else Unscored(board, heading.standing)


def _page_without_scores(unscored: Unscored) -> ResponseReturnValue:
    """An open page loads itself again once its status changes, which is when there is a board to show."""
    if not unscored.board.final and unscored.standing is not Standing.UNPUBLISHED:
        return redirect(url_for(".final", **request.args))  # type: ignore[arg-type]
    if "live" in request.args:
        return Response("", 404)
    return render_template("board/none.html", board=unscored.board)


def _csv(board: Board, heading: Heading) -> bytes:
    return board_formats.as_csv(board, heading) if board.periods else b"ranking,rank,name\r\n"


def _page(final: bool) -> ResponseReturnValue:
    """With `?live`, give only the parts that an open page swaps in."""
    shown = _shown(_tables, final)
    tables = shown.written
    if isinstance(tables, Unscored):
        return _page_without_scores(tables)
    contest = tables.contest_named(request.args.get("ranking", OVERALL))
    if contest is None:
        abort(404, f"The rankings are: {', '.join(tables.board.rankings)}.")
    table = tables.of(contest)
    student_id = g.person and shown.teams.get(g.person.student_id, g.person.student_id)
    own = table.ranking.row_of(student_id) if student_id is not None else None
    own_held = student_id in table.ranking.held_students
    tag = f"{table.tag}-{own.name.replace(' ', '-') if own else own_held}"

    shared = {"board": table.board, "ranking": table.ranking, "side": table.side, "contest": contest}

    def part(name: str) -> Markup:
        """Its links differ with how the address names the assignment."""
        key = name, contest, g.named, g.is_term
        if key not in shown.parts:
            about = {"config": shown.config, "standing": table.standing, "has_public_board": shown.has_public_board}
            text = render_template(f"board/{name}.html", baselines=words_of(shown.config).baselines, **shared, **about)
            shown.parts[key] = Markup(text)
        return shown.parts[key]

    def render(template: str) -> Response:
        personal = {"own": own, "own_held": own_held, "tag": tag}
        page = render_template(template, part=part, axis=table.axis, rows=board_formats.ROWS, **shared, **personal)
        return Response(table.within(page), mimetype="text/html")

    if "live" not in request.args:
        return render("board.html")
    reply = Response(status=304) if request.if_none_match.contains_weak(tag) else render("board/live.html")
    reply.set_etag(tag, weak=True)
    return reply


@pages.app_template_filter()
def score(value: float) -> str:
    """Every digit that ranks is shown, so scores that look equal are equal."""
    return figures.short_exponent(f"{value:#.{DIGITS}g}".rstrip("."))


@pages.app_template_filter()
def coverage(share: float) -> str:
    """Only full coverage reads 100%."""
    return "100%" if share == 1 else f"{min(share * 100, 99.9):.1f}%"
