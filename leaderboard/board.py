"""The public and the final board, as a page, as JSON and as CSV."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from flask import Blueprint, Response, abort, current_app, g, get_template_attribute, render_template, request

from grader.course.ranks.standings import CONTESTS, DIGITS, Board, Contest, final_board, is_published, public_board
from grader.plural import count
from leaderboard import auth
from leaderboard.board_forms import Forms
from leaderboard.pieces import Piece, reply_of
from leaderboard.recent import Recent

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
    forms = _shown(_wants_final()).forms
    return _unless_unchanged(forms.data_tag, "application/json", lambda: [forms.json])


@pages.get("/board.csv")
def as_csv() -> Response:
    forms = _shown(_wants_final()).forms
    reply = _unless_unchanged(forms.data_tag, "text/csv", lambda: [forms.csv])
    reply.headers.set("Content-Disposition", "attachment", filename="final.csv" if forms.board.final else "board.csv")
    return reply


def _wants_final() -> bool:
    which = request.args.get("board", "public")
    if which not in ("public", "final"):
        abort(404, "The boards are public and final.")
    return which == "final"


def recent_public_board() -> Board:
    """In a crowd, it may be a few seconds old."""
    return _shown(final=False).forms.board


class _Shown(NamedTuple):
    forms: Forms
    published: bool


def _shown(final: bool, contest: Contest | None = None) -> _Shown:
    """A TA always gets the board of this moment, and their preview never enters what the crowd shares."""
    is_ta = bool(g.holder and g.holder.is_ta)

    def look() -> _Shown | None:
        board = final_board(auth.database(), preview=is_ta) if final else public_board(auth.database())
        if board is None:
            return None
        latest: dict[bool, Forms] = current_app.extensions.setdefault("board_forms", {})
        forms = latest.get(final)
        if forms is None or forms.board is not board:
            forms = latest[final] = Forms(board)
        if contest:
            forms.table(contest)  # Now, while the crowd still has the last board.
        with auth.database().reading() as session:
            return _Shown(forms, is_published(session))

    shared: Recent[_Shown | None] = current_app.extensions.setdefault(f"recent_board_{final}", Recent())
    return (look() if is_ta else shared.get(look)) or abort(404, "The final board appears when the TA publishes it.")


def _page(final: bool) -> Response:
    """With `?live`, only the parts that an open page swaps in."""
    asked = request.args.get("ranking", "overall").lower()
    contest = next((contest for contest in CONTESTS if contest.lower() == asked), None)
    if contest is None:
        abort(404, "The rankings are overall, MLP and LSTM.")
    forms, published = _shown(final, contest)
    ranking, table = forms.board.rankings[contest], forms.table(contest)
    student_id = g.holder.student_id if g.holder else None
    own = ranking.row_of(student_id) if student_id is not None else None
    own_held = student_id in ranking.held_students
    tag = forms.page_tag(contest, own and own.name, own_held, published)
    remarks = get_template_attribute("board/remarks.html", "remarks")

    def render(template: str) -> list[Piece]:
        return forms.frame(template, contest, published).filled(
            {
                "tag": lambda: [Piece(tag)],
                "site_bar": lambda: [Piece(render_template("site_bar.html"))],
                "remarks": lambda: [Piece(remarks(ranking, own, own_held))],
                "rows": lambda: table.pieces(own),
            }
        )

    if "live" in request.args:
        return _unless_unchanged(tag, "text/html", lambda: render("board/live.html"))
    return reply_of(render("board.html"), "text/html")


def _unless_unchanged(tag: str, mimetype: str, body: Callable[[], Sequence[Piece]]) -> Response:
    reply = Response(status=304) if request.if_none_match.contains_weak(tag) else reply_of(body(), mimetype)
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
