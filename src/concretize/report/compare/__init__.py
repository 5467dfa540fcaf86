"""The report of `concretize compare`: each model against a baseline, on the pairs that both answered."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

from concretize.core.errors import InputError
from concretize.models.address import without_place
from concretize.report.compare import figures
from concretize.report.compare.differences import COMPARED, ModelChange, changes
from concretize.report.compare.verdicts import SHOWN_AS, ChangeVerdict, headline, verdict_of
from concretize.report.eval import browser, run_warnings
from concretize.report.eval.columns import columns
from concretize.report.eval.headline import ladder_advice
from concretize.report.eval.load import Merged, PairInfo, Subject, merge, statuses
from concretize.report.eval.measures import CEILING
from concretize.report.eval.warnings import filtered
from concretize.report.page import Part, render
from concretize.report.table import Cell, Table, without_repeats
from concretize.report.text import counted, estimate, listed, one_line, paragraphs, times
from concretize.report.warnings import Caution
from concretize.stats.grades import UNGRADED, scores

_WORK_LEFT = ("unfinished", "missing_shards", "failed_calls", "missing_pairs")


def part(runs: list[Path], baseline_name: str | None, margin: float) -> Part:
    """Compares the runs' models. Two are called the same if their accuracies are within `margin`."""
    merged = merge(runs, keep_reruns_apart=True)
    subjects = merged.in_given_order
    baseline, found = _baseline(subjects, baseline_name), columns(merged)
    rows, confidence = changes(merged, baseline, found)
    warnings = [*_warnings(merged, baseline, rows), *filtered([one for one, _ in found if not one.pooled])]
    if not rows and not any(warning.code in _WORK_LEFT[:3] for warning in warnings):
        raise InputError(
            f"no model has a pair in common with {baseline.label} by formal or natural; evaluate them on the "
            "same file of pairs"
        )
    verdicts = [(row, verdict_of(row, margin, confidence)) for row in rows]
    # Unfiltered pairs lead, since a hardness filter counts against the model that it used.
    compared = [one for one in found if one[0].overall and any(row.set == one[0].name for row in rows)]
    column, items = min(compared or found, key=lambda one: bool(one[0].filtered_by))
    points = figures.curve_points(merged, subjects, items)
    summary: dict[str, Any] = {
        "headline": " ".join([headline(verdicts, column.name), *_ceiling(merged, items)]),
        "baseline": baseline.label,
        "complete": not any(warning.code in _WORK_LEFT for warning in warnings),
        "confidence": confidence,
        "margin": margin,
        "warnings": [warning.row() for warning in warnings],
        "comparisons": [_row(row, verdict) for row, verdict in verdicts],
        "curve": [asdict(point) for point in points],
    }
    drawn = {"differences": figures.forest(rows), "curve": figures.curve(points)}
    pictures = {name: picture for name, picture in drawn.items() if picture}
    flipped = {item for row in rows for one in row.methods.values() for item in (*one.fixed, *one.broken)}
    table = _table(verdicts, baseline, confidence)
    packed = browser.pack(merged, flipped, baseline) if flipped else None
    html = render(
        "compare.html",
        shown_as=SHOWN_AS,
        summary=summary,
        verdicts=[(row, verdict) for row, verdict in verdicts if row.overall],
        pictures=pictures,
        table=table,
        packed=packed,
    )
    files = table.files("comparison") | {"comparison.csv": _numbers(summary["comparisons"]).csv()}
    files |= {f"{name}.svg": picture.svg for name, picture in pictures.items()}
    sentences = [v.sentence for row, v in verdicts if row.overall and v.sentence not in summary["headline"]]
    notes = [
        table.caption,
        *sentences,
        summary["headline"],
        *(f"warning: {warning.text}" for warning in warnings),
    ]
    terminal = "\n\n".join([*_terminal(table), paragraphs(notes)])
    return Part("Better or worse?", html, summary, files, terminal, table, packed.chunks if packed else ())


def _baseline(subjects: list[Subject], name: str | None) -> Subject:
    labels = listed(repr(subject.label) for subject in subjects)
    if len(subjects) < 2:
        raise InputError(f"the runs hold one model, {labels}; give another model's run on the same pairs")
    if name is None:
        return subjects[0]
    found = [subject for subject in subjects if name in (subject.label, subject.key)] or [
        subject for subject in subjects if name in _other_names(subject)
    ]
    if len(found) != 1:
        raise InputError(
            f"--baseline {without_place(name)!r} names {counted(len(found), 'model')}; choose from {labels}"
        )
    return found[0]


def _ceiling(merged: Merged, items: list[PairInfo]) -> list[str]:
    """Names the models that miss next to nothing of their own calls, even with the failed ones counted wrong."""
    perfect = []
    for subject in merged.in_given_order:
        asked = filter(None, (merged.calls(subject, method, items) for method in COMPARED))
        lowest = (fmean(scores(statuses(calls), wrong=UNGRADED).values()) for calls in asked)
        perfect += [subject.label] if min(lowest, default=0) >= CEILING else []
    return [ladder_advice(perfect)] if perfect else []


def _other_names(subject: Subject) -> list[str]:
    runs = [name for run in subject.source.runs for name in (run.name, str(run.folder))]
    return [subject.use.key, subject.use.name, without_place(subject.use.name), *runs]


def _warnings(merged: Merged, baseline: Subject, rows: list[ModelChange]) -> Iterator[Caution]:
    yield from run_warnings.work_left(merged)
    asked = {method: merged.calls(baseline, method).keys() for method in COMPARED}
    for subject in merged.subjects:
        label = subject.label
        calls = (
            call for method in COMPARED for own in merged.calls(subject, method).values() for call in own
        )
        if failed := sum(call.status == "error" for call in calls):
            text = (
                f"{counted(failed, 'call')} to {label} failed. The command that made the run asks them again."
            )
            yield Caution("failed_calls", "Failed calls", text, label)
        if missing := {item for m in COMPARED for item in asked[m] - merged.calls(subject, m).keys()}:
            text = (
                f"{label} lacks a call by formal or natural on {counted(len(missing), 'pair')} that "
                f"{baseline.label} has. Evaluate both on the same pairs by the same methods."
            )
            yield Caution("missing_pairs", "Missing pairs", text, label)
        for method in (m for m in COMPARED if merged.calls(subject, m) and not asked[m]):
            text = (
                f"{baseline.label} was not asked by {method}, so {label} cannot be compared with it by that."
            )
            yield Caution("missing_pairs", "Missing pairs", text, baseline.label)
        if any(subject.source.prompts.get(m, own) != own for m, own in baseline.source.prompts.items()):
            text = (
                f"{label} and {baseline.label} had different prompts, so a change is not the model's alone."
            )
            yield Caution("different_prompts", "Different prompts", text, label)
    for reason in dict.fromkeys(row.dead for row in rows if row.overall and row.dead):
        yield Caution("dead_model", "Dead model", f"A model is not working: {reason}.")
    yield from run_warnings.settings(merged)


def _row(row: ModelChange, verdict: ChangeVerdict) -> dict[str, Any]:
    methods = row.methods
    return {
        **{
            name: getattr(row, name)
            for name in ("baseline", "model", "set", "pooled", "overall", "pairs", "dead")
        },
        **{name: asdict(methods[name].change) if name in methods else None for name in COMPARED},
        "gap": row.gap and asdict(row.gap),
        "tokens": row.tokens and row.tokens.row(),
        "tokens_estimated": row.tokens_estimated,
        "accuracy": {name: {"baseline": one.before, "model": one.after} for name, one in methods.items()},
        "flipped": {
            name: {"fixed": len(one.fixed), "broken": len(one.broken)} for name, one in methods.items()
        },
        **asdict(verdict),
    }


def _table(verdicts: list[tuple[ModelChange, ChangeVerdict]], baseline: Subject, confidence: float) -> Table:
    rows: list[list[Cell]] = []
    for row, verdict in verdicts:
        figures = [*(row.methods[name].change if name in row.methods else None for name in COMPARED), row.gap]
        texts = (estimate(figure, signed=True) for figure in figures)
        rows.append([row.model, row.set, verdict.verdict, row.pairs, *texts, times(row.tokens)])
    caption = (
        f"Each model minus {baseline.label}, in points, on the pairs that both answered; tokens are a ratio. The "
        f"intervals are corrected for their number: each is at {100 * confidence:.4g}%, so that all hold at 95%."
    )
    return Table(
        ["model", "set", "verdict", "pairs", *COMPARED, "gap", "tokens"], without_repeats(rows), 3, caption
    )


def _terminal(table: Table) -> Iterator[str]:
    """The table a model at a time, which is narrower."""
    starts = [i for i, row in enumerate(table.rows) if row[0]]
    for start, end in zip(starts, [*starts[1:], None], strict=False):
        rows = [row[1:] for row in table.rows[start:end]]
        yield Table(table.columns[1:], rows, 2, one_line(str(table.rows[start][0]))).terminal()


def _numbers(comparisons: list[dict[str, Any]]) -> Table:
    """The table for a spreadsheet: a row for each figure, as a fraction."""
    names, ends = ("baseline", "model", "set", "verdict", "pairs"), ("value", "low", "high")
    rows = [
        [*(row[name] for name in names), measure, *(row[measure][end] for end in ends)]
        for row in comparisons
        for measure in (*COMPARED, "gap", "tokens")
        if row[measure]
    ]
    return Table([*names, "measure", *ends], rows)
