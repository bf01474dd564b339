"""The code of the generated kit."""

from pathlib import Path

import jinja2

from grader.assignments.forecasting.config import ForecastingConfig
from grader.wording.plural import count

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["code"] = repr  # R reads Python's strings too.
_TEMPLATES.globals["count"] = count


def rendered(template: str, config: ForecastingConfig, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.j2").render(config=config, series=config.series, **values)


def skeleton(config: ForecastingConfig) -> str:
    return rendered("model.py", config)
