"""Warnings that a figure of Table 2 could mislead. Each fires only where its cause could change the conclusion."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from concretize.report.suite.cells import SuiteCell, Unsettled
from concretize.report.suite.load import MergedSuite
from concretize.report.suite.score_tables import TableLayout
from concretize.report.text import counted, percent, points
from concretize.report.warnings import Caution, missing_shards_warning, model_warnings
from concretize.runs.model_use import remoteness, sampled_alike

# For each status: the warning's code and title, what one such call is, and what to do.
_UNSETTLED = {
    "error": ("errors", "Failed calls", "with no reply, left out", "Run the same command again."),
    "truncated": (
        "truncated",
        "Cut-off replies",
        "cut off, counted wrong",
        "Unless they go round in circles, raise --max-tokens.",
    ),
    "format_error": ("unreadable", "Unreadable replies", "unreadable, counted wrong", "See results.jsonl."),
}
_NOTABLE = 0.05  # a move in accuracy that matters even inside a wide interval
_LENIENT_NOTABLE = 0.01


def cautions(merged: MergedSuite, layout: TableLayout) -> list[Caution]:
    found = [*_about_runs(merged, layout), *_about_models(merged, layout)]
    for model, title in layout.titles.items():
        cells = [cell for cell in layout.cells if cell.model == model]
        found += [*_unsettled(cells, title, layout), *_lenient(cells, title, layout)]
        if base := next((cell.trained_from for cell in cells if cell.baseline is None), None):
            text = f"{title} has no original row of {base} to be set against."
            found.append(Caution("no_base", "No base model", text, title))
    return list(dict.fromkeys(found))


def _about_runs(merged: MergedSuite, layout: TableLayout) -> Iterator[Caution]:
    for benchmark, merger in merged.benchmarks.items():
        for model in merger.models:
            title = layout.titles.get(model.label, model.label)
            if missing := model.missing_shards:
                yield missing_shards_warning(f"{title} on {benchmark}", missing, title)
            if model.other_names:
                text = f"Shards of {benchmark} that other servers answered are taken to be from {title}."
                yield Caution("several_servers", "Several servers", text, title)
    if merged.pending:
        text = f"Not yet answered: {counted(merged.pending, 'call')}. Run the same command again."
        yield Caution("pending", "Unfinished", text)
    if disputed := sum(questions.merger.disputed for questions in merged.sets):
        text = f"Several runs grade {counted(disputed, 'call')} differently. The first run's grade counts."
        yield Caution("repeats", "Repeated calls", text)


def _about_models(merged: MergedSuite, layout: TableLayout) -> Iterator[Caution]:
    for questions in merged.sets:
        for label, use in questions.models.items():
            title = layout.titles.get(label, label)
            bases = [base for base in questions.models.values() if use.descends_from(base.name)]
            if bases and not sampled_alike(use, min(bases, key=functools.partial(remoteness, use))):
                text = f"{title} and its base were asked with different sampling settings."
                yield Caution("settings", "Different settings", text, title)
            samples = {
                sample
                for (model, _), own in questions.outcomes.items()
                if model == label
                for _, sample in own
            }
            for warning in model_warnings(use, title, len(samples)):
                yield replace(warning, code=warning.code.removesuffix("_settings"))  # `dropped`, as released


def _matters(cell: SuiteCell, calls: Unsettled) -> bool:
    if cell.accuracy is None or calls.could_change:
        return True
    moved = max(cell.accuracy.value - calls.low, calls.high - cell.accuracy.value)
    leaves_interval = calls.low < cell.accuracy.low or calls.high > cell.accuracy.high
    return moved >= _NOTABLE * (1 if calls.calls > 1 else 5) or (leaves_interval and calls.calls > 1)


def _unsettled(cells: Sequence[SuiteCell], title: str, layout: TableLayout) -> Iterator[Caution]:
    for status, (code, heading, what, advice) in _UNSETTLED.items():
        places = []
        for cell in cells:
            if (calls := cell.bounds.get(status)) and _matters(cell, calls):
                change = calls.change and f", and the change from {' to '.join(map(points, calls.change))}"
                places.append(
                    f"On {layout.name(cell.column)} ({cell.condition}), {title} has {calls.calls:,} of "
                    f"{counted(sum(cell.counts.values()), 'question')} {what}; its accuracy could be from "
                    f"{percent(calls.low)}% to {percent(calls.high)}%{change or ''}."
                )
        if places:
            yield Caution(code, heading, " ".join([*places, advice]), title)


def _lenient(cells: Sequence[SuiteCell], title: str, layout: TableLayout) -> Iterator[Caution]:
    places = []
    for cell in cells:
        if (
            cell.lenient
            and cell.accuracy
            and abs(cell.lenient.value - cell.accuracy.value) >= _LENIENT_NOTABLE
        ):
            places.append(
                f"On {layout.name(cell.column)} ({cell.condition}), {title} scores {percent(cell.accuracy.value)}% "
                f"by the official rules and {percent(cell.lenient.value)}% by the lenient reader."
            )
    if places:
        why = "The official rules misread a plan that is explained, repeated or laid out in another way."
        yield Caution("lenient_differs", "The score depends on the reader", " ".join([*places, why]), title)
