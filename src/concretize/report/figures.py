"""Matplotlib figures as SVG that follows the page's theme.

Draw with the colours named here. A saved file keeps them as they are, so that any editor opens it; on the
page each becomes a CSS variable with a light and a dark value. Labels stay text: `$` starts no formula. Pass
long names through `text.shortened_apart`.
"""

import io
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape

from concretize.core.seeds import digest
from concretize.report.text import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INK, MUTED, LINE, PAPER = "#1b2230", "#5d6779", "#dde1e8", "#fefefe"
GOOD, BAD = "#17794a", "#c0362c"
SERIES = ("#3566c4", "#e0802b", "#2a9d8f", "#8a5cc2", "#cf4d7f", "#8b95a5", "#a68a12", "#4aa8d8")
PHONE_WIDTH = 4.2  # inches

Paint = Callable[["Figure"], object]
Size = tuple[float, float]

_VARIABLES = {INK: "ink", MUTED: "muted", LINE: "line", PAPER: "card", GOOD: "good", BAD: "bad"} | {
    colour: f"series-{i}" for i, colour in enumerate(SERIES)
}
_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.facecolor": "none",
    "figure.facecolor": PAPER,
    "legend.frameon": False,
    **dict.fromkeys(["text.color", "xtick.labelcolor", "ytick.labelcolor", "patch.edgecolor"], INK),
    **dict.fromkeys(["axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], MUTED),
    "grid.color": LINE,
}


@dataclass(frozen=True)
class Picture:
    """A drawn figure: `svg` is its file's text, and `html` goes on the page."""

    svg: str
    html: Markup


def draw(
    title: str, paint: Paint, size: Size = (9, 3.5), *, phone: tuple[Paint, Size] | None = None
) -> Picture:
    """Call `paint` on an empty figure of `size` inches. `title` is what a screen reader says for it.

    `phone` draws it again for narrow screens, about `PHONE_WIDTH` wide and with its panels stacked.
    """
    svg = _svg(title, paint, size)
    if phone is None:
        return Picture(svg, _boxed(svg, size, "picture"))
    narrow = _boxed(_svg(title, *phone), phone[1], "picture narrow-only")
    return Picture(svg, _boxed(svg, size, "picture wide-only") + narrow)


def _boxed(svg: str, size: Size, classes: str) -> Markup:
    return Markup(f'<div class="{classes}" style="--inches: {size[0]:g}">{_in_styles(svg, themed)}</div>')


def _svg(title: str, paint: Paint, size: Size) -> str:
    import matplotlib.style
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler

    out = io.StringIO()
    style = {**_STYLE, "svg.hashsalt": digest(title, size), "axes.prop_cycle": cycler(color=SERIES)}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", message="Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=size, layout="constrained")
        paint(figure)
        _clean_labels(figure)
        figure.savefig(out, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    svg = printable(out.getvalue())
    svg = re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
    svg = _in_styles(svg, lambda css: css.replace("'DejaVu Sans'", "Helvetica, Arial, 'Liberation Sans'"))
    return svg.replace("<svg ", f'<svg role="img" aria-label="{escape(printable(title))}" ', 1)


def _clean_labels(figure: "Figure") -> None:
    from matplotlib.text import Text

    for label in figure.findobj(Text):
        label.set_text(printable(label.get_text()))


def _in_styles(svg: str, change: Callable[[str], str]) -> str:
    """Apply `change` to each tag's style, and never to a label that looks like one."""
    return re.sub(r'(<[^<>]* style=")([^"]*)', lambda tag: tag[1] + change(tag[2]), svg)


def themed(css: str) -> str:
    """`css` with each colour named here as the CSS variable that follows the page's theme."""
    return re.sub("#[0-9a-f]{6}", lambda m: f"var(--{_VARIABLES[m[0]]})" if m[0] in _VARIABLES else m[0], css)
