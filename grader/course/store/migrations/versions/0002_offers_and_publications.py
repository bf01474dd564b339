"""Offers, publications, sign-ins, the learning check and any task. grader/course/upgrade.py finishes it."""

import math
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_HASH, _WORD = sa.String(64), sa.String(16)


def upgrade() -> None:
    old, connection = sa.MetaData(), op.get_bind()
    old.reflect(connection)
    rows = {
        name: [dict(row) for row in connection.execute(old.tables[name].select()).mappings()]
        for name in ("settings", "students", "submissions", "attempts", "entries")
    }
    offers, publications = _create_tables()
    _alter_tables()
    _serve_any_task()
    op.bulk_insert(offers, _offers(rows["submissions"], rows["entries"]))
    counted = "SELECT submission_id FROM entries WHERE student_id = manual_marks.student_id"
    op.execute(f"UPDATE manual_marks SET submission_id = ({counted})")
    for settings in rows["settings"]:
        _keep_lateness(rows, has_deadline=bool(settings["assignment"]["schedule"]["deadline"]))
        out_of = sa.text("UPDATE manual_marks SET out_of = :most WHERE item = 'report'")
        op.execute(out_of.bindparams(most=settings["assignment"]["points"]["report"]))
        if settings["published_at"]:
            _keep_days_of_24_hours(rows, settings["assignment"]["schedule"])
            first = {"id": 1, "at": settings["published_at"], "actor": "the grader", "rules": settings["assignment"]}
            op.bulk_insert(publications, [first | {"edition_key": settings["final_edition_key"]}])


def _create_tables() -> tuple[sa.Table, sa.Table]:
    offers = op.create_table(
        "offers",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("submission_id", sa.Integer(), sa.ForeignKey("submissions.id"), nullable=False, index=True),
        sa.Column("act", _WORD, nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("found_in", _HASH),
    )
    publications = op.create_table(
        "publications",
        sa.Column("id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("edition_key", _HASH, sa.ForeignKey("editions.key"), nullable=False),
        sa.Column("rules", sa.JSON(), nullable=False),
        sa.Column("results", sa.JSON(none_as_null=True)),
    )
    op.create_table(
        "sign_ins",
        sa.Column("token_hash", _HASH, primary_key=True),
        sa.Column("link_hash", _HASH, sa.ForeignKey("links.token_hash"), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
    )
    op.create_table(
        "learning_checks",
        sa.Column("key", _HASH, primary_key=True),
        sa.Column("inputs", sa.JSON(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("models", sa.JSON(), nullable=False),
    )
    return offers, publications


def _alter_tables() -> None:
    # SQLite can rebuild only the tables to which no other refers.
    with op.batch_alter_table("settings") as settings:
        settings.add_column(sa.Column("version", sa.Integer(), nullable=False, server_default="0"))
        settings.add_column(sa.Column("grader", _HASH, nullable=False, server_default=""))
        settings.add_column(sa.Column("postponed", sa.JSON(none_as_null=True)))
        settings.add_column(sa.Column("pattern", sa.JSON(none_as_null=True)))
        settings.add_column(sa.Column("own_code", sa.JSON(), nullable=False, server_default="{}"))
        for name in ("final_edition_key", "title", "review_ratio"):
            settings.drop_column(name)
    with op.batch_alter_table("entries") as entries:
        entries.add_column(sa.Column("number", sa.Integer(), nullable=False, server_default="0"))
        entries.add_column(sa.Column("days_late", sa.Integer()))
        entries.add_column(sa.Column("contender_id", sa.Integer()))
        entries.create_index("ix_entries_contender_id", ["contender_id"])
        entries.drop_column("picked_at")
    op.add_column("manual_marks", sa.Column("submission_id", sa.Integer()))
    op.add_column("manual_marks", sa.Column("comment", sa.Text(), nullable=False, server_default=""))
    op.add_column("manual_marks", sa.Column("rubric", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("manual_marks", sa.Column("out_of", sa.Double()))
    op.add_column("submissions", sa.Column("needs_preview", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("submissions", sa.Column("days_late", sa.Integer()))
    op.add_column("submissions", sa.Column("replaces", sa.Integer()))
    with op.batch_alter_table("jobs") as jobs:
        jobs.add_column(sa.Column("urgency", sa.Integer()))
        jobs.add_column(sa.Column("served_at", sa.DateTime(), nullable=False, server_default="1970-01-01 00:00:00"))
        jobs.add_column(sa.Column("tried_key", _HASH))
        jobs.add_column(sa.Column("ships_prices", _WORD))
        jobs.add_column(sa.Column("learning_key", _HASH))
        jobs.create_foreign_key("fk_jobs_learning_key", "learning_checks", ["learning_key"], ["key"])
    op.create_index("ix_submissions_needs_preview", "submissions", ["needs_preview"])
    op.create_index("ix_jobs_urgency_served_at_id", "jobs", ["urgency", "served_at", "id"])
    op.create_index("ix_jobs_public_walk_key", "jobs", ["public_walk_key"])
    for name in ("offered_at", "picked_at", "run"):
        op.drop_column("submissions", name)
    op.drop_column("editions", "runtime_pins")
    op.alter_column("editions", "pipeline_version", new_column_name="scoring_version")
    op.alter_column("students", "mark", new_column_name="qualifier")


def _serve_any_task() -> None:
    """A score may be by any metric, and a model's name of any length."""
    op.drop_index("ix_scores_mse", "scores")
    op.alter_column("scores", "mse", new_column_name="error")
    op.alter_column("scores", "last_price_mse", new_column_name="naive_error")
    for part in ("public", "private"):
        op.alter_column("editions", f"{part}_last_price_mse", new_column_name=f"{part}_naive_error")
    for name, column in (("scores", "kind"), ("releases", "kind"), ("exclusions", "kind"), ("manual_marks", "item")):
        with op.batch_alter_table(name) as table:
            table.alter_column(column, type_=sa.Text(), existing_nullable=False)
    op.create_index("ix_scores_error", "scores", ["error"])


def _offers(submissions: list[dict[str, Any]], entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """From the times at which each was last put forward. A student without an entry had none that stood."""
    entered = {entry["student_id"] for entry in entries}
    made: list[tuple[datetime, int, str, int]] = []
    for item in submissions:
        if item["student_id"] in entered:
            act = "uploaded" if item["source"] == "upload" else "filed"
            times = (item["offered_at"], act), (item["picked_at"], "picked")
            made += [(at, item["id"], act, item["student_id"]) for at, act in times if at]
    made += [(it["picked_at"], it["submission_id"], "named", it["student_id"]) for it in entries if it["picked_at"]]
    offers, on_the_web = [], set()
    for at, submission, act, student in sorted(made):
        if act in ("uploaded", "picked"):
            on_the_web.add(student)
        # A filing outranked all that the student had done before it.
        act = "named" if act == "filed" and student in on_the_web else act
        offers.append({"submission_id": submission, "act": act, "at": at})
    return offers


def _keep_lateness(rows: dict[str, list[dict[str, Any]]], has_deadline: bool) -> None:
    """Where the days late would now be asked for or be other ones, those that held are entered as the TA's."""
    extended = {student["id"] for student in rows["students"] if student["extension_until"]}
    attempts = {attempt["submission_id"]: attempt for attempt in rows["attempts"]}
    timed = {
        (item["student_id"], item["archive"])
        for item in rows["submissions"]
        if item["source"] == "upload" or item["id"] in attempts
    }
    for item in rows["submissions"]:
        attempt, is_extended = attempts.get(item["id"]), item["student_id"] in extended
        if attempt and attempt["late"] and not (attempt["submitted_at"] and (has_deadline or is_extended)):
            days = int(not is_extended)
        elif not attempt and item["source"] == "staff" and (item["student_id"], item["archive"]) in timed:
            days = 0
        else:
            continue
        _enter_days_late(item["id"], days)


def _keep_days_of_24_hours(rows: dict[str, list[dict[str, Any]]], schedule: dict[str, Any]) -> None:
    """Late days now go by the wall clock. Where daylight saving makes those differ, the published ones are entered."""
    zone, day = ZoneInfo(schedule["time_zone"]), timedelta(days=1)

    def local(moment: datetime, its_zone: tzinfo) -> datetime:
        return moment.replace(tzinfo=moment.tzinfo or its_zone).astimezone(zone)

    deadline = [local(datetime.fromisoformat(schedule["deadline"]), zone)] if schedule["deadline"] else []
    extensions = {it["id"]: [local(it["extension_until"], UTC)] for it in rows["students"] if it["extension_until"]}
    times = {
        it["id"]: local(it["received_at"], UTC) for it in rows["submissions"] if it["source"] == "upload" and deadline
    }
    for it in rows["attempts"]:
        if it["submitted_at"] and it["late"] is not False:
            times[it["submission_id"]] = local(datetime.fromisoformat(it["submitted_at"]), zone)
    for item in rows["submissions"]:
        due, moment = max(deadline + extensions.get(item["student_id"], []), default=None), times.get(item["id"])
        if due and moment:
            days = math.ceil((moment.astimezone(UTC) - due) / day)
            if days > 0 and days != math.ceil((moment - due) / day):  # Within one zone, that is by the wall clock.
                _enter_days_late(item["id"], days)


def _enter_days_late(submission: int, days: int) -> None:
    op.execute(sa.text("UPDATE submissions SET days_late = :days WHERE id = :id").bindparams(days=days, id=submission))
