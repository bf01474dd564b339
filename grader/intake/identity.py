"""Whose hand-in is this?"""

import re
import unicodedata
from dataclasses import dataclass, field

from grader.assignment import Limits
from grader.findings import Rejected
from grader.intake.archive import CODE, unpack
from grader.wording.plural import listed

_MAX_ID = 40
_HOMEWORK = re.compile(r"(?<![a-z0-9])(?:hw|homework)[ _-]?0?4(?!\d)")
_REGISTRATION = re.compile(r"[a-z]{1,3}\d{4,}[a-z0-9]*|\d{6,}[a-z0-9]*")
_COPY_SUFFIX = re.compile(r"(?:-[1-9]\d?|-checkpoint)+$")
_PLACEHOLDER = re.compile(
    r"(?:(?:your|my)?_?(?:student)?_?(?:id)?|[a-z]?x{3,}|demo|final|report|submissions?|code|\d{1,2})"
)
_DEMO = re.compile(rb"def\s+hw4_(\w{1,40}?)_demo\b", re.IGNORECASE)


@dataclass(frozen=True)
class Identity:
    student: str | None
    """The ID in the zip's name, or else the one in its files."""
    in_name: str | None
    in_files: str | None
    conflict: str | None
    """A sentence for the TA, where the IDs disagree."""
    others: tuple[str, ...] = field(default=(), compare=False)
    """The IDs in its files, apart from `student`."""


def identify(file_name: str, archive: bytes, limits: Limits) -> Identity:
    in_name = id_in_name(file_name)
    try:
        inside = _ids_in_files(unpack(archive, limits)[0])
    except Rejected:
        inside = set()
    in_files = next(iter(inside)) if len(inside) == 1 else None
    if in_name and in_files and re.fullmatch(rf"{in_files}[_-](?:v?\d\d?|final|new|fixed|copy|late)", in_name):
        in_name = in_files
    conflict = None
    if in_name and inside - {in_name}:
        conflict = f"The zip's name says {in_name}, but its files say {listed(inside)}."
    elif len(inside) > 1:
        conflict = f"The zip's name holds no ID, and its files hold several: {listed(inside)}."
    student = in_name or in_files
    return Identity(student, in_name, in_files, conflict, tuple(sorted(inside - {student})))


def names_homework(name: str) -> bool:
    return bool(_HOMEWORK.search(name.lower()))


def is_registration(word: str) -> bool:
    """Whether it looks like a registration number, such as r06001."""
    return bool(_REGISTRATION.fullmatch(word))


def id_in_name(path: str) -> str | None:
    """The ID in a file's name: lower-case letters, digits, `_` and `-`."""
    name = unicodedata.normalize("NFKC", re.split(r"[/\\]", path)[-1][-255:]).lower()
    # An LMS puts the assignment's title, which may well be "HW4", before the student's own file name.
    *before, after = _HOMEWORK.split(name)
    if before and (found := _as_id(after.partition(".")[0])):
        return found
    first = re.split(r"[^a-z0-9]", name)[0]
    return _as_id(first) if _REGISTRATION.fullmatch(first) else None


def _as_id(text: str) -> str | None:
    words = [word for word in re.split(r"[^a-z0-9]", text) if word]
    # A registration number may have a name or a remark beside it. Digits after a name may be a date.
    numbers = [word for word in words if _REGISTRATION.fullmatch(word) and (word[0].isalpha() or word == words[0])]
    found = numbers[0] if numbers else re.split(r"[^a-z0-9_-]", text.lstrip(" _-[(<"))[0].strip("_-")
    found = _COPY_SUFFIX.sub("", found)
    return None if _PLACEHOLDER.fullmatch(found) or len(found) > _MAX_ID else found


def _ids_in_files(files: dict[str, bytes]) -> set[str]:
    code = {path: content for path, content in files.items() if path.lower().endswith(CODE)}
    functions = {_as_id(name.decode().lower()) for content in code.values() for name in _DEMO.findall(content)}
    # Helpers such as hw4_utils.py name nobody.
    names = {id_in_name(path) for path, content in code.items() if b"demo" in content.lower()}
    if not (functions | names) - {None}:
        names = {id_in_name(path) for path in files if path.lower().endswith((".ipynb", ".pdf"))}
    ids = {found for found in functions | names if found}
    # A draft such as hw4_alice_old.ipynb is no second person.
    return {found for found in ids if not any(found[: joint.start()] in ids for joint in re.finditer("[_-]", found))}
