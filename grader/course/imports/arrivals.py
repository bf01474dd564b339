"""Finds hand-ins in the TA's folders, stores their zips one at a time, and accounts for every file."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from grader.assignments.preview import identity_of
from grader.config import AssignmentConfig
from grader.course.imports.bare_files import BareHandIn, are_a_class, bare_hand_ins, name_of
from grader.course.people.membership import teams_of
from grader.course.store.database import Database, put_blob
from grader.errors import InputError
from grader.intake.archive import ARCHIVES, CODE, MB, size_refusal
from grader.intake.bare import is_bare, wrapped
from grader.intake.disk import read_within_limits
from grader.intake.identity import (
    Identity,
    id_in_name,
    is_registration,
    starts_with_any_assignment,
    starts_with_assignment,
)
from grader.intake.lms.attempts import Origin
from grader.intake.lms.download import METADATA, is_download, is_work, sort_by_owner
from grader.intake.lms.members import Member, unpacked_members, zipped_members
from grader.intake.lms.names import labels
from grader.intake.lms.packing import pack
from grader.intake.teams import bare_name
from grader.wording.plural import listed


@dataclass
class Receipt:
    filed: dict[int, int] = field(default_factory=dict)
    """The submission that was found for each student or team."""
    new: set[int] = field(default_factory=set)
    notices: list[str] = field(default_factory=list)
    """They are for the TA."""
    unclaimed: int = 0
    """Hand-ins that will get no verdict, since they could not be read or name no student."""

    def not_graded(self, what: object, why: object) -> None:
        self.unclaimed += 1
        self.notices.append(f"{what} was not graded: {why}")


@dataclass(frozen=True)
class Arrival:
    path: Path
    file_name: str
    digest: str | None
    refusal: str | None
    identity: Identity
    found_in: str | None = field(default=None, kw_only=True)
    """Names the path that the TA gave."""


@dataclass(frozen=True)
class Loose(Arrival):
    """Nothing but its name and its files say whose it is."""

    student: str
    modified: float


@dataclass(frozen=True)
class Downloaded(Arrival):
    """One attempt of one user, out of an LMS's download."""

    origin: Origin


class Finder:
    def __init__(self, database: Database, config: AssignmentConfig, receipt: Receipt, passed_over: set[Path]) -> None:
        self._database, self._config, self._receipt, self._seen = database, config, receipt, passed_over
        self._limits, self._name = config.limits, config.hand_in.name
        self._bare = config.bare_endings
        with database.reading() as session:
            self._teams = {bare_name(team.name) for team in teams_of(session)}

    def find(self, path: Path) -> Iterator[Arrival]:
        try:
            if (real := path.resolve()) in self._seen:
                return
            self._seen.add(real)
            yield from self._in_folder(path) if path.is_dir() else self._in_file(path)
        except (OSError, RuntimeError, InputError) as error:  # RuntimeError: a loop of links
            self._receipt.not_graded(path, error)

    def _in_file(self, path: Path) -> Iterator[Arrival]:
        if path.is_file() and is_bare(path.name, self._config):
            yield self._named_alone(path)
            return
        # Other archives go to the pipeline too, so that their owners are told to hand in a zip.
        if not (path.is_file() and path.suffix.lower() in ARCHIVES):
            self._receipt.notices.append(self._passed_over(path))
            return
        with zipped_members(path) as members:
            if _is_the_kit(path.name, [member.path for member in members], self._name):
                self._receipt.notices.append(f"{path} was ignored: it is the starter kit.")
                return
            if is_download(path.name, (member.path for member in members), self._name, self._bare):
                yield from self._in_download(path, members)
                return
            if _is_collection(path.name, members, self._config):
                yield from self._in_collection(path, members)
                return
            if students := _several_students(path.name, members, self._name, self._bare):
                raise InputError(
                    f"It holds the work of {listed(students)}, but not as a known LMS lays it out. "
                    "Unpack it, and grade the folder. Nothing will then be known of times or lateness."
                )
        yield self._loose(path)

    def _in_collection(self, path: Path, members: list[Member]) -> Iterator[Loose]:
        others = [member for member in members if not member.path.lower().endswith(ARCHIVES)]
        yield from self._among(path, others, bare_hand_ins(others, self._config))
        for member in members:
            inner = path / member.path.lstrip("/")
            if member in others:
                continue
            try:
                if member.size > self._limits.zip_mb * MB:
                    yield self._identified(inner, path, None, f"It is larger than {self._limits.zip_mb} MB.")
                else:
                    yield self._identified(inner, path, member.read(), None)
            except InputError as error:
                self._receipt.not_graded(inner, error)

    def _among(self, container: Path, members: list[Member], hand_ins: list[BareHandIn]) -> Iterator[Loose]:
        for hand_in in hand_ins:
            path = container / hand_in.members[0].path.lstrip("/")
            try:
                yield self._wrapped(path, path if path.exists() else container, hand_in.members)
            except InputError as error:
                self._receipt.not_graded(path, error)
        taken = {member.path for hand_in in hand_ins for member in hand_in.members}
        left = [container / member.path.lstrip("/") for member in members if member.path not in taken]
        self._receipt.notices += map(self._passed_over, left)

    def _named_alone(self, path: Path) -> Loose:
        """The student's report and other files that lie beside it go with it."""
        beside = [it for it in sorted(path.parent.iterdir()) if it.is_file() and not is_bare(it.name, self._config)]
        members = _members([path, *beside])
        hand_ins = bare_hand_ins(members, self._config)
        members = hand_ins[0].members if hand_ins else members[:1]
        files = [path.with_name(member.path) for member in members]
        self._seen.update(file.resolve() for file in files)
        outdated = set(map(self._passed_over, files))
        self._receipt.notices[:] = [notice for notice in self._receipt.notices if notice not in outdated]
        return self._wrapped(path, path, members)

    def _wrapped(self, path: Path, on_disk: Path, members: list[Member]) -> Loose:
        if refusal := size_refusal(sum(member.size for member in members), self._limits.zip_mb):
            return self._identified(path, on_disk, None, refusal)
        return self._identified(path, on_disk, wrapped({name_of(it): it.read() for it in members}), None)

    def _passed_over(self, path: Path) -> str:
        if is_bare(path.name, self._config):
            return f"{path} was ignored. If it is a hand-in, rename it to {self._name}_<student ID>{path.suffix}."
        return f"{path} was ignored: it is not a zip, nor a {' or '.join(self._bare)} file."

    def find_labelled(self, files: list[Path]) -> Iterator[Arrival]:
        """Read files of one folder that were named one by one. What an LMS's user uploaded is never a download."""
        self._seen.update(file.resolve() for file in files)
        yield from self._in_download(files[0].parent, unpacked_members(files[0].parent, files))

    def _in_folder(self, folder: Path) -> Iterator[Arrival]:
        children = [child for child in sorted(folder.iterdir()) if child.name[0] != "." and child.name != "__MACOSX"]
        if any(label.lms in ("moodle", "brightspace") for label in labels(f"{folder.name}/file", self._name)):
            yield from self.find_labelled([folder])
            return
        exported = (folder / METADATA).is_file()
        labelled = [child for child in children if is_labelled(child, self._name, exported)]
        others = sorted(set(children) - set(labelled))
        members = unpacked_members(folder, labelled)
        paths = [*(member.path for member in members), *(child.name for child in others)]
        if _is_the_kit(folder.name, paths, self._name):
            self._receipt.notices.append(f"{folder} was ignored: it is the starter kit.")
            return
        if not is_download(folder.name, paths, self._name, self._bare):
            if _is_unpacked_hand_in(folder, others, self._config):
                yield self._loose(folder)
                return
            # Among other things, a lone prices_2018_10_days.csv is no Canvas user's.
            is_sure = any(label.is_distinctive for it in members for label in labels(it.path, self._name))
            if not any(is_work(member.path, self._bare if is_sure else CODE) for member in members):
                members, others = [], children
        yield from self._in_download(folder, members)
        files = [it for it in others if it.is_file() and it.suffix.lower() not in ARCHIVES]
        unseen = _members([file for file in files if file.resolve() not in self._seen])
        self._seen.update(file.resolve() for file in files)
        yield from self._among(folder, unseen, bare_hand_ins(unseen, self._config))
        for child in others:
            yield from self.find(child)

    def _in_download(self, path: Path, members: list[Member]) -> Iterator[Downloaded]:
        download = sort_by_owner(members, self._name, self._bare, self._teams)
        for problem in download.problems:
            self._receipt.not_graded(f"Part of {path}", problem)
        for stray in download.strays:
            self._receipt.unclaimed += is_work(stray.path, self._bare)
            self._receipt.notices.append(f"{stray.path} in {path} belongs to nobody, and was not graded.")
        for attempt in download.attempts:
            what = f"The hand-in of {describe(attempt.origin)} in {path}"
            if not attempt.uploads:
                self._receipt.notices.append(f"{what} has an attempt with no files, which was ignored.")
                continue
            try:
                packed = pack(attempt.uploads, self._config)
            except InputError as error:
                self._receipt.not_graded(what, f"{error} Download it again.")
                continue
            self._receipt.notices += [f"{what}: {remark}" for remark in (*packed.remarks, packed.refusal) if remark]
            identity = identity_of(packed.name, packed.archive or b"", self._config)
            yield Downloaded(path, packed.name, self._store(packed.archive), packed.refusal, identity, attempt.origin)

    def _loose(self, path: Path) -> Loose:
        return self._identified(path, path, *read_within_limits(path, self._limits))

    def _identified(self, path: Path, on_disk: Path, archive: bytes | None, refusal: str | None) -> Loose:
        name = f"{path.resolve().name}.zip" if path.is_dir() else path.name
        name = name.encode(errors="replace").decode()
        identity = identity_of(name, archive or b"", self._config)
        if identity.student is None:
            if is_bare(path.name, self._config):
                raise InputError(f"It gives no student ID. Rename it to {self._name}_<student ID>{path.suffix}.")
            if path.is_file() and not zipfile.is_zipfile(path):
                raise InputError("It is cut off or no zip, and its name gives no student ID.")
            cause = refusal or identity.conflict or "Neither its name nor its files give a student ID."
            raise InputError(
                f"{cause} Rename it to {self._name}_<student ID>.zip, or unpack it if it holds several hand-ins."
            )
        if refusal:
            self._receipt.notices.append(f"{path} was not read. {refusal}")
        return Loose(path, name, self._store(archive), refusal, identity, identity.student, on_disk.stat().st_mtime)

    def _store(self, archive: bytes | None) -> str | None:
        with self._database.writing() as session:
            return None if archive is None else put_blob(session, archive)


def describe(origin: Origin) -> str:
    return f"{origin.lms.title()} user {origin.user_id}" + (f" ({origin.name})" if origin.name else "")


def is_labelled(path: Path, assignment: str, exported: bool = False) -> bool:
    """Return whether an LMS named it. Gradescope's folders count only beside its metadata."""
    found = labels(f"{path.name}/file" if path.is_dir() else path.name, assignment)
    return (exported and path.name == METADATA) or any(exported or label.lms != "gradescope" for label in found)


def _members(files: list[Path]) -> list[Member]:
    return [Member(file.name, file.stat().st_size, partial(io.FileIO, file)) for file in files]


def _is_the_kit(name: str, paths: list[str], assignment: str) -> bool:
    """A kit that a student has worked in has their ID in a file's name."""
    is_named_so = name.lower().removesuffix(".zip") in (f"{assignment}_kit", "starter-kit")
    return is_named_so and "assignment.toml" in paths and not any(id_in_name(path, assignment) for path in paths)


def _is_collection(name: str, members: list[Member], config: AssignmentConfig) -> bool:
    """Recognise the TA's own zip of hand-ins. One with a student's ID in its name stays theirs."""
    assignment, hand_ins = config.hand_in.name, []
    if not is_registration(id_in_name(name, assignment) or ""):
        hand_ins = bare_hand_ins(members, config)
    folders = {member.path.rpartition("/")[0] for member in members if is_work(member.path, config.bare_endings)}
    if hand_ins and len(folders) == 1:
        zips_of = {id_in_name(it.path, assignment) for it in members if it.path.lower().endswith(".zip")}
        zipped = [BareHandIn(student, [], True) for student in zips_of if student and is_registration(student)]
        if are_a_class([*hand_ins, *zipped], name, assignment):
            return True
    names = [name_of(member).lower() for member in members]
    zips = [name for name in names if starts_with_assignment(name, assignment) and name.endswith(".zip")]
    students = {id_in_name(name, assignment) for name in zips} - {None}
    is_a_students = is_registration(id_in_name(name, assignment) or "") or any(name.endswith(CODE) for name in names)
    return len(students) > 1 and not is_a_students


def _several_students(name: str, members: list[Member], assignment: str, bare: tuple[str, ...]) -> set[str]:
    """Return whose work lies in separate zips or folders, if the zip is named after none. A team's lies together."""
    places = {
        student: member.path.rpartition("/")[0] if member.path.lower().endswith(bare) else member.path
        for member in members
        if is_work(member.path, bare) and is_registration(student := id_in_name(member.path, assignment) or "")
    }
    owner = id_in_name(name, assignment) or ""
    is_a_students = owner in places or (is_registration(owner) and name.lower().startswith(f"{assignment}_{owner}"))
    return set(places) if len(set(places.values())) > 1 and not is_a_students else set()


def _is_unpacked_hand_in(folder: Path, children: list[Path], config: AssignmentConfig) -> bool:
    """A folder of hand-ins with a stray script in it is not one."""
    assignment = config.hand_in.name
    hand_ins = bare_hand_ins(_members([child for child in children if child.is_file()]), config)
    if are_a_class(hand_ins, folder.name, assignment):
        return False
    named = [child for child in children if starts_with_assignment(child.name, assignment)]
    is_named = starts_with_any_assignment(folder.name, assignment) and bool(id_in_name(folder.name, assignment))
    if is_named and not named:
        named = [child for child in children if starts_with_any_assignment(child.name, assignment)]
    if config.runs_code:
        has_work = any(child.suffix.lower() in CODE for child in named)
    else:  # A table needs no other file, so only a folder with its student's name is taken whole.
        owner, students = id_in_name(folder.name, assignment), {hand_in.student for hand_in in hand_ins}
        is_theirs = owner in students or not any(re.search(r"\d", student) for student in students)
        has_work = bool(owner) and is_theirs and any(is_bare(child.name, config) for child in children)
    zips = named if is_named or folder.name.lower().startswith(f"{assignment}_") else children
    holds_hand_ins = any(child.is_dir() for child in named) or any(child.suffix.lower() == ".zip" for child in zips)
    return has_work and not holds_hand_ins
