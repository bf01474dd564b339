"""This module holds the files that a student starts from."""

import json
import re
from functools import lru_cache, partial

from grader.assignments import shipped
from grader.assignments.homework.baselines import has_pattern
from grader.assignments.homework.config import HomeworkConfig, HomeworkLimits
from grader.assignments.homework.names import TRAINING_FILE, Names
from grader.assignments.homework.prices.days import TrainingFile
from grader.assignments.homework.prices.table import read_table
from grader.assignments.homework.starter_kit import filled
from grader.assignments.homework.task import HomeworkTask
from grader.assignments.interfaces import Kit
from grader.assignments.kit import PLACEHOLDER
from grader.errors import InputError
from grader.files.zip_writing import zip_members
from grader.intake.archive import unpack, zip_folder
from grader.intake.identity import id_in_name
from grader.intake.report import has_report
from grader.results import FULL_AT
from grader.wording.plural import count


def kit_files(
    config: HomeworkConfig, training: TrainingFile, simulated: bool, student: str = PLACEHOLDER
) -> dict[str, bytes]:
    name, required = config.hand_in.name, [item.lower() for item in config.hand_in.required]
    _check_id(student, name)
    fill = partial(
        filled,
        name=name,
        id=student,
        demo=Names(name, student).demo,
        anonymous=student == PLACEHOLDER,
        config=config,
        required=required,
        report=has_report(config),
        days=len(training.days),
        simulated=simulated,
        has_pattern=simulated and has_pattern(training),
        full_at=FULL_AT,
        count=count,
        read_prices=_reading_expression(training),
    )
    script = fill("skeleton.py")
    on_request = {".ipynb": _notebook(script), ".tplx": fill("report.tplx"), ".bib": fill("references.bib")}
    texts = {
        "README.md": fill("README.md"),
        # Written afresh, so that the TA's own comments stay behind.
        "assignment.toml": config.to_toml(),
        f"{name}_{student}.py": script,
        **{f"{name}_{student}{ending}": text for ending, text in on_request.items() if ending in required},
    }
    return {TRAINING_FILE: training.content} | {name: text.encode() for name, text in texts.items()}


def _check_id(student: str, name: str) -> None:
    """The ID goes into the code, and grading must read the same one back from the zip's name."""
    if student != PLACEHOLDER and not (
        re.fullmatch(r"[\w-]+", student, re.ASCII) and id_in_name(f"{name}_{student}.zip", name) == student.lower()
    ):
        raise InputError(f"{student!r} is not a valid student ID. Give letters and digits, such as r06001.")


def _reading_expression(training: TrainingFile) -> str:
    """Return pandas code for the price column, since a course may keep a training file as a spreadsheet saved it."""
    table = read_table(training.content, TRAINING_FILE)
    arguments = ["in_x"]
    if table.sheet.separator != ",":
        arguments.append(f"sep={json.dumps(table.sheet.separator)}")
    if table.sheet.header:
        arguments.append(f"skiprows={table.sheet.header}")
    if any(re.search(r",\d+$", cell) for cell in table.cells("price")):
        arguments.append('decimal=","')
    return f"pd.read_csv({', '.join(arguments)}).iloc[:, {table.columns['price']}]"


def _notebook(script: str) -> str:
    """The script's `# %%` lines mark the cells."""
    _, *parts = re.split(r"(?m)^# %%( \[markdown\])?\n", script)
    cells: list[dict[str, object]] = [
        {"cell_type": "markdown", "metadata": {}, "source": re.sub(r"(?m)^# ?", "", text.strip())}
        if is_prose
        else {"cell_type": "code", "metadata": {}, "source": text.strip(), "execution_count": None, "outputs": []}
        for is_prose, text in zip(parts[::2], parts[1::2], strict=True)
    ]
    metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
    }
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 2}, indent=1) + "\n"


class HomeworkKit(Kit[HomeworkTask]):
    def files(self, task: HomeworkTask, student: str) -> dict[str, bytes]:
        return kit_files(task.config, task.training, task.simulated, student)

    def reference(self, task: HomeworkTask) -> bytes:
        return _reference(task.config.hand_in.name)


@lru_cache(2)
def _reference(name: str) -> bytes:
    files, _ = unpack(zip_folder(shipped.solution("hand_in")), HomeworkLimits())

    def renamed(text: bytes) -> bytes:
        for ours, theirs in ("hw4", name), ("HW4", name.upper()):
            text = text.replace(f"{ours}_reference".encode(), f"{theirs}_reference".encode())
        return text

    # A PDF counts its own bytes.
    return zip_members(
        (renamed(path.encode()).decode(), content if path.endswith(".pdf") else renamed(content))
        for path, content in files.items()
    )


KIT = HomeworkKit()
