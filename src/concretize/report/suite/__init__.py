"""The report on public benchmarks: the paper's Table 2."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from concretize.report.page import Part, render
from concretize.report.suite import score_tables
from concretize.report.suite.cells import SuiteCell, cells_of
from concretize.report.suite.load import MergedSuite, merge
from concretize.report.suite.score_tables import TableLayout
from concretize.report.text import counted, listed, one_line
from concretize.report.uses import chosen


def part(runs: list[Path]) -> Part:
    merged = merge(runs)
    cells = [cell for questions in merged.sets for cell in cells_of(questions)]
    layout = TableLayout(cells)
    found = [*_shard_warnings(merged), *_warnings(merged, cells)]
    warnings = [{"code": code, "text": text} for code, text in dict.fromkeys(found)]
    further = {
        build.__name__: build(layout)
        for build in (score_tables.edits, score_tables.lenient, score_tables.agreement)
    }
    html = render(
        "suite.html",
        headline=_headline(cells),
        warnings=warnings,
        layout=layout,
        groups=[(title, len(list(group))) for title, group in groupby(c.title for c in layout.columns)],
        caption=score_tables.CAPTION,
        mark=score_tables.MARK,
        caveats=_caveats(layout),
        counts=score_tables.counts(layout),
        **further,
    )
    notes = [f"{score_tables.MARK} not comparable with the paper: {line}" for line in _caveats(layout)]
    notes += [f"warning: {warning['text']}" for warning in warnings]
    shown = [table.terminal() for table in (score_tables.tall(layout), *further.values()) if table.rows]
    return Part(
        title="Public benchmarks",
        html=html,
        summary={"benchmarks": [cell.row() for cell in cells], "warnings": warnings},
        files={**score_tables.wide(layout).files("table2"), "table2.csv": score_tables.numbers(layout).csv()},
        terminal="\n\n".join([*shown, "\n".join(map(one_line, notes))]),
    )


def _headline(cells: Sequence[SuiteCell]) -> str:
    sentences = []
    for condition, name in (("prompted", "The abstraction prompt"), ("trained", "Training")):
        if changes := [cell.change for cell in cells if cell.condition == condition and cell.change]:
            up, down = sum(each.low > 0 for each in changes), sum(each.high < 0 for each in changes)
            total = counted(len(changes), "comparison")
            sentences.append(
                f"{name} clearly helps in {up or 'none'} of {total}, and hurts in {down or 'none'}."
            )
    return " ".join(sentences)


def _caveats(layout: TableLayout) -> list[str]:
    """Each reason for a mark, with the columns that have it."""
    places: dict[str, dict[str, None]] = {}
    for cell in layout.cells:
        for caveat in cell.caveats:
            column = cell.column
            places.setdefault(caveat, {})[f"{column.title} {column.domain}"] = None
    return [f"{listed(columns)}: {caveat}" for caveat, columns in places.items()]


def _shard_warnings(merged: MergedSuite) -> Iterator[tuple[str, str]]:
    for run in merged.sharded:
        if len(run.given) < run.parts:
            have = f"{len(run.given)} of the {run.parts} shards of {run.use.name} on {run.title}"
            yield "missing_shards", f"This report has {have}. Give every shard's folder to concretize report."
        if others := sorted(run.names - {run.use.name}):
            yield (
                "several_servers",
                f"Shards answered by {listed(others)} are taken to be from {run.use.name}.",
            )


def _warnings(merged: MergedSuite, cells: Sequence[SuiteCell]) -> Iterator[tuple[str, str]]:
    if merged.pending:
        yield "pending", f"Not yet answered: {counted(merged.pending, 'call')}. Run the same command again."
    if failed := sum(cell.counts["error"] for cell in cells):
        yield "errors", f"Left out of every accuracy: {counted(failed, 'question')} with no reply."
    if cut := sum(cell.counts["truncated"] for cell in cells):
        yield (
            "truncated",
            f"Counted as misses: {counted(cut, 'reply', 'replies')} cut off. Raise --max-tokens.",
        )
    if merged.repeats:
        yield "repeats", f"Counted once: {counted(merged.repeats, 'call')} that several runs hold."
    for cell in cells:
        if cell.trained_from and cell.baseline is None:
            yield "no_base", f"{cell.model} has no original row of {cell.trained_from} to be set against."
    for questions in merged.sets:
        for label, use in questions.models.items():
            bases = [base for base in questions.models.values() if use.descends_from(base.name)]
            if bases and all(chosen(base) != chosen(use) for base in bases):
                yield "settings", f"{label} and its base were asked with different sampling settings."
            if use.dropped:
                yield "dropped", f"{label} did not take these settings: {listed(use.dropped)}."
