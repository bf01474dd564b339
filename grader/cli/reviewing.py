"""`grader status`, `history`, `files` and `similarity`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from grader.cli.lms import tell_of_scores
from grader.cli.opening import folder_for_output, names_several, opened, opened_for_people, student_named, work_of
from grader.cli.options import HERE, AnyStudent, CourseFolder, StudentName
from grader.cli.private_files import free_name, new_private_file
from grader.cli.terminal import say, tell, warn
from grader.errors import InputError
from grader.wording.plural import count


def status(course: CourseFolder = HERE) -> None:
    """Show the class at a glance, or list the assignments of a course that has several."""
    from grader.course.lti.score_report import score_report
    from grader.course.publishing.requests import open_requests
    from grader.course.results.entrants import headcount, teams_among
    from grader.course.settings import retraining
    from grader.course.snapshot import snapshot
    from grader.course.staff import overview

    if names_several(course):
        _list_assignments(course)
        return
    with opened(course) as database:
        now, due, requests = snapshot(database), retraining.due(database), open_requests(database)
        sent = score_report(database)
    tell(now.config.title, "bold")
    everyone = headcount(len(now.students), teams_among(now.students))
    handed_in = sum(bool(entrant.work) for entrant in now.students)
    if teams_among(now.students):
        tell(f"{handed_in} of {len(now.students)} handed in (the class is {everyone}).")
    else:
        tell(f"{handed_in} of {everyone} handed in.")
    for title, entrants in overview.groups(now.students, now.config.points.report > 0).values():
        if entrants:
            tell(f"{title} ({len(entrants)}): {', '.join(entrant.label for entrant in entrants)}")
    for extension in now.running_extensions():
        until = now.config.schedule.local_text(extension.until)
        tell(f"{extension.label} has an extension until {until}. Publishing waits for that.")
    for question in (question for entrant in now.students for question in entrant.questions):
        tell(question, "yellow")
    for code in sorted(now.config.NEVER_FOUND & now.config.points.deductions.keys()):
        tell(f"The deduction for {code} costs nobody anything: this kind of assignment has no such finding.", "yellow")
    if requests:
        asked = ", ".join(f"{request.student.label} ({request.part})" for request in requests)
        tell(f"Open regrade requests ({len(requests)}): {asked}")
    if findings := overview.commonest_findings(now.students):
        tell("Commonest findings", "bold")
    for code, severity, students in findings:
        tell(f"{students:5}  {code} ({severity})")
    if due:
        tell(str(due), "yellow")
    if sent and sent.is_published:
        tell_of_scores(sent)


def _list_assignments(course: Path) -> None:
    from grader.course.staff.progress import progress
    from grader.course.store import listing
    from grader.course.store.schema import now

    with opened_for_people(course) as database:
        title, configs, states = listing.title_of(database), listing.configs_of(database), progress(database)
    tell(title, "bold")
    for assignment, config in configs.items():
        state, schedule = states[assignment], config.schedule
        facts = [str(state.phase)]
        if schedule.opens_utc and not schedule.has_opened(now()):
            facts = [f"hidden until {schedule.local_text(schedule.opens_utc)}"]
        if schedule.deadline_utc:
            facts.append(f"due {schedule.local_text(schedule.deadline_utc)}")
        facts += [f"{state.handed_in} of {state.students} handed in", f"{state.queued} in the queue"]
        tell(f"{assignment.name} ({config.title}): {', '.join(facts)}")
        for trouble in state.troubles:
            tell(f"  {trouble}", "yellow")
    tell(f"To see one: grader status --course {shlex.quote(str(course / next(iter(configs)).name))}")


def history(
    student: AnyStudent = None,
    course: CourseFolder = HERE,
    last: Annotated[int, typer.Option(min=0, max=10**9, help="How many changes to show. 0 shows all.")] = 50,
) -> None:
    """Show who changed what, the newest last."""
    from grader.course.staff import record
    from grader.course.store.state import config_in_force

    with opened(course) as database:
        events = record.events(database, student_named(database, student).id if student else None, last or None)
        schedule = config_in_force(database).schedule
    for event in reversed(events):
        about = f" ({event.student.label})" if event.student else ""
        detail = f": {' '.join(event.detail.split())}" if event.detail else ""
        tell(f"{schedule.local_text(event.at)}  {event.actor}  {event.action}{about}{detail}")
    if not events:
        tell("Nothing is on record.")


def files(
    student: StudentName,
    path: Annotated[str | None, typer.Argument(metavar="[FILE]", help="Print this one, as the list names it.")] = None,
    course: CourseFolder = HERE,
    out: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Extract into this new folder.")] = None,
) -> None:
    """List, print or extract a student's code, PDF and outputs."""
    from grader.course.staff import browsing

    with opened(course) as database:
        found, work = work_of(database, student)
        contents = browsing.contents(database, work.id)
    say(f"Submission {work.number} of {found.label}.")
    for problem in contents.problems:
        warn(problem)
    chosen = [item for item in contents.files if path in (None, item.path)]
    if path and not chosen:
        raise InputError(f"{found.label} has no file {path}. Leave it out to list their files.")
    if out:
        browsing.extract(chosen, out)
        tell(f"Wrote {count(len(chosen), 'file')} to {out}. They are a student's: read them, and run nothing.")
    elif path:
        if (text := chosen[0].text) is None:
            raise InputError(f"{path} is not text. Extract it with --out FOLDER.")
        tell(text.replace("\r\n", "\n"))
    else:
        for item in chosen:
            tell(f"{item.size:>12,}  {item.path if item.path.isprintable() else ascii(item.path)}")


def similarity(
    course: CourseFolder = HERE,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default, COURSE/similarity.html.")] = None,
) -> None:
    """Find hand-ins that share code, and show them side by side."""
    from grader.course.snapshot import snapshot
    from grader.course.staff.report_files import identical_reports
    from grader.course.staff.similarity import html_report

    with opened(course) as database:
        out = out or free_name(folder_for_output(course) / "similarity.html")
        with new_private_file(out) as stream:
            pairs, page = html_report(database)
            stream.write(page.encode())
        now = snapshot(database)
        for group in identical_reports(database, now.students, now.config):
            tell(f"Identical PDFs: {', '.join(student.label for student in group)}.")
    for pair in pairs:
        tell(f"{pair.a_label} ({pair.a_share:.0%}) and {pair.b_label} ({pair.b_share:.0%}) {pair.remark}".rstrip())
    tell(f"Wrote {count(len(pairs), 'pair')} to {out}.")
