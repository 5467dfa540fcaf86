"""The tables of an evaluation: the paper's Table 1, and the details under it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from concretize.puzzles.methods import METHODS
from concretize.report.eval.load import CAUSES, Subject
from concretize.report.eval.measures import Cell, Measures, total
from concretize.report.table import Cell as Entry
from concretize.report.table import Table
from concretize.report.text import counted, estimate, p_value, percent
from concretize.stats.intervals import Difference, Interval

CAUSE_NAMES = {
    "misunderstood": "misunderstood a constraint",
    "unsolved": "failed to solve",
    "format": "broke the format",
    "cut_off": "cut off",
    "unclassified": "unclassified",
}
LEGEND = (
    "Accuracy in percent, and paired differences in points, with 95% intervals. The gap is formal minus "
    "natural. A gain is over natural: the model's own or, for a trained model (RL), its base's."
)
_MOST_NAMES = 40
_TERMINAL_WIDTH = 110


@dataclass(frozen=True)
class EvalTableRow:
    """A row of Table 1, with a figure and its count of pairs for each column."""

    kind: str  # accuracy, gap or gain
    label: str
    figures: list[tuple[Interval | None, int]]


def lines(measures: Measures, subject: Subject) -> list[EvalTableRow]:
    model, names = subject.label, [column.name for column in measures.columns]
    found = []
    for method in measures.methods:
        cells = [measures.cells.get((model, name, method)) for name in names]
        if any(cells):
            found.append(
                EvalTableRow("accuracy", method, [(c.accuracy, c.pairs) if c else (None, 0) for c in cells])
            )
        gains = [measures.gain(subject, name, method) for name in names]
        if any(gains):
            label = f"{method} gain over base" if subject.base else f"{method} gain"
            found.append(EvalTableRow("gain", label, [(g.gain, g.pairs) if g else (None, 0) for g in gains]))
        gaps = [measures.gaps.get((model, name)) for name in names]
        if method == "natural" and any(gaps):
            found.append(EvalTableRow("gap", "gap", [(g.gap, g.pairs) if g else (None, 0) for g in gaps]))
    return found


def title(subject: Subject) -> str:
    return f"{subject.label} (RL)" if subject.use.trained_from else subject.label


def _spelt(line: EvalTableRow) -> list[str]:
    return [estimate(figure, signed=line.kind != "accuracy") for figure, _ in line.figures]


def table1(measures: Measures) -> Table:
    """Models and methods down, sets across."""
    rows = [
        [title(subject), line.label, *_spelt(line)]
        for subject in measures.subjects
        for line in lines(measures, subject)
    ]
    return _across_sets(measures, rows, LEGEND)


def table1_numbers(measures: Measures) -> Table:
    """Table 1 for a spreadsheet: a row for each figure, as a fraction."""
    rows: list[list[Entry]] = []
    for subject in measures.subjects:
        for line in lines(measures, subject):
            for column, (figure, pairs) in zip(measures.columns, line.figures, strict=True):
                if figure:
                    test = [figure.p, figure.test] if isinstance(figure, Difference) else [None, None]
                    names = [subject.label, subject.use.trained_from, column.name, line.label]
                    rows.append([*names, round(figure.value, 6), figure.low, figure.high, pairs, *test])
    return Table(
        ["model", "trained_from", "set", "measure", "value", "low", "high", "pairs", "p", "test"], rows
    )


def terminal(measures: Measures, subject: Subject) -> Iterator[Table]:
    """A model's part of Table 1, with sets down, in as many tables as fit a terminal."""
    found = lines(measures, subject)
    shown = [i for i in range(len(measures.columns)) if any(line.figures[i][0] for line in found)]
    names = [measures.columns[i].name for i in shown]
    pairs = [max(line.figures[i][1] for line in found) for i in shown]
    accuracies = [line for line in found if line.kind == "accuracy"]
    differences = sorted(
        (line for line in found if line.kind != "accuracy"), key=lambda line: line.kind != "gap"
    )
    room = max(1, (_TERMINAL_WIDTH - max(map(len, names), default=0) - 7) // 21)
    for group in (accuracies, differences):
        for start in range(0, len(group) if shown else 0, room):
            part = group[start : start + room]
            rows = [
                [names[n], f"{pairs[n]:,}", *(_spelt(line)[i] for line in part)] for n, i in enumerate(shown)
            ]
            yield Table(["set", "pairs", *(line.label for line in part)], rows)


def _rates(measures: Measures, rate: Callable[[Cell], Interval | None]) -> list[list[str]]:
    """Rows in the shape of Table 1."""
    rows = []
    for subject in measures.subjects:
        for method in measures.methods:
            cells = [measures.cells.get((subject.label, column.name, method)) for column in measures.columns]
            if any(rates := [rate(cell) if cell else None for cell in cells]):
                rows.append([subject.label, method, *map(estimate, rates)])
    return rows


def _across_sets(measures: Measures, rows: list[list[str]], caption: str = "") -> Table:
    return Table(["model", "method", *(column.name for column in measures.columns)], _once(rows), 2, caption)


def _once(rows: Sequence[Sequence[Entry]]) -> list[list[Entry]]:
    """The rows, with a model named only on its first."""
    return [["" if i and row[0] == rows[i - 1][0] else row[0], *row[1:]] for i, row in enumerate(rows)]


def per_variable(measures: Measures) -> Table:
    guess = ["a guess", "", *(percent(column.chance_per_variable) for column in measures.columns)]
    return _across_sets(measures, [*_rates(measures, lambda cell: cell.per_variable), guess])


def by_variable(measures: Measures) -> dict[str, Table]:
    """A table for each set that has few enough names to read."""
    tables = {}
    for column in measures.sets:
        cells = [cell for cell in measures.cells.values() if cell.set == column.name]
        names = list(dict.fromkeys(name for cell in cells for name in cell.by_variable))
        if 0 < len(names) <= _MOST_NAMES:
            rows = [[c.model, c.method, *(percent(c.by_variable.get(name)) for name in names)] for c in cells]
            tables[column.name] = Table(["model", "method", *names], _once(rows), 2)
    return tables


def faithful(measures: Measures) -> Table:
    return _across_sets(measures, _rates(measures, lambda cell: cell.faithful))


def extra_misses(measures: Measures) -> Table:
    """Figure 4's numbers."""
    causes = [cause for cause in CAUSES if any(cause in gap.causes for gap in measures.gaps.values())]
    rows = [
        [gap.model, gap.set, *(estimate(gap.causes.get(cause), signed=True) for cause in causes)]
        for gap in measures.gaps.values()
    ]
    return Table(["model", "set", *(CAUSE_NAMES[cause] for cause in causes)], _once(rows), 2)


def _groups(measures: Measures, *, by_set: bool) -> dict[tuple[str, ...], list[Cell]]:
    groups: dict[tuple[str, ...], list[Cell]] = {}
    for cell in measures.cells.values():
        if not cell.pooled:
            key = (cell.model, cell.set, cell.method) if by_set else (cell.model, cell.method)
            groups.setdefault(key, []).append(cell)
    return groups


def misses(measures: Measures) -> Table:
    rows: list[list[Entry]] = [
        [*key, _labeller(key[1], cells), *(sum(cell.causes[cause] for cell in cells) for cause in CAUSES)]
        for key, cells in _groups(measures, by_set=False).items()
    ]
    return Table(["model", "method", "cause decided by", *CAUSE_NAMES.values()], _once(rows), 3)


def _labeller(method: str, cells: list[Cell]) -> str | None:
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
        "tokens in",
        "tokens out",
        "out per reply",
    ]
    rows = [[*key, *_counts(cells), *([_cost(cells)] if priced else [])] for key, cells in groups.items()]
    return Table([*labels, *counts, *(["cost"] if priced else [])], _once(rows), len(labels))


def _counts(cells: list[Cell]) -> list[Entry]:
    statuses = [(cell.correct, cell.wrong, cell.format_error, cell.truncated, cell.error) for cell in cells]
    lengths = [(cell.tokens_per_reply, cell.replies) for cell in cells if cell.tokens_per_reply is not None]
    return [
        *(sum(counts) for counts in zip(*statuses, strict=True)),
        total(cell.prompt_tokens for cell in cells),
        total(cell.completion_tokens for cell in cells),
        round(fmean([n for n, _ in lengths], [weight for _, weight in lengths])) if lengths else None,
    ]


def _cost(cells: list[Cell]) -> str | None:
    costs = [cell.cost for cell in cells if cell.cost is not None]
    return f"{sum(costs):,.4f}" if costs else None


def cut_off_bounds(measures: Measures) -> Table:
    rows = [
        [gap.model, gap.set, f"{cut.formal:,}", f"{cut.natural:,}"]
        + [estimate(figure, signed=True) for figure in (gap.gap, cut.counted_right, cut.lowest, cut.highest)]
        for gap in measures.gaps.values()
        if (cut := gap.cut_off)
    ]
    names = [
        "formal cut off",
        "natural cut off",
        "gap, counted wrong",
        "gap, counted right",
        "lowest",
        "highest",
    ]
    return Table(["model", "set", *names], _once(rows), 2)


def tested(figure: Interval, pairs: int) -> str:
    """What a reader sees on pointing at a figure of Table 1."""
    test = f"; {figure.test} test, {p_value(figure.p)}" if isinstance(figure, Difference) else ""
    return counted(pairs, "pair") + test
