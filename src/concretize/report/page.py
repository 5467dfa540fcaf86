"""The page that every kind of run is shown on: one file, light and dark, that asks the network for nothing.

A kind's module has `part(runs: list[Path]) -> Part`, and its template is in `templates/`. A part's headings
start at `<h2>`, and each `<h2 id=...>` gets a link at the top of the page. `templates/base.css` has the
classes.
"""

import base64
import functools
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from concretize.core.files import writing
from concretize.core.version import VERSION
from concretize.report import text


@dataclass(frozen=True)
class Part:
    """What one kind of run adds to a report.

    `html` comes from `render`. `summary` goes into summary.json, `files` (name to text) are written beside
    the page and offered on it, and `terminal` is plain text.
    """

    title: str
    html: str
    summary: dict[str, Any] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    terminal: str = ""


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("concretize.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    spellings = (
        text.percent,
        text.points,
        text.limits,
        text.estimate,
        text.p_value,
        text.counted,
        text.listed,
    )
    environment.filters.update({spell.__name__: spell for spell in spellings})
    environment.filters.update(script_json=script_json, download=_download)
    environment.globals["asset"] = _asset
    return environment


def render(template: str, /, **values: Any) -> Markup:
    """Fill a file of `templates/`, escaping every value.

    Templates have the spellings of `report.text` and `script_json` as filters, and `asset("name.js")`, which
    gives a file of `templates/` as it is.
    """
    return Markup(_environment().get_template(template).render(**values))


def script_json(data: Any) -> Markup:
    """JSON that cannot end the `<script>` element that holds it."""
    return Markup(json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"))


def write_page(path: Path, parts: Sequence[Part], *, title: str | None = None) -> None:
    """Write the parts as one page. Their `files` are offered on it; writing those is left to the caller."""
    headings = [found for part in parts for found in re.findall(r'<h2 id="([\w-]+)">([^<]*)', part.html)]
    pieces = (
        _environment()
        .get_template("base.html")
        .generate(
            title=title or " \N{MIDDLE DOT} ".join(part.title for part in parts),
            parts=parts,
            links=[(anchor, Markup(label)) for anchor, label in headings],
            version=VERSION,
        )
    )
    with writing(path) as file:
        file.writelines(pieces)


def _asset(name: str) -> Markup:
    return Markup((Path(__file__).parent / "templates" / name).read_text(encoding="utf-8"))


def _download(content: str) -> str:
    return (
        "data:application/octet-stream;base64," + base64.b64encode(content.encode(errors="replace")).decode()
    )
