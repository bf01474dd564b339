"""`grader lms`: the LMS that launches the course through LTI 1.3, and the grades' way to it."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.opening import opened, opened_for_people
from grader.cli.options import HERE, LOCAL_URL, CourseFolder, DryRun, Url, Yes, approve
from grader.cli.terminal import say, tell
from grader.errors import InputError

if TYPE_CHECKING:
    from grader.course.lti.score_report import ScoreReport
    from grader.course.store.database import Database

app = typer.Typer(help="Let an LMS sign people in, through LTI 1.3.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def add(
    issuer: Annotated[str, typer.Option(metavar="URL", help="The LMS's issuer. Moodle calls it the platform ID.")],
    client_id: Annotated[str, typer.Option(metavar="ID", help="The ID that the LMS gave this tool.")],
    deployment_id: Annotated[str, typer.Option(metavar="ID", help="The ID of the tool's deployment in the LMS.")],
    auth_url: Annotated[str, typer.Option(metavar="URL", help="Where the LMS takes authentication requests.")],
    token_url: Annotated[str, typer.Option(metavar="URL", help="Where the LMS gives out access tokens.")],
    keys_url: Annotated[str, typer.Option(metavar="URL", help="Where the LMS has its public keys.")],
    course: CourseFolder = HERE,
) -> None:
    """Register an LMS, or correct its addresses."""
    from grader.course.changes import COMMAND_LINE
    from grader.course.lti import registering

    values = registering.PlatformValues(issuer, client_id, deployment_id, auth_url, token_url, keys_url)
    with opened_for_people(course) as database:
        tell(registering.add(database, values, COMMAND_LINE))
        _tell_of_the_connection(database)


@app.command("list")
def list_platforms(course: CourseFolder = HERE) -> None:
    """List the registered LMSs, and the connected course or the code that connects one."""
    from grader.course.lti import registering

    with opened_for_people(course) as database:
        for platform in (platforms := registering.registered(database)):
            tell(f"{platform.id}. {registering.described(platform)}")
        if platforms:
            _tell_of_the_connection(database)
        else:
            tell("No LMS is registered. `grader lms values` has what its administrator needs.")


@app.command()
def remove(
    number: Annotated[int, typer.Argument(min=0, max=2**31 - 1, help="The LMS's number in `grader lms list`.")],
    course: CourseFolder = HERE,
) -> None:
    """Remove an LMS, and disconnect its course."""
    from grader.course.changes import COMMAND_LINE
    from grader.course.lti import registering

    with opened_for_people(course) as database:
        tell(registering.remove(database, number, COMMAND_LINE))


@app.command()
def disconnect(course: CourseFolder = HERE) -> None:
    """Disconnect the LMS's course, so that another can be connected."""
    from grader.course.changes import COMMAND_LINE
    from grader.course.lti import registering

    with opened_for_people(course) as database:
        tell(registering.disconnect(database, COMMAND_LINE))
        _tell_of_the_connection(database)


@app.command()
def values(
    course: CourseFolder = HERE,
    url: Url = LOCAL_URL,
    canvas: Annotated[bool, typer.Option("--canvas", help="Print the JSON of Canvas's developer key.")] = False,
) -> None:
    """Print what the LMS's administrator needs, under Moodle's names."""
    from grader.course.lti import tool_values
    from grader.course.people.links import site_address
    from grader.course.store.listing import title_of

    if canvas:
        with opened_for_people(course) as database:
            tell(json.dumps(tool_values.canvas_key(site_address(url), title_of(database)), indent=2))
    else:
        for label, value in tool_values.moodle_fields(site_address(url)).items():
            tell(f"{label}: {value}")


@app.command()
def roster(course: CourseFolder = HERE, dry_run: DryRun = False, yes: Yes = False) -> None:
    """Import the roster of the connected course."""
    from grader.course.changes import COMMAND_LINE
    from grader.course.lti.roster import fetch_members, import_members

    with opened_for_people(course) as database:
        members = fetch_members(database)
        approve(preview := import_members(database, members, COMMAND_LINE, dry_run=True), dry_run, yes)
        import_members(database, members, COMMAND_LINE, approved=preview)


@app.command()
def grades(
    course: CourseFolder = HERE,
    send: Annotated[bool, typer.Option("--send", help="Send what has not arrived, now.")] = False,
    send_all: Annotated[bool, typer.Option("--send-all", help="Also send again what has arrived.")] = False,
) -> None:
    """Show which published grades have arrived in the LMS, or send them again."""
    from grader.course.changes import COMMAND_LINE
    from grader.course.lti import scores
    from grader.course.lti.score_report import score_report

    with opened(course) as database:
        if send or send_all:
            scores.send_again(database, COMMAND_LINE, send_all)
            send_scores(database)
        if (report := score_report(database)) is None:
            raise InputError("No course in an LMS is connected to this one. `grader lms add` is the first step.")
    tell_of_scores(report)
    if not report.is_complete:
        raise typer.Exit(1)


def send_scores(database: "Database") -> None:
    """Try what is due here and now, since no server may be running."""
    from grader.course.lti.scores import KIND
    from grader.course.outbox.sending import due_kinds, send_due

    if KIND in due_kinds(database):
        from grader.course.lti.score_courier import ScoreCourier

        say("Sending the grades to the LMS.")
        send_due(database, KIND, ScoreCourier())


def tell_of_scores(report: "ScoreReport") -> None:
    from grader.course.lti.score_report import Progress

    tell(report.summary, "green" if report.is_complete else "yellow")
    groups: dict[tuple[Progress, str], list[str]] = {}
    for row in report.rows:
        if row.progress is not Progress.ARRIVED:
            groups.setdefault((row.progress, row.why), []).append(row.grade.student)
    for (progress, why), students in groups.items():
        tell(f"  {progress.capitalize()} ({len(students)}): {', '.join(students)}. {why}".rstrip())
    if report.left_behind:
        tell(f"  No longer in the course, and the LMS keeps their grades: {', '.join(report.left_behind)}.")
    if report.number(Progress.QUEUED, Progress.RETRYING):
        tell("What waits is sent only while `grader serve` runs, or by `grader lms grades --send`.", "yellow")
    elif report.missing:
        tell("Once that is fixed, `grader lms grades --send` sends them.", "yellow")


def _tell_of_the_connection(database: "Database") -> None:
    from grader.course.lti import registering

    if context := registering.connection(database):
        tell(f"Connected to the course {registering.named(context)} of LMS {context.platform_id}.")
    else:
        tell("No course of the LMS is connected yet. As its teacher, add a link to this tool there, and open it.")
        code = registering.connection_code(database)
        tell(f"It asks for the connection code, which you must keep to yourself: {code}")
