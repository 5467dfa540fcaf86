"""The paper's Table 1: accuracies, gaps and gains, for the page, for files and for a terminal."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from concretize.models.address import without_place
from concretize.puzzles.methods import NATURAL
from concretize.report.eval.gaps import Gap
from concretize.report.eval.load import Subject
from concretize.report.eval.measures import Measures
from concretize.report.table import Cell, Table, without_repeats
from concretize.report.text import counted, estimate, p_value, times
from concretize.stats.intervals import Difference, Interval

LEGEND = (
    "Accuracy in percent, and paired differences in points, with 95% intervals. The gap is formal minus "
    "natural. A gain is over natural: the model's own or, for a trained model, its base's. The token ratio is "
    "natural over formal. Intervals describe the story settings and wordings used, and no others."
)
_TERMINAL_WIDTH = 110
# The rows under `natural`: each one's kind, its label, and its figure and count of pairs.
_OF_A_GAP: list[tuple[str, str, Callable[[Gap], tuple[Interval | None, int]]]] = [
    ("gap", "gap", lambda g: (g.gap, g.pairs)),
    (
        "part",
        "gap from logical form",
        lambda g: (g.split.logical_form, g.split.pairs) if g.split else (None, 0),
    ),
    ("part", "gap from wording", lambda g: (g.split.wording, g.split.pairs) if g.split else (None, 0)),
    ("ratio", "token ratio", lambda g: (g.tokens, g.pairs)),
]


@dataclass(frozen=True)
class AccuracyRow:
    """A row of Table 1, with a figure and its count of pairs for each column."""

    kind: str  # accuracy, gain, or a kind in _OF_A_GAP
    label: str
    figures: list[tuple[Interval | None, int]]

    def texts(self) -> list[str]:
        if self.kind == "ratio":
            return [times(figure) for figure, _ in self.figures]
        return [estimate(figure, signed=self.kind != "accuracy") for figure, _ in self.figures]


def lines(measures: Measures, subject: Subject) -> list[AccuracyRow]:
    model, names = subject.label, [column.name for column in measures.columns]
    found = []
    for method in measures.methods:
        cells = [measures.cells.get((model, name, method)) for name in names]
        if any(cells):
            found.append(
                AccuracyRow("accuracy", method, [(c.accuracy, c.pairs) if c else (None, 0) for c in cells])
            )
        gains = [measures.gain(subject, name, method) for name in names]
        if any(gains):
            label = f"{method} gain over base" if subject.base else f"{method} gain"
            found.append(AccuracyRow("gain", label, [(g.gain, g.pairs) if g else (None, 0) for g in gains]))
        gaps = [measures.gaps.get((model, name)) for name in names]
        for kind, label, figure_of in _OF_A_GAP if method == NATURAL.name else []:
            figures = [figure_of(gap) if gap else (None, 0) for gap in gaps]
            if any(figure for figure, _ in figures):
                found.append(AccuracyRow(kind, label, figures))
    return found


def title(subject: Subject) -> str:
    return f"{subject.label} ({subject.training})" if subject.training else subject.label


def across_sets(measures: Measures, rows: list[list[str]], caption: str = "") -> Table:
    names = ["model", "method", *(column.name for column in measures.columns)]
    return Table(names, without_repeats(rows), 2, caption)


def table1(measures: Measures) -> Table:
    """Models and methods down, sets across."""
    rows = [
        [title(subject), line.label, *line.texts()]
        for subject in measures.subjects
        for line in lines(measures, subject)
    ]
    return across_sets(measures, rows, LEGEND)


def table1_numbers(measures: Measures) -> Table:
    """Table 1 for a spreadsheet: a row for each figure, as a fraction."""
    rows: list[list[Cell]] = []
    for subject in measures.subjects:
        for line in lines(measures, subject):
            for column, (figure, pairs) in zip(measures.columns, line.figures, strict=True):
                if figure:
                    test = [figure.p, figure.test] if isinstance(figure, Difference) else [None, None]
                    names = [
                        subject.label,
                        without_place(subject.base_name),
                        column.name,
                        line.label,
                    ]
                    rows.append(
                        [*names, round(figure.value, 6), figure.low, figure.row()["high"], pairs, *test]
                    )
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
        (line for line in found if line.kind != "accuracy"), key=lambda line: line.kind == "gain"
    )
    room = max(1, (_TERMINAL_WIDTH - max(map(len, names), default=0) - 7) // 21)
    for group in (accuracies, differences):
        for start in range(0, len(group) if shown else 0, room):
            part = group[start : start + room]
            rows = [
                [names[n], f"{pairs[n]:,}", *(line.texts()[i] for line in part)] for n, i in enumerate(shown)
            ]
            yield Table(["set", "pairs", *(line.label for line in part)], rows)


def tested(figure: Interval, pairs: int) -> str:
    """What a reader sees on pointing at a figure of Table 1."""
    test = f"; {figure.test} test, {p_value(figure.p)}" if isinstance(figure, Difference) else ""
    return counted(pairs, "pair") + test
