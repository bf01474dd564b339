"""`grader send`, and the couriers that it shares with `grader serve`."""

from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.options import HERE, CourseFolder
from grader.cli.terminal import say, warn

if TYPE_CHECKING:
    from grader.course.outbox.sending import Courier
    from grader.course.store.database import Database


def courier_of(kind: str) -> "Courier | None":
    """A service's modules are imported only when it has something to send."""
    if kind == "score":
        from grader.course.lti.score_courier import ScoreCourier

        return ScoreCourier()
    if kind.startswith("mail-"):
        from grader.course.mail.settings import is_set_up

        if is_set_up():
            from grader.course.mail import courier

            return courier.deliver
    return None


def send(
    course: CourseFolder = HERE,
    failed: Annotated[bool, typer.Option("--failed", help="Also try again what was refused.")] = False,
) -> None:
    """Send what waits in the outbox now. `grader serve` does this by itself."""
    from grader.course.course_folder import Course
    from grader.course.outbox.deliveries import try_now

    with Course(course) as opened:
        if failed:
            with opened.database.everything.writing() as session:
                try_now(session)
        send_and_report(opened.database)


def send_and_report(database: "Database", only: str = "") -> None:
    """Send all that waits, or `only` one kind. Exit with 1 if anything is left."""
    from collections import Counter

    from grader.course.outbox.deliveries import HAS_FAILED, IS_WAITING, deliveries_where, hurry
    from grader.course.outbox.sending import Sender
    from grader.course.store.schema import Delivery, now

    database, began, which = database.everything, now(), [Delivery.kind == only] if only else []
    with database.writing() as session:
        hurry(session, *which)
    Sender(database, lambda kind: courier_of(kind) if only in ("", kind) else None).send_once()
    with database.reading() as session:
        sent = deliveries_where(session, Delivery.sent_at >= began, *which)
        left = deliveries_where(session, IS_WAITING | HAS_FAILED, *which)
    say(f"Sent: {len(sent)}. Not sent: {len(left)}.")
    for (kind, state, why), count in Counter((it.kind, it.state, it.last_error) for it in left).items():
        untried = "The server is sending it." if courier_of(kind) else "This shell lacks the server's mail settings."
        warn(f"{kind}, {count} {state}: {why or untried}")
    if left:
        raise typer.Exit(1)
