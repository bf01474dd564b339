"""The homework's steps, as the pipeline calls them."""

from grader.contracts.contract import Contract, Left, Prepared
from grader.contracts.csv_demo import literal, preparation, walk
from grader.contracts.csv_demo.bundle import Bundle
from grader.contracts.sandboxes import Sandboxes
from grader.presets.homework.task import Homework
from grader.results import OnStage, Stage, Walk
from grader.terms import Kind, Part


class CsvDemo(Contract[Homework]):
    def prepare(
        self, archive: bytes, student: str, task: Homework, sandboxes: Sandboxes, on_stage: OnStage
    ) -> Prepared:
        return preparation.prepare(archive, student, task.training, sandboxes, on_stage)

    def score(self, bundle: bytes, task: Homework, part: Part, sandboxes: Sandboxes) -> Walk:
        return walk.score(bundle, task.training, task.hidden, part, sandboxes)

    def practise(
        self, archive: bytes, student: str, task: Homework, sandboxes: Sandboxes, on_stage: OnStage
    ) -> tuple[Prepared, Walk | None]:
        _, bundle = prepared = self.prepare(archive, student, task, sandboxes, on_stage)
        return prepared, self.in_sample(bundle, task, sandboxes, on_stage) if bundle else None

    def left_in(self, bundle: bytes) -> Left:
        frozen = Bundle.from_bytes(bundle)
        endings = {kind: "keras" if model.is_native else "h5" for kind, model in frozen.plan.models.items()}
        return Left(frozen.folder, {f"{kind}.{endings[kind]}": saved for kind, saved in frozen.saved.items()})

    def in_sample(self, bundle: bytes, task: Homework, sandboxes: Sandboxes, on_stage: OnStage) -> Walk:
        on_stage(Stage.SCORING_TRAINING_DAY)
        return walk.score_training_day(bundle, task.training, sandboxes)

    def literal_losses(
        self, bundle: bytes, task: Homework, sandboxes: Sandboxes, on_stage: OnStage
    ) -> dict[Kind, float]:
        on_stage(Stage.LITERAL_FIGURE)
        return literal.literal_losses(bundle, task.training, task.hidden, sandboxes)


CONTRACT = CsvDemo()
