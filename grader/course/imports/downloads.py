"""Imports what came through an LMS. Each user is one student, whatever ID their files claim. A group is a team."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.counting.events import add_event, history_of, last_acted
from grader.course.imports.arrivals import Downloaded, Receipt, describe
from grader.course.imports.team_work import Teams
from grader.course.people.enrolment import IS_REMOVED, enrol, find_student, is_known_elsewhere, may_be_a_group, relabel
from grader.course.people.membership import entrant_of, team_ids
from grader.course.store.schema import Account, Action, LmsAttempt, Student, Submission
from grader.course.store.state import state_of
from grader.errors import Message
from grader.intake.lms.attempts import Origin, seconds
from grader.wording.plural import listed

_NO_ID = "studentID"
_TEAM = "team "
"""It starts the user ID of a team's account. A group's number in the LMS may equal a user's."""


def import_downloaded(session: Session, arrivals: list[Downloaded], receipt: Receipt) -> None:
    teams = Teams(session)
    arrivals = [_under_its_team(session, teams, arrival, receipt) for arrival in arrivals]
    by_user: dict[tuple[str, str], list[Downloaded]] = defaultdict(list)
    for arrival in sorted(arrivals, key=lambda arrival: arrival.origin.place):
        by_user[arrival.origin.lms, arrival.origin.user_id].append(arrival)
    claimants: dict[str | None, list[Downloaded]] = defaultdict(list)
    for *_, latest in by_user.values():
        if not latest.origin.user_id.startswith(_TEAM):
            claimants[_claim(latest)].append(latest)
    accounts = []
    for attempts in by_user.values():
        latest = attempts[-1]
        account = _account(session, latest, claimants[_claim(latest)])
        accounts.append((account, latest))
        entrant = _entrant(session, account)
        label, before = entrant.label, history_of(session, entrant.id).expected
        stored = [_store(session, account, arrival, receipt) for arrival in attempts][-1]
        if stored.student_id != entrant.id and stored.student.is_team:
            stays = f"stays with {stored.student.label}, for whom it was made, and does not count for {label}."
            receipt.notices.append(f"The hand-in of {describe(latest.origin)} {stays}")
        elif latest.origin.preferred_to:
            _make_active_again(session, account, latest.origin, stored)
        receipt.filed[stored.student_id], after = stored.id, history_of(session, entrant.id)
        if before and before != after.expected == stored.id:
            receipt.notices.append(
                f"The attempt in {latest.path} replaces {label}'s earlier one, if it has its scores."
            )
        if after.expected and after.candidates[after.expected].days_late is None:
            receipt.notices.append(Message.of("days-late-unknown", student=label))
        if len({arrival.digest for arrival in attempts if arrival.origin.order == latest.origin.order}) > 1:
            receipt.notices.append(f"{label} has different hand-ins, and the LMS does not say which is later.")
    for account, latest in accounts:
        _unqualify_if_alone(session, account.student)
        if notice := _doubt(session, teams, account, latest):
            receipt.notices.append(notice)


def _under_its_team(session: Session, teams: Teams, arrival: Downloaded, receipt: Receipt) -> Downloaded:
    """Give a group's attempt to an account of its team, whichever member the LMS names."""
    origin, account = arrival.origin, _find(session, arrival)
    user = account.student if account else _on_roster_as(session, arrival)
    if team := _filed_for(session, arrival) or teams.called(origin.name):
        if origin.lms == "canvas" and user and user.on_roster and entrant_of(session, user.id) != team.id:
            receipt.notices.append(f"Canvas has {user.label} in {team.label}, and this assignment does not.")
    elif not (user or origin.student_id) and (team := teams.named_by(arrival) or teams.of_claimed_member(arrival)):
        receipt.notices.append(f"{describe(origin)} is listed as {team.label}, by the name of their file alone.")
    else:
        return arrival
    arrival = replace(arrival, origin=replace(origin, user_id=f"{_TEAM}{team.id}"))
    if _find(session, arrival) is None:
        session.add(Account(lms=origin.lms, user_id=arrival.origin.user_id, name=origin.name, student=team))
    return arrival


def _filed_for(session: Session, arrival: Downloaded) -> Student | None:
    """Return the team that has this very hand-in of this group. It may have been renamed since."""
    accounts = select(Account).filter_by(lms=arrival.origin.lms, name=arrival.origin.name)
    same = accounts.where(Account.user_id.startswith(_TEAM)).join(LmsAttempt).join(Submission)
    account = session.scalar(same.where(Submission.archive == arrival.digest)) if arrival.digest else None
    return account.student if account else None


def _entrant(session: Session, account: Account) -> Student:
    return session.get_one(Student, entrant_of(session, account.student_id))


def _claim(arrival: Downloaded) -> str | None:
    return arrival.origin.student_id or arrival.identity.student


def _strength(arrival: Downloaded) -> tuple[bool, bool]:
    origin = arrival.origin
    return _claim(arrival) in (origin.student_id, origin.user_id.lower()), not arrival.identity.conflict


def _find(session: Session, arrival: Downloaded) -> Account | None:
    return session.scalar(select(Account).filter_by(lms=arrival.origin.lms, user_id=arrival.origin.user_id))


def _account(session: Session, arrival: Downloaded, claimants: list[Downloaded]) -> Account:
    origin, name = arrival.origin, _claim(arrival) or _NO_ID
    if (account := _find(session, arrival)) is None:
        student = _on_roster_as(session, arrival) or enrol(session, name, _qualifier(session, arrival, claimants))
        session.add(account := Account(lms=origin.lms, user_id=origin.user_id, name=origin.name, student=student))
    elif _mends_a_doubtful_id(session, account, arrival):
        relabel(session, account.student, name, _qualifier(session, arrival, claimants))
    session.flush()
    return account


def _mends_a_doubtful_id(session: Session, account: Account, arrival: Downloaded) -> bool:
    student, seen = account.student, session.scalars(select(LmsAttempt).filter_by(account_id=account.id))
    is_old = any(item.order > arrival.origin.order or item.submission.archive == arrival.digest for item in seen)
    in_doubt = not (student.on_roster or student.is_team) and bool(
        student.qualifier or len(_namesakes(session, student.name)) > 1
    )
    claims_another = _claim(arrival) not in (None, student.name)
    return in_doubt and not is_old and claims_another and not is_known_elsewhere(session, student)


def _qualifier(session: Session, arrival: Downloaded, claimants: list[Downloaded]) -> str:
    """The qualifier is empty for the one who gets the plain ID. Others are listed with their LMS user."""
    is_confirmed, _ = strength = _strength(arrival)
    is_best = _claim(arrival) and all(strength > _strength(rival) for rival in claimants if rival is not arrival)
    if is_best and _gets_the_id(session, arrival, claimants, is_confirmed):
        return ""
    return f"{arrival.origin.lms}-{arrival.origin.user_id}"


def _gets_the_id(session: Session, arrival: Downloaded, claimants: list[Downloaded], is_confirmed: bool) -> bool:
    """Decide for an ID's one best claimant. No one gets an ID that another user of an LMS holds.

    Their files alone win an ID that is free, or whose student is awaited. If users of an earlier download dispute it,
    or it is on a loose zip, the LMS must confirm them.
    """
    claim, lms = _claim(arrival) or "", arrival.origin.lms
    if (owner := find_student(session, claim)) is None:
        in_run = [_find(session, item) for item in claimants]
        earlier = [student.accounts[0] for student in _namesakes(session, claim) if student.accounts]
        return is_confirmed or all(account in in_run for account in earlier)
    # Moodle numbers its participants afresh for each assignment, so another number proves nothing.
    if _find(session, arrival) or owner.accounts or (lms in owner.lms_ids and lms != "moodle"):
        return False
    # Without a roster, an earlier assignment is what makes a student expected in this one.
    is_listed = owner.on_roster or owner.was_on_roster or is_known_elsewhere(session, owner)
    is_awaited = is_listed and not history_of(session, owner.id).events
    return is_confirmed or is_awaited


def _on_roster_as(session: Session, arrival: Downloaded) -> Student | None:
    user = Student.lms_ids[arrival.origin.lms].as_string() == arrival.origin.user_id.casefold()
    student = session.scalar(select(Student).where(Student.on_roster | IS_REMOVED, user).order_by(~Student.on_roster))
    is_a_group = student and may_be_a_group(arrival.origin.lms, arrival.origin.name, student.full_name)
    return None if student and is_a_group and _claim(arrival) != student.name else student


def _unqualify_if_alone(session: Session, student: Student) -> None:
    if student.name != _NO_ID and _namesakes(session, student.name) == [student]:
        relabel(session, student, student.name, "")


def _namesakes(session: Session, name: str) -> list[Student]:
    named = select(Student).filter_by(name=name, is_reference=False, is_team=False, merged_into=None)
    return list(session.scalars(named.order_by(Student.folded_name)))


def _store(session: Session, account: Account, arrival: Downloaded, receipt: Receipt) -> Submission:
    """Store an attempt. One that was seen before changes nothing."""
    origin = arrival.origin
    seen = session.scalars(select(LmsAttempt).filter_by(account_id=account.id)).all()
    key = origin.order, origin.late, arrival.digest, arrival.refusal
    for item in seen:
        if (item.order, item.late, item.submission.archive, item.submission.refusal) == key:
            return item.submission
    entrant = _entrant(session, account)
    if copy := _teams_copy(session, account.student, entrant, arrival):
        return copy
    is_latest = _is_latest(session, account, origin)
    submission = Submission(
        student=entrant,
        team_ids=team_ids(session, entrant),
        file_name=arrival.file_name,
        archive=arrival.digest,
        refusal=arrival.refusal,
        attempt=LmsAttempt(
            account=account,
            order=origin.order,
            late=origin.late,
            submitted_at=origin.time.isoformat() if origin.time else None,
        ),
    )
    session.add(submission)
    session.flush()
    add_event(session, Action.FILED if is_latest else Action.SHELVED, submission.id)
    receipt.new.add(submission.id)
    return submission


def _teams_copy(session: Session, user: Student, entrant: Student, arrival: Downloaded) -> Submission | None:
    """Some systems list a group's one attempt under each member. It must not follow one who has left the team."""
    if arrival.digest is None:
        return None
    of_teams = select(Submission).where(Submission.team_ids.is_not(None), Submission.brought_by.is_(None))
    same = of_teams.filter_by(archive=arrival.digest).join(LmsAttempt)
    copies = session.scalars(same.filter_by(order=arrival.origin.order, late=arrival.origin.late)).all()
    return next((it for it in copies if it.student_id == entrant.id or user.name in it.ids.split()), None)


def _is_latest(session: Session, account: Account, origin: Origin) -> bool:
    time = origin.preferred_to or origin.time
    entrant_id = entrant_of(session, account.student_id)
    if acted := last_acted(session, entrant_id):
        schedule = state_of(session).config.schedule
        if time is None or schedule.to_utc(time) <= acted:
            return False
    attempts = select(LmsAttempt).join(Submission).join(Account, LmsAttempt.account)
    if entrant_id == account.student_id and not account.student.is_team:  # A team's come from all its members.
        attempts = attempts.where(Account.id == account.id)
    return all(
        seconds(datetime.fromisoformat(item.submitted_at)) <= seconds(time)
        if time and item.submitted_at
        else item.order <= origin.order
        for item in session.scalars(attempts.where(Submission.student_id == entrant_id, Account.lms == account.lms))
    )


def _make_active_again(session: Session, account: Account, origin: Origin, stored: Submission) -> None:
    """An earlier download may have brought both this attempt and the one that the student has since set aside."""
    filed = [made.submission for made in history_of(session, stored.student_id).events if made.action is Action.FILED]
    if filed[-1:] != [stored.id] and _is_latest(session, account, origin):
        add_event(session, Action.FILED, stored.id)


def _doubt(session: Session, teams: Teams, account: Account, arrival: Downloaded) -> str | None:
    student, claim = _entrant(session, account), arrival.identity.student
    if student.is_team:
        outsiders = teams.outsiders(arrival, student)
        return f"The hand-in of {student.label} also names {listed(outsiders)}." if outsiders else None
    doubts = [*filter(None, [arrival.identity.conflict, teams.missing_team(arrival)])]
    if claim is None and student.qualifier:
        doubts.append("The hand-in gives no student ID of its own.")
    elif claim and claim != student.name:
        doubts.append(f"The hand-in claims the ID {claim}.")
    if rivals := [other.label for other in _namesakes(session, claim or "") if other is not student]:
        doubts.append(f"The ID {claim} is also claimed by {', '.join(rivals)}. Each has a result of their own.")
    return f"{describe(arrival.origin)} is listed as {student.label}. {' '.join(doubts)}" if doubts else None
