"""One student's page, and what the TA decides about them."""

from flask import Response, abort, render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from grader.course import lifecycle, roster
from grader.course.grades import exports, marks, points
from grader.course.staff.reports import dossier
from grader.course.store import audit
from grader.course.store.tables import Entry, Exclusion, Job, Link, ManualMark, Student
from grader.course.students import links, student_view
from grader.errors import InputError
from grader.homework import KINDS
from leaderboard import auth, filters
from leaderboard.staff.blueprint import pages
from leaderboard.staff.forms import actor, done, download, form_of, require_confirmation, typed

_STUDENT = "/students/<int(max=2147483647):student_id>"


@pages.get(_STUDENT)
def student(student_id: int, new_link: str = "") -> str:
    database, person = auth.database(), _student(student_id)
    with database.reading() as session:
        counted = session.scalar(select(Entry.submission_id).filter_by(student_id=student_id))
        by_hand = {mark.item: mark for mark in session.scalars(select(ManualMark).filter_by(student_id=student_id))}
        excluded = {it.kind: it.reason for it in session.scalars(select(Exclusion).filter_by(submission_id=counted))}
        link = session.scalar(select(Link).filter_by(student_id=student_id, revoked_at=None))
        regrading = session.scalar(select(Job.id).where(Job.submission_id == counted, Job.rerun.is_not(None)))
        most = marks.most_points(session)
        classmates = select(Student).filter_by(is_reference=False).order_by(Student.folded_name).limit(1)
        following = session.scalar(classmates.join(Entry).where(Student.folded_name > person.folded_name))
    return render_template(
        "staff/student.html",
        student=person,
        counted=counted,
        dossier=dossier(database, person.label) if counted else None,
        history=student_view.history(database, student_id),
        grade=points.grade_of(database, student_id),
        marks=by_hand,
        most=most,
        excluded=excluded,
        regrading=regrading,
        link=link,
        new_link=new_link,
        following=following,
        events=audit.events(database, student_id, limit=None),
    )


@pages.get(f"{_STUDENT}/feedback")
def feedback(student_id: int) -> Response:
    label = _student(student_id).label
    try:
        return download(exports.feedback_page(auth.database(), student_id).encode(), f"feedback-{label}.html")
    except InputError as error:
        abort(404, str(error))


@form_of(student, f"{_STUDENT}/mark")
def mark(student_id: int) -> ResponseReturnValue:
    item = marks.parse_item(typed("item"))
    what = "The report's mark" if item == "report" else f"The override of the {item}"
    if "clear" in request.form:
        marks.clear_mark(auth.database(), _student(student_id).id, item, actor())
        return _back(student_id, f"{what} is removed.")
    given = marks.parse_points(typed("points"))
    marks.set_mark(auth.database(), student_id, item, given, typed("reason"), actor())
    return _back(student_id, f"{what} is now {given:g}.")


@form_of(student, f"{_STUDENT}/regrade")
def regrade(student_id: int) -> ResponseReturnValue:
    lifecycle.regrade(auth.database(), actor(), _student(student_id).id)
    return _back(student_id, "Queued for a regrade. The old result stands until the new one is there.")


@form_of(student, f"{_STUDENT}/release")
def release(student_id: int) -> ResponseReturnValue:
    released = marks.release(auth.database(), student_id, actor())
    return _back(student_id, f"Released the {', the '.join(released)}." if released else "No score was held.")


@form_of(student, f"{_STUDENT}/exclude")
def exclude(student_id: int) -> ResponseReturnValue:
    kind = next((kind for kind in KINDS if kind == typed("kind")), None)
    if kind is None and typed("kind") != "both":
        raise InputError("Choose which model to exclude.")
    marks.exclude(auth.database(), student_id, kind, typed("reason"), actor())
    return _back(student_id, f"Excluded {f'the {kind}' if kind else 'both models'} from every ranking.")


@form_of(student, f"{_STUDENT}/extension")
def extend(student_id: int) -> ResponseReturnValue:
    if "clear" in request.form:
        roster.extend(auth.database(), student_id, None, actor())
        return _back(student_id, "The extension is removed.")
    until = roster.parse_until(typed("until"), filters.assignment().schedule)
    roster.extend(auth.database(), student_id, until, actor())
    is_open = lifecycle.phase(auth.database()).name == "open"
    caveat = "" if is_open else " The course is closed, so upload their zip yourself or reopen it."
    return _back(student_id, f"Extended until {filters.local_time(until)}.{caveat}")


@form_of(student, f"{_STUDENT}/link")
def link(student_id: int) -> ResponseReturnValue:
    if "revoke" in request.form:
        links.revoke(auth.database(), _student(student_id).id, actor())
        return _back(student_id, "The link is revoked, and whoever used it is signed out.")
    site = links.site_address(typed("site"))
    # Shown in this reply alone: a flashed message would put the token in the TA's cookie.
    return student(student_id, links.sign_in_address(site, links.issue(auth.database(), student_id, actor())))


@form_of(student, f"{_STUDENT}/merge")
def merge(student_id: int) -> ResponseReturnValue:
    source = _student(student_id)
    with auth.database().reading() as session:
        target = roster.find_student(session, typed("into"))
    require_confirmation()
    roster.merge(auth.database(), source.id, target.id, actor())
    return _back(target.id, f"Merged {source.label} into {target.label}.")


def _student(student_id: int) -> Student:
    with auth.database().reading() as session:
        try:
            return roster.get_student(session, student_id)
        except InputError as error:
            abort(404, str(error))


def _back(student_id: int, message: str) -> ResponseReturnValue:
    return done(message, ".student", student_id=student_id)
