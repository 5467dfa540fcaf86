"""An evaluation's figures: accuracy by method, the extra misses on stories, and what training gained."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from concretize.puzzles.methods import FORMAL, METHODS, NATURAL
from concretize.report.eval.accuracy_tables import title
from concretize.report.eval.columns import Column
from concretize.report.eval.detail_tables import CAUSE_NAMES
from concretize.report.eval.load import CAUSES, Subject
from concretize.report.eval.measures import Measures
from concretize.report.figures import INK, MUTED, PHONE_WIDTH, SERIES, Paint, Picture, Size, draw
from concretize.report.text import percent, shortened, shortened_apart
from concretize.stats.intervals import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_CAUSE_COLOURS = dict(zip(CAUSES, (SERIES[4], SERIES[7], SERIES[6], SERIES[3], SERIES[5]), strict=True))
_TRAINED = SERIES[4]
_METHOD_COLOURS = dict(zip(METHODS, [*SERIES[:4], *SERIES[6:]], strict=False))
_MOST_SETS = 16
_BESIDE: dict[str, Any] = {"xytext": (2, 3), "textcoords": "offset points", "fontsize": 8}
_SPACING = {"hspace": 0.1, "wspace": 0.05}


@dataclass(frozen=True)
class _Bars:
    """One colour of bar, with a height for each set."""

    label: str
    colour: str
    heights: Sequence[Interval | None]


def accuracy_by_method(measures: Measures) -> Picture | None:
    """A panel for each model. As in the paper, a base also gets a bar for the model trained from it."""
    names = _shown_sets(measures)

    def accuracies(subject: Subject, method: str) -> list[Interval | None]:
        cells = [measures.cells.get((subject.label, name, method)) for name in names]
        return [cell.accuracy if cell else None for cell in cells]

    panels = {}
    for subject in measures.subjects:
        bars = [
            _Bars(method, method_colour(method), accuracies(subject, method)) for method in measures.methods
        ]
        trained = [other for other in measures.subjects if other.base is subject]
        for other in trained if len(trained) == 1 else []:
            if gain := next(filter(None, (measures.training_gain(other, c) for c in measures.columns)), None):
                bars.append(
                    _Bars(f"{gain.method} after {_training(other)}", _TRAINED, accuracies(other, gain.method))
                )
        panels[title(subject)] = bars
    return _picture("Accuracy by method, with 95% intervals", panels, names, _as_accuracy)


def extra_misses(measures: Measures) -> Picture | None:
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


def before_and_after(measures: Measures, column: Column) -> Picture | None:
    """A base on code and on stories, and each model trained from it on the same stories."""
    bars: dict[tuple[Subject, str], tuple[str, str]] = {}
    gains = {
        subject: gain for subject in measures.subjects if (gain := measures.training_gain(subject, column))
    }
    for subject, gain in gains.items():
        assert subject.base is not None
        bars.setdefault((subject.base, FORMAL.name), ("as code", method_colour(FORMAL.name)))
        bars.setdefault((subject.base, NATURAL.name), ("as a story", method_colour(NATURAL.name)))
        told = "as a story" if gain.method == NATURAL.name else f"by {gain.method}"
        bars[subject, gain.method] = (f"{told}, after {_training(subject)}", _TRAINED)
    names = dict(
        zip(measures.subjects, shortened_apart([s.label for s in measures.subjects], 28), strict=True)
    )
    rows = [
        (label if len(gains) == 1 else f"{names[subject]}\n{label}", colour, accuracy)
        for (subject, method), (label, colour) in bars.items()
        if (accuracy := measures.accuracy(subject.label, column.name, method))
    ]

    def paint(figure: "Figure") -> None:
        axes = figure.subplots()
        for y, (_, colour, found) in enumerate(rows):
            axes.barh(y, 100 * found.value, 0.62, color=colour)
            axes.plot([100 * found.low, 100 * found.high], [y, y], color=INK, linewidth=1)
            axes.text(100 * found.high + 2, y, f"{percent(found.value)}%", va="center", weight="bold")
        axes.set_yticks(range(len(rows)), [label for label, _, _ in rows], fontsize=10)
        axes.set(xlim=(0, 118), xticks=range(0, 101, 25), ylim=(len(rows) - 0.5, -0.5))
        pairs = max(gain.pairs for gain in gains.values())
        figure.supxlabel(f"Percent of {pairs:,} problems solved, with 95% intervals", color=MUTED, fontsize=9)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        axes.grid(axis="x")

    name, height = "Accuracy before and after training", 0.6 + 0.45 * len(rows)
    return draw(name, paint, (5.4, height), phone=(paint, (PHONE_WIDTH, height))) if rows else None


def _training(subject: Subject) -> str | None:
    return "training" if subject.training == "trained" else subject.training


def _labelled(measures: Measures, subject: Subject, cause: str) -> str:
    judged = any(cell.judges for cell in measures.cells.values() if cell.model == subject.label)
    return " (model-labelled)" if judged and cause in ("misunderstood", "unsolved") else ""


def _shown_sets(measures: Measures) -> list[str]:
    """Each set, or their pools when the sets are too many to draw."""
    few = len(measures.sets) <= _MOST_SETS
    return [column.name for column in measures.columns if (not column.pooled if few else column.overall)]


def method_colour(method: str) -> str:
    return _METHOD_COLOURS.get(method, SERIES[5])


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

    def layout(width: float, across: int) -> tuple[Paint, Size]:
        down, room = -(-len(panels) // across), int(12 * width / across)
        titles = shortened_apart(list(panels), room * 5 // 6)

        def paint(figure: "Figure") -> None:
            grid = list(figure.subplots(down, across, sharey=True, squeeze=False, gridspec_kw=_SPACING).flat)
            legend: dict[str, Any] = {}
            for i, (axes, bars) in enumerate(zip(grid, panels.values(), strict=False)):
                _panel(axes, bars, sets, room)
                axes.set_title(titles[i])
                finish(axes)
                axes.yaxis.label.set_visible(i % across == 0)
                legend |= {b.label: handle for b, handle in zip(bars, axes.containers[1::2], strict=True)}
            for axes in grid[len(panels) :]:
                axes.remove()
            labels = [shortened(label, 50) for label in legend]
            fitting = max(1, int(15 * width) // (max(map(len, labels)) + 8))
            columns = len(labels) if sum(len(label) + 8 for label in labels) < 15 * width else fitting
            figure.legend(legend.values(), labels, loc="outside upper left", ncols=columns)

        return paint, (width, 0.5 + down * (3 if down == 1 else 2.4))

    if len(panels) * len(sets) <= 2:
        return draw(name, *layout(5.2, len(panels)))
    across = min(len(panels), 3 if len(sets) <= 2 and len(panels) != 4 else 2 if len(sets) <= 6 else 1)
    return draw(name, *layout(10, across), phone=layout(PHONE_WIDTH, 1))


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
    axes.set_xticks(
        range(len(sets)), [textwrap.fill(name, letters) for name in shortened_apart(sets, 3 * letters)]
    )
    margin = max(0.5, (room / 50 - len(sets) + 1) / 2)  # so that a lone set's bars are not a panel wide
    axes.set_xlim(-margin, len(sets) - 1 + margin)
    axes.margins(y=0.1)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(axis="y")
