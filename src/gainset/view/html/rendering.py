"""Fills in the templates. This is the one place where text becomes HTML."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined

from gainset.model.messages import printable

_LONGEST_FILE_NAME = 80


def _made_printable(value: object) -> object:
    """The value that a template puts out, with any control characters of plain text spelt out."""
    is_markup = hasattr(value, "__html__")
    if isinstance(value, str) and not is_markup:
        return printable(value)
    return value


def file_name(title: str) -> str:
    """The title's first words, fit to be a file's name: "top-20-bundles"."""
    return "-".join(re.findall(r"\w+", title.lower()))[:_LONGEST_FILE_NAME].strip("-")


_TEMPLATES = Environment(
    loader=PackageLoader("gainset.view", "templates"),
    autoescape=True,
    finalize=_made_printable,  # Runs on every value, before it is escaped.
    undefined=StrictUndefined,
    extensions=["jinja2.ext.do"],
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals["zip"] = zip
_TEMPLATES.filters["with_commas"] = "{:,}".format
_TEMPLATES.filters["file_name"] = file_name
_TEMPLATES.filters["percent"] = "{:.1%}".format


def render(template: str, **values: object) -> str:
    """The HTML of a template in `view/templates/`. The text in the values stays text."""
    return _TEMPLATES.get_template(template).render(values)
