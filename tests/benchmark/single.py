"""One submission: what grading adds to its own code, what the learning check adds, and what more hidden days cost."""

from tests.benchmark.grade_runs import close, course_of, grade, grade_class, growth_rows
from tests.benchmark.rivals import run_bare
from tests.benchmark.submission import EPOCHS, handin
from tests.benchmark.table import Row

STUDENT = "s1"


def rows(epochs=EPOCHS, times=10):
    with course_of({STUDENT: handin(STUDENT, epochs)}) as course:
        graded, check = grade(course), close(course)
    bare, training = run_bare(STUDENT, epochs)
    beside = f"Its own code run bare, of which {training:.0f} s is training"
    yield Row("One submission, from zip to both scores", graded.seconds, beside, bare, 1.5)
    yield Row("What the learning check of one submission adds to `close`", check, "Grading it", graded.seconds)

    # Training is the same for any number of days, so much of it would flatter the ratio.
    barely_trained = {STUDENT: handin(STUDENT, epochs=1)}
    usual, large = grade_class(barely_trained), grade_class(barely_trained, times)
    yield from growth_rows(f"A barely trained submission on {5 * times} hidden days", large, "On 5", usual)
