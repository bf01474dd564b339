"""Records the prices and rules that are in force, and reads them back for a worker."""

from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy.orm import Session

from grader import pipeline, runtimes
from grader.assignment import Assignment
from grader.course.store.database import Database, get_blob, insert_if_absent, key_of, put_blob
from grader.course.store.tables import Edition, Settings
from grader.errors import InputError
from grader.homework import PARTS, TRAINING_FILE
from grader.prices import read_days, read_training, write_days
from grader.prices.days import Day, HiddenDays, TrainingFile
from grader.scoring import last_price_mse

# Every job asks for the same few files.
_parsed_training = lru_cache(2)(read_training)
_parsed_days = lru_cache(6)(read_days)


@dataclass(frozen=True)
class Materials:
    assignment: Assignment
    training: TrainingFile
    hidden: HiddenDays


def adopt(session: Session, materials: Materials, simulated: bool = False) -> None:
    """Makes these the current edition. A course that was simulated once keeps the label."""
    assignment, training, hidden = materials.assignment, materials.training, materials.hidden

    def stored(days: tuple[Day, ...]) -> str | None:
        return put_blob(session, write_days(days)) if days else None

    inputs = {
        "pipeline_version": pipeline.VERSION,
        "runtime_pins": _pins_of(assignment.training.runtime),
        "rules": assignment.model_dump(
            include={"training": True, "limits": True, "scoring": True}, exclude={"scoring": {"review_ratio"}}
        ),
        "training_file": put_blob(session, training.content),
        "context_days": stored(hidden.context),
        "public_days": stored(hidden.public),
        "private_days": stored(hidden.private),
    }
    key = key_of(inputs)
    parts = PARTS if hidden.private else PARTS[:1]
    baselines = {part: last_price_mse(training, hidden, part, assignment.scoring.first_minute) for part in parts}
    for part, baseline in baselines.items():
        if not baseline > 0:
            raise InputError(f"The price never moves in the scored minutes of the {part} days. Choose other days.")
    insert_if_absent(
        session,
        Edition,
        key=key,
        public_last_price_mse=baselines["public"],
        private_last_price_mse=baselines.get("private"),
        **inputs,
    )
    settings = session.get(Settings, 1) or Settings(id=1, simulated=simulated, board_edition_key=key)
    settings.edition_key = key
    settings.assignment = assignment.model_dump(mode="json")
    settings.title = assignment.title
    settings.review_ratio = assignment.scoring.review_ratio
    session.add(settings)


def is_made_by_this_grader(edition: Edition) -> bool:
    """Otherwise this grader's results would stand in one ranking with another's."""
    ours = pipeline.VERSION, _pins_of(edition.rules["training"]["runtime"])
    return (edition.pipeline_version, edition.runtime_pins) == ours


def _pins_of(runtime: str) -> str:
    """The same for a CPU and a GPU, so that workers of both kinds can serve one course."""
    return runtimes.fingerprint(*(path.read_text() for path in sorted(runtimes.FOLDER.glob(f"{runtime}*.txt"))))


def assignment_in_force(session: Session) -> Assignment:
    return Assignment.model_validate(session.get_one(Settings, 1).assignment)


def current_assignment(database: Database) -> Assignment:
    with database.reading() as session:
        return assignment_in_force(session)


def training_of(session: Session, edition: Edition) -> TrainingFile:
    """Shared between callers, so treat it as read-only."""
    return _parsed_training(get_blob(session, edition.training_file), TRAINING_FILE)


def materials_of(session: Session, edition: Edition, with_hidden: bool = True) -> Materials:
    def days(digest: str | None) -> tuple[Day, ...]:
        return _parsed_days(get_blob(session, digest), "the stored hidden days") if digest and with_hidden else ()

    return Materials(
        Assignment.model_validate(edition.rules),
        training_of(session, edition),
        HiddenDays(days(edition.context_days), days(edition.public_days), days(edition.private_days)),
    )
