"""The grades, and their ways in and out."""

import base64

from flask import Response, render_template, request
from flask.typing import ResponseReturnValue

from grader.course.grades import exports, marks, points
from leaderboard import auth
from leaderboard.staff.blueprint import pages
from leaderboard.staff.forms import actor, download, form_of, typed, uploaded_table


@pages.get("/grades")
def grades(**outcome: object) -> str:
    return render_template("staff/grades.html", book=points.grades(auth.database()), **outcome)


@pages.get("/grades.csv")
def grades_csv() -> Response:
    return download(exports.plain_csv(auth.database()), _named("grades.csv"))


@pages.get("/grades.xlsx")
def grades_xlsx() -> Response:
    return download(exports.plain_xlsx(auth.database()), _named("grades.xlsx"))


@pages.get("/feedback.zip")
def all_feedback() -> Response:
    return download(exports.feedback_zip(auth.database()), _named("feedback.zip"))


@form_of(grades, "/grades/lms")
def fill_lms() -> ResponseReturnValue:
    """The file rides in the page, so the TA sees who was left out before they have it, and the server keeps no copy."""
    column, provisional = typed("column") or None, "provisional" in request.form
    filled = exports.fill_lms(auth.database(), *uploaded_table(), column, provisional)
    return grades(filled=filled, encoded=base64.b64encode(filled.content).decode())


@form_of(grades, "/grades/marks")
def import_marks() -> ResponseReturnValue:
    return grades(
        imported=marks.import_marks(auth.database(), *uploaded_table(), actor(), column=typed("column") or None)
    )


def _named(name: str) -> str:
    return name if points.grades(auth.database()).final else f"provisional-{name}"
