"""Files what came through an LMS. Each LMS user is one student, whatever ID their files claim."""

from collections import defaultdict

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.editions import assignment_in_force
from grader.course.filing.arrivals import Downloaded, Receipt, describe
from grader.course.store.tables import Account, Attempt, Student, Submission
from grader.course.submissions import counted, enrol, find_student, last_acted, make_count

_NO_ID = "studentID"


def file_downloaded(session: Session, arrivals: list[Downloaded], receipt: Receipt) -> None:
    by_user: dict[tuple[str, str], list[Downloaded]] = defaultdict(list)
    for arrival in sorted(arrivals, key=lambda arrival: arrival.origin.order):
        by_user[arrival.origin.lms, arrival.origin.user_id].append(arrival)
    claimants: dict[str | None, list[Downloaded]] = defaultdict(list)
    for *_, latest in by_user.values():
        claimants[_claim(latest)].append(latest)
    for attempts in by_user.values():
        latest = attempts[-1]
        account = _account(session, latest, claimants[_claim(latest)])
        had_one = counted(session, account.student) is not None
        stored = [_store(session, account, arrival) for arrival in attempts]
        receipt.students.add(account.student_id)
        label, current = account.student.label, counted(session, account.student)
        if current and current.id != stored[-1][0].id:
            receipt.notices.append(f"{label}'s hand-in in {latest.path} is stored, but another counts.")
        elif had_one and stored[-1][1]:
            receipt.notices.append(f"The attempt in {latest.path} replaces {label}'s earlier hand-in.")
        if len({arrival.digest for arrival in attempts if arrival.origin.order == latest.origin.order}) > 1:
            receipt.notices.append(f"{label} has different hand-ins, and the LMS does not say which is later.")
    for *_, latest in by_user.values():
        _unmark_if_alone(session, latest)
        if notice := _doubt(session, latest):
            receipt.notices.append(notice)


def _claim(arrival: Downloaded) -> str | None:
    return arrival.origin.student_id or arrival.identity.student


def _strength(arrival: Downloaded) -> tuple[bool, bool]:
    origin = arrival.origin
    return _claim(arrival) in (origin.student_id, origin.user_id.lower()), not arrival.identity.conflict


def _find(session: Session, arrival: Downloaded) -> Account | None:
    return session.scalar(select(Account).filter_by(lms=arrival.origin.lms, user_id=arrival.origin.user_id))


def _account(session: Session, arrival: Downloaded, claimants: list[Downloaded]) -> Account:
    """The plain ID goes to its one best claimant, unless it is taken. Others are marked with their LMS user."""
    origin, claim = arrival.origin, _claim(arrival)
    mark = f"{origin.lms}-{origin.user_id}"
    account = _find(session, arrival)
    if account and account.student.on_roster:
        return account
    if not account and (listed := _on_roster_as(session, arrival)):
        account = Account(lms=origin.lms, user_id=origin.user_id, name=origin.name, student=listed)
        session.add(account)
        session.flush()
        return account
    if account:
        # Only a student whose ID is in doubt is renamed, and only by a later attempt that gives another.
        seen = session.scalars(select(Attempt).filter_by(account_id=account.id)).all()
        is_old = any(item.order > origin.order or item.submission.archive == arrival.digest for item in seen)
        in_doubt = account.student.mark or len(_namesakes(session, account.student.name)) > 1
        if is_old or not in_doubt or claim in (None, account.student.name):
            return account
    if claim and all(_strength(arrival) > _strength(rival) for rival in claimants if rival is not arrival):
        vouched = _strength(arrival)[0]
        holder = find_student(session, claim)
        if holder is None:
            in_run = [rival for item in claimants if (rival := _find(session, item))]
            earlier = [student for student in _namesakes(session, claim) if student.accounts]
            is_free = vouched or all(student.accounts[0] in in_run for student in earlier)
        else:
            is_free = not account and _may_take(session, holder, arrival)
        mark = "" if is_free else mark
    if account:
        account.student.rename(claim or _NO_ID, mark)
    else:
        student = enrol(session, claim or _NO_ID, mark)
        account = Account(lms=origin.lms, user_id=origin.user_id, name=origin.name, student=student)
        session.add(account)
    session.flush()
    return account


def _on_roster_as(session: Session, arrival: Downloaded) -> Student | None:
    user = Student.lms_ids[arrival.origin.lms].as_string() == arrival.origin.user_id.casefold()
    return session.scalar(select(Student).where(Student.on_roster, user))


def _may_take(session: Session, holder: Student, arrival: Downloaded) -> bool:
    """Whether an LMS user whom the roster does not name may be the student who already has the ID that they claim."""
    lms = arrival.origin.lms
    # Moodle numbers its participants afresh for each assignment, so another number proves nothing.
    if holder.accounts or (lms in holder.lms_ids and lms != "moodle"):
        return False
    return _strength(arrival)[0] or (holder.on_roster and counted(session, holder) is None)


def _unmark_if_alone(session: Session, arrival: Downloaded) -> None:
    account = _find(session, arrival)
    if account and account.student.name != _NO_ID and len(_namesakes(session, account.student.name)) == 1:
        account.student.rename(account.student.name, "")


def _namesakes(session: Session, name: str) -> list[Student]:
    return list(session.scalars(select(Student).filter_by(name=name, is_reference=False).order_by(Student.folded_name)))


def _store(session: Session, account: Account, arrival: Downloaded) -> tuple[Submission, bool]:
    """Also whether it counts from now on. One that was seen before changes nothing."""
    origin = arrival.origin
    seen = session.scalars(select(Attempt).filter_by(account_id=account.id)).all()
    key = origin.order, origin.late, arrival.digest, arrival.refusal
    for item in seen:
        if (item.order, item.late, item.submission.archive, item.submission.refusal) == key:
            return item.submission, False
    is_latest = all(item.order <= origin.order for item in seen)
    if acted := last_acted(session, account.student_id):
        schedule = assignment_in_force(session).schedule
        is_latest &= origin.time is not None and schedule.to_utc(origin.time) > acted and not origin.late
    submission = Submission(
        student=account.student,
        file_name=arrival.file_name,
        archive=arrival.digest,
        refusal=arrival.refusal,
        attempt=Attempt(
            account=account,
            order=origin.order,
            late=origin.late,
            submitted_at=origin.time.isoformat() if origin.time else None,
        ),
    )
    session.add(submission)
    session.flush()
    if is_latest or counted(session, account.student) is None:
        make_count(session, submission)
    return submission, is_latest


def _doubt(session: Session, arrival: Downloaded) -> str | None:
    account, claim = _find(session, arrival), arrival.identity.student
    assert account
    student = account.student
    doubts = [arrival.identity.conflict] if arrival.identity.conflict else []
    if claim is None and student.mark:
        doubts.append("The hand-in gives no student ID of its own.")
    elif claim and claim != student.name:
        doubts.append(f"The hand-in claims the ID {claim}.")
    if rivals := [other.label for other in _namesakes(session, claim or "") if other is not student]:
        doubts.append(f"The ID {claim} is also claimed by {', '.join(rivals)}. Each has a result of their own.")
    return f"{describe(arrival.origin)} is listed as {student.label}. {' '.join(doubts)}" if doubts else None
