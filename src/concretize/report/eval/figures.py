"""The paper's Figure 1 (accuracy by method) and Figure 4 (the extra misses on stories, by cause)."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from concretize.puzzles.methods import METHODS
from concretize.report.eval.accuracy_tables import CAUSE_NAMES, title
from concretize.report.eval.load import CAUSES, Subject
from concretize.report.eval.measures import Measures
from concretize.report.figures import INK, MUTED, SERIES, Picture, draw
from concretize.report.text import shortened
from concretize.stats.intervals import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_CAUSE_COLOURS = dict(zip(CAUSES, (SERIES[4], SERIES[7], SERIES[6], SERIES[3], SERIES[5]), strict=True))
_MOST_SETS = 16
_BESIDE: dict[str, Any] = {"xytext": (2, 3), "textcoords": "offset points", "fontsize": 8}
_SPACING = {"hspace": 0.1, "wspace": 0.05}


@dataclass(frozen=True)
class _Bars:
    """One colour of bar, with a height for each set."""

    label: str
    colour: str
    heights: Sequence[Interval | None]


def figure1(measures: Measures) -> Picture | None:
    """A panel for each model. As in the paper, a base also gets a bar for the model trained from it."""
    names = _shown_sets(measures)

    def accuracies(subject: Subject, method: str) -> list[Interval | None]:
        cells = [measures.cells.get((subject.label, name, method)) for name in names]
        return [cell.accuracy if cell else None for cell in cells]

    panels = {}
    for subject in measures.subjects:
        bars = [_Bars(method, _colour(method), accuracies(subject, method)) for method in measures.methods]
        trained = [other for other in measures.subjects if other.base is subject]
        for other in trained if len(trained) == 1 else []:
            methods = [m for m in ("abstract", "natural", "z3") if any(accuracies(other, m))]
            bars += [
                _Bars(f"{method} after RL", SERIES[4], accuracies(other, method)) for method in methods[:1]
            ]
        panels[title(subject)] = bars
    return _picture("Accuracy by method, with 95% intervals", panels, names, _as_accuracy)


def figure4(measures: Measures) -> Picture | None:
    names = _shown_sets(measures)
    panels = {}
    for subject in measures.subjects:
        gaps = [measures.gaps.get((subject.label, name)) for name in names]
        panels[title(subject)] = [
            _Bars(CAUSE_NAMES[cause] + _labelled(measures, subject, cause), _CAUSE_COLOURS[cause], heights)
            for cause in CAUSES
            if any(heights := [gap.causes.get(cause) if gap else None for gap in gaps])
        ]
    return _picture("Extra misses on stories (natural minus formal), by cause", panels, names, _as_change)


def _labelled(measures: Measures, subject: Subject, cause: str) -> str:
    judged = any(cell.judges for cell in measures.cells.values() if cell.model == subject.label)
    return " (model-labelled)" if judged and cause in ("misunderstood", "unsolved") else ""


def _shown_sets(measures: Measures) -> list[str]:
    """Each set, or their pools when the sets are too many to draw."""
    few = len(measures.sets) <= _MOST_SETS
    return [column.name for column in measures.columns if (not column.pooled if few else column.overall)]


def _colour(method: str) -> str:
    return SERIES[list(METHODS).index(method)] if method in METHODS else SERIES[5]


def _as_accuracy(axes: "Axes") -> None:
    axes.set(ylim=(-1.5, 108), yticks=range(0, 101, 25), ylabel="accuracy, %")


def _as_change(axes: "Axes") -> None:
    axes.axhline(0, color=MUTED, linewidth=0.8, zorder=0.9)
    axes.set_ylabel("extra misses in 100 pairs")


def _picture(
    name: str, panels: dict[str, list[_Bars]], sets: list[str], finish: Callable[["Axes"], None]
) -> Picture | None:
    panels = {label: kept for label, bars in panels.items() if (kept := [b for b in bars if any(b.heights)])}
    if not panels:
        return None
    width = 10 if len(panels) * len(sets) > 2 else 5.2
    across = min(len(panels), 3 if len(sets) <= 2 and len(panels) != 4 else 2 if len(sets) <= 6 else 1)
    down, room = -(-len(panels) // across), int(12 * width / across)

    def paint(figure: "Figure") -> None:
        grid = list(figure.subplots(down, across, sharey=True, squeeze=False, gridspec_kw=_SPACING).flat)
        legend: dict[str, Any] = {}
        for i, (axes, (label, bars)) in enumerate(zip(grid, panels.items(), strict=False)):
            _panel(axes, bars, sets, room)
            axes.set_title(shortened(label, room * 5 // 6))
            finish(axes)
            axes.yaxis.label.set_visible(i % across == 0)
            legend |= {b.label: handle for b, handle in zip(bars, axes.containers[1::2], strict=True)}
        for axes in grid[len(panels) :]:
            axes.remove()
        labels = [shortened(label, 50) for label in legend]
        columns = len(labels) if sum(len(label) + 8 for label in labels) < 15 * width else int(width // 3)
        figure.legend(legend.values(), labels, loc="outside upper left", ncols=columns)

    return draw(name, paint, (width, 0.5 + down * (3 if down == 1 else 2.4)))


def _panel(axes: "Axes", bars: list[_Bars], sets: list[str], room: int) -> None:
    """`room` is the width in characters that the sets' names share."""
    width = 0.8 / len(bars)
    for i, series in enumerate(bars):
        drawn = [(x + (i + 0.5) * width - 0.4, y) for x, y in enumerate(series.heights) if y]
        axes.bar(
            [x for x, _ in drawn],
            [100 * y.value for _, y in drawn],
            width * 0.85,
            yerr=[
                [100 * abs(y.value - y.low) for _, y in drawn],
                [100 * abs(y.high - y.value) for _, y in drawn],
            ],
            color=series.colour,
            edgecolor=series.colour,  # so that a bar of no height shows
            linewidth=1.5,
            error_kw={"ecolor": INK, "elinewidth": 0.8},
        )
        for x, y in drawn if room * width / len(sets) >= 4.5 else []:
            axes.annotate(str(round(100 * y.value)), (x, 100 * max(0, y.value)), **_BESIDE)
    letters = max(7, room // len(sets))
    axes.set_xticks(range(len(sets)), [textwrap.fill(shortened(name, 3 * letters), letters) for name in sets])
    margin = max(0.5, (room / 50 - len(sets) + 1) / 2)  # so that a lone set's bars are not a panel wide
    axes.set_xlim(-margin, len(sets) - 1 + margin)
    axes.margins(y=0.1)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(axis="y")
