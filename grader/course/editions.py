"""An edition is what scores are compared under: prices, [training], [scoring], and the version of the scoring rule."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sqlalchemy.orm import Session

from grader import pipeline, runtimes
from grader.assignment import Assignment, Training
from grader.course.store.database import Database, digest_of, get_blob, insert_if_absent, key_of, put_blob
from grader.course.store.schema import Edition, Settings
from grader.errors import InputError
from grader.homework import PARTS, TRAINING_FILE
from grader.prices import read_days, read_training, write_days
from grader.prices.days import Day, HiddenDays, TrainingFile
from grader.scoring import last_price_mse

# Every job parses the same few files.
_parsed_training = lru_cache(2)(read_training)
_parsed_days = lru_cache(6)(read_days)


@dataclass(frozen=True)
class Materials:
    assignment: Assignment
    training: TrainingFile
    hidden: HiddenDays

    @property
    def edition_key(self) -> str:
        return key_of(self._columns())

    def store(self, session: Session) -> str:
        """As an edition, whose key is returned."""
        first_minute, parts = self.assignment.scoring.first_minute, PARTS if self.hidden.private else PARTS[:1]
        baselines = {part: last_price_mse(self.training, self.hidden, part, first_minute) for part in parts}
        for part, baseline in baselines.items():
            if not baseline > 0:
                raise InputError(f"The price never moves in the scored minutes of the {part} days. Choose other days.")
        for content in self._files().values():
            put_blob(session, content)
        figures = {f"{part}_last_price_mse": baseline for part, baseline in baselines.items()}
        insert_if_absent(session, Edition, key=self.edition_key, **figures, **self._columns())
        return self.edition_key

    def _files(self) -> dict[str, bytes]:
        days = {f"{part}_days": write_days(days) for part, days in vars(self.hidden).items() if days}
        return {"training_file": self.training.content, **days}

    def _columns(self) -> dict[str, Any]:
        rules = self.assignment.model_dump(include={"training", "scoring"}, exclude={"scoring": {"review_ratio"}})
        files = {name: digest_of(content) for name, content in self._files().items()}
        return {"scoring_version": pipeline.SCORING_VERSION, "rules": rules, **files}


def trains_alike(one: Edition, other: Edition) -> bool:
    """Whether the frozen models of one serve the other."""
    settings = [Training.model_validate(edition.rules["training"]) for edition in (one, other)]
    return one.training_file == other.training_file and settings[0] == settings[1]


def trainer(runtime: str) -> dict[str, Any]:
    """What of this grader can change a training. It is the same for a CPU and a GPU, so both can serve one course."""
    pins = runtimes.fingerprint(runtimes.pins(runtime).read_text())
    return {"pipeline_version": pipeline.TRAINING_VERSION, "runtime_pins": pins}


def this_grader(runtime: str) -> str:
    """A worker of another version would put its results into one ranking with these."""
    return key_of(trainer(runtime) | {"scoring_version": pipeline.SCORING_VERSION})


def is_run_by_this_grader(settings: Settings) -> bool:
    return settings.grader == this_grader(settings.rules.training.runtime)


def rules_in_force(database: Database) -> Assignment:
    with database.reading() as session:
        return session.get_one(Settings, 1).rules


def stored_training(session: Session, digest: str) -> TrainingFile:
    """Shared between callers, so treat it as read-only."""
    return _parsed_training(get_blob(session, digest), TRAINING_FILE)


def materials_of(session: Session, edition: Edition, with_hidden: bool = True) -> Materials:
    """Under the limits that are now in force."""

    def days(digest: str | None) -> tuple[Day, ...]:
        return _parsed_days(get_blob(session, digest), "the stored hidden days") if digest and with_hidden else ()

    return Materials(
        Assignment.model_validate(edition.rules | {"limits": session.get_one(Settings, 1).rules.limits}),
        stored_training(session, edition.training_file),
        HiddenDays(days(edition.context_days), days(edition.public_days), days(edition.private_days)),
    )
