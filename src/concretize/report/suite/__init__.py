"""The report on public benchmarks: the paper's Table 2."""

from itertools import groupby
from pathlib import Path

from concretize.models.labels import distinct_labels
from concretize.report.eval.headline import ladder_advice
from concretize.report.eval.measures import CEILING
from concretize.report.page import Part, render
from concretize.report.suite import score_tables
from concretize.report.suite.cells import cells_of
from concretize.report.suite.load import MergedSuite, merge
from concretize.report.suite.score_tables import MARK, TableLayout
from concretize.report.suite.warnings import cautions
from concretize.report.text import counted, listed, paragraphs


def part(runs: list[Path]) -> Part:
    merged = merge(runs)
    cells = [cell for questions in merged.sets for cell in cells_of(questions)]
    layout = TableLayout(cells, _titles(merged))
    warnings = cautions(merged, layout)
    headline, table = _headline(layout), score_tables.tall(layout)
    further = {"edits": score_tables.edits(layout), "agreement": score_tables.agreement(layout)}
    html = render(
        "suite.html",
        headline=headline,
        warnings=warnings,
        layout=layout,
        groups=[(title, len(list(group))) for title, group in groupby(c.title for c in layout.columns)],
        mark=MARK,
        caveats=_caveats(layout),
        counts=score_tables.counts(layout),
        **further,
    )
    notes = [f"{MARK} not comparable with the paper: {line}" for line in _caveats(layout)]
    notes += _ceiling(layout)
    notes += [f"warning: {warning.text}" for warning in warnings]
    shown = [each.terminal() for each in (table, *further.values()) if each.rows]
    return Part(
        title="Public benchmarks",
        html=html,
        summary={
            "headline": headline,
            "benchmarks": [cell.row() for cell in cells],
            "warnings": [warning.row() for warning in warnings],
        },
        files={**score_tables.wide(layout).files("table2"), "table2.csv": score_tables.numbers(layout).csv()},
        terminal="\n\n".join([*shown, paragraphs(notes)]),
        table=table,
    )


def _titles(merged: MergedSuite) -> dict[str, str]:
    uses = {label: use for questions in reversed(merged.sets) for label, use in questions.models.items()}
    titles = distinct_labels(list(uses.values()), [merged.runs[label] for label in uses])
    return dict(zip(uses, titles, strict=True))


def _headline(layout: TableLayout) -> str:
    cells, sentences = layout.cells, []
    for condition, name in (("prompted", "The abstraction prompt"), ("trained", "Training")):
        if changes := [cell.change for cell in cells if cell.condition == condition and cell.change]:
            up, down = sum(each.low > 0 for each in changes), sum(each.high < 0 for each in changes)
            total = counted(len(changes), "comparison")
            sentences.append(
                f"{name} clearly helps in {up or 'none'} of {total}, and hurts in {down or 'none'}."
            )
    return " ".join([*sentences, *_ceiling(layout)])


def _ceiling(layout: TableLayout) -> list[str]:
    below = {cell.model for cell in layout.cells if not cell.accuracy or cell.accuracy.value < CEILING}
    titles = [title for model, title in layout.titles.items() if model not in below]
    return [ladder_advice(titles)] if titles else []


def _caveats(layout: TableLayout) -> list[str]:
    """Each reason for a mark, with the columns that have it."""
    places: dict[str, dict[str, None]] = {}
    for cell in layout.cells:
        for caveat in cell.caveats:
            column = cell.column
            places.setdefault(caveat, {})[f"{column.title} {column.domain}"] = None
    return [f"{listed(columns)}: {caveat}" for caveat, columns in places.items()]
