"""A hand-in's files and what training left, for the TA. Nothing is run, and every read is bounded."""

import zipfile
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.assignments.registry import contract_of
from grader.config import AssignmentConfig, Limits
from grader.course.store.database import Database, get_blob
from grader.course.store.schema import Job, StoredTraining, Submission
from grader.course.store.state import state_of
from grader.errors import InputError
from grader.files.atomic import atomic_write
from grader.findings import Rejected
from grader.intake.archive import MB, unpack
from grader.intake.sources import notebook_cells

FileKind = Literal["text", "pdf", "binary"]

HAND_IN, OUTPUTS, MODELS, ORIGINAL = "hand-in", "outputs", "models", "original.zip"
MAX_TEXT = 500_000


@dataclass(frozen=True)
class File:
    path: str
    """Under `hand-in/`, `outputs/` or `models/`, or `original.zip`."""
    content: bytes = field(repr=False)
    """The student's bytes. Serve them only as a download."""

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def size(self) -> int:
        return len(self.content)

    @property
    def kind(self) -> FileKind:
        if self.content.startswith(b"%PDF"):
            return "pdf"
        return "binary" if b"\0" in self.content[:4096] else "text"

    @property
    def text(self) -> str | None:
        """A notebook gives its code cells. Cut off after `MAX_TEXT` characters, and None for what is not text."""
        if self.kind != "text":
            return None
        whole = code_of(self.path, self.content)
        return (
            whole if len(whole) <= MAX_TEXT else whole[:MAX_TEXT] + "\n[Cut off here. Download the file for the rest.]"
        )


@dataclass(frozen=True)
class Contents:
    files: list[File]
    problems: list[str]
    """Why something could not be opened."""


def contents(database: Database, submission_id: int) -> Contents:
    with database.reading() as session:
        submission = session.get(Submission, submission_id)
        if submission is None:
            raise InputError("There is no such submission.")
        if submission.archive is None:
            return Contents([], [f"The zip was not stored. {submission.refusal}"])
        config = state_of(session).config
        archive, frozen = get_blob(session, submission.archive), _bundle_of(session, submission_id)
    problems: list[str] = []
    handed_in = _unpacked(archive, config.limits, "The hand-in", problems)
    found = {f"{HAND_IN}/{path}": handed_in[path] for path in sorted(handed_in)}
    if frozen:
        found |= _left_by_training(frozen, set(handed_in.values()), config, problems)
    return Contents([*(File(*item) for item in found.items()), File(ORIGINAL, archive)], problems)


def files(database: Database, submission_id: int) -> list[File]:
    return contents(database, submission_id).files


def extract(found: list[File], folder: Path) -> None:
    """Write the files into a new folder, as plain files that nobody may execute."""
    try:
        folder.mkdir(mode=0o700, parents=True)
    except FileExistsError as error:
        raise InputError(f"{folder} already exists. Name a new folder.") from error
    for item in found:
        # No control character may reach a terminal through a listing of the folder.
        target = folder / "".join(char if char.isprintable() else ascii(char)[2:-1] for char in item.path)
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(target) as stream:
            stream.write(item.content)


def code_of(path: str, content: bytes) -> str:
    """Return a script's text or a notebook's code, as it was typed, whether or not it parses."""
    if path.lower().endswith(".ipynb"):
        try:
            cells, _ = notebook_cells("", content)
            return "\n\n".join(f"# {cell.place.lstrip(', ')}\n{cell.source}" for cell in cells)
        except (ValueError, RecursionError):
            pass  # A damaged notebook is shown as it is.
    return content[: 4 * MAX_TEXT + 4].decode("utf-8-sig", "replace")


def _bundle_of(session: Session, submission_id: int) -> bytes | None:
    digest = session.scalar(
        select(StoredTraining.bundle)
        .join(Job, Job.training_key == StoredTraining.key)
        .where(Job.submission_id == submission_id)
        .order_by(Job.id.desc())
    )
    return get_blob(session, digest) if digest else None


def _left_by_training(
    frozen: bytes, handed_in: set[bytes], config: AssignmentConfig, problems: list[str]
) -> dict[str, bytes]:
    try:
        bundle = contract_of(config).left_in(frozen)
    except zipfile.BadZipFile:
        problems.append("What training left cannot be opened: the stored bundle is damaged.")
        return {}
    if not bundle.folder:
        return {}
    # The sandbox made this zip, so it is trusted no further than a student's own.
    roomy = config.limits.model_copy(update={"zip_mb": len(bundle.folder) // MB + 1})
    left = _unpacked(bundle.folder, roomy, "The folder that training left", problems)
    outputs = {f"{OUTPUTS}/{path}": left[path] for path in sorted(left) if left[path] not in handed_in}
    return outputs | {f"{MODELS}/{name}": content for name, content in bundle.models.items()}


def _unpacked(archive: bytes, limits: Limits, what: str, problems: list[str]) -> dict[str, bytes]:
    try:
        return unpack(archive, limits)[0]
    except Rejected as refusal:
        problems.append(f"{what} cannot be opened. {refusal.finding.found}")
        return {}
