"""The grader's own work for a very large class. The pipeline is scripted, so no student's code runs."""

from tests.benchmark.grade_runs import grade_class, growth_rows
from tests.course.support import scripted_zip


def rows(students=100):
    usual, large = (
        grade_class({f"s{number}": scripted_zip(f"s{number}") for number in range(size)}, scripted=True)
        for size in (students, 10 * students)
    )
    name = f"{10 * students:,} students, with scripted results in place of training and scoring"
    yield from growth_rows(name, large, f"{students:,} such students", usual)
