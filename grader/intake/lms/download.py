"""Sorts a download's files by owner, and tells a download from a student's own zip."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from grader.errors import InputError
from grader.intake.archive import ARCHIVES, CODE
from grader.intake.identity import id_in_name, is_registration
from grader.intake.lms import attempts
from grader.intake.lms.attempts import DownloadedAttempt, LabelledFiles
from grader.intake.lms.members import Member
from grader.intake.lms.names import Label, Lms, labels
from grader.intake.lms.stamps import read_stamps
from grader.intake.teams import bare_name

METADATA = "submission_metadata.yml"
_DATE = re.compile(r"_(?:19|20)\d\d_\d\d?_")


@dataclass
class SortedDownload:
    attempts: list[DownloadedAttempt] = field(default_factory=list)
    strays: list[Member] = field(default_factory=list)
    """These files belong to nobody."""
    problems: list[str] = field(default_factory=list)


def is_work(path: str, bare: tuple[str, ...]) -> bool:
    """`bare` has the endings of the files that are a hand-in by themselves."""
    return path.lower().endswith((*bare, *ARCHIVES))


def is_download(name: str, paths: Iterable[str], assignment: str, bare: tuple[str, ...] = CODE) -> bool:
    """A student's run_1_2_best.py fits Canvas's pattern too, so the other files and the zip's name have a say."""
    paths = list(paths)
    found = _label(paths, assignment)
    work = [label for path, (_, label) in found.items() if is_work(path, bare)]
    others = [path for path in paths if path not in found and is_work(path, bare)]
    is_distinctive, student = any(label.is_distinctive for label in work), id_in_name(name, assignment) or ""
    # The course's code or the activity's number in ML2030-HW4-482113.zip looks like a registration number too.
    if is_registration(student) and (name.lower().startswith(f"{assignment}_{student}") or not is_distinctive):
        return len({label.user for label in work}) > 1 and not any(path.lower().endswith(bare) for path in others)
    is_named_after_one = student and name.lower().startswith(f"{assignment}_{student}")
    if is_named_after_one and not is_distinctive and all(_DATE.search(path) for path in found):
        return False  # forecast_2024_10_15.csv has a date where Canvas has its numbers.
    if others:
        return len(work) > len(others) or any(label.is_distinctive and label.lms != "canvas" for label in work)
    return bool(work) or 2 * len(found) > len(paths)


def sort_by_owner(
    members: list[Member], assignment: str, bare: tuple[str, ...] = CODE, teams: Collection[str] = ()
) -> SortedDownload:
    download = SortedDownload()
    found = _label([member.path for member in members], assignment, teams)
    groups: dict[tuple[Lms, str, str, object], LabelledFiles] = defaultdict(list)
    metadata = {}
    for member in members:
        if member.path in found:
            folder, label = found[member.path]
            attempt: object = None if label.lms == "canvas" else label.stamp or label.order
            if bare_name(label.name) in teams:  # One user may have handed in for two teams.
                attempt = label.name, attempt
            groups[label.lms, folder, label.user, attempt].append((label, member))
        elif member.path.rpartition("/")[2] == METADATA:
            try:
                metadata[member.path.removesuffix(METADATA)] = attempts.read_metadata(member)
            except InputError as error:
                download.problems.append(str(error))
        else:
            download.strays.append(member)
    blackboard_users = {user for lms, _, user, _ in groups if lms == "blackboard"}
    times = read_stamps(label.stamp for _, label in found.values())
    for (lms, folder, _, _), files in groups.items():
        try:
            if lms == "canvas":
                download.attempts += attempts.canvas(files, assignment, bare)
            elif lms == "moodle":
                download.attempts.append(attempts.moodle(files))
            elif lms == "blackboard":
                download.attempts.append(attempts.blackboard(files, blackboard_users))
            elif lms == "brightspace":
                download.attempts.append(attempts.brightspace(files, times))
            elif owned := list(attempts.gradescope(files, metadata.get(folder, {}))):
                download.attempts += owned
            else:
                download.strays += [member for _, member in files]
        except InputError as error:
            download.problems.append(str(error))
    return download


def _label(paths: list[str], assignment: str, teams: Collection[str] = ()) -> dict[str, tuple[str, Label]]:
    """Find each path's wrapper folder and label. A name that fits two systems goes with the majority."""
    listed = set(paths)
    readings: dict[str, tuple[str, list[Label]]] = {}
    for path in paths:
        folder = ""
        for part in path.split("/")[:8]:
            exported = folder + METADATA in listed
            found = labels(path[len(folder) :], assignment, teams)
            if fits := [label for label in found if exported or label.lms != "gradescope"]:
                readings[path] = folder, fits
                break
            folder += f"{part}/"
    votes = Counter(label.lms for _, fits in readings.values() for label in fits)
    return {path: (folder, max(fits, key=lambda label: votes[label.lms])) for path, (folder, fits) in readings.items()}
