"""A student's own pages. Whose they are comes from the session alone, never from the address or a form."""

import io
import math

from flask import Blueprint, abort, flash, g, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from werkzeug.utils import secure_filename

from grader.course import lifecycle
from grader.course.grades import exports, points
from grader.course.ranks import standings
from grader.course.store.tables import Student
from grader.course.students import handing_in, student_files, student_view
from grader.errors import InputError
from grader.homework import KINDS
from leaderboard import chart
from leaderboard.auth import database, student_required
from leaderboard.board import recent_public_board
from leaderboard.security import ARRIVED_AT

pages = Blueprint("student", __name__, url_prefix="/me")

# Each step that is shown, with the pipeline's stages that it covers. Any later stage is scoring.
_STEPS = {
    "Queue": (),
    "Preprocessing": ("", "starting", "preprocessing"),
    "Training": ("training MLP", "training LSTM"),
    "Rehearsal": ("checking the models", "rehearsing"),
    "Scoring": (),
}


@pages.get("")
@student_required
def home() -> str:
    student_id = g.holder.student_id
    with database().reading() as session:
        student = session.get_one(Student, student_id)
    history = student_view.history(database(), student_id)
    counted = next((view for view in history if view.counts), None)
    final = standings.final_board(database())
    book = points.grades(database()) if final else None
    return render_template(
        "student/home.html",
        student=student,
        history=history,
        counted=counted,
        allowance=handing_in.allowance(database(), student_id),
        board=final or _public_board_with(student_id, counted),
        grade=book.of(student_id) if book else None,
        maximum=book.maximum if book else None,
        provisional=book and not book.final,
    )


@pages.post("/upload")
@student_required
def upload() -> ResponseReturnValue:
    file, dry_run = request.files.get("zip"), "dry_run" in request.form
    try:
        if not (file and file.filename):
            raise handing_in.Refused("Choose your zip first.")
        arrived_at = request.environ.get(ARRIVED_AT)
        submission_id = handing_in.hand_in(
            database(), g.holder.student_id, file.filename, file.stream, dry_run, arrived_at
        )
    except InputError as refusal:
        flash(f"Nothing was handed in. {refusal}", "error")
        return redirect(url_for(".home"), 303)
    if not dry_run:
        flash("Your zip has arrived, and is saved.")
    return redirect(url_for(".submission", submission_id=submission_id), 303)


@pages.get("/submissions/<int:submission_id>")
@student_required
def submission(submission_id: int) -> str:
    view = _own(submission_id)
    day = view.chart
    drawn = {kind: chart.draw(day.minutes, day.prices, line) for kind, line in day.forecasts.items()} if day else {}
    step = next((name for name, stages in _STEPS.items() if view.stage in stages), "Scoring")
    return render_template(
        "student/submission.html",
        view=view,
        steps=list(_STEPS),
        step=step if view.status == "running" else "Queue",
        charts={kind: lines for kind, lines in drawn.items() if lines},
    )


@pages.post("/submissions/<int:submission_id>/pick")
@student_required
def pick(submission_id: int) -> ResponseReturnValue:
    view = _own(submission_id)
    try:
        handing_in.pick(database(), g.holder.student_id, view.id)
    except InputError as refusal:
        flash(str(refusal), "error")
    else:
        flash(f"Submission {view.number} now counts. It stays so until you pick another, whatever you upload.")
    return redirect(url_for(".home"), 303)


@pages.get("/submissions/<int:submission_id>/zip")
@student_required
def archive(submission_id: int) -> ResponseReturnValue:
    view = _own(submission_id)
    content = student_files.archive(database(), g.holder.student_id, view.id)
    if content is None:
        abort(404, "That zip was too large to keep.")
    return _attachment(content, secure_filename(view.file_name.removesuffix(".zip")) or "hand-in", "zip")


@pages.get("/kit.zip")
@student_required
def kit() -> ResponseReturnValue:
    return _attachment(student_files.kit(database(), g.holder.student_id), "starter-kit", "zip")


@pages.get("/feedback")
@student_required
def feedback() -> ResponseReturnValue:
    if lifecycle.phase(database()).name != "published":
        abort(404, "Feedback comes when the TA publishes the results.")
    return _attachment(exports.feedback_page(database(), g.holder.student_id).encode(), "feedback", "html")


def _public_board_with(student_id: int, counted: student_view.SubmissionView | None) -> standings.Board:
    """The board that the crowd shares, unless it has yet to catch up with this student's own scores."""
    board = recent_public_board()
    for kind in KINDS:
        row, score = board.rankings[kind].row_of(student_id), counted.public.get(kind) if counted else None
        due = score.ratio if score and not (score.held or score.excluded) else 0
        if not math.isclose(row.ratio if row else 0, due):
            return standings.public_board(database())
    return board


def _own(submission_id: int) -> student_view.SubmissionView:
    view = student_view.submission(database(), g.holder.student_id, submission_id)
    if view is None:
        abort(404, "You have no such submission.")
    return view


def _attachment(content: bytes, stem: str, suffix: str) -> ResponseReturnValue:
    return send_file(io.BytesIO(content), "application/octet-stream", True, f"{stem}.{suffix}")
