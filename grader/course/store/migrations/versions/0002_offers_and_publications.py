"""Uploads are read after they are stored."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("submissions", sa.Column("needs_preview", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_index("ix_submissions_needs_preview", "submissions", ["needs_preview"])
