"""What the tests of both contracts grade in, and what they get."""

from dataclasses import dataclass

from grader.contracts.sandboxes import Sandboxes
from grader.results import Preparation, Walk


class WarmSandboxes(Sandboxes):
    """Kept between hand-ins, to spare each the import of the libraries. Each test_rule.py uses the real ones."""

    def admit(self, history, periods):
        pass


@dataclass
class Verdict:
    preparation: Preparation
    walk: Walk | None

    @property
    def findings(self):
        return [*self.preparation.findings, *(self.walk.findings if self.walk else ())]

    @property
    def codes(self):
        return {item.code for item in self.findings if item.severity != "note"}

    @property
    def scores(self):
        return self.walk.scores if self.walk else {}
