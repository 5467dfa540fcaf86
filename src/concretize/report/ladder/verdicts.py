"""A ladder in words: where each edge is, the headline and the warnings."""

import math
from collections.abc import Iterator
from dataclasses import replace

from concretize.analysis.ladder.climb import SIDES
from concretize.analysis.ladder.edge import Edge
from concretize.report.ladder.load import Ladder
from concretize.report.one_model import UNSETTLED_KINDS
from concretize.report.text import listed, percent
from concretize.report.warnings import Caution, model_warnings, unfinished_warning

FORMS = dict(zip(SIDES, ("as code", "as a story"), strict=True))


def nearest_size(ladder: Ladder, variables: float | None) -> str | None:
    sizes = ladder.details.sizes
    return min(sizes, key=lambda size: abs(math.log(sizes[size] / variables))) if variables else None


def place(edge: Edge) -> str:
    """Such as '22.4 variables [20, 25]' or 'above 60 variables'."""
    if edge.value is not None:
        low, high = (f"{end:g}" if end else "?" for end in (edge.low, edge.high))
        return f"{edge.value:g} variables [{low}, {high}]"
    if edge.low or edge.high:
        return f"above {edge.low:g} variables" if edge.low else f"below {edge.high:g} variables"
    return "not found"


def headline(ladder: Ladder) -> str:
    sentences: list[str] = []
    for method, form in FORMS.items():
        edge, opening = ladder.edge(method), f"{form.capitalize()}, {ladder.label if not sentences else 'it'}"
        if edge.value:
            size = f"{ladder.details.family} {nearest_size(ladder, edge.value)}"
            sentences.append(f"{opening} falls to 50% at {place(edge)}, near {size}.")
        elif edge.low:
            sentences.append(f"{opening} stays above 50% up to at least {edge.low:g} variables.")
        elif edge.high:
            sentences.append(f"{opening} is already below 50% at {edge.high:g} variables.")
        else:
            sentences.append(f"{opening} has too few graded replies to say.")
    if (shift := ladder.edge_ratio) is None:
        return " ".join(sentences)
    clear = "" if shift.high < 1 or shift.low > 1 else ", which is no clear difference"
    share = f"{percent(shift.value)}% [{percent(shift.low)}, {percent(shift.high)}]"
    return " ".join([*sentences, f"That is {share} of the size as code{clear}."])


def warnings(ladder: Ladder) -> list[Caution]:
    found = [*_unbounded(ladder), *_unsettled(ladder), *model_warnings(ladder.use, ladder.label, 1)]
    return [replace(one, model=ladder.use.key, sets=(ladder.details.family,)) for one in found]


def _unbounded(ladder: Ladder) -> Iterator[Caution]:
    label, family, sizes = ladder.label, ladder.details.family, list(ladder.details.sizes)
    if pending := ladder.run.pending:
        yield unfinished_warning(f"The run of {label}", pending)
        return
    edges = {form: ladder.edge(method) for method, form in FORMS.items()}
    bottom, top = (ladder.details.sizes[size] for size in (sizes[0], sizes[-1]))
    if above := [form for form, edge in edges.items() if edge.low == top and not edge.value]:
        text = (
            f"{label} mostly solves the largest size, {family} {sizes[-1]}, {listed(above)}. Give larger --sizes, "
            "or more depth with --min-dead-ends on sat3 or zebra."
        )
        yield Caution("ceiling", "Every size is too easy", text)
    if below := [form for form, edge in edges.items() if edge.high == bottom and not edge.value]:
        text = f"{label} mostly misses the smallest size, {family} {sizes[0]}, {listed(below)}. Try an easier --family."
        yield Caution("floor", "Every size is too hard", text)
    if open_ended := [f for f, e in edges.items() if not (e.low and e.high) and f not in above + below]:
        text = f"The interval of {label} {listed(open_ended)} runs past the sizes that were graded. Raise --calls."
        yield Caution("open_interval", "An interval is open", text)


def _unsettled(ladder: Ladder) -> Iterator[Caution]:
    """A kind of call is named only if counting it the other way takes an edge out of its interval."""
    for status, kind in UNSETTLED_KINDS.items():
        ranges = []
        for method, form in FORMS.items():
            if sum(ladder.statuses[method, size][status] for size in ladder.details.sizes) < 2:
                continue
            fit, worst, best = (
                ladder.fit(method, **how) for how in ({}, {"wrong": status}, {"right": status})
            )
            assert worst and best
            if not fit or not all(
                fit.low <= one.median <= fit.high or one.edge == fit.edge for one in (worst, best)
            ):
                ranges.append(f"the 50% size {form} is {place(worst.edge)} or {place(best.edge)}")
        if ranges:
            yield kind.caution(ladder.label, ladder.totals[status], listed(ranges))
