"""What the TA's forms share: each acts once, on what its page showed, and a mistake comes back beside it."""

import hashlib
import io
import secrets
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path, PureWindowsPath
from typing import Any

from cachetools import TTLCache, cached
from flask import Blueprint, Response, current_app, flash, g, redirect, request, send_file, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import FileStorage

from grader.course.course_folder import Course
from grader.course.folder import AssignmentFolder
from grader.errors import InputError
from leaderboard import addresses
from leaderboard.messages import worded
from leaderboard.staff.blueprint import pages
from leaderboard.staff.course_blueprint import course_pages

_TABLE_MB = 20
_LONGEST_NAME = 255


@dataclass(frozen=True)
class Done:
    """The browser is sent back to the form's page, which shows the message, and finds `shown` under `g.shown`."""

    message: str = ""
    shown: dict[str, Any] = field(default_factory=dict)
    arguments: dict[str, Any] | None = None
    """For the page's address, if not the form's own."""
    address: str = ""
    """Another page to go on to, in place of the form's."""


@dataclass(frozen=True)
class Download:
    content: bytes
    name: str


View = Callable[..., Done | Download]

# What recent forms came to. It may hold new links, so it is in memory alone, and not for long.
_answers: TTLCache[str, Done | Download] = TTLCache(maxsize=200, ttl=600)
_answering = threading.Condition()
pages.add_app_template_global(secrets.token_hex, "form_id")


def form_of(page: Callable[..., str], rule: str, on: Blueprint = pages) -> Callable[[View], View]:
    """Routes a form on a blueprint. After a mistake `page` is shown again, with what was typed."""

    def register(view: View) -> View:
        @wraps(view)
        def handle(**arguments: Any) -> ResponseReturnValue:
            key = _identity_of_the_form()
            try:
                answer = _once(key, lambda: view(**arguments))
            except InputError as error:
                g.mistake = worded(error.message)
                g.page_address = url_for(f".{page.__name__}", **arguments)
                return page(**arguments), 422
            session["saved"] = typed("form_id")  # Only now may staff.js forget what was typed.
            if isinstance(answer, Download):
                return download(answer.content, answer.name)
            if answer.message:
                flash(worded(answer.message))
            if answer.address:
                return redirect(answer.address, 303)
            shown = key.rpartition(" ")[2] if answer.shown else None
            return redirect(url_for(f".{page.__name__}", **(answer.arguments or arguments), shown=shown), 303)

        on.post(rule)(handle)
        return view

    return register


@cached(_answers, key=lambda key, _: key, condition=_answering)
def _once(_key: str, act: Callable[[], Done | Download]) -> Done | Download:
    """A double click, or a form that is sent again, gets the first answer."""
    return act()


def _identity_of_the_form() -> str:
    files = []
    for _, upload in request.files.items(multi=True):
        files.append((upload.filename, hashlib.file_digest(upload.stream, "sha256").digest()))  # type: ignore[call-overload]
        upload.stream.seek(0)
    sent = typed("form_id") or secrets.token_hex(), request.path, [*request.form.items(multi=True)], files
    return f"{g.person.key} {hashlib.sha256(repr(sent).encode()).hexdigest()}"


@pages.before_request
@course_pages.before_request
def _prepare_the_page() -> None:
    """Note its address, and recall what the form that led here has to show."""
    # A refused form shows its page under the form's address, and then puts the page's own here.
    g.page_address = request.script_root + request.path
    with _answering:
        answer = _answers.get(f"{g.person.key} {request.args.get('shown')}") if g.person else None
    g.shown = answer.shown if isinstance(answer, Done) else {}


def require_as_seen(state: object) -> None:
    """A page puts the `seen` of what it shows into the form."""
    if state_seen() != seen(state):
        raise InputError("Nothing was changed, since this is no longer as your page showed it. Look again.")


def state_seen() -> str:
    """Return the state against which the form was filled in, or the later one that the TA agreed to replace."""
    return typed("replace") or typed("seen")


@pages.app_template_filter()
def seen(state: object) -> str:
    return hashlib.sha256(str(state).encode()).hexdigest()[:16]


def actor() -> str:
    return str(g.person.name)


def typed(name: str) -> str:
    return request.form.get(name, "").strip()


def typed_number(name: str, what: str) -> int | None:
    if not (text := typed(name)):
        return None
    if not (text.isascii() and text.isdecimal() and len(text) <= 9):
        raise InputError(f"{what} must be a whole number, 0 or more.")
    return int(text)


def require_confirmation() -> None:
    if "confirmed" not in request.form:
        raise InputError("Nothing was changed. Tick the box to confirm.")


def course_folder() -> Course:
    opened: Course | None = current_app.extensions["course"]
    if opened is None:
        raise InputError("This server does not have the course's folder. Use the command line where the folder is.")
    return opened


def assignment_folder() -> AssignmentFolder:
    course = course_folder()
    return AssignmentFolder(course.folder_of(addresses.current()), course)


def uploaded_table() -> tuple[bytes, str]:
    """Return the content and the name of the form's one file."""
    upload = _uploads()[0]
    content = upload.read(_TABLE_MB * 2**20 + 1)
    if len(content) > _TABLE_MB * 2**20:
        raise InputError(f"{_name_of(upload)} is over {_TABLE_MB} MB, which is too large for a list of students.")
    return content, _name_of(upload)


@contextmanager
def spooled_uploads() -> Iterator[tuple[list[Path], Callable[[str], str]]]:
    """Yield the form's files on disk, and a function that words a message without their temporary folder."""
    uploads = _uploads()
    # In the course's folder, since the system's own temporary one may be held in memory.
    with tempfile.TemporaryDirectory(prefix=".upload-", dir=course_folder().folder) as temporary:
        folder = Path(temporary) / "the upload"
        folder.mkdir()

        def tidy(message: str) -> str:
            return worded(message).replace(f"{folder}/", "").replace(f"{temporary}/", "")

        paths = [folder / _name_of(upload) for upload in uploads]
        for upload, path in zip(uploads, paths, strict=True):
            if path.exists():
                raise InputError(f"Two files are named {path.name}, so nothing was taken. Upload them one at a time.")
            upload.save(path)
        try:
            yield paths, tidy
        except InputError as error:
            raise InputError(tidy(error.message)) from error


def uploads_by_field() -> dict[str, FileStorage]:
    """Return the file that was chosen in each field. Its `filename` is one under which it can be stored."""
    chosen = {name: upload for name, upload in request.files.items() if upload.filename}
    return {name: FileStorage(upload.stream, _name_of(upload)) for name, upload in chosen.items()}


def download(content: bytes, name: str) -> Response:
    """Send a file under a type that no browser shows or runs, whatever the bytes and the name say."""
    return send_file(io.BytesIO(content), "application/octet-stream", as_attachment=True, download_name=_plain(name))


def _uploads() -> list[FileStorage]:
    uploads = [upload for upload in request.files.getlist("file") if upload.filename]
    if not uploads:
        raise InputError("Choose a file first.")
    return uploads


def _name_of(upload: FileStorage) -> str:
    """An LMS's names say whose a file is, so all is kept but the folders."""
    name = _plain(PureWindowsPath(upload.filename or "").name)
    if not name.strip(".") or len(name.encode()) > _LONGEST_NAME:
        raise InputError(f"Nothing was taken, because a file cannot be stored under the name {name[:80]!r}. Rename it.")
    return name


def _plain(name: str) -> str:
    return "".join(char if char.isprintable() else "_" for char in name)
