"""Code that two hand-ins share, for the TA to judge. It changes no score."""

from grader.course.staff.similarity.matching import Comparison, Pair, Side, Span, compare, pairs
from grader.course.staff.similarity.report import html_report

__all__ = ["Comparison", "Pair", "Side", "Span", "compare", "html_report", "pairs"]
