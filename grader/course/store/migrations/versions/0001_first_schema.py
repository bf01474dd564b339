"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "blobs",
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_blobs")),
    )
    op.create_table(
        "dry_runs",
        sa.Column("outcome", sa.JSON(), nullable=False),
        sa.Column("key", sa.String(length=64), nullable=False),
        sa.Column("inputs", sa.JSON(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_dry_runs")),
    )
    op.create_table(
        "literal_figures",
        sa.Column("losses", sa.JSON(), nullable=False),
        sa.Column("key", sa.String(length=64), nullable=False),
        sa.Column("inputs", sa.JSON(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_literal_figures")),
    )
    op.create_table(
        "secrets",
        sa.Column("name", sa.String(length=64), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_secrets")),
    )
    op.create_table(
        "students",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("mark", sa.Text(), nullable=False),
        sa.Column("folded_name", sa.Text(), nullable=False),
        sa.Column("is_reference", sa.Boolean(), nullable=False),
        sa.Column("pseudonym", sa.Text(), nullable=False),
        sa.Column("full_name", sa.Text(), nullable=False),
        sa.Column("email", sa.Text(), nullable=False),
        sa.Column("lms_ids", sa.JSON(), nullable=False),
        sa.Column("on_roster", sa.Boolean(), nullable=False),
        sa.Column("extension_until", sa.DateTime(), nullable=True),
        sa.Column("served_at", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_students")),
        sa.UniqueConstraint("folded_name", "is_reference", name=op.f("uq_students_folded_name_is_reference")),
        sa.UniqueConstraint("pseudonym", name=op.f("uq_students_pseudonym")),
    )
    op.create_index(op.f("ix_students_name"), "students", ["name"], unique=False)
    op.create_table(
        "walks",
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("findings", sa.JSON(), nullable=False),
        sa.Column("staff_notes", sa.JSON(), nullable=False),
        sa.Column("key", sa.String(length=64), nullable=False),
        sa.Column("inputs", sa.JSON(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_walks")),
    )
    op.create_table(
        "accounts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("lms", sa.String(length=16), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("student_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["student_id"], ["students.id"], name=op.f("fk_accounts_student_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_accounts")),
        sa.UniqueConstraint("lms", "user_id", name=op.f("uq_accounts_lms_user_id")),
    )
    op.create_index(op.f("ix_accounts_student_id"), "accounts", ["student_id"], unique=False)
    op.create_table(
        "editions",
        sa.Column("key", sa.String(length=64), nullable=False),
        sa.Column("pipeline_version", sa.Integer(), nullable=False),
        sa.Column("runtime_pins", sa.String(length=64), nullable=False),
        sa.Column("rules", sa.JSON(), nullable=False),
        sa.Column("training_file", sa.String(length=64), nullable=False),
        sa.Column("context_days", sa.String(length=64), nullable=True),
        sa.Column("public_days", sa.String(length=64), nullable=False),
        sa.Column("private_days", sa.String(length=64), nullable=True),
        sa.Column("public_last_price_mse", sa.Double(), nullable=False),
        sa.Column("private_last_price_mse", sa.Double(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["context_days"], ["blobs.digest"], name=op.f("fk_editions_context_days")),
        sa.ForeignKeyConstraint(["private_days"], ["blobs.digest"], name=op.f("fk_editions_private_days")),
        sa.ForeignKeyConstraint(["public_days"], ["blobs.digest"], name=op.f("fk_editions_public_days")),
        sa.ForeignKeyConstraint(["training_file"], ["blobs.digest"], name=op.f("fk_editions_training_file")),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_editions")),
    )
    op.create_table(
        "events",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("student_id", sa.Integer(), nullable=True),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["student_id"], ["students.id"], name=op.f("fk_events_student_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_events")),
    )
    op.create_index(op.f("ix_events_student_id"), "events", ["student_id"], unique=False)
    op.create_table(
        "aliases",
        sa.Column("folded_name", sa.Text(), nullable=False),
        sa.Column("student_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["student_id"], ["students.id"], name=op.f("fk_aliases_student_id")),
        sa.PrimaryKeyConstraint("folded_name", name=op.f("pk_aliases")),
    )
    op.create_table(
        "links",
        sa.Column("token_hash", sa.String(length=64), nullable=False),
        sa.Column("student_id", sa.Integer(), nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("revoked_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["student_id"], ["students.id"], name=op.f("fk_links_student_id")),
        sa.PrimaryKeyConstraint("token_hash", name=op.f("pk_links")),
    )
    op.create_index(op.f("ix_links_student_id"), "links", ["student_id"], unique=False)
    op.create_table(
        "manual_marks",
        sa.Column("student_id", sa.Integer(), nullable=False),
        sa.Column("item", sa.String(length=16), nullable=False),
        sa.Column("points", sa.Double(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["student_id"], ["students.id"], name=op.f("fk_manual_marks_student_id")),
        sa.PrimaryKeyConstraint("student_id", "item", name=op.f("pk_manual_marks")),
    )
    op.create_table(
        "preparations",
        sa.Column("bundle", sa.String(length=64), nullable=True),
        sa.Column("outcome", sa.JSON(), nullable=False),
        sa.Column("log", sa.JSON(), nullable=False),
        sa.Column("key", sa.String(length=64), nullable=False),
        sa.Column("inputs", sa.JSON(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["bundle"], ["blobs.digest"], name=op.f("fk_preparations_bundle")),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_preparations")),
    )
    op.create_table(
        "scores",
        sa.Column("walk_key", sa.String(length=64), nullable=False),
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("mse", sa.Double(), nullable=False),
        sa.Column("last_price_mse", sa.Double(), nullable=False),
        sa.Column("coverage", sa.Double(), nullable=False),
        sa.Column("movement", sa.Double(), nullable=False),
        sa.Column("forecasts", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["walk_key"], ["walks.key"], name=op.f("fk_scores_walk_key")),
        sa.PrimaryKeyConstraint("walk_key", "kind", name=op.f("pk_scores")),
    )
    op.create_index(op.f("ix_scores_mse"), "scores", ["mse"], unique=False)
    op.create_table(
        "submissions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("student_id", sa.Integer(), nullable=False),
        sa.Column("file_name", sa.Text(), nullable=False),
        sa.Column("archive", sa.String(length=64), nullable=True),
        sa.Column("refusal", sa.Text(), nullable=True),
        sa.Column("other_ids", sa.Text(), nullable=False),
        sa.Column("received_at", sa.DateTime(), nullable=False),
        sa.Column("source", sa.String(length=16), nullable=False),
        sa.Column("quick_findings", sa.JSON(), nullable=False),
        sa.Column("offered_at", sa.DateTime(), nullable=True),
        sa.Column("picked_at", sa.DateTime(), nullable=True),
        sa.Column("run", sa.String(length=64), nullable=False),
        sa.ForeignKeyConstraint(["archive"], ["blobs.digest"], name=op.f("fk_submissions_archive")),
        sa.ForeignKeyConstraint(["student_id"], ["students.id"], name=op.f("fk_submissions_student_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_submissions")),
    )
    op.create_index(op.f("ix_submissions_student_id"), "submissions", ["student_id"], unique=False)
    op.create_table(
        "attempts",
        sa.Column("submission_id", sa.Integer(), nullable=False),
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("order", sa.BigInteger(), nullable=False),
        sa.Column("late", sa.Boolean(), nullable=True),
        sa.Column("submitted_at", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_attempts_account_id")),
        sa.ForeignKeyConstraint(["submission_id"], ["submissions.id"], name=op.f("fk_attempts_submission_id")),
        sa.PrimaryKeyConstraint("submission_id", name=op.f("pk_attempts")),
    )
    op.create_index(op.f("ix_attempts_account_id"), "attempts", ["account_id"], unique=False)
    op.create_table(
        "entries",
        sa.Column("student_id", sa.Integer(), nullable=False),
        sa.Column("submission_id", sa.Integer(), nullable=False),
        sa.Column("picked_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["student_id"], ["students.id"], name=op.f("fk_entries_student_id")),
        sa.ForeignKeyConstraint(["submission_id"], ["submissions.id"], name=op.f("fk_entries_submission_id")),
        sa.PrimaryKeyConstraint("student_id", name=op.f("pk_entries")),
        sa.UniqueConstraint("submission_id", name=op.f("uq_entries_submission_id")),
    )
    op.create_table(
        "exclusions",
        sa.Column("submission_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["submission_id"], ["submissions.id"], name=op.f("fk_exclusions_submission_id")),
        sa.PrimaryKeyConstraint("submission_id", "kind", name=op.f("pk_exclusions")),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("submission_id", sa.Integer(), nullable=False),
        sa.Column("edition_key", sa.String(length=64), nullable=False),
        sa.Column("state", sa.String(length=16), nullable=False),
        sa.Column("lease", sa.String(length=64), nullable=True),
        sa.Column("available_at", sa.DateTime(), nullable=False),
        sa.Column("faults", sa.Integer(), nullable=False),
        sa.Column("last_fault", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("takeovers", sa.Integer(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("with_private", sa.Boolean(), nullable=False),
        sa.Column("rerun", sa.String(length=64), nullable=True),
        sa.Column("dry_run_key", sa.String(length=64), nullable=True),
        sa.Column("preparation_key", sa.String(length=64), nullable=True),
        sa.Column("training_walk_key", sa.String(length=64), nullable=True),
        sa.Column("public_walk_key", sa.String(length=64), nullable=True),
        sa.Column("private_walk_key", sa.String(length=64), nullable=True),
        sa.Column("literal_key", sa.String(length=64), nullable=True),
        sa.ForeignKeyConstraint(["dry_run_key"], ["dry_runs.key"], name=op.f("fk_jobs_dry_run_key")),
        sa.ForeignKeyConstraint(["edition_key"], ["editions.key"], name=op.f("fk_jobs_edition_key")),
        sa.ForeignKeyConstraint(["literal_key"], ["literal_figures.key"], name=op.f("fk_jobs_literal_key")),
        sa.ForeignKeyConstraint(["preparation_key"], ["preparations.key"], name=op.f("fk_jobs_preparation_key")),
        sa.ForeignKeyConstraint(["private_walk_key"], ["walks.key"], name=op.f("fk_jobs_private_walk_key")),
        sa.ForeignKeyConstraint(["public_walk_key"], ["walks.key"], name=op.f("fk_jobs_public_walk_key")),
        sa.ForeignKeyConstraint(["submission_id"], ["submissions.id"], name=op.f("fk_jobs_submission_id")),
        sa.ForeignKeyConstraint(["training_walk_key"], ["walks.key"], name=op.f("fk_jobs_training_walk_key")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_jobs")),
        sa.UniqueConstraint("submission_id", "edition_key", name=op.f("uq_jobs_submission_id_edition_key")),
    )
    op.create_index(op.f("ix_jobs_state"), "jobs", ["state"], unique=False)
    op.create_table(
        "releases",
        sa.Column("submission_id", sa.Integer(), nullable=False),
        sa.Column("days", sa.String(length=64), nullable=False),
        sa.Column("part", sa.String(length=16), nullable=False),
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["days"], ["blobs.digest"], name=op.f("fk_releases_days")),
        sa.ForeignKeyConstraint(["submission_id"], ["submissions.id"], name=op.f("fk_releases_submission_id")),
        sa.PrimaryKeyConstraint("submission_id", "days", "part", "kind", name=op.f("pk_releases")),
    )
    op.create_table(
        "settings",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("edition_key", sa.String(length=64), nullable=False),
        sa.Column("board_edition_key", sa.String(length=64), nullable=False),
        sa.Column("final_edition_key", sa.String(length=64), nullable=True),
        sa.Column("closed_at", sa.DateTime(), nullable=True),
        sa.Column("published_at", sa.DateTime(), nullable=True),
        sa.Column("assignment", sa.JSON(), nullable=False),
        sa.Column("stalled", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("review_ratio", sa.Double(), nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["board_edition_key"], ["editions.key"], name=op.f("fk_settings_board_edition_key")),
        sa.ForeignKeyConstraint(["edition_key"], ["editions.key"], name=op.f("fk_settings_edition_key")),
        sa.ForeignKeyConstraint(["final_edition_key"], ["editions.key"], name=op.f("fk_settings_final_edition_key")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_settings")),
    )
