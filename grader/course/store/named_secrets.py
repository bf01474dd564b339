"""A course's secrets. Each is drawn when it is first needed."""

import secrets

from grader.course.store.database import Database, insert_if_absent
from grader.course.store.schema import Secret


def secret(database: Database, name: str) -> str:
    with database.writing() as session:
        insert_if_absent(session, Secret, name=name, value=secrets.token_hex(32))
        return session.get_one(Secret, name).value
