"""Makes what a user typed or saved fit to be shown."""

import re


def shown(text: str) -> str:
    """Quote a user's text, shortened and with control characters escaped."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def printable(text: str) -> str:
    """Put a space in place of each character that cannot be printed, such as a line end."""
    return "".join(char if char.isprintable() else " " for char in text)


def one_line(text: str) -> str:
    """Make the text printable, with single spaces between its words and none around them."""
    return " ".join(printable(text).split())


def without_controls(text: str) -> str:
    """The text keeps its lines and tabs, and loses other control characters."""
    return re.sub(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]", "", "\n".join(text.splitlines())).strip()
