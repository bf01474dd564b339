"""Alembic runs this on the connection that `Database.migrate` gives it."""

from alembic import context

from grader.course.store.schema import Base

context.configure(
    connection=context.config.attributes["connection"], target_metadata=Base.metadata, render_as_batch=True
)
with context.begin_transaction():
    context.run_migrations()
