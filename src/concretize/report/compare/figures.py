"""A comparison's figures: the differences from the baseline, and the curve over checkpoints."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from concretize.puzzles.methods import FORMAL, NATURAL
from concretize.report.compare.differences import COMPARED, ModelChange
from concretize.report.eval.cells import rate
from concretize.report.eval.figures import method_colour
from concretize.report.eval.gaps import difference, shared_scores
from concretize.report.eval.load import Merged, PairInfo, Subject
from concretize.report.figures import LINE, MUTED, PHONE_WIDTH, SERIES, Paint, Picture, Size, draw
from concretize.report.text import shortened_apart
from concretize.stats.intervals import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_GAP_COLOUR = SERIES[3]
_MOST_ROWS = 16


@dataclass(frozen=True)
class CurvePoint:
    """One checkpoint, with plain 95% intervals, on the pairs that every checkpoint has a grade for."""

    model: str
    pairs: int
    formal: Interval | None
    natural: Interval | None
    gap: Interval | None


def curve_points(merged: Merged, subjects: Sequence[Subject], items: list[PairInfo]) -> list[CurvePoint]:
    methods = [m for m in COMPARED if all(merged.calls(subject, m, items) for subject in subjects)]
    keys = [(subject, method) for subject in subjects for method in methods]
    if len(subjects) < 3 or not keys:
        return []
    scores = dict(zip(keys, shared_scores(*(merged.calls(*key, items) for key in keys)), strict=True))
    points = []
    for subject in subjects:
        formal, natural = (scores.get((subject, method), {}) for method in COMPARED)
        gap = difference(formal, natural) if formal and natural else None
        points.append(CurvePoint(subject.label, len(formal or natural), rate(formal), rate(natural), gap))
    return points if points[0].pairs else []


def curve(points: list[CurvePoint]) -> Picture | None:
    if not points:
        return None
    names = shortened_apart([point.model for point in points], 22)
    gaps = [point.gap for point in points]

    def line(axes: "Axes", label: str, colour: str, found: Sequence[Interval | None]) -> None:
        if known := [one for one in found if one]:
            steps = range(len(known))
            axes.plot(
                steps, [100 * one.value for one in known], "o-", color=colour, label=label, markersize=4
            )
            ends = [100 * one.low for one in known], [100 * one.high for one in known]
            axes.fill_between(steps, *ends, color=colour, alpha=0.18, linewidth=0)
        axes.set_xticks(range(len(names)), names, rotation=30, ha="right", rotation_mode="anchor")
        axes.grid(axis="y", visible=True)

    def layout(stacked: bool) -> tuple[Paint, Size]:
        panels = 2 if any(gaps) else 1

        def paint(figure: "Figure") -> None:
            accuracy, *rest = figure.subplots(*((panels, 1) if stacked else (1, panels)), squeeze=False).flat
            line(accuracy, "as code", method_colour(FORMAL.name), [point.formal for point in points])
            line(accuracy, "as a story", method_colour(NATURAL.name), [point.natural for point in points])
            accuracy.set(title="Accuracy, %", ylim=(0, 103))
            accuracy.legend()
            for axes in rest:
                line(axes, "gap", _GAP_COLOUR, gaps)
                axes.axhline(0, color=MUTED, linewidth=0.8)
                axes.set_title("Gap, points")

        return paint, ((PHONE_WIDTH, 2.9 * panels) if stacked else (5 * panels, 3.4))

    return draw("Accuracy and gap of each checkpoint", *layout(False), phone=layout(True))


def forest(rows: list[ModelChange]) -> Picture | None:
    """A line for each row of the table, or for the widest columns alone when there are too many."""
    rows = rows if len(rows) <= _MOST_ROWS else [row for row in rows if row.overall]
    models = shortened_apart([name for row in rows for name in (row.model, row.baseline)], 26)[::2]
    sets = shortened_apart([row.set for row in rows], 26)
    varying = [names for names in (models, sets) if len(set(names)) > 1] or [models]
    labels = ["\n".join(parts) for parts in zip(*varying, strict=True)]
    panels: dict[tuple[str, str], list[Interval | None]] = {
        (title, method_colour(name)): [
            row.methods[name].change if name in row.methods else None for row in rows
        ]
        for title, name in [("On code", FORMAL.name), ("On stories", NATURAL.name)]
    }
    panels["Gap", _GAP_COLOUR] = [row.gap for row in rows]
    panels = {key: found for key, found in panels.items() if any(found)}
    height = 0.9 + (0.14 + 0.14 * len(varying)) * len(rows)

    def layout(stacked: bool) -> tuple[Paint, Size]:
        def paint(figure: "Figure") -> None:
            shape = (len(panels), 1) if stacked else (1, len(panels))
            grid = figure.subplots(*shape, sharex=True, sharey=True, squeeze=False).flat
            for axes, ((title, colour), found) in zip(grid, panels.items(), strict=True):
                for y, one in enumerate(found):
                    if rows[y].pooled:
                        axes.axhspan(y - 0.5, y + 0.5, color=LINE, alpha=0.5, linewidth=0)
                    if one:
                        axes.plot([100 * one.low, 100 * one.high], [y, y], color=colour, linewidth=2)
                        axes.plot(100 * one.value, y, "o", color=colour)
                axes.axvline(0, color=MUTED, linewidth=0.8)
                axes.set(
                    title=title, ylim=(len(rows) - 0.5, -0.5), yticks=range(len(rows)), yticklabels=labels
                )
                axes.tick_params(axis="y", length=0)
                axes.tick_params(axis="x", labelbottom=True)
                axes.spines["left"].set_visible(False)
            figure.supxlabel("model minus baseline, points", color=MUTED, fontsize=9)

        return paint, ((PHONE_WIDTH, (height - 0.1) * len(panels) + 0.3) if stacked else (10, height + 0.2))

    return draw("Differences from the baseline", *layout(False), phone=layout(True)) if panels else None
