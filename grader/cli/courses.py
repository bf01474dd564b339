"""`grader init` and `grader hidden`."""

import secrets
import shlex
from pathlib import Path
from typing import Annotated

import typer

from grader.cli.options import (
    HERE,
    CourseFolder,
    PrivateDays,
    PublicDays,
)
from grader.cli.terminal import SIMULATED, say, tell
from grader.errors import InputError
from grader.presets.homework.names import FEWEST_TRAIN_DAYS, PRIVATE_DAYS, PUBLIC_DAYS, TRAIN_DAYS


def init(
    course: Annotated[Path, typer.Argument(metavar="COURSE", help="The folder to make.")],
    prices: Annotated[Path | None, typer.Option(metavar="FILE", help="Prices to split into all the days.")] = None,
    train: Annotated[Path | None, typer.Option(metavar="FILE", help="A training file to keep as it is.")] = None,
    hidden: Annotated[Path | None, typer.Option(metavar="FILE", help="The hidden days for --train.")] = None,
    train_days: Annotated[
        int | None, typer.Option(min=FEWEST_TRAIN_DAYS, help=f"Days in the training file.  [default: {TRAIN_DAYS}]")
    ] = None,
    public_days: PublicDays = PUBLIC_DAYS,
    private_days: PrivateDays = PRIVATE_DAYS,
) -> None:
    """Make a course from real or simulated prices."""
    from grader.assignment import NEW_COURSE
    from grader.course.folder import ASSIGNMENT, INBOX, create_course
    from grader.presets.homework.prices import pair_prices, require_gradable, simulate_prices, split_prices
    from grader.presets.homework.task import Homework

    if bool(train) != bool(hidden) or (prices and train):
        raise InputError("Give --prices alone, or --train with --hidden, or none of them to simulate prices.")
    if train and hidden:
        chosen = pair_prices(train, hidden, public_days, private_days)
        require_gradable(chosen.training, train)
        if train_days not in (None, len(chosen.training.days)):
            raise InputError(f"{train} is kept whole, with {len(chosen.training.days)} days. Leave out --train-days.")
    elif prices:
        chosen = split_prices(prices, train_days or TRAIN_DAYS, public_days, private_days)
    else:
        chosen = simulate_prices(
            secrets.randbits(128), train_days or TRAIN_DAYS, public_days, private_days, with_pattern=True
        )
    create_course(course, task := Homework.of(chosen, NEW_COURSE))

    for note in chosen.notes:
        say(note, "yellow")
    tell(f"Made the course {course}: {task.size('training')}, {task.size('public')} and {task.size('private')}.")
    if chosen.simulated:
        tell(SIMULATED, "yellow")
    option = f"--course {shlex.quote(str(course))}"
    tell(f"Set the rules in {course / ASSIGNMENT}, then write the students' starter kit: grader kit {option}")
    tell(f"Put their zips in {course / INBOX}, then run: grader grade {option}")


def hidden(
    prices: Annotated[Path, typer.Option(metavar="FILE", help="Prices that hold the new hidden days.")],
    course: CourseFolder = HERE,
    public_days: Annotated[int | None, typer.Option(min=1, help="By default, as many as now.")] = None,
    private_days: Annotated[int | None, typer.Option(min=0, help="By default, as many as now.")] = None,
    add: Annotated[bool, typer.Option("--add", help="Keep the days, and append --private-days (1) more.")] = False,
    reveal: Annotated[bool, typer.Option("--reveal", help="Allow a day that was private to turn public.")] = False,
) -> None:
    """Replace the hidden days, or add some. The old ones are kept."""
    from grader.course import hidden_days
    from grader.course.changes import COMMAND_LINE
    from grader.course.folder import Course

    if add and public_days:
        raise InputError("--add appends private days only. To change the public days, leave it out.")
    with Course(course) as opened:
        if add:
            new = hidden_days.add_hidden(opened, prices, COMMAND_LINE, 1 if private_days is None else private_days)
        else:
            new = hidden_days.replace_hidden(opened, prices, COMMAND_LINE, public_days, private_days, reveal)
    for note in new.task.notes:
        say(note, "yellow")
    tell(f"{new} That is {new.task.size('public')} and {new.task.size('private')}.")
    if new.kept is None:
        return
    tell("The boards stay as they are until the frozen models are scored on the new days.")
    tell(f"A running server does that, or else run: grader grade --course {shlex.quote(str(course))}")
