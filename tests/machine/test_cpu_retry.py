"""A failure on a card is no verdict. The card here is a variable that the hand-in looks at."""

import pytest

from grader.assignments.homework.config import HomeworkConfig
from grader.assignments.homework.demo.handin import read_handin
from grader.assignments.homework.demo.retrying import train
from grader.assignments.homework.prices import simulate_prices
from grader.assignments.running.sandboxes import Sandboxes
from grader.sandbox import open_backend
from tests.handins import handin

pytestmark = pytest.mark.slow

ON_A_CARD = "import os\nON_A_CARD = 'CARD' in os.environ"
SAVE = "    model.save('HW4_<id>_%s_model.h5' % model_type)\n"
FLAT = ("layers.Flatten()(window)", "layers.Reshape((STEPS,))(window)")  # Keras 2.2 flattens no flat input.


class WithACard:
    name, has_gpu = "bubblewrap", True

    def __init__(self):
        self._backend = open_backend("2018", "bubblewrap")  # Its TensorFlow is the quicker to import.

    def start(self, python_args, environment, quota, gpu):
        return self._backend.start(python_args, environment | ({"CARD": "0"} if gpu else {}), quota)


@pytest.mark.parametrize(
    ("options", "models", "codes"),
    [
        ({"train": "assert ON_A_CARD"}, 2, set()),
        ({"train": "assert not ON_A_CARD or model_type == 'MLP'"}, 2, {"trained-on-cpu"}),
        ({"edits": [FLAT, (SAVE, SAVE + "    assert not ON_A_CARD\n")]}, 2, {"trained-on-cpu"}),
        ({"train": "ON_A_CARD and os.kill(os.getpid(), 9)"}, 2, {"trained-on-cpu"}),
        ({"train": "assert ON_A_CARD and model_type == 'MLP'"}, 1, {"crash"}),
    ],
    ids=["works there", "one model fails", "fails after a checkpoint", "a fault", "the card gets further"],
)
def test_the_device_that_gets_further_counts(options, models, codes):
    assignment = HomeworkConfig.model_validate({"training": {"runtime": "2018"}})
    code = read_handin(handin(**{"top": ON_A_CARD, "edits": [FLAT], **options}), "s1", assignment)
    with Sandboxes(WithACard(), assignment) as sandboxes:
        run = train(code, simulate_prices(1, 3, 1, 0).training, sandboxes, lambda stage: None)
    assert (len(run.models), {item.code for item in run.findings}) == (models, codes)
