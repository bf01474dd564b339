"""The roster, and the links that are made from it."""

from flask import render_template
from flask.typing import ResponseReturnValue
from sqlalchemy import func, select

from grader.course import roster
from grader.course.store.tables import Link, Student
from grader.course.students import links
from grader.errors import InputError
from leaderboard import auth
from leaderboard.staff.blueprint import pages
from leaderboard.staff.forms import actor, download, form_of, require_confirmation, typed, uploaded_table


@pages.get("/roster")
def roster_page(report: roster.RosterReport | None = None) -> str:
    enrolled = select(func.count(Student.id)).where(Student.on_roster)
    with auth.database().reading() as session:
        students = session.scalar(enrolled)
        unlinked = session.scalar(enrolled.where(~select(Link).where(Link.student_id == Student.id).exists()))
    return render_template("staff/roster.html", report=report, students=students, unlinked=unlinked)


@form_of(roster_page, "/roster")
def import_roster() -> ResponseReturnValue:
    return roster_page(roster.import_roster(auth.database(), *uploaded_table(), actor(), typed("column") or None))


@form_of(roster_page, "/links")
def make_links() -> ResponseReturnValue:
    """Links can be shown only once, so they are made by the very request that downloads them."""
    site = links.site_address(typed("site"))
    if anew := typed("item") == "all":
        require_confirmation()
    issued = links.issue_missing(auth.database(), actor(), anew)
    if not issued:
        raise InputError("Everyone on the roster has had a link. To replace one, open that student's page.")
    return download(links.links_csv(issued, site), "links.csv")
