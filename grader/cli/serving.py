"""`grader serve` and `grader demo`."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.grading import grade_course
from grader.cli.mailing import keep_mail_on, set_mail_up, site_for_mail
from grader.cli.options import HERE, LOOPBACK, PORT, CourseFolder, Host, Jobs, Port
from grader.cli.sending import courier_of
from grader.cli.terminal import say, warn
from grader.errors import InputError

if TYPE_CHECKING:
    from grader.course.course_folder import Course

_WAITING_CONNECTIONS = 4096
_LOOK_SECONDS = 1
_M_ARENA_MAX = -8  # This is the number of that option in glibc's malloc.h.


def serve(
    course: CourseFolder = HERE,
    port: Port = PORT,
    host: Host = LOOPBACK,
    url: Annotated[
        str | None,
        typer.Option(envvar="GRADER_URL", help="The address that students use, such as https://hw4.example.edu."),
    ] = None,
    trusted_proxy: Annotated[
        str | None,
        typer.Option(metavar="IP", help="The proxy in front, whose X-Forwarded-For and -Proto are believed."),
    ] = None,
    jobs: Jobs = None,
    no_worker: Annotated[bool, typer.Option("--no-worker", help="Take uploads, and grade none here.")] = False,
) -> None:
    """Serve the board and the uploads, and grade what comes in."""
    from grader.course.course_folder import Course
    from grader.course.outbox.sending import Sender
    from grader.course.watch import CourseWatch

    url = _site_root(url) if url else None
    with Course(course) as opened:
        opened.assignment_at(course)  # It refuses a folder in the course that is no assignment.
        grading = graders_for(opened, jobs, no_worker)
        watch = CourseWatch(opened, warn)
        mail_site = site_for_mail(url)
        server, address = start_server(opened, host, port, url, trusted_proxy)
        set_mail_up(opened.database, mail_site)  # Only now, since a server that cannot start must change nothing.
        print_first_link(opened, url or address)
        with Sender(opened.database, courier_of):
            serve_until_stopped(server, address, grading, watch.look, partial(keep_mail_on, opened.database, mail_site))


def _site_root(url: str) -> str:
    from urllib.parse import urlsplit

    from grader.course.people.links import site_address

    if urlsplit(address := site_address(url)).path:
        raise InputError(f"The site cannot live under a path, as in {url}. Give it a host name or a port of its own.")
    return address


def print_first_link(opened: "Course", site: str) -> None:
    from grader.course.changes import COMMAND_LINE
    from grader.course.people import links

    if token := links.issue_first(opened.database, COMMAND_LINE):
        print_link("Sign in as the instructor. Keep this link, as it is shown once:", site, token)


def print_link(words: str, site: str, token: str) -> None:
    from grader.course.people.links import sign_in_address

    say(words, "bold")
    say(sign_in_address(site, token))


def start_server(
    opened: "Course", host: str, port: int, url: str | None = None, trusted_proxy: str | None = None
) -> tuple[threading.Thread, str]:
    import ipaddress
    import socket

    from leaderboard import create_app
    from leaderboard.server import Server

    try:
        proxy = str(ipaddress.ip_address(trusted_proxy)) if trusted_proxy else None
    except ValueError as error:
        raise InputError(f"--trusted-proxy takes the proxy's IP address, such as {LOOPBACK}.") from error
    is_ipv6 = ":" in host
    try:
        family = socket.AF_INET6 if is_ipv6 else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_WAITING_CONNECTIONS)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port} ({error}). Try another --port or --host.") from error
    app = create_app(opened.database, opened)
    app.config["PUBLIC_URL"] = url
    scheme = "https" if url and url.lower().startswith("https:") else "http"
    _tune_memory()
    # Bodies wait in the course's folder, since the system's temporary one may be held in memory.
    thread = Server(app, opened.folder, scheme, proxy).start(listener)
    # Browsers refuse to open the address that means all of them.
    shown = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return thread, f"http://{f'[{shown}]' if is_ipv6 else shown}:{listener.getsockname()[1]}/"


def _tune_memory() -> None:
    import ctypes
    import gc
    import platform

    gc.freeze()  # Or each full collection holds up every reader, to go through all that was imported.
    # At the default of 700, each new snapshot would cause one, which goes through every other assignment's too.
    gc.set_threshold(50_000)
    if platform.libc_ver()[0] == "glibc":  # Or each thread keeps a heap as large as its largest request needed.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def graders_for(opened: "Course", jobs: int | None, no_worker: bool = False) -> AbstractContextManager[object]:
    """Return what grades beside the server. A course on PostgreSQL is graded by Celery workers alone."""
    if opened.has_moved:
        from grader.cluster.broker import Announcer

        return Announcer(opened.database, warn)
    from grader.cli.worker_process import WorkerProcess

    return nullcontext() if no_worker else WorkerProcess(opened.folder, jobs)


def serve_until_stopped(
    server: threading.Thread, address: str, grading: AbstractContextManager[object], *checks: Callable[[], None]
) -> None:
    say(f"Serving the board at {address} (Ctrl-C stops it).", "bold")
    try:
        with grading:
            while server.is_alive():
                server.join(_LOOK_SECONDS)
                for check in checks:
                    check()
    except KeyboardInterrupt:
        say("Stopped.")


def demo(
    course: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="[default: demo-course, or demo-series]")
    ] = None,
    series: Annotated[bool, typer.Option("--series", help="Quantiles of hourly demand, not the homework.")] = False,
    port: Port = PORT,
    host: Host = LOOPBACK,
    jobs: Jobs = None,
) -> None:
    """Grade a sample class and serve its leaderboard."""
    from grader.assignments.registry import setup_of
    from grader.course.changes import COMMAND_LINE
    from grader.course.course_folder import course_of, is_course
    from grader.course.creating import create_assignment
    from grader.course.folder import AssignmentFolder
    from grader.course.imports.inbox import collect
    from grader.course.people import links
    from grader.course.snapshot import snapshot
    from grader.course.watch import CourseWatch

    setup = setup_of("forecasting" if series else "homework")
    course = course or Path(setup.DEMO_FOLDER)
    if not is_course(course):
        if outer := course_of(course):
            raise InputError(
                f"{outer.resolve()} is a course, so the sample class stays out of it. Name another --course."
            )
        create_assignment(course, setup.demo())
    with AssignmentFolder(course) as opened:
        if not snapshot(opened.database).simulated:
            raise InputError(f"{course} is a real course, so the sample class stays out of it. Name another --course.")
        config = snapshot(opened.database).config
        if not (samples := setup_of(config.kind).sample_class(config)):
            raise InputError(f"No sample class suits {config.hand_in.name} in this course. Name another --course.")
        opened.sync()
        server, address = start_server(opened.course, host, port)
        # Filed ahead of the slower reference, so it is graded first and the board soon has a row.
        first = min(samples, key=lambda path: path.name)
        (student,) = collect(opened, [first]).filed
        watch = CourseWatch(opened.course, warn)
        tokens = {
            "Sign in as the instructor:": links.issue(opened.database, None, COMMAND_LINE, "Sample Instructor"),
            "Or as a sample student:": links.issue(opened.database, student, COMMAND_LINE),
        }

        def print_links() -> None:
            for words, token in tokens.items():
                print_link(words, address, token)

        say(f"The board at {address} fills as the sample class is graded.", "bold")
        print_links()
        grade_course(opened, samples, jobs)
        print_links()
        serve_until_stopped(server, address, graders_for(opened.course, jobs), watch.look)
