"""The steps from a zip to a HandIn."""

from grader.assignment import Limits
from grader.findings import Finding, Rejected, finding
from grader.intake import form, python2, syntax
from grader.intake.archive import unpack
from grader.intake.demo import find_demo
from grader.intake.dialect import choose_keras
from grader.intake.handin import Cell, HandIn, Program
from grader.intake.sources import MAX_PYTHON2, Source
from grader.intake.starter_kit import check_is_own_work
from grader.intake.student_folder import Folder, helpers_of
from grader.wording.plural import listed

_MAX_REASONS = 5


def read_handin(archive: bytes, student: str, limits: Limits) -> HandIn:
    """Raises Rejected where there is nothing to run."""
    files, findings = unpack(archive, limits)
    demo, candidates, remarks = find_demo(files, student)
    main = demo.source
    folder = Folder(files, main.path)
    contents = {name: text.encode() for name, text in main.written.items()} | folder.files
    sources = [main, *helpers_of(main, contents)]

    converted = _from_python2(sources, candidates)
    if converted:
        contents[python2.SUPPORT_FILE] = python2.SUPPORT
        names = listed(source.name for source in sources)
        findings.append(finding("python2-converted", f"The code is Python 2, and was converted to run: {names}."))
    program, *modules = (
        [Cell(cell.place, folder.redirect(cell.source)) for cell in cells]
        for cells in converted or [source.cells for source in sources]
    )
    for helper, cells in zip(sources[1:], modules, strict=True):
        if not helper.broken:
            contents[helper.path] = syntax.encode(_one_text(cells))
    if folder.redirected:
        findings.append(finding("paths-redirected", f"These paths were changed: {listed(folder.redirected)}."))

    trees = [tree for source in sources for tree in source.trees]
    keras = ("keras2",) if converted else choose_keras(trees)
    findings += [
        *remarks,
        *_left_out(sources),
        *form.check_files(files, student, demo),
        *form.check_demo(demo, student),
        *form.check_preamble(trees, keras[0]),
        *check_is_own_work(trees),
    ]
    helpers = tuple(cell for cells in modules for cell in cells)
    runnable = Program(main.name, tuple(program), demo.name, as_at_home=True)
    return HandIn(contents, runnable, keras, tuple(findings), helpers)


def _from_python2(sources: list[Source], candidates: list[Source]) -> list[list[Cell]] | None:
    """One interpreter ran the program and its helpers, and as a rule the notebook of the same name too."""
    stem = sources[0].path.lower().rpartition(".")[0]
    twins = [source for source in candidates if source.path.lower() == f"{stem}.ipynb" and source.kernel == "2"]
    if not any(source.python2 for source in (*sources, *twins)):
        return None
    if sum(source.size for source in sources) > MAX_PYTHON2:
        found = (
            f"The demo function's code is Python 2, and more than the {MAX_PYTHON2:,} characters that are converted."
        )
        raise Rejected(finding("code-unreadable", found))
    converted = [cells for source in sources if (cells := source.from_python2()) is not None]
    return converted if len(converted) == len(sources) else None


def _one_text(cells: list[Cell]) -> str:
    """A module is one cell, unless nbconvert exported it with cell magics."""
    return "\n".join([cells[0].source, *(cell.source.lstrip("\n") for cell in cells[1:])])


def _left_out(sources: list[Source]) -> list[Finding]:
    reasons = [broken.reason for source in sources for broken in source.broken]
    more = [f"So do {len(reasons) - _MAX_REASONS} more."] if len(reasons) > _MAX_REASONS else []
    return [finding("code-left-out", " ".join(reasons[:_MAX_REASONS] + more))] if reasons else []
