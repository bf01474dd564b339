"""The TA's pages. Each module adds its routes to an assignment's blueprint, or to the course's."""

from leaderboard.staff import (  # noqa: F401
    colleagues,
    enrolment,
    files,
    gradebook,
    intake,
    kit,
    lms,
    lms_grades,
    mail,
    marking,
    new_assignment,
    outside_accounts,
    overview,
    person,
    settings,
    similar,
    teams,
    term,
)
from leaderboard.staff.blueprint import pages
from leaderboard.staff.course_blueprint import course_pages

__all__ = ["course_pages", "pages"]
