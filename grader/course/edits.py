"""Puts the course's files, and this grader's version, in force and on the record. What would retrain is postponed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader import pipeline
from grader.assignment import NEVER_DEDUCTED, Assignment, Section
from grader.course.changes import Change
from grader.course.editions import Materials, materials_of, stored_training, this_grader
from grader.course.store.database import digest_of, put_blob
from grader.course.store.schema import Edition, Job, Settings, Student, Submission
from grader.errors import InputError
from grader.homework import TRAINING_FILE
from grader.prices import write_days
from grader.prices.days import Day, HiddenDays


def is_in_force(session: Session, files: Materials) -> bool:
    settings = session.get_one(Settings, 1)
    adopted, postponed = _split(session, settings, files)
    rules = adopted.assignment
    wanted = rules, adopted.edition_key, postponed, this_grader(rules.training.runtime)
    return wanted == (settings.rules, settings.edition_key, settings.postponed, settings.grader)


def put_in_force(change: Change, files: Materials, may_retrain: bool = False) -> None:
    session, settings = change.session, change.settings
    adopted, postponed = (files, None) if may_retrain else _split(session, settings, files)
    _refuse_new_idle_deductions(settings.rules, adopted.assignment)
    before, old_edition = materials_of(session, settings.edition), settings.edition
    if edited := list(edits_of(settings.rules, adopted.assignment)):
        change.record("changed the settings", detail="; ".join(edited))
    if before.training.content != adopted.training.content:
        change.record("changed the training file")
    if not same_days(before.hidden, adopted.hidden):
        change.record(
            "changed the hidden days", detail=f"Now {dates_of(adopted.hidden)}. Before: {dates_of(before.hidden)}."
        )
    if postponed and postponed != settings.postponed:
        put_blob(session, files.training.content)
        change.record(
            "made an edit that waits for a retraining", detail="; ".join(postponed_edits(settings, postponed))
        )
    grader = this_grader(adopted.assignment.training.runtime)
    if settings.grader != this_grader(settings.rules.training.runtime):
        rescored = old_edition.scoring_version != pipeline.SCORING_VERSION
        change.record("met another version of the grader", detail="The frozen models are scored again." * rescored)
    settings.edition = session.get_one(Edition, adopted.store(session))
    settings.assignment, settings.postponed = adopted.assignment.model_dump(mode="json"), postponed
    settings.grader = grader
    session.flush()


def put_postponed_in_force(change: Change) -> None:
    session, settings = change.session, change.settings
    if postponed := settings.postponed:
        rules = Assignment.model_validate(settings.assignment | {"training": postponed["training"]})
        training = stored_training(session, postponed["training_file"])
        put_in_force(change, Materials(rules, training, materials_of(session, settings.edition).hidden), True)


def postponed_edits(settings: Settings, postponed: dict[str, Any]) -> list[str]:
    wanted = Assignment.model_validate(settings.assignment | {"training": postponed["training"]})
    is_new_file = postponed["training_file"] != settings.edition.training_file
    return [*edits_of(settings.rules, wanted), *[f"another {TRAINING_FILE}"] * is_new_file]


def edits_of(old: Section, new: Section, prefix: str = "") -> Iterator[str]:
    for (name, before), (_, after) in zip(old, new, strict=True):
        if isinstance(before, Section):
            yield from edits_of(before, after, f"{name}.")
        elif before != after:
            yield f"{prefix}{name}: {_shown(before)} → {_shown(after)}"


def same_days(one: HiddenDays, other: HiddenDays) -> bool:
    return all(write_days(days) == write_days(getattr(other, part)) for part, days in vars(one).items())


def dates_of(hidden: HiddenDays) -> str:
    def span(days: tuple[Day, ...]) -> str:
        return " to ".join(dict.fromkeys(f"{day.start:%Y-%m-%d}" for day in days[:1] + days[-1:])) or "none"

    return f"public {span(hidden.public)}, private {span(hidden.private)}"


def _split(session: Session, settings: Settings, files: Materials) -> tuple[Materials, dict[str, Any] | None]:
    """What can be in force at once, and the rest."""
    edition, wanted = settings.edition, files.assignment.training
    is_same = (digest_of(files.training.content), wanted) == (edition.training_file, settings.rules.training)
    trained = (
        select(Job.id).join(Submission).join(Student).where(Job.preparation_key.is_not(None), ~Student.is_reference)
    )
    if is_same or session.scalar(trained.limit(1)) is None:
        return files, None
    training = stored_training(session, edition.training_file)
    hidden = {day.start.date() for day in (*files.hidden.context, *files.hidden.public, *files.hidden.private)}
    if known := hidden & {day.start.date() for day in training.days}:
        raise InputError(f"The day {min(known)} is in the training file that the class has, so it cannot be hidden.")
    rules = files.assignment.model_copy(update={"training": settings.rules.training})
    postponed = {"training": wanted.model_dump(), "training_file": digest_of(files.training.content)}
    return replace(files, assignment=rules, training=training), postponed


def _refuse_new_idle_deductions(old: Assignment, new: Assignment) -> None:
    """One that is in force already is let be, so that the course still opens."""
    for code in (new.points.deductions.keys() - old.points.deductions.keys()) & NEVER_DEDUCTED.keys():
        raise InputError(f"points.deductions: {code} {NEVER_DEDUCTED[code]}, so it cannot cost points. Take it out.")


def _shown(value: object) -> str:
    return "none" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
