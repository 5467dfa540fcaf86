"""The pictures of `explain`: the paper's Figures 5, 6, 8 and 9 for one prompt, and shares over a data set."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from concretize.analysis.explain.regions import REGIONS
from concretize.analysis.explain.traces import Trace
from concretize.report.explain.numbers import Numbers, shares
from concretize.report.figures import INK, MUTED, PHONE_WIDTH, SERIES, Picture, draw
from concretize.report.text import shortened, shortened_apart

TOP = 30
RAISES, LOWERS = SERIES[0], SERIES[1]
# Indices into the page's series, which its legends use too.
KIND_COLOURS = {"content": 2, "function": 3, "punctuation": 4, "instructions": 5}
REGION_COLOURS = {"constraints": 2, "definitions": 3, "filler": 6, "story": 7, "instructions": 5}
_WIDTH = 3.9


def visible(token: str) -> str:
    """A token as a label. One that is only white space, or only part of a character, still shows."""
    text = token.replace("\n", "\u21b5")
    return shortened(text.strip() or "\u2423" * len(text) or "(byte)", 16)


def top_tokens(trace: Trace, *, instructions: bool) -> list[int]:
    places = [i for i, region in enumerate(trace.regions) if instructions or region != "instructions"]
    return sorted(places, key=lambda i: -abs(trace.influence[i]))[:TOP]


def top_picture(trace: Trace, top: Sequence[int], title: str) -> Picture:
    kinds = trace.kinds()

    def paint(figure: Any) -> None:
        axes = figure.subplots()
        colours = [SERIES[KIND_COLOURS[kinds[i]]] for i in top]
        axes.barh(range(len(top)), [100 * trace.influence[i] for i in top], color=colours, linewidth=0)
        axes.axvline(0, color=MUTED, linewidth=0.8)
        axes.set_yticks(range(len(top)), [visible(trace.tokens[i]) for i in top])
        axes.tick_params(axis="y", length=0)
        axes.set(ylim=(TOP - 0.4, -0.6), xlabel="Influence, %")

    return draw(f"The {TOP} most influential tokens: {title}", paint, (_WIDTH, 5.2))


def _spikes(axes: Any, values: Sequence[float], base: float, colour: str) -> None:
    """A bar for each token, as one shape, since thousands of bars would make a heavy page."""
    edges = [i - 0.5 for i in range(len(values) + 1)]
    axes.stairs(values, edges, baseline=base, fill=True, facecolor=colour, edgecolor=colour, linewidth=0.3)


def _region_band(axes: Any, regions: Sequence[str]) -> None:
    starts = [i for i, region in enumerate(regions) if i == 0 or region != regions[i - 1]]
    for name, colour in REGION_COLOURS.items():
        runs = [
            (a - 0.5, b - a)
            for a, b in zip(starts, [*starts[1:], len(regions)], strict=True)
            if regions[a] == name
        ]
        axes.broken_barh(runs, (0, 1), color=SERIES[colour], linewidth=0)
    axes.set(yticks=[], ylim=(0, 1), xlim=(-0.5, len(regions) - 0.5), xlabel="Position in the prompt, tokens")
    axes.spines["left"].set_visible(False)


def along_picture(trace: Trace, title: str, beside: Sequence[Trace]) -> Picture:
    """Perplexity and influence along a prompt, on the same scales as the prompts shown `beside` it."""
    reach = 105 * max(abs(value) for other in beside for value in other.influence)
    ceiling = max(math.log10(value or 1) for other in beside for value in other.perplexity)

    def paint(figure: Any) -> None:
        surprise, influence, band = figure.subplots(3, sharex=True, height_ratios=[10, 10, 1])
        _spikes(surprise, [math.log10(value or 1) for value in trace.perplexity], 0, MUTED)
        surprise.set(ylabel="Perplexity, log10", ylim=(0, 1.05 * max(ceiling, 1)))
        _spikes(influence, [100 * max(value, 0) for value in trace.influence], 0, RAISES)
        _spikes(influence, [100 * min(value, 0) for value in trace.influence], 0, LOWERS)
        influence.set(ylabel="Influence, %", ylim=(-reach, reach))
        for axes in (surprise, influence):
            axes.tick_params(axis="x", length=0)
            for seam in trace.seams:
                axes.axvline(seam - 0.5, color=SERIES[4], linewidth=0.7, linestyle=":", zorder=0)
        _region_band(band, trace.regions)

    return draw(f"Perplexity and influence along the prompt: {title}", paint, (_WIDTH, 3.4))


def shares_picture(numbers: Numbers) -> Picture:
    groups = numbers.groups
    found = [shares(numbers, group, REGIONS) for group in groups]
    names = [name for name in REGIONS if any(name in one for one in found)]
    models = dict(zip(numbers.models, shortened_apart(numbers.models, 28), strict=True))
    labels = [f"{models[g.model]}\n{g.prompt}" if len(models) > 1 else g.prompt for g in groups]

    def paint(figure: Any, stacked: bool = False) -> None:
        shape = (len(names), 1) if stacked else (1, len(names))
        panels = figure.subplots(*shape, sharex=True, sharey=True, squeeze=False).ravel()
        for axes, name in zip(panels, names, strict=True):
            for place, one in ((place, one[name]) for place, one in enumerate(found) if name in one):
                share = one["influence"]
                axes.barh(
                    place, 100 * share.value, height=0.6, color=SERIES[REGION_COLOURS[name]], linewidth=0
                )
                if share.n > 1:
                    axes.plot([100 * share.low, 100 * share.high], [place] * 2, color=INK, linewidth=1.2)
                axes.plot(100 * one["tokens"].value, place, "D", color=INK, markersize=5, fillstyle="none")
            axes.set(title=name.title(), xlabel="%", ylim=(len(groups) - 0.5, -0.5))
            axes.tick_params(axis="y", length=0)
            axes.tick_params(axis="x", labelbottom=True)
        panels[0].set_yticks(range(len(groups)), labels)

    height = 0.9 + 0.4 * len(groups)
    phone = (partial(paint, stacked=True), (PHONE_WIDTH, height * len(names)))
    return draw("Each region's share of influence and of tokens", paint, (10, height + 0.2), phone=phone)
