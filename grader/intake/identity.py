"""Finds out whose hand-in a zip is."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from string import digits
from typing import Any

from grader.config import AssignmentConfig
from grader.findings import Rejected
from grader.intake.archive import unpack
from grader.wording.plural import listed

_MAX_ID = 40
_START, _END = "(?<![a-z0-9])", "(?![a-z0-9])"
_NUMBER_APART = r"[ _-]\d\d?(?=[ _-][a-z])"
"""The 4 of hw_4_r1, but not the 12 of hw_12-345-678."""
_REGISTRATION = re.compile(r"[a-z]{1,3}\d{4,}[a-z0-9]*|\d{6,}[a-z0-9]*")
_COPY_SUFFIX = re.compile(r"(?:-[1-9]\d?|-checkpoint)+$")
_PLACEHOLDER = re.compile(
    r"(?:(?:your|my)?_?(?:student)?_?(?:id)?|[a-z]?x{3,}|demo|final|report|submissions?|download|code|\d{1,2})"
)
_ROLE_OF_A_FILE = re.compile(r"(?:model|main|util|helper|feature|forecast|solution|notebook|train|test)s?|v\d\d?")


@dataclass(frozen=True)
class Identity:
    student: str | None
    """It is the ID in the zip's name, or else the one in its files."""
    conflict: str | None
    """Where the IDs disagree, this sentence tells the TA."""
    others: tuple[str, ...] = field(default=(), compare=False)
    """Its files hold these IDs, apart from `student`."""


IdFinder = Callable[[dict[str, bytes], Any, str | None, bool], set[str]]
"""It takes the files, the config, the ID in the zip's name, and whether the assignment's name must be exact."""


def identify(file_name: str, archive: bytes, config: AssignmentConfig, find_ids: IdFinder) -> Identity:
    try:
        files = unpack(archive, config.limits)[0]
    except Rejected:
        files = {}
    in_name = id_in_name(file_name, config.hand_in.name)
    inside = _without_drafts(find_ids(files, config, in_name, True) or find_ids(files, config, in_name, False))
    # Under another assignment's name, what follows may be any remark.
    if inside and not is_registration(in_name or ""):
        in_name = id_in_name(file_name, config.hand_in.name, exactly=True)
    in_files = next(iter(inside)) if len(inside) == 1 else None
    if in_name and in_files and re.fullmatch(rf"{in_files}[_-](?:v?\d\d?|final|new|fixed|copy|late)", in_name):
        in_name = in_files
    conflict = None
    if in_name and inside - {in_name}:
        conflict = f"The zip's name says {in_name}, but its files say {listed(inside)}."
    elif len(inside) > 1:
        conflict = f"The zip's name holds no ID, and its files hold several: {listed(inside)}."
    student = in_name or in_files
    return Identity(student, conflict, tuple(sorted(inside - {student})))


def names_assignment(text: str, assignment: str) -> bool:
    return any(re.search(pattern, text.lower()) for pattern in _spellings(assignment))


def starts_with_assignment(file_name: str, assignment: str) -> bool:
    end = "(?![a-z])" if assignment[-1].isalpha() else ""
    return bool(re.match(assignment + end, file_name.lower()))


def starts_with_any_assignment(file_name: str, assignment: str) -> bool:
    """For example, hw3_r1 does when the assignment is hw4."""
    return bool(re.match(f"{any_number(assignment)}[ _-]", file_name.lower()))


def is_registration(word: str) -> bool:
    """Tell whether it looks like a registration number, such as r06001."""
    return bool(_REGISTRATION.fullmatch(word))


def id_in_name(path: str, assignment: str, exactly: bool = False) -> str | None:
    """Return the ID in a file's name, in lower case. Unless `exactly`, hw3_r1 is taken for hw4_r1."""
    name = unicodedata.normalize("NFKC", re.split(r"[/\\]", path)[-1][-255:]).lower()
    for pattern in _spellings(assignment):
        # An LMS puts the assignment's title, which may well be "HW4", before the student's own file name.
        *before, after = re.split(pattern, name)
        if before:
            if found := as_id(after.partition(".")[0]):
                return found
            break
    first = re.split(r"[^a-z0-9]", name)[0]
    if first != assignment and _REGISTRATION.fullmatch(first):
        return as_id(first)
    if not exactly and not names_assignment(name, assignment):
        other = re.fullmatch(rf".*{_START}({any_number(assignment)}{_END}([^.]*)).*", name)
        # "homework_draft.zip" names nobody.
        if other and re.search(r"\d", other[1]):
            return as_id(other[2])
    return None


def _spellings(assignment: str) -> tuple[str, ...]:
    """Return patterns for the assignment's name, the surest first. An ID may begin like it: a1_a1b2, hw_hw2345."""
    word = assignment.rstrip(digits)
    number = assignment.removeprefix(word)
    word = _START + ("(?:hw|homework)" if word in ("hw", "homework") else word)
    if not number:
        return (f"{word}(?:{_NUMBER_APART})?{_END}",)
    name = f"{word}[ _-]?0?{int(number)}" if len(number) < 3 else word + number
    return rf"{name}(?:{_END}|(?=[a-z]{{1,3}}\d{{4}}))", rf"{name}(?!\d)"


def any_number(assignment: str) -> str:
    return rf"(?:hw|homework|{assignment.rstrip(digits)})(?:\d\d?|{_NUMBER_APART})?"


def as_id(text: str) -> str | None:
    words = [word for word in re.split(r"[^a-z0-9]", text) if word]
    # A registration number may have a name or a remark beside it. Digits after a name may be a date.
    numbers = [word for word in words if _REGISTRATION.fullmatch(word) and (word[0].isalpha() or word == words[0])]
    found = numbers[0] if numbers else re.split(r"[^a-z0-9_-]", text.lstrip(" _-[(<"))[0].strip("_-")
    found = _COPY_SUFFIX.sub("", found)
    return None if _PLACEHOLDER.fullmatch(found) or len(found) > _MAX_ID else found


def ids_in_names(paths: Iterable[str], assignment: str, exactly: bool) -> set[str]:
    return {found for path in paths if (found := id_in_name(path, assignment, exactly))}


def _without_drafts(ids: set[str]) -> set[str]:
    """A draft such as hw4_alice_old.ipynb is no second person."""
    return {found for found in ids if not any(found[: joint.start()] in ids for joint in re.finditer("[_-]", found))}


def likeliest_ids(words: set[str], in_name: str | None) -> set[str]:
    """Without a demo function, only its looks tell the ID of hw2_r1.py from the remark of hw2_boosted.py."""
    sure = {word for word in words if word == in_name or is_registration(word)}
    words = {word for word in words if not _ROLE_OF_A_FILE.fullmatch(word)}
    return sure or {word for word in words if re.search(r"\d", word)} or words
