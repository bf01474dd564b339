"""A whole course in one zip: its tables as lines of JSON, its blobs by hash, and the folder's files."""

import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, Literal
from urllib.parse import quote, unquote_to_bytes
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import BaseModel, Field
from sqlalchemy import JSON, URL, DateTime, MetaData, Table, insert, select, text, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from grader.course.changes import COMMAND_LINE, changing_course
from grader.course.course_folder import DATABASE, Course, keep_from_git
from grader.course.creating import remove
from grader.course.folder import ASSIGNMENT, HIDDEN, INBOX, AssignmentFolder, folders_of
from grader.course.outbox.deliveries import stop_after_restore
from grader.course.people import links, outside_accounts, sign_ins
from grader.course.store.database import Database, get_blob, put_blob
from grader.course.store.moving import NOTE
from grader.course.store.schema import AssignmentState, Base, Blob, Job, JobState, now
from grader.course.tasks import own_code
from grader.errors import InputError
from grader.files.atomic import atomic_write

STUDENT_LINKS, TA_LINKS = "links.csv", "ta-links.csv"
_MANIFEST = "backup.json"
_NOT_COPIED = (DATABASE, NOTE, ".")
_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, IntegrityError)
_ROWS_AT_ONCE = 20


class _Item(BaseModel):
    name: str
    """Its path in the course, percent-encoded, since a file's name need not be text."""
    is_folder: bool
    modified: float

    def under(self, folder: Path) -> Path:
        path = Path(os.fsdecode(unquote_to_bytes(self.name)))
        if not path.parts or path.is_absolute() or ".." in path.parts or path.parts[0].startswith(_NOT_COPIED):
            raise ValueError(f"{path} is no file of a course")
        return folder / path


class _Manifest(BaseModel):
    format: Literal["grader course backup"]
    revision: str = Field(pattern=r"^\d+$")
    items: list[_Item]


def back_up(course: Course, target: BinaryIO) -> list[Path]:
    """The database is read at one moment, and holds up no writer. Returns what is neither a file nor a folder."""
    items, left_out = [], []
    with ZipFile(target, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        with course.database.everything.reading() as session:
            revision = session.scalars(text("SELECT version_num FROM alembic_version")).one()
            _dump(session, archive)
        for assignment, path in ((it, path) for it in folders_of(course) for path in _paths_of(it)):
            if not (path.is_file() or (path.is_dir() and _is_followed(path, assignment.folder))):
                left_out += [path] if os.path.lexists(path) else []
            elif not os.path.samestat(stat := path.stat(), os.fstat(target.fileno())):
                name = quote(os.fsencode(path.relative_to(course.folder)))
                items.append(_Item(name=name, is_folder=path.is_dir(), modified=stat.st_mtime))
                if path.is_file():
                    with path.open("rb") as source, archive.open(f"files/{name}", "w", force_zip64=True) as member:
                        shutil.copyfileobj(source, member)
        manifest = _Manifest(format="grader course backup", revision=revision, items=items)
        archive.writestr(_MANIFEST, manifest.model_dump_json())
    return left_out


def _paths_of(assignment: AssignmentFolder) -> Iterator[Path]:
    for root in (ASSIGNMENT, assignment.training_file, HIDDEN, INBOX, *own_code.FOLDERS):
        yield from _walk(assignment.folder / root)


def _is_followed(folder: Path, root: Path) -> bool:
    """A link to a folder further down could lead in a circle."""
    return folder.parent == root or not folder.is_symlink()


def _walk(root: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    yield root
    if root.is_dir():
        for parent, folders, files in os.walk(root, onerror=refuse):
            yield from (Path(parent, name) for name in (*folders, *files))


def _dump(session: Session, archive: ZipFile) -> None:
    for digest in session.scalars(select(Blob.digest)).all():
        archive.writestr(f"blobs/{digest}", get_blob(session, digest), ZIP_STORED)
    for table in Base.metadata.sorted_tables:
        if table.name != Blob.__tablename__:
            rows = select(table).order_by(*table.primary_key).execution_options(yield_per=_ROWS_AT_ONCE)
            with archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as member:
                for row in session.execute(rows).mappings():
                    member.write(json.dumps(dict(row), default=datetime.isoformat).encode() + b"\n")


def restore(file: Path, folder: Path, keep_links: bool = False, site: str = "http://127.0.0.1:8000") -> None:
    """Makes a whole course or nothing. Its database is a file in the folder, wherever the backup's was.

    A backup cannot know which links were revoked after it. So all are replaced by links to `site`, unless `keep_links`.
    """
    if not file.is_file():
        raise InputError(f"{file} is not a file. Name the backup first, then the folder for the course.")
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is taken, and nothing is ever overwritten. Name a new or empty folder.")
    with ExitStack() as undo:
        if not folder.exists():
            folder.mkdir(parents=True)
            undo.callback(folder.rmdir)
        with tempfile.TemporaryDirectory(prefix=".restore-", dir=folder) as staging:
            try:
                with ZipFile(file) as archive:
                    _unpack(archive, Path(staging))
            except _DAMAGE as error:
                raise InputError(
                    f"{file} is cut off, damaged or not made by `grader backup`. Nothing was restored."
                ) from error
            with Course(Path(staging)) as course:
                _write_missing_files(course)
                keep_from_git(course.folder, any(it.is_at_root for it in course.assignments()))
                if not keep_links:
                    _replace_links(course, site)
                # Closing would also empty the log into the file, but says nothing if the disk is too full for that.
                with closing(course.database.engine.raw_connection()) as connection:
                    connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
            # The database comes last, since it marks a folder as a course.
            for path in sorted(Path(staging).iterdir(), key=lambda path: path.name == DATABASE):
                path.rename(folder / path.name)
                undo.callback(remove, folder / path.name)
        undo.pop_all()


def _unpack(archive: ZipFile, folder: Path) -> None:
    manifest = _Manifest.model_validate_json(archive.read(_MANIFEST))
    for item in manifest.items:
        path = item.under(folder)
        path.parent.mkdir(parents=True, exist_ok=True)
        if item.is_folder:
            path.mkdir(mode=0o700, exist_ok=True)
        else:
            _touch(path, folder)
            with archive.open(f"files/{item.name}") as member, path.open("wb") as target:
                shutil.copyfileobj(member, target)
                target.flush()
                os.fsync(target.fileno())
    for item in manifest.items:
        os.utime(item.under(folder), (item.modified, item.modified))
    (folder / DATABASE).touch(mode=0o600)
    with closing(Database(URL.create("sqlite", database=str(folder / DATABASE)))) as database:
        database.migrate(manifest.revision)
        with database.everything.writing() as session:
            _load(archive, session)
        database.migrate()
        with database.everything.writing() as session:
            session.execute(
                update(Job)
                .filter_by(state=JobState.RUNNING)
                .values(state=JobState.QUEUED, lease=None, available_at=now())
            )
            session.execute(update(AssignmentState).values(stalled=None))
            stop_after_restore(session)


def _touch(path: Path, course: Path) -> None:
    """Only the settings and the training file are for others to read."""
    is_private = set(path.relative_to(course).parts) & {HIDDEN, INBOX, *own_code.FOLDERS}
    path.touch(mode=0o600 if is_private else 0o666)


def _write_missing_files(course: Course) -> None:
    """A folder may have lacked a file when it was saved. The database holds what was in force."""
    for assignment in folders_of(course):
        assignment.folder.mkdir(exist_ok=True)
        for name in (HIDDEN, INBOX):
            (assignment.folder / name).mkdir(mode=0o700, exist_ok=True)
        for name, content in assignment.files_in_force().items():
            if not (path := assignment.folder / name).exists():
                _touch(path, course.folder)
                path.write_bytes(content)


def _replace_links(course: Course, site: str) -> None:
    """The staff's links get a file of their own, so that no mail merge sends one to a student."""
    with changing_course(course.database.everything, COMMAND_LINE) as change:
        students, tas = links.replace_students_in(change), links.replace_staff_in(change)
        outside_accounts.pause_in(change)
        sign_ins.forget_session_key(change.session)
    files = {}
    if students:
        files[STUDENT_LINKS] = links.links_csv(students, site)
    if tas:
        files[TA_LINKS] = links.staff_links_csv(tas, site)
    for name, content in files.items():
        with atomic_write(course.folder / name, mode=0o600) as stream:
            stream.write(content)


def _load(archive: ZipFile, session: Session) -> None:
    """Load the rows into the tables of the backup's own schema, which may be older than the models."""
    for name in archive.namelist():
        if name.startswith("blobs/"):
            put_blob(session, archive.read(name))
    schema = MetaData()
    schema.reflect(session.connection(), only=lambda name, _: name != "alembic_version")
    for table in schema.sorted_tables:
        if table.name != Blob.__tablename__:
            _load_table(archive, session, table)


def _load_table(archive: ZipFile, session: Session, table: Table) -> None:
    session.execute(table.delete())  # A migration may have put a row there.
    times = [column.name for column in table.columns if isinstance(column.type, DateTime)]
    for column in table.columns:
        if isinstance(column.type, JSON):
            column.type = JSON(none_as_null=bool(column.nullable))
    with archive.open(f"tables/{table.name}.jsonl") as member:
        for row in map(json.loads, member):
            row.update({name: datetime.fromisoformat(row[name]) for name in times if row[name]})
            session.execute(insert(table), row)
