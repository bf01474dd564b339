"""The public and the final board, as a page, as JSON and as CSV."""

import hashlib
from collections.abc import Callable

from flask import Blueprint, Response, abort, current_app, g, render_template, request

from grader.course.ranks.standings import CONTESTS, DIGITS, Board, final_board, is_published, public_board
from grader.plural import count
from leaderboard import auth
from leaderboard.board_forms import Forms

pages = Blueprint("board", __name__)
pages.add_app_template_filter(count, "counted")


@pages.get("/")
def index() -> Response:
    return _page(final=False)


@pages.get("/final")
def final() -> Response:
    return _page(final=True)


@pages.get("/board.json")
def as_json() -> Response:
    forms = _forms(_board(_wants_final()))
    return _unless_unchanged(forms.digest, "application/json", lambda: forms.json)


@pages.get("/board.csv")
def as_csv() -> Response:
    forms = _forms(_board(_wants_final()))
    reply = _unless_unchanged(forms.digest, "text/csv", lambda: forms.csv)
    reply.headers.set("Content-Disposition", "attachment", filename="final.csv" if forms.board.final else "board.csv")
    return reply


def _wants_final() -> bool:
    which = request.args.get("board", "public")
    if which not in ("public", "final"):
        abort(404, "The boards are public and final.")
    return which == "final"


def _board(final: bool) -> Board:
    if not final:
        return public_board(auth.database())
    board = final_board(auth.database(), preview=bool(g.holder and g.holder.is_ta))
    return board or abort(404, "The final board appears when the TA publishes it.")


def _forms(board: Board) -> Forms:
    latest: dict[bool, Forms] = current_app.extensions.setdefault("board_forms", {})
    forms = latest.get(board.final)
    if forms is None or forms.board is not board:
        forms = latest[board.final] = Forms(board)
    return forms


def _page(final: bool) -> Response:
    """With `?live`, only the parts that an open page swaps in."""
    asked = request.args.get("ranking", "overall").lower()
    contest = next((contest for contest in CONTESTS if contest.lower() == asked), None)
    if contest is None:
        abort(404, "The rankings are overall, MLP and LSTM.")
    forms = _forms(_board(final))
    ranking = forms.board.rankings[contest]
    student_id = g.holder.student_id if g.holder else None
    own = ranking.row_of(student_id) if student_id is not None else None
    own_held = student_id in ranking.held_students
    with auth.database().reading() as session:
        published = is_published(session)
    tag = hashlib.sha256(repr((forms.digest, contest, own and own.name, own_held, published)).encode()).hexdigest()

    def render(template: str) -> str:
        return render_template(
            template,
            board=forms.board,
            contest=contest,
            ranking=ranking,
            axis=forms.axes[contest],
            rows=forms.rows(contest, own),
            own=own,
            own_held=own_held,
            published=published,
            tag=tag,
        )

    if "live" in request.args:
        return _unless_unchanged(tag, "text/html", lambda: render("board/live.html"))
    return Response(render("board.html"))


def _unless_unchanged(tag: str, mimetype: str, body: Callable[[], str | bytes]) -> Response:
    reply = Response(status=304) if request.if_none_match.contains_weak(tag) else Response(body(), mimetype=mimetype)
    reply.set_etag(tag)
    return reply


@pages.app_template_filter()
def mse(value: float) -> str:
    """Every digit that ranks is shown, so scores that look equal are equal."""
    return _short_exponent(f"{value:#.{DIGITS}g}".rstrip("."))


@pages.app_template_filter()
def ratio(value: float) -> str:
    if value < 10:
        return f"{value:.3f}"
    return f"{value:.1f}" if value < 1000 else _short_exponent(f"{value:.1e}")


@pages.app_template_filter()
def coverage(share: float) -> str:
    """Only full coverage reads 100%."""
    return "100%" if share == 1 else f"{min(share * 100, 99.9):.1f}%"


def _short_exponent(number: str) -> str:
    return number.replace("e+0", "e").replace("e+", "e")
