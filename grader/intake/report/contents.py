"""This module sorts the lines of a report's pages, and guesses the report's language."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

from grader.intake.report.aid import English, Pages, ReportAid
from grader.wording.quoting import printable


class Page(NamedTuple):
    text: str
    has_picture: bool


_CONTENTS = re.compile(r"(?:table of )?contents|list of figures|目錄", re.IGNORECASE)
_LEADER = re.compile(r"(?:\. ?){4}\s*\d{1,3}$")
_CODE = re.compile(r"[=#_{}]|\w\(|^(?:import|from \S+ import|def|return|for \S+ in)\b|^(?:In|Out)? ?\[[\d ]*\]:")
_CAPTION = re.compile(r"(?:fig(?:ure|\.)?|圖) ?\d+(?:\.\d+)? ?(?:[:.：-]|(?-i: [A-Z]))", re.IGNORECASE)
# pdflatex's bitmap fonts name no characters, so their ligatures come out as these codes.
_TEX_LIGATURES = str.maketrans({"\x1b": "ff", "\x1c": "fi", "\x1d": "fl", "\x1e": "ffi", "\x1f": "ffl"})
_HEADING_WORDS = 9
_LEAST_WORDS = 20
# Common in English prose, and neither Python's keywords nor words of its neighbours.
_COMMON_ENGLISH = {"the", "of", "to", "and", "we", "that", "this", "are", "it", "by", "which", "each", "on", "our"}
_LEAST_COMMON_SHARE = 0.04
_CHARACTERS_A_WORD = 2


class PageLayout:
    """This class sorts a page's lines by their role, without those of a table of contents."""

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


ItemFinder = Callable[[Sequence[PageLayout]], dict[str, Pages]]
"""An assignment's finder names each item that a report must have, and guesses its pages."""


def _is_heading(line: str) -> bool:
    title = line.lstrip("0123456789. ")
    return title[:1].isalpha() and not title[0].islower() and title[-1] not in ".,;。" and _is_short(title)


def _is_short(title: str) -> bool:
    return len(title.split()) <= _HEADING_WORDS and len(title.encode()) <= 8 * _HEADING_WORDS


def survey(file: str, pages: Sequence[Page], find_items: ItemFinder | None = None) -> ReportAid:
    layouts: list[PageLayout] = []
    for page in pages:
        layouts.append(PageLayout(page, bool(layouts) and layouts[-1].listing_goes_on))
    english = _english(" ".join(line for page in layouts for line in page.prose))
    return ReportAid(printable(file), len(pages), find_items(layouts) if find_items else {}, english)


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
