"""The cells as tables: the paper's Table 2, and what lies behind it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from concretize.report.suite.cells import STATUSES, SuiteCell, SuiteColumn
from concretize.report.table import Table
from concretize.report.text import NOTHING, estimate, p_value
from concretize.stats.intervals import Difference
from concretize.suites.items import METHODS

MARK = "\N{DAGGER}"
CAPTION = (
    "Accuracy in percent, with 95% intervals over problems. A change is paired, and is against the original "
    f"row of the same model or of its base. {MARK} Not comparable with the paper's cell."
)
_LENIENT = (
    "The first figure is by the benchmark's official rules. The lenient reader also takes plans that are explained, "
    "repeated or laid out in another way; its figure cannot be set beside the paper's."
)


@dataclass(frozen=True)
class SuiteTableRow:
    """A row of Table 2, with a cell or None for each column."""

    model: str
    condition: str
    cells: list[SuiteCell | None]


class TableLayout:
    """The columns and rows of Table 2. A trained model follows its base. `titles` are the models' own."""

    def __init__(self, cells: Sequence[SuiteCell], titles: Mapping[str, str]) -> None:
        self.cells, self.titles = cells, titles
        self.has_lenient = any(cell.lenient for cell in cells)
        self.caption = CAPTION + (f" {_LENIENT}" if self.has_lenient else "")
        self.columns = list(dict.fromkeys(cell.column for cell in cells))
        found = {(cell.model, cell.condition, cell.column): cell for cell in cells}
        families = list(dict.fromkeys(cell.trained_from or cell.model for cell in cells))
        ordered = sorted(
            cells,
            key=lambda c: (
                families.index(c.trained_from or c.model),
                bool(c.trained_from),
                c.model,
                METHODS[c.method].writes_code,
            ),
        )
        self.lines = [
            SuiteTableRow(*row, [found.get((*row, column)) for column in self.columns])
            for row in dict.fromkeys((cell.model, cell.condition) for cell in ordered)
        ]

    def heading(self, column: SuiteColumn) -> str:
        """As much of a column's setting as tells it from the benchmark's other columns."""
        domain = [each for each in self.columns if (each.suite, each.domain) == (column.suite, column.domain)]
        is_random = column.variant == "edited" and "random" in column.source
        words = [
            column.domain.replace("_", " "),
            None if is_random else column.variant,
            f"{column.shots}-shot" if len({other.shots for other in domain}) > 1 else None,
            column.source if is_random or len({other.source for other in domain}) > 1 else None,
            column.run,
        ]
        return ", ".join(filter(None, words))

    def name(self, column: SuiteColumn) -> str:
        return f"{column.title}: {self.heading(column)}"

    def names(self, cell: SuiteCell) -> list[str]:
        return [self.name(cell.column), self.titles[cell.model], cell.condition]


_NAMES = ["benchmark", "model", "method"]


def _accuracy(cell: SuiteCell) -> str:
    return estimate(cell.accuracy) + (MARK if cell.caveats else "")


def _tested(change: Difference | None) -> list[str]:
    return [estimate(change, signed=True), p_value(change.p) if change else NOTHING]


def wide(layout: TableLayout) -> Table:
    rows = []
    for line in layout.lines:
        accuracies = (_accuracy(cell) if cell else None for cell in line.cells)
        rows.append([layout.titles[line.model], line.condition, *accuracies])
        for measure in ("change", "lenient", "lenient_change"):
            if any(found := [getattr(cell, measure, None) for cell in line.cells]):
                figures = (estimate(each, signed=measure != "lenient") for each in found)
                rows.append(["", measure.replace("_", " "), *figures])
    return Table(["model", "method", *map(layout.name, layout.columns)], rows, 2, layout.caption)


def tall(layout: TableLayout) -> Table:
    """Table 2 for a terminal."""
    columns = [*_NAMES, "accuracy", *(["lenient"] if layout.has_lenient else []), "change"]
    rows = [
        [
            *layout.names(cell),
            _accuracy(cell),
            *([estimate(cell.lenient)] if layout.has_lenient else []),
            estimate(cell.change, signed=True),
        ]
        for cell in layout.cells
    ]
    return Table(columns, rows, 3)


def numbers(layout: TableLayout) -> Table:
    """Table 2 for a program, with every digit."""
    parts = ("value", "low", "high", "n", "p")
    rows = [
        [
            *layout.names(cell),
            measure,
            *(getattr(found, part, None) for part in parts),
            "; ".join(cell.caveats),
        ]
        for cell in layout.cells
        for measure in ("accuracy", "change", "edit_effect", "lenient", "lenient_change")
        if (found := getattr(cell, measure))
    ]
    return Table([*_NAMES, "measure", "value", "low", "high", "problems", "p", "not_comparable"], rows, 4)


def edits(layout: TableLayout) -> Table:
    rows = []
    for cell in (cell for cell in layout.cells if cell.edit_effect):
        rows.append([*layout.names(cell), "all", estimate(cell.accuracy), *_tested(cell.edit_effect)])
        rows += [
            ["", "", "", t.trigger, estimate(t.accuracy), *_tested(t.edit_effect)] for t in cell.triggers
        ]
    return Table(
        [*_NAMES, "edits", "accuracy", "edited - original", "test"],
        rows,
        4,
        "What the edits cost, over the same problems. A problem counts once, however many edits it has.",
    )


def agreement(layout: TableLayout) -> Table:
    rows = [
        [*layout.names(cell), found.replies, found.official, found.lenient]
        for cell in layout.cells
        if (found := cell.agreement)
    ]
    return Table(
        [*_NAMES, "published verdicts", "ours agree", "lenient agree"],
        rows,
        3,
        "Replies on which each of our readers gives the result file's verdict.",
    )


def counts(layout: TableLayout) -> Table:
    rows: list[list[str | int]] = [
        [*layout.names(cell), cell.accuracy.n if cell.accuracy else 0, *(cell.counts[s] for s in STATUSES)]
        for cell in layout.cells
    ]
    return Table(
        [*_NAMES, "problems", "correct", "wrong", "unreadable", "cut off", "no reply"],
        rows,
        3,
        "Replies by their grade.",
    )
