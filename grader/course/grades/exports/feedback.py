"""One self-contained page a student. Until the final board is published, nothing private is read for it."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import jinja2

from grader.course.grades.evidence import read_evidence
from grader.course.grades.points import grades
from grader.course.ranks.standings import final_board, final_edition, public_board
from grader.course.store.database import Database
from grader.course.store.tables import Settings
from grader.errors import InputError
from grader.homework import KINDS

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=jinja2.StrictUndefined,
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


def feedback_page(database: Database, student_id: int) -> str:
    for _, page in _pages(database, student_id):
        return page
    raise InputError("This student is not on the roster and has handed in nothing, so there is no feedback.")


def feedback_zip(database: Database) -> bytes:
    content, taken = io.BytesIO(), set()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for label, page in _pages(database):
            name = re.sub(r"[^\w@.-]", "_", label)[:100]
            while name.casefold() in taken:
                name += "_"
            taken.add(name.casefold())
            archive.writestr(f"feedback_{name}.html", page)
    return content.getvalue()


def _pages(database: Database, only: int | None = None) -> Iterator[tuple[str, str]]:
    public, final = public_board(database), final_board(database)
    boards = [final, public] if final and final.part == "private" else [final or public]
    with database.reading() as session:
        settings = session.get_one(Settings, 1)
        edition = final_edition(settings) if final else settings.board_edition
        book = grades(database) if final or not settings.edition.private_days else None
        by_id = {grade.student_id: grade for grade in book.grades} if book else {}
        for evidence in read_evidence(session, edition.key, only):
            student = evidence.student
            page = _TEMPLATES.get_template("feedback.html").render(
                title=public.title,
                simulated=public.simulated,
                student=student,
                file_name=evidence.submission.file_name if evidence.submission else None,
                excluded=set(evidence.exclusions),
                findings=evidence.findings(boards[0].part),
                boards=boards,
                kinds=KINDS,
                grade=by_id.get(student.id),
                maximum=book.maximum if book else None,
                is_final=book is not None and book.final,
            )
            yield student.label, page
