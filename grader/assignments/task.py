"""A task: the data that is forecast, its splits and its baselines."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self

from grader.config import AssignmentConfig
from grader.errors import InputError
from grader.scoring.lookups import Search
from grader.scoring.steps import Floats, Steps
from grader.terms import BaselineLevel, HiddenSplit, Split
from grader.wording.plural import count

SplitFile = Literal["training", "context", "public", "private"]
HIDDEN_FILES: tuple[SplitFile, ...] = ("context", "public", "private")
"""Context is shown before the public part, and never scored."""
SPLIT_FILES: tuple[SplitFile, ...] = ("training", *HIDDEN_FILES)


class File(NamedTuple):
    name: str
    """For messages."""
    content: bytes


class Declared(NamedTuple):
    """What a TA says of a file that leaves it open."""

    time: str | None = None
    target: str | None = None
    time_zone: str | None = None
    time_format: str | None = None


UNDECLARED = Declared()


class Baseline(NamedTuple):
    role: str
    """Its name in the board's JSON."""
    name: str
    forecasts: Floats


@dataclass(frozen=True, eq=False)
class Task(ABC):
    TRAINING_FILE: ClassVar[str]
    PERIOD: ClassVar[str]
    """What the data is split by, such as `day`."""
    SUSPECT_BELOW: ClassVar[float]
    """An error under this share of every honest forecast's, in the value's units and beyond luck, is held."""
    TAKES_DECLARATIONS: ClassVar[bool] = False
    """Of each new file. Otherwise the assignment says how all are read."""

    config: AssignmentConfig
    _: KW_ONLY
    simulated: bool = False
    pattern: dict[str, Any] | None = None
    """What the simulator planted in these very hidden parts, as JSON."""
    notes: tuple[str, ...] = ()
    """What was dropped, filled or left unused in making it."""
    declared: Declared = UNDECLARED
    """Of the file that `with_hidden` or `with_more_private` is about to read."""

    @classmethod
    @abstractmethod
    def read(cls, config: Any, files: Mapping[SplitFile, File]) -> Self:
        """Build a task from the files that `content` wrote. A hidden file that is left out is empty."""

    @classmethod
    def read_as_given(cls, config: Any, files: Mapping[SplitFile, File]) -> Self:
        """Build the task as students may have it, with no hidden value."""
        return cls.read(config, {"training": files["training"]})

    @classmethod
    def read_kit(cls, config: Any, training: File, beside: Callable[[str], File]) -> Self:
        """Build the task of `grader check` from the kit's training file, and the files `beside` it."""
        return cls.read(config, {"training": training})

    @abstractmethod
    def content(self, role: SplitFile) -> bytes:
        """The same for the same data. The training file is byte for byte what students get."""

    @abstractmethod
    def periods(self, role: SplitFile) -> list[str]:
        """When each of its days or rows is, so spelled that a later one sorts later."""

    @abstractmethod
    def steps(self, split: Split) -> Steps: ...

    @abstractmethod
    def baselines(self, split: Split) -> dict[BaselineLevel, Baseline]:
        """The naive one first."""

    @abstractmethod
    def values(self, split: Split) -> Floats:
        """Return all the targets of a split, in the order of time."""

    @abstractmethod
    def with_hidden(self, path: Path, public: int, private: int) -> Self:
        """With so many periods of that file in place of the hidden ones."""

    @abstractmethod
    def with_more_private(self, path: Path, periods: int) -> Self: ...

    def is_answered(self, split: HiddenSplit) -> bool:
        """Say whether that split can be scored. A live one has its rows before it has their values."""
        return bool(self.periods(split))

    def is_shipped(self, split: HiddenSplit, files: Iterable[bytes]) -> bool:
        """Say whether a hand-in's files hold a run of that split's values."""
        return Search([(self.values(split), self.values("training"))]).finds(files)

    @classmethod
    def stand_in(cls, config: Any) -> Self:
        """For a student who checks a zip without the training file."""
        raise InputError(f"Found no {cls.TRAINING_FILE}. Put the kit's beside the zip, or name it with --train.")

    def require_no_leak(self) -> None:
        """Refuse data whose other columns give the target away. `read` does not, so that a stored course opens."""
        return

    def usual_error(self, split: HiddenSplit) -> float | None:
        """Return the better naive forecast's mean error on stretches of the training data as long as that part.

        The error is in the target's units, so an MSE is given as its root. It is None where no stretch fits.
        """
        return None

    def training_naive_error(self) -> float | None:
        """Over the whole training file, where students report a loss of their own on that."""
        return None

    def needs_learning_check(self) -> bool:
        """As far as the training file shows. Where there is something to learn, the score itself measures it."""
        return False

    def planted(self, secret: str) -> tuple[Self, Self]:
        """For the learning check: the training data with a pattern in it, and a control."""
        raise NotImplementedError

    def declaring(self, declared: Declared) -> Self:
        if any(declared) and not self.TAKES_DECLARATIONS:
            raise InputError("New data is read as [series] in assignment.toml says. Declare no columns or times here.")
        return replace(self, declared=declared)

    def with_training(self, file: File) -> Self:
        hidden = {role: File(f"the {role} data", self.content(role)) for role in HIDDEN_FILES}
        return replace(self.read(self.config, {"training": file, **hidden}), simulated=self.simulated)

    def known_but_hidden(self) -> str | None:
        """The first period that is both in the training file and in a hidden part."""
        hidden = {period for role in HIDDEN_FILES for period in self.periods(role)}
        return min(hidden.intersection(self.periods("training")), default=None)

    def require_in_order(self, folder: Path) -> None:
        """Refuse hidden files, in that folder, that were edited so that one tells of an earlier one."""
        period = self.PERIOD
        if not self.periods("public"):
            raise InputError(
                f"{folder / 'public.csv'} holds no {period}, and an assignment needs at least one public {period}."
            )
        for earlier, later in pairwise(time for role in HIDDEN_FILES for time in self.periods(role)):
            if later <= earlier:
                raise InputError(
                    f"In {folder}, the {period} {later} comes after {earlier}. The {period}s must run in time order "
                    f"through {', '.join(f'{it}.csv' for it in HIDDEN_FILES)}."
                )
        if known := self.known_but_hidden():
            raise InputError(
                f"The {period} {known} is both in {folder} and in {self.TRAINING_FILE}, so it is not hidden."
            )

    def unanswered(self, split: HiddenSplit) -> int:
        """Count the split's rows that have no value, and so are not scored."""
        return 0

    @property
    def has_fixed_rows(self) -> bool:
        """Say whether new hidden data can only give other values to the same rows."""
        return False

    def size(self, role: SplitFile) -> str:
        return count(len(self.periods(role)), f"{role} {self.PERIOD}")

    def span(self, role: SplitFile) -> str:
        periods = self.periods(role)
        return " to ".join(dict.fromkeys(periods[:1] + periods[-1:])) or "none"
