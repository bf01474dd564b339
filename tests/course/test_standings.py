import pytest

from grader.course import lifecycle
from grader.course.changes import changing
from grader.course.folder import AssignmentFolder
from grader.course.people import pseudonyms
from grader.course.people.enrolment import enrol
from grader.course.settings.retraining import regrade
from grader.course.staff import decisions
from grader.course.staff.dossier import as_json
from grader.errors import Fault
from grader.scoring.intervals import Estimate
from tests.course.scripted.contract import REFERENCE_RATIOS
from tests.course.support import (
    edit_rules,
    enqueue,
    final_board,
    grade,
    hand_in,
    new_course,
    prices,
    public_board,
    replace_hidden,
    reports,
)

pytestmark = pytest.mark.slow


def release(course, student):
    return decisions.release(course.database, reports(course)[student].student_id, "ta")


def ranking(course, kind="MLP"):
    students = {report.pseudonym: name for name, report in reports(course).items()}
    return [(students.get(row.name, row.role), row.rank) for row in public_board(course.database).rankings[kind].rows]


def test_equal_scores_share_a_rank_and_baselines_take_none(course, scripted):
    for student, ratio in {"r1": 0.99, "r2": 1.2, "r3": 1.2 + 1e-12, "r4": 3, "r5": 1}.items():
        hand_in(course, student, (ratio, 2))
    hand_in(course, "r6", None)
    grade(course)
    rows = ranking(course)
    assert rows[:4] == [("r1", 1), ("last-price", None), ("r5", 2), ("reference", None)]
    assert sorted(rows[4:]) == [("r2", 3), ("r3", 3), ("r4", 5)]
    assert public_board(course.database).rankings["MLP"].unscored == 1
    assert ("r6", 1) in ranking(course, "LSTM")


def by_student(course, board, contest="MLP"):
    students = {report.pseudonym: name for name, report in reports(course).items()}
    return {students[row.name]: row for row in board.rankings[contest].rows if row.role == "student"}


def publish(course):
    lifecycle.close(course.database, "test")
    grade(course)
    lifecycle.publish(course.database, "test")


def test_codabench_1284_a_missing_score_does_not_rank_first(course, scripted):
    hand_in(course, "r1", None, (1, 1))
    hand_in(course, "r2", (None, None), (1, 1))
    hand_in(course, "r3", (900, 900), (900, 900))
    grade(course)
    enqueue(course, hand_in(course, "r4", (1, 1), (1, 1)))
    for board in public_board(course.database), final_board(course.database, preview=True):
        assert board.waiting == 1
        for contest in "MLP", "overall":
            assert {name: row.rank for name, row in by_student(course, board, contest).items()} == {"r3": 1}
            assert board.rankings[contest].unscored == 2


def test_codalab_2699_a_later_equal_score_does_not_take_first_place(course, scripted):
    order = ["r5", "r1", "r9", "r3"]
    for student in order:
        grade(course, hand_in(course, student, (1.1, 1.1)))
    rows = by_student(course, public_board(course.database))
    assert [(name, row.rank, row.tied_with_leader) for name, row in rows.items()] == [(name, 1, True) for name in order]


def test_close_scores_tie_and_overall_is_the_mean_of_both_ratios(course, scripted):
    hand_in(course, "r1", (1.0, 1), (1.4, 1))
    hand_in(course, "r2", (1.002, 1), (1.1, 1))
    hand_in(course, "r3", (1.1, 1), (1.004, 1))
    grade(course)
    board = public_board(course.database)
    ties = {
        contest: [name for name, row in by_student(course, board, contest).items() if row.tied_with_leader]
        for contest in board.rankings
    }
    assert ties == {"MLP": ["r1", "r2"], "LSTM": ["r3"], "overall": ["r2", "r3"]}
    row = by_student(course, board, "overall")["r1"]
    assert (row.rank, row.ratio) == (3, pytest.approx(1.2))
    assert 1.18 < row.interval[0] < 1.2 < row.interval[1] < 1.22


def test_the_final_board_waits_for_publishing_and_shows_who_moved(course, scripted):
    hand_in(course, "r1", (1.1, 1.5))
    hand_in(course, "r2", (1.2, 1.2))
    hand_in(course, "r3", (None, 1.3))
    grade(course)
    assert final_board(course.database) is None
    preview = final_board(course.database, preview=True)
    assert final_board(course.database) is None
    publish(course)
    assert final_board(course.database) == preview
    moves = {name: (row.rank, row.move) for name, row in by_student(course, preview).items()}
    assert moves == {"r2": (1, 1), "r3": (2, None), "r1": (3, -2)}


def test_a_course_with_no_private_days_ends_on_its_public_ones(tmp_path, scripted):
    with new_course(tmp_path, private_days=0) as course:
        grade(course, hand_in(course, "r1", (1.1, 9)))
        publish(course)
        row = by_student(course, final_board(course.database))["r1"]
        assert (row.ratio, row.move) == (pytest.approx(1.1), 0)


def test_held_and_excluded_scores_rank_on_neither_board(course, scripted):
    for student, ratios in {"r1": (0.5, 1.1), "r2": (1.1, 0.5), "r3": (1.2, 1.2), "r4": (1.3, 1.3)}.items():
        hand_in(course, student, ratios)
    grade(course)
    excluded = by_student(course, public_board(course.database))["r3"].student_id
    decisions.exclude(course.database, excluded, "MLP", "a sample reason", "test")
    public, final = public_board(course.database), final_board(course.database, preview=True)
    for contest in "MLP", "overall":
        assert list(by_student(course, public, contest)) == ["r2", "r4"]
        assert list(by_student(course, final, contest)) == ["r4"]
        assert (public.rankings[contest].held, final.rankings[contest].held) == (1, 2)
    assert final.rankings["LSTM"].ranked == 4


def test_the_old_boards_stand_until_new_days_are_whole(course, scripted):
    hand_in(course, "r1")
    hand_in(course, "r2")
    grade(course)
    publish(course)
    before = public_board(course.database), final_board(course.database)
    meanwhile = []
    replace_hidden(course, prices(2).hidden)
    for student in "r1", "r2":
        scripted.hooks[student, "public"] = lambda _: meanwhile.append(
            (public_board(course.database), final_board(course.database))
        )
    grade(course)
    assert meanwhile == [before, before]
    publish(course)
    for old, new in zip(before, (public_board(course.database), final_board(course.database)), strict=True):
        assert new.rankings["MLP"].ranked == 2
        assert not {row.error for row in old.rankings["MLP"].rows} & {row.error for row in new.rankings["MLP"].rows}


def test_a_board_is_reused_and_a_new_score_is_estimated_alone(course, scripted, monkeypatch):
    grade(course, hand_in(course, "r1"), hand_in(course, "r2"))
    board = public_board(course.database)
    with changing(course.database, "test") as change:
        enrol(change.session, "r9")
    assert public_board(course.database) is board

    estimated, estimate = [], Estimate.of
    monkeypatch.setattr(Estimate, "of", lambda *arguments: estimated.append(1) or estimate(*arguments))
    with AssignmentFolder(course.folder) as other_process:
        grade(other_process, hand_in(course, "r3"))
        assert public_board(course.database).rankings["MLP"].ranked == 3
        assert len(estimated) == 2
        assert public_board(other_process.database) == public_board(course.database)


def test_a_score_too_good_is_held_until_released(course, scripted):
    hand_in(course, "r1", (0.96, 1))
    hand_in(course, "r2", (0.98, 1))
    assert as_json(grade(course)["r1"], "mse")["models"]["MLP"]["held"]
    assert ranking(course)[0] == ("r2", 1)
    assert ("r1", 1) in ranking(course, "LSTM")
    assert release(course, "r1") == ["MLP score on the public data", "MLP score on the private data"]
    assert ranking(course)[:2] == [("r1", 1), ("r2", 2)]


def test_a_release_outlives_a_regrade_but_covers_no_other_zip_or_days(course, scripted):
    hand_in(course, "r1", (0.5, 1))
    grade(course)
    release(course, "r1")
    regrade(course.database, "TA")
    assert not grade(course)["r1"].work.outcome.held
    replace_hidden(course, prices(2).hidden)
    assert grade(course)["r1"].work.outcome.held
    release(course, "r1")
    hand_in(course, "r1", (0.4, 1))
    assert grade(course)["r1"].work.outcome.held


def test_the_bar_follows_a_better_reference_and_the_setting(course, scripted, monkeypatch):
    monkeypatch.setitem(REFERENCE_RATIOS, "MLP", [0.9, 0.9])
    hand_in(course, "r1", (0.88, 1))
    assert not grade(course)["r1"].work.outcome.held
    edit_rules(course, "review_ratio = 0.97", "review_ratio = 0.99")
    assert grade(course)["r1"].work.outcome.held


@pytest.mark.parametrize("private", [None, 0.1, "fault"])
def test_nothing_on_the_private_days_changes_the_board(course, scripted, private):
    def fault(_):
        raise Fault("engine down")

    hand_in(course, "r1", (1.5, 1.5))
    grade(course)
    before = public_board(course.database)
    if private == "fault":
        scripted.hooks["r1", "private"] = fault
    hand_in(course, "r1", (1.5, private))
    report = grade(course)["r1"]
    assert report.work.outcome.status != "graded" or report.work.outcome.held
    assert public_board(course.database) == before


def test_pseudonyms_are_stable_unique_and_not_a_function_of_the_id(course, tmp_path, monkeypatch):
    def names(course):
        with course.database.writing() as session:
            return [enrol(session, f"r{number}").pseudonym for number in range(30)]

    monkeypatch.setattr(pseudonyms, "_ADJECTIVES", "Calm Bold")
    monkeypatch.setattr(pseudonyms, "_ANIMALS", "Fox Owl")
    first = names(course)
    assert len(set(first)) == 30
    assert names(course) == first
    with new_course(tmp_path / "twin") as twin:
        assert names(twin) != first
