"""Guesses, from the text of a report's pages, where the homework's section 5 items are and what the language is."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

from grader.intake.report.aid import English, ReportAid


class Page(NamedTuple):
    text: str
    has_picture: bool


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{pattern})", re.IGNORECASE | re.ASCII)


_PACKAGES = _words(r"packages?\b|librar(?:y|ies)|dependencies|modules\b|套件")
_PACKAGE_NAMES = _words(r"keras|tensorflow|numpy|pandas|matplotlib|sklearn|scikit|scipy|h5py|seaborn")
_FLOWCHART = _words(r"flow[ -]?(?:chart|diagram)|work ?flow|流程")
_PREPROCESSING = _words(r"pre[ -]?process|data preparation|前處理|預處理")
_MLP = _words(r"mlp|multi[ -]?layer perceptron|多層感知")
_LSTM = _words(r"lstm|long short[ -]term|長短期")
_BOTH = _words(r"(?:two|both) (?:models|methods|networks)")
_DIAGRAM = _words(r"diagram|architecture|structure|topology|架構|結構")
_PLOT = _words(r"loss|curve|predict|forecast|result|error|mse|history")
_COMPARISON = _words(r"compar|conclu|versus|比較|結論")
_DISCUSSION = _words(r"results?\b|discussion|結果|討論")
_VERDICT = _words(r"compar|better|worse|outperform|(?:lower|higher|smaller|larger)\b")

_CONTENTS = re.compile(r"(?:table of )?contents|list of figures|目錄", re.IGNORECASE)
_LEADER = re.compile(r"(?:\. ?){4}\s*\d{1,3}$")
_CODE = re.compile(r"[=#_{}]|\w\(|^(?:import|from \S+ import|def|return|for \S+ in)\b|^(?:In|Out)? ?\[[\d ]*\]:")
_CAPTION = re.compile(r"(?:fig(?:ure|\.)?|圖) ?\d+(?:\.\d+)? ?(?:[:.：-]|(?-i: [A-Z]))", re.IGNORECASE)
# pdflatex's bitmap fonts name no characters, so their ligatures come out as these codes.
_TEX_LIGATURES = str.maketrans({"\x1b": "ff", "\x1c": "fi", "\x1d": "fl", "\x1e": "ffi", "\x1f": "ffl"})
_HEADING_WORDS = 9
_LEAST_PACKAGES = 3
_LEAST_WORDS = 20
_MOST_PAGES_SHOWN = 5
# Common in English prose, and neither Python's keywords nor words of its neighbours.
_COMMON_ENGLISH = {"the", "of", "to", "and", "we", "that", "this", "are", "it", "by", "which", "each", "on", "our"}
_LEAST_COMMON_SHARE = 0.04
_CHARACTERS_A_WORD = 2


class _Layout:
    """A page's lines by their role, without those of a table of contents."""

    def __init__(self, page: Page, listing: bool) -> None:
        text = unicodedata.normalize("NFKC", page.text.translate(_TEX_LIGATURES))
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        listing = listing or any(_CONTENTS.fullmatch(line) for line in lines)
        entries = {line for line in lines if _LEADER.search(line) or (listing and re.search(r"\D \d{1,3}$", line))}
        self.listing_goes_on = listing and not entries.isdisjoint(lines[-2:])
        self.lines = [line for line in lines if line not in entries]
        self.captions = [line for line in self.lines if _CAPTION.match(line)]
        self.prose = [line for line in self.lines if not _CODE.search(line)]
        self.headings = [line for line in self.prose if _is_heading(line)]
        # What model.summary() prints often serves as the diagram.
        self.has_figure = page.has_picture or "Layer (type)" in page.text


def _is_heading(line: str) -> bool:
    title = line.lstrip("0123456789. ")
    return title[:1].isalpha() and not title[0].islower() and title[-1] not in ".,;。" and _is_short(title)


def _is_short(title: str) -> bool:
    return len(title.split()) <= _HEADING_WORDS and len(title.encode()) <= 8 * _HEADING_WORDS


def survey(file: str, pages: Sequence[Page], is_homework: bool = True) -> ReportAid:
    layouts: list[_Layout] = []
    for page in pages:
        layouts.append(_Layout(page, bool(layouts) and layouts[-1].listing_goes_on))
    file = "".join(char if char.isprintable() else " " for char in file)
    english = _english(" ".join(line for page in layouts for line in page.prose))
    if not is_homework:
        return ReportAid(file, len(pages), None, None, None, None, None, english)
    return ReportAid(
        file=file,
        pages=len(pages),
        packages=_best([_package_evidence(page) for page in layouts]),
        flowchart=_figure(layouts, _PREPROCESSING, _names_flowchart),
        mlp_diagram=_figure(layouts, _MLP, lambda line: bool(_MLP.search(line) and _DIAGRAM.search(line))),
        lstm_diagram=_figure(layouts, _LSTM, lambda line: bool(_LSTM.search(line) and _DIAGRAM.search(line))),
        comparison=_best([_comparison_evidence(page) for page in layouts]),
        english=english,
    )


def _best(evidence: Sequence[Sequence[object]]) -> tuple[int, ...]:
    """Each page has its signs, strongest first. Gives the pages that show the strongest sign that any page shows."""
    for sign in zip(*evidence, strict=True):
        if any(sign):
            return tuple(number for number, shown in enumerate(sign, 1) if shown)[:_MOST_PAGES_SHOWN]
    return ()


def _package_evidence(page: _Layout) -> tuple[bool, ...]:
    def lists(lines: list[str]) -> bool:
        return len(set(_PACKAGE_NAMES.findall(" ".join(lines).lower()))) >= _LEAST_PACKAGES

    headed = any(map(_PACKAGES.search, page.headings))
    return headed and lists(page.lines), headed, lists(page.prose) and any(map(_PACKAGES.search, page.prose))


def _names_flowchart(line: str) -> bool:
    return bool(_FLOWCHART.search(line) or (_PREPROCESSING.search(line) and _DIAGRAM.search(line)))


def _figure(pages: Sequence[_Layout], subject: re.Pattern[str], names: Callable[[str], bool]) -> tuple[int, ...]:
    """`names` tells whether a line names the very figure; `subject` finds what the figure is about."""

    def about(lines: list[str]) -> bool:
        return any(subject.search(line) and not _PLOT.search(line) for line in lines)

    evidence = []
    pushed_over = False
    for page in pages:
        headed = any(map(names, page.headings))
        evidence.append(
            (
                any(map(names, page.captions)) or (page.has_figure and (headed or pushed_over)),
                about(page.captions),
                headed,
                page.has_figure and about(page.headings),
                page.has_figure and any(map(names, page.prose)),
            )
        )
        # A figure that does not fit under its heading lands on the next page.
        pushed_over = not page.has_figure and any(map(names, set(page.headings) & set(page.lines[-4:])))
    return _best(evidence)


def _comparison_evidence(page: _Layout) -> tuple[bool, ...]:
    prose = " ".join(page.prose)
    both = bool(_BOTH.search(prose) or (_MLP.search(prose) and _LSTM.search(prose)))
    return (
        any(map(_COMPARISON.search, page.headings)),
        both and any(map(_DISCUSSION.search, page.headings)),
        both and bool(_VERDICT.search(prose)),
    )


def _english(prose: str) -> English:
    latin = re.findall(r"[a-z]{2,}", prose.lower())
    # Greek letters are mathematics here, and accented Latin ones are judged by their words.
    other = sum(char.isalpha() and char >= "\u0400" for char in prose) / _CHARACTERS_A_WORD
    if len(latin) + other < _LEAST_WORDS:
        return "unknown"
    common = sum(word in _COMMON_ENGLISH for word in latin)
    if other > len(latin) / 2:
        return "no"
    if common >= _LEAST_COMMON_SHARE * len(latin):
        return "yes"
    # Training logs and tables are in no language, so only sentences can show another one.
    sentences = re.findall(r"(?:\b[^\W\d]{1,20},? ){6}[^\W\d]{1,20}\.", prose)
    return "no" if len(sentences) >= 3 else "unknown"
