"""One model's points: a part for its score, by rank or by baselines, and a part for what it learns."""

from typing import Literal, NamedTuple

from grader.assignment import Assignment, Points
from grader.course.members import Work
from grader.course.ranks.boards import Board
from grader.course.ranks.ranking import Ranking, Row
from grader.presets.task import Level
from grader.results import FULL_AT, Learned
from grader.terms import Kind


class Earned(NamedTuple):
    points: float | None
    why: str


def for_model(work: Work, row: Row, kind: Kind, board: Board, rules: Assignment) -> Earned:
    rule, most = rules.points, rules.model_points[kind]
    if not rule.kit_earns_points and any(item.code == "starter-kit" for item in work.outcome.found):
        return Earned(0, "The code is the starter kit's, unchanged.")
    at_stake = round(most * rule.learning_share, 2)
    for_score = _by_rank if rule.rule == "rank" else _by_baselines
    points, why = for_score(
        round(most - at_stake, 2), row, board.rankings[kind], f"{board.part} {board.words.period}s", rule
    )
    if not at_stake:
        return Earned(points, why)
    learned = _learned(work, row, kind, board.rankings[kind])
    if learned is None:
        return Earned(None, "The learning check has not run yet. It runs when the course is closed.")
    if learned.share is None:
        return Earned(None, f"{work.doubt(kind)} The TA overrides or excludes the model.")
    for_learning = round(at_stake * learned.credit, 2)
    return Earned(
        round(points + for_learning, 2),
        f"{why} That is {points:g}. For learning, {for_learning:g} of {at_stake:g}: it captured {learned.share:.0%} "
        f"of the possible gain, and {FULL_AT:.0%} earns all.",
    )


def rank_points(most: float, last_share: float, rank: int, ranked: int) -> float:
    behind = (rank - 1) / (ranked - 1) if ranked > 1 else 0
    return round(most * (1 - (1 - last_share) * behind), 2)


def _by_rank(most: float, row: Row, ranking: Ranking, days: str, rule: Points) -> tuple[float, str]:
    assert row.rank
    place = f"Rank {row.rank} of {ranking.ranked} on the {days}"
    if row.rank > 1 and row.tied_with_leader and rule.ties_share_the_lead:
        return most, f"{place}. It cannot be told from the leader, so it gets the leader's points."
    scale = f"The first rank gets {most:g} and the last {round(most * rule.last_share, 2):g}."
    return rank_points(most, rule.last_share, row.rank, ranking.ranked), f"{place}. {scale}"


def _by_baselines(most: float, row: Row, ranking: Ranking, days: str, rule: Points) -> tuple[float, str]:
    """A reference without a score counts as beaten, since that is no fault of the student's."""
    share, words = 1.0, []
    stakes: dict[Level | Literal["reference"], float] = {
        "naive": rule.beat_naive,
        "seasonal": rule.beat_seasonal,
        "statistical": rule.beat_statistical,
        "reference": rule.beat_reference,
    }
    for level, at_stake in stakes.items():
        rival = ranking.baseline(level)
        if rival is None and level != "reference":
            continue
        name = f"the {rival.name.lower() if rival and rival.level else level}"
        beats = rival is None or row.error < rival.error
        share -= 0 if beats else at_stake
        words.append(f"{'beats' if beats else 'does not beat'} {name} ({round(most * at_stake, 2):g} points)")
    return round(most * share, 2), f"On the {days} it {', '.join(words[:-1])} and {words[-1]}."


def _learned(work: Work, row: Row, kind: Kind, ranking: Ranking) -> Learned | None:
    if best := ranking.baseline("best"):
        return Learned(ratio=row.ratio, control=None, best=best.ratio)
    return work.learning.get(kind)
