"""Reads the people in a roster file."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from grader.course.people import vocabulary
from grader.errors import InputError, Message
from grader.intake.identity import is_registration
from grader.tables.sheets import Sheet, read_sheet, title_key
from grader.wording.plural import listed
from grader.wording.quoting import one_line, shown

Records = list[tuple[int, list[str]]]

_MOODLE_IDENTIFIERS = ("identifier", "識別碼", "标识符")
_TEST_STUDENTS = {"teststudent", "studenttest", "測試學生", "學生測試"}
_SUMS = {"total", "totals", "sum", "count", "average", "mean", "合計", "總計", "平均", "合计", "总计"}
_ID = re.compile(r"[a-z0-9][a-z0-9._-]{0,39}")
_HAN = re.compile(r"[\u3400-\u9fff]+")
_ADDRESS = re.compile(r"\S+@\S+\.\S+")
_MAX_TEXT = 200
_MAX_SECTIONS_TEXT = 1000


@dataclass(frozen=True)
class RosterRow:
    row: int
    id: str
    full_name: str
    email: str
    lms_ids: dict[str, str]
    sections: frozenset[str]


@dataclass
class Roster:
    id_column: str
    people: list[RosterRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_roster(content: bytes, file_name: str, id_column: str | None = None) -> Roster:
    """`id_column` is a column's name, or its number from 1."""
    sheet = read_sheet(content, file_name, lambda row: vocabulary.is_header(row, [id_column]))
    columns = RosterColumns(sheet)
    notes: list[str] = []
    records = [(number, cells) for number, cells in sheet.records() if not columns.is_no_student(cells)]
    if not records:
        raise InputError(f"{file_name} lists no students.")
    chosen = columns.named(id_column) if id_column else columns.of_ids(records)
    if sheet.header is None:
        records = columns.guess(records, chosen, notes)
    roster = Roster(columns.describe(chosen), notes=notes)
    seen: dict[str, RosterRow] = {}
    for number, cells in records:
        name, student_id = columns.full_name(cells), tidy_id(cells[chosen])
        if not student_id:
            notes.append(f"Row {number}, {shown(name or ' '.join(filter(None, cells)))}, has no ID and was left out.")
            continue
        if problem := id_problem(student_id):
            place = f"{file_name}, row {number}: {shown(cells[chosen])} in {roster.id_column}"
            raise _ask(f"{place} {problem} If the IDs are in another column, name it")
        email, lms_ids = columns.email(cells, chosen), columns.lms_ids(number, cells)
        person = RosterRow(number, student_id, name, email, lms_ids, columns.sections(cells))
        first = seen.setdefault(student_id, person)
        if first is person:
            continue
        if _same(first, person):
            seen[student_id] = replace(first, sections=first.sections | person.sections)
            if person.sections <= first.sections:
                notes.append(f"{student_id} is listed twice, in rows {first.row} and {number}, and was taken once.")
        else:
            raise sheet.error(number, f"{student_id} is also the ID of someone else, in row {first.row}. Correct one.")
    roster.people = list(seen.values())
    if not roster.people:
        raise _ask(f"{file_name} has no IDs in {roster.id_column}. Name another column")
    odd = [person.id for person in roster.people if not is_registration(person.id)]
    if odd and 2 * len(odd) < len(roster.people):
        notes.append(f"These IDs look unlike the others, so check them: {', '.join(odd)}.")
    _check_accounts(sheet, roster.people)
    roles = [(tidy_id(cells[chosen]) or columns.full_name(cells), columns.role(cells)) for _, cells in sheet.records()]
    if staff := [f"{who} ({role})" for who, role in roles if vocabulary.is_staff(role)]:
        notes.append(f"Staff were left out: {listed(staff, 20)}.")
    if others := [f"{who} ({role})" for who, role in roles if who in seen and role and not vocabulary.is_student(role)]:
        notes.append(f"Taken as students, though their role is another: {listed(others, 20)}.")
    return roster


def tidy_id(text: str) -> str:
    """Spell an ID as a hand-in does, without what a spreadsheet adds. An address gives its first part."""
    plain = unicodedata.normalize("NFKC", text).casefold().partition("@")[0].strip("\u200b\ufeff ")
    return _tidy_number(plain).lstrip("# ")  # Brightspace puts a # before each ID.


def tidy_address(text: str) -> str:
    """Take the address out of `Name <address>` or a copied link."""
    return re.sub(r"(?i)^#+|^mailto:|^.*<|>$", "", text)


def id_problem(student_id: str) -> str | None:
    if re.fullmatch(r"\d([.,]\d+)?e\+\d+", student_id):
        return (
            "is an ID that a spreadsheet has rounded. Export the file again, and do not save it from the spreadsheet."
        )
    if not _ID.fullmatch(student_id):
        return "is no student ID, such as r06001. Correct the row."
    return None


def _ask(request: str, option: str = "--id-column") -> InputError:
    return InputError(Message.of("give-option", request=request, option=option))


def _tidy_number(text: str) -> str:
    text = re.sub(r"""^'|^="(.*)"$""", r"\1", text)
    text = re.sub(r"^([\d,. ']*\d)[.,]00?$", r"\1", text)
    return re.sub(r"\D", "", text) if re.fullmatch(r"\d{1,3}([,. ']\d{3})+", text) else text


def _split_sentences(texts: set[str]) -> dict[str, list[str]]:
    """Canvas sorts a student's sections, and writes `A and B` or `A, B, and C`. A name may itself hold an `and`.

    So `Time Series and Forecasting`, which is out of order, is one name. So is `Data and Models`, unless some student
    has one of the two without the other.
    """
    parts_of = {text: re.split("(, and |, | and )", text) for text in texts}
    found_in = defaultdict(set)
    for text, parts in parts_of.items():
        for part in parts[::2]:
            found_in[part].add(text)
    names_of = {}
    for text, parts in parts_of.items():
        names = names_of[text] = parts[:1]
        for before, joint, after in zip(parts[:-1:2], parts[1::2], parts[2::2], strict=True):
            if before > after or (joint == " and " and found_in[before] == found_in[after]):
                names[-1] += joint + after
            else:
                names.append(after)
    return names_of


def _same(first: RosterRow, second: RosterRow) -> bool:
    pairs = [(first.full_name, second.full_name), (first.email, second.email)]
    return first.lms_ids == second.lms_ids and all(a.casefold() == b.casefold() or not b for a, b in pairs)


def _check_accounts(sheet: Sheet, people: list[RosterRow]) -> None:
    holders: dict[tuple[str, str], RosterRow] = {}
    for person in people:
        for lms, user_id in person.lms_ids.items():
            if (first := holders.setdefault((lms, user_id), person)) is not person:
                raise sheet.error(person.row, f"the {lms.title()} user {shown(user_id)} is also in row {first.row}.")


def _mostly_registrations(records: Records, column: int) -> bool:
    ids = [tidy_id(cells[column]) for _, cells in records if cells[column]]
    return 2 * sum(map(is_registration, ids)) > len(ids)


def _are_addresses(cells: list[str]) -> bool:
    """An address that repeats is a tutor's."""
    return all(_ADDRESS.fullmatch(tidy_address(cell)) for cell in cells) and len(set(cells)) == len(cells)


def _are_roles(cells: list[str]) -> bool:
    """Names such as Student One are no roles, nor are remarks about a student and a TA."""
    students = [cell for cell in cells if vocabulary.says_just_student(cell)]
    return bool(students) and 2 * (len(students) + sum(map(vocabulary.is_staff, cells))) > max(len(cells), 2)


class RosterColumns:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._width = len(sheet.titles) or max(map(len, sheet.rows))
        self._keys = [vocabulary.column_key(title) for title in sheet.titles]
        if self._keys[:4] == ["student", "name", "email", "status"]:  # Our own export.
            self._keys[0] = "studentid"
        self._email, self._role = self._find(vocabulary.EMAILS), self._find(vocabulary.ROLES)
        self._sections = self._find(vocabulary.SECTIONS)
        self._full, self._given, self._family = map(
            self._find, (vocabulary.FULL_NAMES, vocabulary.GIVEN_NAMES, vocabulary.FAMILY_NAMES)
        )
        rows = [cells for _, cells in sheet.records()]
        texts = {n: column for n in range(self._width) if (column := [cells[n] for cells in rows if cells[n]])}
        if self._email is None:
            self._email = next((n for n, cells in texts.items() if _are_addresses(cells)), None)
        if self._role is None:
            self._role = next((n for n, cells in texts.items() if _are_roles(cells)), None)
        is_canvas = {"sisuserid", "sisloginid"} & {*self._keys} or {"student", "id", "section"} <= {*self._keys}
        is_blackboard = {"lastaccess", "availability"} & {*self._keys} or {"username", "studentid"} <= {*self._keys}
        accounts = {
            "canvas": self._find(["id"]) if is_canvas else None,
            "moodle": self._find(_MOODLE_IDENTIFIERS),
            "blackboard": self._find(["username"]) if is_blackboard else None,
            "gradescope": self._email if "sid" in self._keys else None,
        }
        self._accounts = {lms: column for lms, column in accounts.items() if column is not None}

    def _find(self, names: Sequence[str]) -> int | None:
        return next((self._keys.index(name) for name in names if name in self._keys), None)

    @property
    def is_canvas(self) -> bool:
        return "canvas" in self._accounts

    @property
    def personal(self) -> set[int]:
        """These columns say who somebody is."""
        titled = {n for n, key in enumerate(self._keys) if key in vocabulary.TITLES}
        return {n for n in (self._email, self._role, *self._accounts.values(), *titled) if n is not None}

    def describe(self, column: int) -> str:
        return f"the column {shown(self._sheet.titles[column])}" if self._keys else f"column {column + 1}"

    def named(self, name: str, option: str = "--id-column") -> int:
        if name.isdecimal() and 1 <= int(name) <= self._width:
            return int(name) - 1
        spellings = [vocabulary.languages(title) for title in self._sheet.titles]
        whole = [n for n, keys in enumerate(spellings) if title_key(name) in keys[:1]]
        if len(found := whole or [n for n, keys in enumerate(spellings) if title_key(name) in keys]) == 1:
            return found[0]
        raise _ask(f"{self._sheet.name} does not have one column named {shown(name)}. {self._choices()}", option)

    def of_ids(self, records: Records, or_addresses: bool = False) -> int:
        """Find the column that is called the student ID, or else looks like it. It never chooses one of two."""
        own = {self._accounts.get("canvas"), self._accounts.get("moodle")}  # Nobody names a zip after these.
        filled = [n for n in range(self._width) if n not in own and any(cells[n] for _, cells in records)]
        official = [n for n in filled if self._keys and self._keys[n] in vocabulary.OFFICIAL_IDS]
        other = [n for n in filled if self._keys and self._keys[n] in vocabulary.OTHER_IDS]
        alike = [n for n in filled if _mostly_registrations(records, n)]
        found = [n for n in alike if n in official + other] or official or alike or other
        if len(official) == 1 and official[0] in found and "blackboard" not in self._accounts:
            return official[0]
        if not found and or_addresses and self._email is not None:
            return self._email
        if not found:
            raise _ask(f"No column of {self._sheet.name} looks like student IDs. {self._choices()}")
        best = max(found, key=lambda n: sum(bool(cells[n]) for _, cells in records))
        for _, cells in records:
            if rival := [n for n in found if cells[n] and tidy_id(cells[n]) != tidy_id(cells[best])]:
                raise _ask(
                    f"In {self._sheet.name}, the student ID could be {self.describe(best)} ({shown(cells[best])}) or "
                    f"{self.describe(rival[0])} ({shown(cells[rival[0]])}). Name the one that students put in "
                    "the names of their zips"
                )
        return best

    def _choices(self) -> str:
        names = ", ".join(shown(title) for title in self._sheet.titles[:12] if title)
        return f"Name one of {names}, or a column's number" if names else "Name a column's number"

    def guess(self, records: Records, ids: int, notes: list[str]) -> Records:
        """Without a header, drop what stands above the first ID, and find the names and addresses by their looks."""
        if _mostly_registrations(records, ids):
            first = next(n for n, (_, cells) in enumerate(records) if is_registration(tidy_id(cells[ids])))
            notes += [
                f"Row {n}, {shown(' '.join(filter(None, cells)))}, was taken as a title."
                for n, cells in records[:first]
            ]
            records = records[first:]
        texts = {
            n: [cells[n] for _, cells in records if cells[n]] for n in range(self._width) if n not in (ids, self._role)
        }
        self._email = next((n for n, cells in texts.items() if cells and all("@" in cell for cell in cells)), None)
        words = (n for n, cells in texts.items() if n != self._email and any(map(str.isalpha, "".join(cells))))
        self._full = next(words, None)
        return records

    def is_no_student(self, cells: list[str]) -> bool:
        if title_key(next(filter(None, cells))) in _SUMS and not any(is_registration(tidy_id(cell)) for cell in cells):
            return True
        if self.is_canvas and (
            not cells[self._accounts["canvas"]] and title_key(self.full_name(cells)) in ("", "pointspossible")
        ):
            return True
        if self.is_canvas and title_key(self.full_name(cells)) in _TEST_STUDENTS:
            return True
        if "blackboard" in self._accounts and cells[self._accounts["blackboard"]].lower().endswith("_previewuser"):
            return True
        return vocabulary.is_staff(self.role(cells))

    def role(self, cells: list[str]) -> str:
        return _cell(cells, self._role)

    @cached_property
    def _canvas_sections(self) -> dict[str, list[str]]:
        return _split_sentences(
            {_cell(cells, self._sections, _MAX_SECTIONS_TEXT) for _, cells in self._sheet.records()}
        )

    def sections(self, cells: list[str]) -> frozenset[str]:
        text = _cell(cells, self._sections, _MAX_SECTIONS_TEXT)
        names = self._canvas_sections[text] if self.is_canvas else re.split("[,;，；、]", text)
        return frozenset(name.strip() for name in names if any(map(str.isalnum, name)))

    def full_name(self, cells: list[str]) -> str:
        given, family = _cell(cells, self._given), _cell(cells, self._family)
        joined = family + given if _HAN.fullmatch(family + given) else f"{given} {family}".strip()
        return _cell(cells, self._full) or joined

    def email(self, cells: list[str], ids: int) -> str:
        found = (_cell(cells, column) for column in (self._email, self._find(["sisloginid", "username"]), ids))
        return next((tidy_address(text) for text in found if "@" in text), "")

    def lms_ids(self, number: int, cells: list[str]) -> dict[str, str]:
        found = {lms: _tidy_number(cells[column].casefold()) for lms, column in self._accounts.items() if cells[column]}
        if "moodle" in found:  # "Participant 123", in the site's language.
            found["moodle"] = re.sub(r"^\D+", "", found["moodle"])
        if not found.get("canvas", "0").isdecimal():
            raise self._sheet.error(number, f"{shown(found['canvas'])} is no Canvas user ID. Export the file again.")
        return {lms: user_id for lms, user_id in found.items() if user_id}


def _cell(cells: list[str], column: int | None, longest: int = _MAX_TEXT) -> str:
    text = "" if column is None else cells[column][:longest]
    return one_line(text)
