"""Writes a report's page: one HTML file, in light and dark, that makes no network request.

Each kind of run's module has `part(runs: list[Path]) -> Part`, and its template is in `templates/`. A part's
headings start at `<h2>`, and each `<h2 id=...>` gets a link at the top of the page. `templates/base.css` has
the classes.
"""

import base64
import functools
import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

from concretize.core.files import writing
from concretize.core.version import VERSION
from concretize.models.address import without_place
from concretize.report import text

if TYPE_CHECKING:
    from concretize.report.table import Table

_MARKS = re.compile(
    r'<strong data-number="(?P<noun>\w+)">|<p data-files="(?P<files>[^"]+)"></p>'
    r'|<h2 id="(?P<anchor>[\w-]+)">(?P<heading>[^<]*)'
)


@dataclass
class Part:
    """What one kind of run adds to a report.

    `html` comes from `render`. `summary` goes into summary.json, `files` (name to text) are written beside
    the page and offered on it, `terminal` is plain text, and `table` is the one that a notebook shows. Pages
    and files are shared, so servers' addresses are taken out of both. `chunks` are the pair browser's data, which
    is too large to be copied with `html`.
    """

    title: str
    html: str
    summary: dict[str, Any] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    terminal: str = ""
    table: "Table | None" = None
    chunks: Sequence[str] = ()

    def __post_init__(self) -> None:
        self.html = text.without_addresses(self.html)
        self.files = {name: text.without_addresses(content) for name, content in self.files.items()}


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
        text.times,
        text.p_value,
        text.counted,
        text.listed,
    )
    environment.filters.update({spell.__name__: spell for spell in spellings})
    environment.filters.update(script_json=script_json, without_place=without_place)
    environment.globals.update(asset=_asset, numbered=_numbered, downloads=_downloads)
    return environment


def render(template: str, /, **values: Any) -> Markup:
    """Fill a file of `templates/`, escaping every value.

    Templates have the formats of `report.text`, `script_json` and `without_place` as filters, and these:

    - `asset("name.js")`: a file of `templates/` as it is.
    - `numbered("Figure", paper=4)`: the start of a caption. Figures and tables are numbered in page order.
    - `downloads("a.csv", "a.md")`: links to some of `Part.files`. The rest are offered at the part's end.
    """
    return Markup(_environment().get_template(template).render(**values))


def script_json(data: Any) -> Markup:
    """JSON that cannot end the `<script>` element that holds it."""
    return Markup(json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"))


def write_page(path: Path, parts: Sequence[Part]) -> None:
    """Write the parts as one page. Their `files` are offered on it; writing those is left to the caller."""
    counts: Counter[str] = Counter()
    anchors: set[str] = set()
    pieces = (
        _environment()
        .get_template("base.html")
        .generate(
            title=" \N{MIDDLE DOT} ".join(part.title for part in parts),
            articles=[_article(part, counts, anchors) for part in parts],
            version=VERSION,
        )
    )
    with writing(path) as file:
        file.writelines(pieces)


def notebook_html(parts: Sequence[Part], page: Path) -> str:
    """The short version for a notebook's cell: each part's headline, table and first figure."""

    def first_figure(part: Part) -> str:
        svg = next((content for name, content in part.files.items() if name.endswith(".svg")), "")
        return base64.b64encode(svg.encode()).decode()

    html = render("notebook.html", parts=[(part, first_figure(part)) for part in parts], page=page)
    return text.printable(text.without_addresses(html))


@dataclass(frozen=True)
class _Article:
    title: str
    html: Markup
    links: list[tuple[str, Markup]]
    chunks: Sequence[str]


def _article(part: Part, counts: Counter[str], anchors: set[str]) -> _Article:
    """Fill in the part's numbers and downloads. `counts` and `anchors` carry over from earlier parts."""
    links, unplaced = [], dict(part.files)

    def fill(mark: re.Match[str]) -> str:
        if noun := mark["noun"]:
            counts[noun] += 1
            return f"<strong>{noun} {counts[noun]}"
        if names := mark["files"]:
            # In a joined report, a file's name may have been given its kind as a prefix.
            own = [name for name in part.files if {name, name.partition("-")[2]} & set(names.split())]
            return _links({name: unplaced.pop(name, part.files[name]) for name in own})
        anchor = mark["anchor"]
        while anchor in anchors:
            anchor += "-2"
        anchors.add(anchor)
        links.append((anchor, Markup(mark["heading"])))
        return f'<h2 id="{anchor}">{mark["heading"]}'

    html = _MARKS.sub(fill, str(part.html))
    return _Article(part.title, Markup(html + str(_links(unplaced))), links, part.chunks)


def _asset(name: str) -> Markup:
    return Markup((Path(__file__).parent / "templates" / name).read_text(encoding="utf-8"))


def _numbered(noun: str, paper: int | None = None) -> Markup:
    in_paper = f" (the paper\u2019s {noun} {paper})" if paper else ""
    return Markup('<strong data-number="{}">{}.</strong>').format(noun, in_paper)


def _downloads(*names: str) -> Markup:
    return Markup('<p data-files="{}"></p>').format(" ".join(names))


def _links(files: dict[str, str]) -> Markup:
    link = Markup('<a download="{0}" href="data:application/octet-stream;base64,{1}">{0}</a>')
    links = [
        link.format(name, base64.b64encode(content.encode(errors="replace")).decode())
        for name, content in files.items()
    ]
    row = Markup('<p class="downloads"><span class="muted">Download</span> {}</p>')
    return row.format(Markup(" ").join(links)) if links else Markup()
