"""Takes hand-ins from the TA's folders into the database."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from grader.assignments import shipped
from grader.course.changes import COMMAND_LINE, Change, changing
from grader.course.counting.contest_end import contest_end
from grader.course.counting.events import histories, history_of
from grader.course.folder import AssignmentFolder
from grader.course.imports.arrivals import Arrival, Downloaded, Finder, Loose, Receipt, is_labelled
from grader.course.imports.downloads import import_downloaded
from grader.course.imports.loose import INBOX, import_loose
from grader.course.people.enrolment import lock_students
from grader.course.people.removing import removed_students
from grader.course.settings.retraining import retry_if_limits_rose
from grader.course.store.database import Database, digest_of
from grader.course.store.schema import Submission, now
from grader.course.store.state import config_in_force
from grader.errors import InputError, Message
from grader.wording.plural import count, listed


def collect(assignment: AssignmentFolder, paths: Sequence[Path], by: str = COMMAND_LINE) -> Receipt:
    """Import the hand-ins at the paths, or with none those in the course's own inbox."""
    config = config_in_force(assignment.database)
    labelled_by_folder: dict[Path, list[Path]] = defaultdict(list)
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        if is_labelled(path, config.hand_in.name):
            labelled_by_folder[path.parent].append(path)
    receipt = Receipt()
    named = {path.resolve() for path in paths}
    ours = [assignment.inbox / "README.md", assignment.inbox / "examples"]
    ours += [shipped.SAMPLE_CLASS / "README.md", shipped.SAMPLE_CLASS / "expected.toml"]
    finder = Finder(assignment.database, config, receipt, {path.resolve() for path in ours} - named)
    arrivals: list[Arrival] = [item for files in labelled_by_folder.values() for item in finder.find_labelled(files)]
    for root in paths or [assignment.inbox]:
        is_inbox = root.resolve().is_relative_to(assignment.inbox.resolve())
        found_in = INBOX if is_inbox else digest_of(os.fsencode(root.resolve()))
        arrivals += [replace(item, found_in=found_in) for item in finder.find(root)]
    # Whose each one is depends on who else claims its ID, so none is filed before all are known.
    with changing(assignment.database, by) as change, _recording_what_comes_too_late(change, receipt):
        lock_students(change.session)
        import_loose(change.session, [item for item in arrivals if isinstance(item, Loose)], named, receipt)
        import_downloaded(change.session, [item for item in arrivals if isinstance(item, Downloaded)], receipt)
        if paths:  # To read the inbox once more hands nothing in again.
            for submission_id in receipt.filed.values():
                retry_if_limits_rose(change, submission_id)
        receipt.notices += [
            f"{student.label} was removed from the roster, so their hand-in is stored and gets no rank or grade."
            for student in removed_students(change.session)
            if student.id in receipt.filed
        ]
        if receipt.new:
            change.record("filed hand-ins", detail=f"{count(len(receipt.new), 'new zip')}.")
    return receipt


@contextmanager
def _recording_what_comes_too_late(change: Change, receipt: Receipt) -> Iterator[None]:
    """After a live contest's end, put each hand-in on the record that is new, or that takes another's place."""
    end = contest_end(change.session, change.config)
    if end is None or now() < end:
        yield
        return
    before = {history.expected for history in histories(change.session).values()}
    yield
    ended, labels = change.config.schedule.local_text(end), []
    for student_id, history in histories(change.session).items():
        for submission_id in history.candidates:
            if submission_id in receipt.new or (submission_id == history.expected and submission_id not in before):
                submission = change.session.get_one(Submission, submission_id)
                detail = f"Submission {history.number(submission_id)}, {submission.file_name}. Uploads ended {ended}."
                change.record("filed a hand-in after the contest began", student_id, detail)
                labels.append(submission.student.label)
    if labels:
        receipt.notices.append(
            f"Uploads to this live contest ended on {ended}. The work of {listed(dict.fromkeys(labels))} was accepted "
            "anyway, and that is on the record. Make sure that it was made before the values could be known."
        )


def not_counting(database: Database, receipt: Receipt) -> Iterator[str]:
    """Yield a notice for each hand-in of the receipt that does not count, as far as is known by now."""
    with database.reading() as session:
        for student_id, submission_id in receipt.filed.items():
            history = history_of(session, student_id)
            if submission_id not in history.candidates or not (reason := history.why_not(submission_id)):
                continue
            filed, counted = (session.get_one(Submission, key) for key in (submission_id, history.expected))
            if filed.archive != counted.archive:
                label, number = filed.student.label, history.number(submission_id)
                yield Message.of("does-not-count", student=label, number=number, file=filed.file_name, reason=reason)
