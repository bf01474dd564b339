"""The label "simulated" follows the data that is scored."""

from dataclasses import replace

from grader.assignments.homework.prices import write_days
from tests.course.support import edit_rules, prices, public_board, replace_hidden, upload, work

# These have the dates of the course's own days. To the course they are as real as any other file.
REAL = prices(2).hidden


def is_labelled(course):
    course.sync()
    return public_board(course.database).simulated


def test_the_label_goes_with_the_last_simulated_part_and_comes_back_with_it(course):
    public, private = (course.folder / f"hidden_data/{part}.csv" for part in ("public", "private"))
    simulated = public.read_bytes()
    private.write_bytes(write_days(REAL.private))
    assert is_labelled(course)
    public.write_bytes(write_days(REAL.public))
    assert not is_labelled(course)
    edit_rules(course, "first_minute = 1", "first_minute = 2")
    assert not is_labelled(course)
    public.write_bytes(simulated)
    assert is_labelled(course)


def test_a_simulated_day_among_real_ones_keeps_the_label(course):
    added = prices(2, private_days=2).hidden.private[1:]
    replace_hidden(course, replace(REAL, private=(*prices().hidden.private, *added)))
    assert is_labelled(course)
    replace_hidden(course, replace(REAL, private=(*REAL.private, *added)))
    assert not is_labelled(course)


def test_the_board_keeps_the_label_while_it_shows_scores_on_simulated_data(course, scripted):
    upload(course, "r1")
    work(course)
    replace_hidden(course, REAL)
    assert is_labelled(course)
    work(course)
    assert not is_labelled(course)
