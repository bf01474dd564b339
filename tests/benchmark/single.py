"""One submission: what grading adds to its own code, what the learning check adds, and what more hidden days cost."""

from tests.benchmark.grade_runs import close, course_of, grade, grade_class, growth_rows
from tests.benchmark.rivals import run_bare, usual_epochs
from tests.benchmark.submission import EPOCHS, handin
from tests.benchmark.table import Row

STUDENT = "s1"


def rows(times=10):
    with course_of({STUDENT: handin(STUDENT, usual_epochs())}) as course:
        graded, check = grade(course), close(course)
    yield _beside_bare("One submission, from zip to both scores", graded, usual_epochs(), 1.5)
    yield Row("What the learning check of one submission adds to `close`", check, "Grading it", graded.seconds)
    yield _beside_bare(f"The same with {EPOCHS} epochs", grade_class({STUDENT: handin(STUDENT, EPOCHS)}), EPOCHS)

    # Training is the same for any number of days, so much of it would flatter the ratio.
    barely_trained = {STUDENT: handin(STUDENT, epochs=1)}
    usual, large = grade_class(barely_trained), grade_class(barely_trained, times)
    yield from growth_rows(f"A barely trained submission on {5 * times} hidden days", large, "On 5", usual)


def _beside_bare(work, graded, epochs, target=None):
    bare, training = run_bare(STUDENT, epochs)
    beside = f"Its own code run bare, of which {training:.0f} s is training for {epochs} epochs"
    return Row(work, graded.seconds, beside, bare, target)
