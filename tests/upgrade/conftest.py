from tests.cluster.conftest import empty_database, postgres
from tests.course.fixtures import scripted

__all__ = ["empty_database", "postgres", "scripted"]
