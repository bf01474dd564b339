"""What counts, as a pure function of one student's offers, their public verdicts and how late each is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum
from functools import cached_property


class Act(StrEnum):
    UPLOADED = "uploaded"
    FILED = "filed"
    """By the TA, as the student's latest."""
    SHELVED = "shelved"
    """By the TA, as older than what was there."""
    PICKED = "picked"
    """By the student. It outranks later hand-ins too."""
    NAMED = "named"
    """By the TA. It outranks all that came before."""
    KEPT = "kept"
    """By an upgrade: as `NAMED`, and until the next offer it counts whatever its verdict."""
    UNPICKED = "unpicked"


class Verdict(IntEnum):
    FAILED, PENDING, PARTIAL, COMPLETE = range(4)


@dataclass(frozen=True)
class Offer:
    act: Act
    submission: int


@dataclass(frozen=True)
class Candidate:
    verdict: Verdict
    days_late: int | None = 0
    """None where it is late, and nobody has said by how much."""
    lms_order: int = 0
    is_timed: bool = True
    """Not so a zip that the TA filed, which has only taken over another's lateness."""


@dataclass(frozen=True)
class History:
    offers: Sequence[Offer]
    candidates: Mapping[int, Candidate]
    """By submission, the oldest first."""

    @cached_property
    def counted(self) -> int | None:
        if not self._places:
            return None
        if self.decision and self.decision.act is Act.KEPT and not self._handed_in_since():
            return self.decision.submission
        by_default = max(self._places, key=self._claim)
        preferred = max(self._shortlist, key=self._claim, default=by_default)
        enough = min(Verdict.PARTIAL, self.candidates[by_default].verdict)
        return preferred if self.candidates[preferred].verdict >= enough else by_default

    @cached_property
    def expected(self) -> int | None:
        """What will count if all that waits gets every score."""
        return self._scoring(*self.candidates).counted

    @property
    def contender(self) -> int | None:
        """The waiting submission that may yet displace what counts. Without one, no verdict to come changes that."""
        return None if self.expected == self.counted else self.expected

    @cached_property
    def decision(self) -> Offer | None:
        """The pick that stands, the student's or the TA's."""
        decisions = [offer for offer in self.offers if offer.act in (Act.PICKED, Act.NAMED, Act.KEPT, Act.UNPICKED)]
        return decisions[-1] if decisions and decisions[-1].act is not Act.UNPICKED else None

    @property
    def picked(self) -> int | None:
        """By the student."""
        return self.decision.submission if self.decision and self.decision.act is Act.PICKED else None

    @property
    def expected_on_time(self) -> int | None:
        """As if nothing had come late. After the deadline, a student may do nothing that changes it."""
        on_time = [
            offer
            for offer in self.offers
            if offer.act is Act.UNPICKED or self.candidates[offer.submission].days_late == 0
        ]
        return replace(self, offers=on_time).expected

    def after(self, act: Act, submission: int) -> "History":
        return replace(self, offers=[*self.offers, Offer(act, submission)])

    def number(self, submission: int) -> int:
        return list(self.candidates).index(submission) + 1

    def why_not(self, submission: int) -> str:
        """Why it does not count, or will not once it is scored. Empty where it does or will."""
        own, winner = self.candidates[submission], self._scoring(submission).counted
        if winner is None or winner == submission:
            return ""
        rival, name = self.candidates[winner], f"Submission {self.number(winner)}"
        if own.verdict is Verdict.FAILED:
            return f"No model of it has a score. {name} counts."
        if self.decision and winner in self._shortlist and submission not in self._shortlist:
            who = {Act.PICKED: "is picked", Act.NAMED: "was chosen by the TA", Act.KEPT: "was kept by an upgrade"}
            return f"{name} counts, since it {who[self.decision.act]}."
        if own.verdict is Verdict.PARTIAL and rival.verdict is Verdict.COMPLETE:
            return f"{name} counts, since every model of it has a score."
        if own.days_late != 0:
            return f"It is late. {name} counts, since it {'is on time' if rival.days_late == 0 else 'came earlier'}."
        return f"{name} counts, since it is later."

    def _scoring(self, *submissions: int) -> "History":
        scored = {
            key: replace(self.candidates[key], verdict=Verdict.COMPLETE)
            for key in submissions
            if self.candidates[key].verdict is Verdict.PENDING
        }
        return replace(self, candidates={**self.candidates, **scored}) if scored else self

    def _claim(self, submission: int) -> tuple[Verdict, int, bool, int]:
        """Every model scored; then the latest that is on time, or else the earliest that is late."""
        candidate, place = self.candidates[submission], self._places[submission]
        days = 1 if candidate.days_late is None else candidate.days_late
        is_earliest_best = days > 0 and candidate.is_timed
        return candidate.verdict, -days, is_earliest_best, -place if is_earliest_best else place

    @cached_property
    def _places(self) -> dict[int, int]:
        """In the order of handing in."""
        line: list[int] = []
        for offer in self.offers:
            if offer.act in (Act.UPLOADED, Act.FILED, Act.NAMED, Act.KEPT):
                line.append(offer.submission)
            elif offer.act is not Act.UNPICKED and offer.submission not in line:
                own = self.candidates[offer.submission].lms_order
                older = [at + 1 for at, other in enumerate(line) if 0 < self.candidates[other].lms_order < own]
                line.insert(max(older, default=0), offer.submission)
        return {submission: place for place, submission in enumerate(line)}

    @cached_property
    def _shortlist(self) -> list[int]:
        if self.decision is None:
            return []
        return [self.decision.submission, *([] if self.decision.act is Act.PICKED else self._handed_in_since())]

    def _handed_in_since(self) -> list[int]:
        at = max(at for at, offer in enumerate(self.offers) if offer == self.decision)
        return [offer.submission for offer in self.offers[at:] if offer.act in (Act.UPLOADED, Act.FILED)]
