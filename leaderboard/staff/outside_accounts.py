"""The page on which an instructor decides whose an account of the university or the LMS is."""

from flask import render_template

from grader.course.lti import scores
from grader.course.people import outside_accounts, staff
from grader.course.people.enrolment import student_named
from grader.course.people.identities import Member, described
from grader.course.store.schema import Admission
from grader.errors import InputError
from leaderboard import addresses
from leaderboard.staff.course_blueprint import course_pages
from leaderboard.staff.forms import Done, actor, form_of, require_as_seen, typed, typed_number


@course_pages.app_template_global()
def account_counts() -> dict[Admission, int]:
    return outside_accounts.counts(addresses.course())


@course_pages.get("/accounts")
def accounts() -> str:
    course = addresses.course()
    return render_template(
        "course/accounts.html",
        accounts=outside_accounts.accounts(course),
        members=staff.members(course),
        described=described,
    )


@form_of(accounts, "/accounts/tie", course_pages)
def tie_account() -> Done:
    return _with_their_grades(outside_accounts.tie(addresses.course(), _account_id(), _member(), actor()))


@form_of(accounts, "/accounts/turn-away", course_pages)
def turn_account_away() -> Done:
    return Done(outside_accounts.turn_away(addresses.course(), _account_id(), actor()))


@form_of(accounts, "/accounts/untie", course_pages)
def untie_account() -> Done:
    return Done(outside_accounts.untie(addresses.course(), _account_id(), actor()))


@form_of(accounts, "/accounts/resume", course_pages)
def resume_accounts() -> Done:
    require_as_seen(account_counts().get(Admission.PAUSED, 0))
    return _with_their_grades(outside_accounts.resume(addresses.course(), actor()))


def _with_their_grades(message: str) -> Done:
    """Published grades may have waited for an account of the LMS."""
    with addresses.course().writing() as session:
        scores.catch_up(session)
    return Done(message)


def _account_id() -> int:
    """A number may pass to another account once the first has left the list, so the page names the subject too."""
    number = typed_number("item", "The account")
    for account, member in outside_accounts.accounts(addresses.course()):
        if account.id == number:
            require_as_seen((account.issuer, account.subject, described(member) if member else ""))
            return account.id
    raise InputError("Nothing was changed, because this account is no longer on the list.")


def _member() -> Member:
    student, staff_id = typed("student"), typed_number("staff", "The person")
    if bool(student) == bool(staff_id):
        raise InputError("Give a student's ID, or choose someone on the staff, but not both.")
    with addresses.course().reading() as session:
        return staff.get_member(session, staff_id) if staff_id else student_named(session, student)
