"""Writes the pages that list the findings and the settings. Run it with `make docs`."""

import json
from collections.abc import Iterator
from pathlib import Path

from grader.assignment import NEW_COURSE, Assignment, Section, Series
from grader.findings import SEVERITIES, catalogue

_SEVERITIES = {
    "error": "Errors: the model that it names, or both, get no score",
    "warning": "Warnings: a broken rule of form or a likely mistake, and the models are still scored",
    "note": "Notes: for information",
}


def findings_page() -> Iterator[str]:
    yield "# Findings\n"
    yield "A finding says what was found, then what was expected and what to do, as listed here. Codes are stable."
    for severity in SEVERITIES:
        yield f"\n## {_SEVERITIES[severity]}\n\n| Code | Expected | What to do |\n|---|---|---|"
        for code, entry in sorted(catalogue().items()):
            if entry.severity == severity:
                yield f"| `{code}` | {_cell(entry.expected)} | {_cell(entry.advice)} |"


def settings_page() -> Iterator[str]:
    yield "# Settings\n"
    yield "A course's `assignment.toml` holds these. A missing key has its default; an unknown key is an error."
    yield "Where a new course starts with another value, that is named too."
    example = Series(time="time", target="value", step="h")
    defaults, new = (it.model_copy(update={"series": example}) for it in (Assignment(), NEW_COURSE))
    yield from _settings(defaults, new, "Top level")


def _settings(section: Section, new: Section, title: str) -> Iterator[str]:
    yield f"\n## {title}\n\n| Key | Default | Meaning |\n|---|---|---|"
    values = section.model_dump(mode="json")
    for name, field in type(section).model_fields.items():
        if not isinstance(getattr(section, name), Section):
            default = "none" if values[name] is None else f"`{json.dumps(values[name])}`"
            if getattr(new, name) != getattr(section, name):
                default += f"; new courses: `{json.dumps(getattr(new, name))}`"
            default = "from `grader init`" if field.is_required() else default
            only = {"homework": " Homework only.", "series": " Series only.", None: ""}[section.ONLY_FOR.get(name)]
            yield f"| `{name}` | {default} | {_cell(field.description or '')}{only} |"
    for name, value in section:
        if isinstance(value, Section):
            yield from _settings(value, getattr(new, name), f"`[{name}]`")


def _cell(text: str) -> str:
    return text.replace("|", "\\|").replace("<", "&lt;")


def pages() -> dict[Path, str]:
    lines = {"findings.md": findings_page(), "settings.md": settings_page()}
    return {Path(__file__).with_name(name): "\n".join(page) + "\n" for name, page in lines.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
