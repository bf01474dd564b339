"""Takes hand-ins from the TA's folders into the database."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from grader.assignment import Limits
from grader.course.filing import shipped
from grader.course.filing.arrivals import Arrival, Downloaded, Finder, Loose, Receipt, is_labelled
from grader.course.filing.downloads import file_downloaded
from grader.course.filing.loose import file_loose
from grader.course.folder import Course
from grader.course.store.database import put_blob
from grader.course.submissions import enrol, make_count, submit
from grader.course.upkeep import lock_course, settle
from grader.errors import InputError
from grader.intake import zip_folder


def collect(course: Course, paths: Sequence[Path], limits: Limits) -> Receipt:
    """With no paths, reads the course's own inbox."""
    labelled_by_folder: dict[Path, list[Path]] = defaultdict(list)
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        if is_labelled(path):
            labelled_by_folder[path.parent].append(path)
    receipt = Receipt()
    named = {path.resolve() for path in paths}
    ours = [course.inbox / "README.md", course.inbox / "examples"]
    ours += [shipped.SAMPLE_CLASS / "README.md", shipped.SAMPLE_CLASS / "expected.toml"]
    finder = Finder(course.database, limits, receipt, {path.resolve() for path in ours} - named)
    arrivals: list[Arrival] = [item for files in labelled_by_folder.values() for item in finder.find_labelled(files)]
    arrivals += [item for root in paths or [course.inbox] for item in finder.find(root)]
    # Whose each one is depends on who else claims its ID, so none is filed before all are known.
    with course.database.writing() as session:
        lock_course(session)
        file_loose(session, [item for item in arrivals if isinstance(item, Loose)], named, receipt)
        file_downloaded(session, [item for item in arrivals if isinstance(item, Downloaded)], receipt)
        settle(session)
    return receipt


def collect_reference(course: Course) -> None:
    archive = zip_folder(shipped.REFERENCE)
    with course.database.writing() as session:
        lock_course(session)
        reference = enrol(session, shipped.REFERENCE_ID, is_reference=True)
        make_count(session, submit(session, reference, f"hw4_{shipped.REFERENCE_ID}.zip", put_blob(session, archive)))
        settle(session, reference.id)
