"""From a roster file to the people in it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

from grader.errors import InputError
from grader.files.sheet_reading import Sheet, read_sheet, shown, title_key
from grader.intake.identity import is_registration

Records = list[tuple[int, list[str]]]

# Of two names for one thing, the earlier counts.
_OFFICIAL_IDS = ("studentid", "sid", "idnumber", "studentnumber", "studentno", "registrationnumber", "學號", "学号")
_OTHER_IDS = ("sisuserid", "sisloginid", "id", "username", "loginid", "userid", "帳號", "帐号", "用户名")
_EMAILS = ("email", "emailaddress", "mail", "電子郵件", "電子郵件信箱", "電子信箱", "信箱", "电子邮件", "邮箱")
_FULL_NAMES = ("fullname", "name", "studentname", "student", "姓名", "全名", "學生", "学生")
_GIVEN_NAMES = ("firstname", "givenname", "名字", "名")
_FAMILY_NAMES = ("lastname", "surname", "familyname", "姓氏", "姓")
_ROLES = ("role", "roles")
TITLES = {*_OFFICIAL_IDS, *_OTHER_IDS, *_EMAILS, *_FULL_NAMES, *_GIVEN_NAMES, *_FAMILY_NAMES}
_MOODLE_IDENTIFIERS = ("identifier", "識別碼", "标识符")
_STAFF = {"instructor", "ta", "teacher", "reader", "grader", "noneditingteacher", "teachingassistant", "observer"}
_TEST_STUDENTS = {"teststudent", "studenttest", "測試學生", "學生測試"}
_SUMS = {"total", "totals", "sum", "count", "average", "mean", "合計", "總計", "平均", "合计", "总计"}
_ID = re.compile(r"[a-z0-9][a-z0-9._-]{0,39}")
_HAN = re.compile(r"[\u3400-\u9fff]+")
_MAX_TEXT = 200


@dataclass(frozen=True)
class Person:
    row: int
    id: str
    full_name: str
    email: str
    lms_ids: dict[str, str]


@dataclass
class Roster:
    id_column: str
    people: list[Person] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_roster(content: bytes, file_name: str, id_column: str | None = None) -> Roster:
    """`id_column` is a column's name, or its number from 1."""
    titles = TITLES | ({title_key(id_column)} if id_column and not id_column.isdecimal() else set())
    sheet = read_sheet(content, file_name, lambda row: is_header(row, titles))
    columns = Columns(sheet)
    notes: list[str] = []
    records = [(number, cells) for number, cells in sheet.records() if not columns.is_no_student(cells)]
    if not records:
        raise InputError(f"{file_name} lists no students.")
    chosen = columns.named(id_column) if id_column else columns.of_ids(records)
    if sheet.header is None:
        records = columns.guess(records, chosen, notes)
    roster = Roster(columns.describe(chosen), notes=notes)
    seen: dict[str, Person] = {}
    for number, cells in records:
        name, student_id = columns.full_name(cells), tidy_id(cells[chosen])
        if not student_id:
            notes.append(f"Row {number}, {shown(name or ' '.join(filter(None, cells)))}, has no ID and was left out.")
            continue
        if problem := id_problem(student_id):
            raise sheet.error(number, f"{shown(cells[chosen])} in {roster.id_column} {problem}")
        person = Person(number, student_id, name, columns.email(cells, chosen), columns.lms_ids(number, cells))
        first = seen.setdefault(student_id, person)
        if first is person:
            roster.people.append(person)
        elif _same(first, person):
            notes.append(f"{student_id} is listed twice, in rows {first.row} and {number}, and was taken once.")
        else:
            raise sheet.error(number, f"{student_id} is also the ID of someone else, in row {first.row}. Correct one.")
    if not roster.people:
        raise InputError(f"{file_name} has no IDs in {roster.id_column}. Name another column with --id-column.")
    odd = [person.id for person in roster.people if not is_registration(person.id)]
    if odd and 2 * len(odd) < len(roster.people):
        notes.append(f"These IDs look unlike the others, so check them: {', '.join(odd)}.")
    _check_accounts(sheet, roster.people)
    return roster


def tidy_id(text: str) -> str:
    """As a hand-in's ID is spelled, and without what a spreadsheet adds to a number. Of an address, its first part."""
    return _tidy_number(unicodedata.normalize("NFKC", text).casefold().partition("@")[0].strip("\u200b\ufeff "))


def id_problem(student_id: str) -> str | None:
    if re.fullmatch(r"\d([.,]\d+)?e\+\d+", student_id):
        return (
            "is an ID that a spreadsheet has rounded. Export the file again, and do not save it from the spreadsheet."
        )
    if not _ID.fullmatch(student_id):
        return "is no student ID, such as r06001. Correct the row, or name another column with --id-column."
    return None


def _tidy_number(text: str) -> str:
    text = re.sub(r"""^'|^="(.*)"$""", r"\1", text)
    text = re.sub(r"^([\d,. ']*\d)[.,]00?$", r"\1", text)
    return re.sub(r"\D", "", text) if re.fullmatch(r"\d{1,3}([,. ']\d{3})+", text) else text


def is_header(row: Sequence[str], titles: set[str]) -> bool:
    """A title such as `Name: Machine Learning` above the table names no ID."""
    keys = {title_key(cell) for cell in row}
    known = keys & titles
    return bool(known - {*_FULL_NAMES, *_GIVEN_NAMES, *_FAMILY_NAMES}) or (bool(known) and len(keys - {""}) > 1)


def _same(first: Person, second: Person) -> bool:
    pairs = [(first.full_name, second.full_name), (first.email, second.email)]
    return first.lms_ids == second.lms_ids and all(a.casefold() == b.casefold() or not b for a, b in pairs)


def _check_accounts(sheet: Sheet, people: list[Person]) -> None:
    holders: dict[tuple[str, str], Person] = {}
    for person in people:
        for lms, user_id in person.lms_ids.items():
            if (first := holders.setdefault((lms, user_id), person)) is not person:
                raise sheet.error(person.row, f"the {lms.title()} user {shown(user_id)} is also in row {first.row}.")


def _mostly_registrations(records: Records, column: int) -> bool:
    ids = [tidy_id(cells[column]) for _, cells in records if cells[column]]
    return 2 * sum(map(is_registration, ids)) > len(ids)


class Columns:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._width = len(sheet.titles) or max(map(len, sheet.rows))
        self._keys = [title_key(title) for title in sheet.titles]
        self._email, self._role = self._find(_EMAILS), self._find(_ROLES)
        self._full, self._given, self._family = map(self._find, (_FULL_NAMES, _GIVEN_NAMES, _FAMILY_NAMES))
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

    def describe(self, column: int) -> str:
        return f"the column {shown(self._sheet.titles[column])}" if self._keys else f"column {column + 1}"

    def named(self, name: str) -> int:
        if name.isdecimal() and 1 <= int(name) <= self._width:
            return int(name) - 1
        if self._keys.count(title_key(name)) == 1:
            return self._keys.index(title_key(name))
        raise InputError(f"{self._sheet.name} does not have one column named {shown(name)}. {self._choices()}")

    def of_ids(self, records: Records) -> int:
        """The column that the file calls the student ID, or else the one that looks like it. Never one of two."""
        own = {self._accounts.get("canvas"), self._accounts.get("moodle")}  # Nobody names a zip after these.
        filled = [n for n in range(self._width) if n not in own and any(cells[n] for _, cells in records)]
        official = [n for n in filled if self._keys and self._keys[n] in _OFFICIAL_IDS]
        other = [n for n in filled if self._keys and self._keys[n] in _OTHER_IDS]
        alike = [n for n in filled if _mostly_registrations(records, n)]
        found = [n for n in alike if n in official + other] or official or alike or other
        if len(official) == 1 and official[0] in found and "blackboard" not in self._accounts:
            return official[0]
        if not found:
            raise InputError(f"No column of {self._sheet.name} looks like student IDs. {self._choices()}")
        best = max(found, key=lambda n: sum(bool(cells[n]) for _, cells in records))
        for _, cells in records:
            if rival := [n for n in found if cells[n] and tidy_id(cells[n]) != tidy_id(cells[best])]:
                raise InputError(
                    f"In {self._sheet.name}, the student ID could be {self.describe(best)} ({shown(cells[best])}) or "
                    f"{self.describe(rival[0])} ({shown(cells[rival[0]])}). Name the one that students put in "
                    "the names of their zips with --id-column."
                )
        return best

    def _choices(self) -> str:
        names = ", ".join(shown(title) for title in self._sheet.titles[:12] if title)
        return "Give --id-column " + (f"one of {names}, or a column's number." if names else "the column's number.")

    def guess(self, records: Records, ids: int, notes: list[str]) -> Records:
        """Without a header: drops what stands above the first ID, and finds the names and addresses by their looks."""
        if _mostly_registrations(records, ids):
            first = next(n for n, (_, cells) in enumerate(records) if is_registration(tidy_id(cells[ids])))
            notes += [
                f"Row {n}, {shown(' '.join(filter(None, cells)))}, was taken as a title."
                for n, cells in records[:first]
            ]
            records = records[first:]
        texts = {n: [cells[n] for _, cells in records if cells[n]] for n in range(self._width) if n != ids}
        self._email = next((n for n, cells in texts.items() if cells and all("@" in cell for cell in cells)), None)
        words = (n for n, cells in texts.items() if n != self._email and any(map(str.isalpha, "".join(cells))))
        self._full = next(words, None)
        return records

    def is_no_student(self, cells: list[str]) -> bool:
        if title_key(next(filter(None, cells))) in _SUMS and not any(is_registration(tidy_id(cell)) for cell in cells):
            return True
        if "canvas" in self._accounts and (
            not cells[self._accounts["canvas"]] and title_key(self.full_name(cells)) in ("", "pointspossible")
        ):
            return True
        if "canvas" in self._accounts and title_key(self.full_name(cells)) in _TEST_STUDENTS:
            return True
        if "blackboard" in self._accounts and cells[self._accounts["blackboard"]].lower().endswith("_previewuser"):
            return True
        return title_key(_cell(cells, self._role)) in _STAFF

    def full_name(self, cells: list[str]) -> str:
        given, family = _cell(cells, self._given), _cell(cells, self._family)
        joined = family + given if _HAN.fullmatch(family + given) else f"{given} {family}".strip()
        return _cell(cells, self._full) or joined

    def email(self, cells: list[str], ids: int) -> str:
        found = (_cell(cells, column) for column in (self._email, self._find(["sisloginid", "username"]), ids))
        return next((text for text in found if "@" in text), "")

    def lms_ids(self, number: int, cells: list[str]) -> dict[str, str]:
        found = {lms: _tidy_number(cells[column].casefold()) for lms, column in self._accounts.items() if cells[column]}
        if "moodle" in found:  # "Participant 123", in the site's language.
            found["moodle"] = re.sub(r"^\D+", "", found["moodle"])
        if not found.get("canvas", "0").isdecimal():
            raise self._sheet.error(number, f"{shown(found['canvas'])} is no Canvas user ID. Export the file again.")
        return {lms: user_id for lms, user_id in found.items() if user_id}


def _cell(cells: list[str], column: int | None) -> str:
    text = "" if column is None else cells[column][:_MAX_TEXT]
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())
