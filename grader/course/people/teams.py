"""Sets an assignment's teams, from a file or for one student. Each change can be previewed first."""

from collections.abc import Iterator

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.changes import Change, changing
from grader.course.counting.events import extension_of, histories
from grader.course.people.enrolment import add_team, get_person, student_named, students_by_label
from grader.course.people.membership import folded_team_name, members_by_team, teams_of
from grader.course.people.moving import move
from grader.course.people.previewing import Preview, carry_out
from grader.course.people.team_file import TeamList, read_teams, tidy_team_name
from grader.course.store.database import Database
from grader.course.store.schema import Mark, Student, Submission
from grader.errors import InputError
from grader.wording.plural import count, listed


def import_teams(
    database: Database,
    content: bytes,
    file_name: str,
    actor: str,
    id_column: str | None = None,
    column: str | None = None,
    *,
    dry_run: bool = False,
    approved: Preview | None = None,
) -> Preview:
    """Whoever is not in the file stays where they are."""

    def act(change: Change) -> Preview:
        people = {label: it for label, it in students_by_label(change.session).items() if not it.is_team}
        wanted = read_teams(content, file_name, people, id_column, column)
        members = (student for team in members_by_team(change.session).values() for student in team)
        if absent := [student.label for student in members if student not in wanted.teams]:
            wanted.notes.append(f"Not in this file, and still in their teams: {listed(absent, 50)}.")
        return _arrange(change, wanted)

    return carry_out(changing(database, actor), act, dry_run, approved)


def move_student(
    database: Database, name: str, team: str, actor: str, *, dry_run: bool = False, approved: Preview | None = None
) -> Preview:
    """A team that does not exist is made. With no team, the student works alone."""

    def act(change: Change) -> Preview:
        student = get_person(change.session, student_named(change.session, name).id)
        if student.removed_at:
            raise InputError(f"{student.label} was removed from the roster. Put them back first.")
        return _arrange(change, TeamList({student: tidy_team_name(team)}))

    return carry_out(changing(database, actor), act, dry_run, approved)


def _arrange(change: Change, wanted: TeamList) -> Preview:
    session, report = change.session, Preview(notes=wanted.notes)
    report.changes += _rename(change, wanted.teams)
    teams = {team.folded_name: team for team in teams_of(session)}
    members, counted = members_by_team(session), _what_counts(session)
    present = {student: team for team in teams.values() for student in members.get(team.id, [])}
    touched: dict[int, Student] = {}
    moved = 0
    for student, name in wanted.teams.items():
        if name and folded_team_name(name) not in teams:
            teams[folded_team_name(name)] = add_team(session, name)
        old, new = present.get(student), teams[folded_team_name(name)] if name else None
        if old is new:
            continue
        move(session, student, new.id if new else None)
        moved += 1
        touched |= {entrant.id: entrant for entrant in (old or student, new or student)}
        way = " and ".join([f"{verb} {team.name}" for verb, team in (("leaves", old), ("joins", new)) if team])
        report.changes.append(f"{student.label} {way}")
        for entrant in filter(None, (student, old, new)):
            change.record("changed a team", entrant.id, report.changes[-1])
        report.notes += _what_stays(change, student, old or student, new or student)
    members = members_by_team(session)
    report.changes += _effects(session, touched, members, counted)
    if moved and change.state.published_at:
        report.notes.append("The results are published. Students keep their published grades until you publish again.")
    in_teams = count(sum(map(len, members.values())), "student")
    report.summary = f"{count(moved, 'move')}, for a total of {count(len(members), 'team')} with {in_teams}."
    return report


def _rename(change: Change, wanted: dict[Student, str]) -> Iterator[str]:
    """A team that goes to a new name as a whole is the same team, with the same work and quota."""
    teams, members = teams_of(change.session), members_by_team(change.session)
    taken, listed_names = {team.folded_name for team in teams}, set(map(folded_team_name, wanted.values()))
    for team in teams:
        names = [wanted.get(student, "") for student in members.get(team.id, [])]
        folded = set(map(folded_team_name, names))
        if len(folded) == 1 and names[0] and not folded & taken and team.folded_name not in listed_names:
            line = f"{team.name} is renamed {names[0]}"
            team.name, team.folded_name = names[0], folded.pop()
            taken.add(team.folded_name)
            change.record("renamed a team", team.id, line)
            yield line


def _what_counts(session: Session) -> dict[int, tuple[int, int | None]]:
    """Return each entrant's submission that counts, or will, and its days late."""
    return {
        entrant: (history.expected, history.candidates[history.expected].days_late)
        for entrant, history in histories(session).items()
        if history.expected
    }


def _effects(
    session: Session,
    touched: dict[int, Student],
    members: dict[int, list[Student]],
    before: dict[int, tuple[int, int | None]],
) -> Iterator[str]:
    def described(submission_id: int, days: int | None) -> str:
        late = "" if days == 0 else " (late)" if days is None else f" ({count(days, 'day')} late)"
        return session.get_one(Submission, submission_id).file_name + late

    after, in_teams = _what_counts(session), {student.id for team in members.values() for student in team}
    for key, entrant in touched.items():
        was, now = before.get(key), after.get(key)
        if entrant.is_team and key not in members:
            if now:
                yield f"{entrant.label} has no member left, so its work is kept and counts for nobody"
        elif key in in_teams:
            continue
        elif now and now != was:
            instead = f", in place of {described(*was)}" if was else ""
            yield f"For {entrant.label}, {described(*now)} counts{instead}"
        elif not now and (was or not entrant.is_team):
            yield f"{entrant.label} then has no hand-in"


def _what_stays(change: Change, student: Student, old: Student, new: Student) -> Iterator[str]:
    session = change.session
    had, has = extension_of(session, old.id), extension_of(session, new.id)
    if had and (has is None or has < had):
        yield (
            f"The extension of {old.label}, until {change.config.schedule.local_text(had)}, does not "
            f"pass to {new.label}. Give {new.label} one if it should."
        )
    if items := session.scalars(select(Mark.item).filter_by(student_id=student.id)).all():
        yield f"{student.label} has points of their own for {listed(items)}. These still hold, for them alone."
