"""Accuracy against size, with each fitted curve and the interval of its edge."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from concretize.report import figures
from concretize.report.ladder.load import Ladder
from concretize.report.ladder.verdicts import FORMS, place

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(ladder: Ladder) -> figures.Picture | None:
    if not ladder.fits:
        return None
    phone = partial(_paint, ladder, wide=False), (figures.PHONE_WIDTH, 4)
    title = f"Accuracy of {ladder.label} on {ladder.details.family}, by size"
    return figures.draw(title, partial(_paint, ladder, wide=True), (9, 4), phone=phone)


def _paint(ladder: Ladder, figure: "Figure", wide: bool) -> None:
    axes, sizes = figure.subplots(), ladder.details.sizes
    axes.axhline(50, color=figures.MUTED, linewidth=0.8, linestyle=":")
    # The two series are nudged apart, so that equal scores do not hide each other.
    for (method, form), colour, nudge in zip(FORMS.items(), figures.SERIES, (0.99, 1.01), strict=False):
        if (fit := ladder.fits.get(method)) is None:
            continue
        edge, first, last = fit.edge, fit.sizes[0], fit.sizes[-1]
        along = list(np.geomspace(first, last, 80))
        axes.plot(along, [100 * y for y in fit.curve(along)], color=colour, label=f"{form}: {place(edge)}")
        for size, one in ladder.rungs(method).items():
            if accuracy := ladder.accuracy(method, size):
                x = nudge * one.variables
                axes.plot([x, x], [100 * accuracy.low, 100 * accuracy.high], color=colour, alpha=0.25)
                axes.scatter(
                    [x], [100 * accuracy.value], min(120, 8 + 2 * one.graded), color=colour, zorder=3
                )
        if edge.value:
            axes.axvspan(edge.low or first, edge.high or last, color=colour, alpha=0.15, linewidth=0)
            axes.plot(edge.value, 50, "D", color=colour, markerfacecolor=figures.PAPER, zorder=4)
    shown = ladder.tried
    axes.set_xscale("log")
    axes.minorticks_off()
    labels = [f"{size}\n{sizes[size]}" if wide else size for size in shown]
    axes.set_xticks([sizes[size] for size in shown], labels, rotation=0 if wide else 90)
    axes.set(xlabel=f"size of {ladder.details.family}{', and its variables' * wide}", ylabel="percent solved")
    axes.set_ylim(-4, 104)
    figure.legend(loc="outside upper left", ncols=2 if wide else 1, title="50% is reached", alignment="left")
