"""The tables under an evaluation's Table 1: variables, causes, misread sentences, calls and bounds."""

from collections.abc import Callable, Sequence
from statistics import fmean

from concretize.puzzles.methods import METHODS
from concretize.report.eval.accuracy_tables import across_sets
from concretize.report.eval.cells import MethodScores, total
from concretize.report.eval.load import CAUSES
from concretize.report.eval.measures import Measures
from concretize.report.eval.misread import Misread
from concretize.report.eval.warnings import UNSETTLED_NAMES
from concretize.report.table import Cell, Table
from concretize.report.text import estimate, percent
from concretize.stats.intervals import Interval

CAUSE_NAMES = {
    "misunderstood": "misunderstood a constraint",
    "unsolved": "failed to solve",
    "format": "broke the format",
    "cut_off": "cut off",
    "unclassified": "unclassified",
}
_MOST_NAMES = 40


def _rates(measures: Measures, rate: Callable[[MethodScores], Interval | None]) -> list[list[str]]:
    """Rows in the shape of Table 1."""
    rows = []
    for subject in measures.subjects:
        for method in measures.methods:
            cells = [measures.cells.get((subject.label, column.name, method)) for column in measures.columns]
            if any(rates := [rate(cell) if cell else None for cell in cells]):
                rows.append([subject.label, method, *map(estimate, rates)])
    return rows


def per_variable(measures: Measures) -> Table:
    rows = _rates(measures, lambda cell: cell.per_variable)
    rows.append(
        ["no model", "a guess", *(percent(column.chance_per_variable) for column in measures.columns)]
    )
    if any(counted := [column.polarity_per_variable for column in measures.columns]):
        rows.append(["no model", "counting polarity", *map(percent, counted)])
    return across_sets(measures, rows)


def by_variable(measures: Measures) -> dict[str, Table]:
    """A table for each set that has few enough names to read."""
    tables = {}
    for column in measures.sets:
        cells = [cell for cell in measures.cells.values() if cell.set == column.name]
        names = list(dict.fromkeys(name for cell in cells for name in cell.by_variable))
        if 0 < len(names) <= _MOST_NAMES:
            rows = [[c.model, c.method, *(percent(c.by_variable.get(name)) for name in names)] for c in cells]
            tables[column.name] = Table(["model", "method", *names], rows, 2)
    return tables


def faithful(measures: Measures) -> Table:
    return across_sets(measures, _rates(measures, lambda cell: cell.faithful))


def extra_misses(measures: Measures) -> Table:
    """The numbers behind the figure of extra misses."""
    causes = [cause for cause in CAUSES if any(cause in gap.causes for gap in measures.gaps.values())]
    rows = [
        [gap.model, gap.set, *(estimate(gap.causes.get(cause), signed=True) for cause in causes)]
        for gap in measures.gaps.values()
    ]
    return Table(["model", "set", *(CAUSE_NAMES[cause] for cause in causes)], rows, 2)


def _groups(measures: Measures, *, by_set: bool) -> dict[tuple[str, ...], list[MethodScores]]:
    groups: dict[tuple[str, ...], list[MethodScores]] = {}
    for cell in measures.cells.values():
        if not cell.pooled:
            key = (cell.model, cell.set, cell.method) if by_set else (cell.model, cell.method)
            groups.setdefault(key, []).append(cell)
    return groups


def misses(measures: Measures) -> Table:
    rows: list[list[Cell]] = [
        [*key, _labeller(key[1], cells), *(sum(cell.causes[cause] for cell in cells) for cause in CAUSES)]
        for key, cells in _groups(measures, by_set=False).items()
    ]
    return Table(["model", "method", "cause decided by", *CAUSE_NAMES.values()], rows, 3)


def _labeller(method: str, cells: list[MethodScores]) -> str | None:
    if any(cell.judges for cell in cells):
        return "a judge (model-labelled)"
    return "the model's own code" if method in METHODS and METHODS[method].writes_code else None


def calls(measures: Measures, *, by_set: bool) -> Table:
    groups = _groups(measures, by_set=by_set)
    priced = any(cell.cost is not None for cell in measures.cells.values())
    labels = ["model", "set", "method"] if by_set else ["model", "method"]
    counts = [
        "correct",
        "wrong",
        "format error",
        "cut off",
        "failed",
        "undecided",
        "tokens in",
        "tokens out",
        "out per reply",
    ]
    rows = [[*key, *_counts(cells), *([_cost(cells)] if priced else [])] for key, cells in groups.items()]
    return Table([*labels, *counts, *(["cost"] if priced else [])], rows, len(labels))


def _counts(cells: list[MethodScores]) -> list[Cell]:
    statuses = [(c.correct, c.wrong, c.format_error, c.truncated, c.error, c.undecided) for c in cells]
    lengths = [(cell.tokens_per_reply, cell.replies) for cell in cells if cell.tokens_per_reply is not None]
    return [
        *(sum(counts) for counts in zip(*statuses, strict=True)),
        total(cell.prompt_tokens for cell in cells),
        total(cell.completion_tokens for cell in cells),
        round(fmean([n for n, _ in lengths], [weight for _, weight in lengths])) if lengths else None,
    ]


def _cost(cells: list[MethodScores]) -> str | None:
    costs = [cell.cost for cell in cells if cell.cost is not None]
    return f"{sum(costs):,.4f}" if costs else None


def gap_bounds(measures: Measures) -> Table:
    rows: list[list[Cell]] = []
    for gap in measures.gaps.values():
        for kind, name in UNSETTLED_NAMES.items():
            if found := gap.bounds.get(kind):
                figures = (gap.gap, found.counted_right, found.lowest, found.highest)
                texts = (estimate(figure, signed=True) for figure in figures)
                rows.append([gap.model, gap.set, name, found.in_a, found.in_b, *texts])
    names = ["by formal", "by natural", "gap", "gap, counted right", "lowest", "highest"]
    return Table(["model", "set", "calls", *names], rows, 3)


def misread(found: Sequence[Misread]) -> Table:
    """For a spreadsheet, with rates as fractions."""
    names = [
        "model",
        "evidence",
        "by",
        "name",
        "occurs",
        "misread",
        "overall",
        "peers",
        "as_code",
        "stands_out",
    ]
    rows: list[list[Cell]] = []
    for row in found:
        example = (
            (row.example.id, row.example.sentence or row.example.constraint) if row.example else (None, None)
        )
        rows.append(
            [*(getattr(row, name) for name in names), row.rate.value, row.rate.low, row.rate.high, *example]
        )
    return Table([*names, "rate", "low", "high", "example_id", "example"], rows, 4)
