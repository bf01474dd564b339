"""Reads who is in which team, from an LMS's export of groups or from a plain list."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from grader.course.people import vocabulary
from grader.course.people.membership import folded_team_name
from grader.course.people.roster_file import RosterColumns, tidy_address, tidy_id
from grader.course.store.schema import Student
from grader.errors import InputError, Message
from grader.tables.sheets import Sheet, read_sheet, title_key
from grader.wording.plural import listed
from grader.wording.quoting import one_line, shown

# Of two titles, the earlier counts: a class list's "Group" may be a tutorial group.
_TEAMS = (
    *("teamname", "team", "teamnumber", "teamno", "teamid", "groupname", "group", "groups", "group1", "groupnumber"),
    *("groupno", "gruppe", "groupe", "grupo", "equipo", "組別", "组别", "分組", "分组", "小組", "小组", "群組"),
)
_IDS = (*vocabulary.OFFICIAL_IDS, *vocabulary.OTHER_IDS, *vocabulary.EMAILS, "student", "canvasuserid")
_MEMBERS = re.compile(r"(team|group)?members?\d*(id)?|students|student\d+(id)?|ids")
_NO_TEAM = {"nogroup", "nogroups", "notinagroup", "defaultgroup", "noteam", "none", "unassigned", "na", "alone"}
_LONGEST_NAME = 80


@dataclass
class TeamList:
    teams: dict[Student, str] = field(default_factory=dict)
    """Each student's team. Its name is empty for one who works alone."""
    notes: list[str] = field(default_factory=list)


def tidy_team_name(text: str) -> str:
    """Return the name as it is stored, or nothing for what means no team."""
    text = unicodedata.normalize("NFC", text)
    name = one_line(text)
    if len(name) > _LONGEST_NAME:
        raise InputError(f"A team's name may have {_LONGEST_NAME} characters at most.")
    return "" if title_key(name) in _NO_TEAM or not name.strip("-–—?") else re.sub(r"^(\d+)\.0$", r"\1", name)


def read_teams(
    content: bytes, file_name: str, people: dict[str, Student], id_column: str | None, column: str | None
) -> TeamList:
    """`people` is by label. `id_column` and `column` say where the students and the teams are, if that is not found."""
    sheet = read_sheet(content, file_name, lambda row: _is_header(row, [id_column, column]))
    table, found = _Table(sheet, people, id_column, column), TeamList()
    rows: dict[Student, int] = {}
    unknown, removed = [], []
    for number, cells in sheet.records():
        try:
            name = table.team(cells)
            for texts, student in table.members(cells):
                if student is None:
                    unknown += [f"{texts} (row {number})"] if name else []
                elif student.removed_at:
                    removed.append(student.label)
                elif name and (other := found.teams.get(student)):
                    if folded_team_name(other) != folded_team_name(name):
                        raise InputError(
                            f"{student.label} is in {shown(name)} here, and in {shown(other)} in row {rows[student]}. "
                            "Keep only this assignment's groups."
                        )
                elif name or student not in rows:
                    found.teams[student], rows[student] = name, number
        except InputError as error:
            raise sheet.error(number, str(error)) from error
    if not found.teams:
        raise InputError(f"{file_name} names no student of this course. Import the roster first, or check the file.")
    if unknown:
        found.notes.append(f"These are not on the roster, and were left out: {listed(unknown, 50)}.")
    if removed:
        found.notes.append(f"These were removed from the course, and were left out: {listed(removed, 50)}.")
    return found


def _key(title: str) -> str:
    return vocabulary.column_key(title, {*_TEAMS, *_IDS})


def _is_header(row: Sequence[str], named: Sequence[str | None]) -> bool:
    """`Group 1` is a title in Moodle's list of users, but in a plain list it is a team."""
    keys = set(map(_key, row)) - {""}
    given = {title_key(name) for name in named if name and not name.isdecimal()}
    titles = {*_TEAMS, *_IDS, *given} - {"group1"}
    return len(keys) > 1 and any(key in titles or _MEMBERS.fullmatch(key) for key in keys)


class _Table:
    def __init__(self, sheet: Sheet, people: dict[str, Student], id_column: str | None, column: str | None) -> None:
        self._known: dict[str, set[Student]] = defaultdict(set)
        for label, student in people.items():
            for key in filter(None, (label, student.email.casefold())):
                self._known[key].add(student)
            if label.isdecimal() and label.lstrip("0") not in people:  # A spreadsheet drops leading zeros.
                self._known[label.lstrip("0")].add(student)
        self._on_canvas = {it.lms_ids["canvas"]: it for it in people.values() if "canvas" in it.lms_ids}
        self._keys = [_key(title) for title in sheet.titles]
        columns, rows = RosterColumns(sheet), [cells for _, cells in sheet.records()]
        if not rows:
            raise InputError(f"{sheet.name} lists no students.")
        titled = (self._keys.index(key) for key in _TEAMS if key in self._keys)
        team = columns.named(column, "--column") if column else next(titled, None)
        others = [n for n in range(len(rows[0])) if n != team and any(cells[n] for cells in rows)]
        self._canvas_column = "id" if columns.is_canvas else "canvasuserid"
        # The columns of IDs say in several ways who one student is. Each column of members names other students.
        self._ids = [n for n in others if self._keys and self._keys[n] in _IDS]
        self._members = [n for n in others if self._keys and _MEMBERS.fullmatch(self._keys[n])]
        if id_column:
            self._ids, self._members = [columns.named(id_column)], []
        elif not (self._ids or self._members):
            self._members = [n for n in others if self._are_people(cells[n] for cells in rows)]
        if not (self._ids or self._members):
            request = f"No column of {sheet.name} has IDs from the roster. Import the roster first, or name the column"
            raise InputError(Message.of("give-option", request=request, option="--id-column"))
        if team is None:
            names = {student.full_name for student in people.values()} - {""}
            rest = [n for n in others if n not in self._ids + self._members and not names & {it[n] for it in rows}]
            if self._keys or len(rest) != 1:
                request = f"It is not clear which column of {sheet.name} has the teams. Give its name or number"
                raise InputError(Message.of("give-option", request=request, option="--column"))
            team = rest[0]
        self._team = team
        # In Moodle's list, the row of an empty group has only its name and its grouping.
        self._of_the_team = {team, *(n for n, key in enumerate(self._keys) if key == "grouping")}

    def team(self, cells: list[str]) -> str:
        if self._keys and self._keys[self._team] == "groups" and "," in cells[self._team]:
            raise InputError(f"{shown(cells[self._team])} is several groups. Keep only this assignment's.")
        return tidy_team_name(cells[self._team])

    def members(self, cells: list[str]) -> list[tuple[str, Student | None]]:
        """Return how the row names each student, and who that is."""
        texts = [text for n in self._members for text in _split(cells[n])]
        found = [(text, _one(self._find(text))) for text in texts]
        if filled := [n for n in self._ids if cells[n]]:
            found.append((cells[filled[0]], _one(set().union(*(self._find(cells[n], n) for n in filled)))))
        elif not found and (said := [cell for n, cell in enumerate(cells) if cell and n not in self._of_the_team]):
            found.append((said[0], None))
        return found

    def _find(self, text: str, column: int | None = None) -> set[Student]:
        if column is not None and self._keys and self._keys[column] == self._canvas_column:
            return set(filter(None, [self._on_canvas.get(tidy_id(text))]))
        return self._known.get(tidy_address(text).casefold()) or self._known.get(tidy_id(text), set())

    def _are_people(self, cells: Iterable[str]) -> bool:
        found = [any(map(self._find, _split(cell))) for cell in cells if cell]
        return 2 * sum(found) >= len(found)


def _split(cell: str) -> list[str]:
    return re.findall(r"[^\s,;&+/]+", cell)


def _one(students: set[Student]) -> Student | None:
    if len(students) > 1:
        raise InputError(f"it fits {listed(student.label for student in students)}. Correct the row.")
    return next(iter(students), None)
