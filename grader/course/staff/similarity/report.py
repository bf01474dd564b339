"""The pairs side by side, as one page that needs no server."""

from pathlib import Path

import jinja2

from grader.course.staff.similarity.matching import Pair, pairs_among, side_by_side, works
from grader.course.store.database import Database


def html_report(database: Database) -> tuple[list[Pair], str]:
    found = {work.student_id: work for work in works(database)}
    pairs = pairs_among(list(found.values()))
    template = jinja2.Template(Path(__file__).with_name("report.html").read_text("utf-8"), autoescape=True)
    comparisons = (side_by_side(found[pair.a], found[pair.b]) for pair in pairs)
    return pairs, template.render(compared=len(found), comparisons=comparisons)
