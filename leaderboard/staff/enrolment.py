"""The roster, and the links that are made from it."""

from flask import g, render_template
from sqlalchemy import func, select

from grader.course.roster import importing
from grader.course.store.schema import Link, Student
from grader.course.students import links
from grader.errors import InputError
from leaderboard import auth
from leaderboard.staff.blueprint import pages
from leaderboard.staff.forms import (
    Done,
    Download,
    actor,
    form_of,
    require_as_seen,
    require_confirmation,
    typed,
    uploaded_table,
)


@pages.get("/roster")
def roster_page() -> str:
    enrolled = select(func.count(Student.id)).where(Student.on_roster)
    with auth.database().reading() as session:
        students = session.scalar(enrolled)
        unlinked = session.scalar(enrolled.where(~select(Link).where(Link.student_id == Student.id).exists()))
    return render_template("staff/roster.html", students=students, unlinked=unlinked, issued=_links_issued(), **g.shown)


@form_of(roster_page, "/roster")
def import_roster() -> Done:
    report = importing.import_roster(auth.database(), *uploaded_table(), actor(), typed("column") or None)
    return Done(shown={"report": report})


@form_of(roster_page, "/links")
def make_links() -> Download:
    """Links can be shown only once, so they are made by the very request that downloads them."""
    site = links.site_address(typed("site"))
    if anew := typed("item") == "all":
        require_confirmation()
        require_as_seen(_links_issued())
    issued = links.issue_missing(auth.database(), actor(), anew)
    if not issued:
        raise InputError("Everyone on the roster has had a link. To replace one, open that student's page.")
    return Download(links.links_csv(issued, site), "links.csv")


def _links_issued() -> int:
    with auth.database().reading() as session:
        return session.scalars(select(func.count(Link.student_id))).one()
