"""Warnings for when a figure of an evaluation would mislead. Each has a `code` that a script can test."""

from collections import defaultdict
from collections.abc import Iterator

from concretize.models.address import without_place
from concretize.puzzles.methods import FORMAL, NATURAL
from concretize.report.eval import run_warnings
from concretize.report.eval.cells import MethodScores
from concretize.report.eval.columns import Column
from concretize.report.eval.gaps import Gap
from concretize.report.eval.load import Merged
from concretize.report.eval.measures import Measures, at_chance
from concretize.report.text import counted, listed, percent, points
from concretize.report.warnings import Caution
from concretize.stats.grades import could_change
from concretize.stats.intervals import direction
from concretize.stats.power import pairs_needed, smallest_gap

FEW = 30  # templates
WIDE = 0.2  # an interval's width
MANY = 0.1  # a share of replies
UNSETTLED_NAMES = {
    "failed": "failed calls",
    "cut_off": "cut-off replies",
    "format_error": "format errors",
    "undecided": "undecided grades",
}


def cautions(merged: Merged, measures: Measures) -> list[Caution]:
    """The gravest first."""
    checks = (_failed_calls, _at_chance, _cut_offs, _no_answer, _undecided, _few_pairs)
    return [
        *run_warnings.work_left(merged),
        *(
            found
            for check in checks
            for subject in measures.subjects
            for found in check(measures, subject.label)
        ),
        *filtered(measures.sets),
        *run_warnings.different_pairs(merged),
        *run_warnings.kept_apart(merged),
        *run_warnings.settings(merged),
        *run_warnings.bases(merged),
    ]


def doubts(gap: Gap) -> list[str]:
    """The kinds of unsettled call that could change what a gap says: each alone or, failing that, together."""
    kinds = [kind for kind in UNSETTLED_NAMES if kind in gap.bounds]
    alone = [kind for kind in kinds if could_change(gap.gap, gap.bounds[kind])]
    return alone or (kinds if could_change(gap.gap, gap.bounds.get("unsettled")) else [])


def _cells(measures: Measures, model: str) -> list[MethodScores]:
    return [cell for cell in measures.cells.values() if cell.model == model and not cell.pooled]


def _doubted(measures: Measures, model: str, kind: str) -> list[Gap]:
    """The model's gaps that calls of this kind put in doubt. A pool is named only if none of the sets is."""
    gaps = [gap for gap in measures.gaps.values() if gap.model == model and kind in doubts(gap)]
    return [gap for gap in gaps if not gap.pooled] or gaps


def _extremes(gaps: list[Gap], kind: str, treatment: str = "counted wrong") -> list[str]:
    return [
        f"On {gap.set} ({counted(found.in_a, 'call')} by formal and {found.in_b:,} by natural) the gap is "
        f"{points(gap.gap.value)} points with them {treatment}, {points(found.counted_right.value)} with them "
        f"counted right, and {points(found.lowest.value)} to {points(found.highest.value)} at the extremes."
        for gap in gaps
        if (found := gap.bounds[kind])
    ]


def _failed_calls(measures: Measures, model: str) -> Iterator[Caution]:
    if failed := [cell for cell in _cells(measures, model) if cell.error]:
        sentences = [
            f"{counted(sum(cell.error for cell in failed), 'call')} to {model} failed.",
            "A failed call is left out, not counted wrong; the command that made the run asks it again.",
            *_extremes(_doubted(measures, model, "failed"), "failed", "left out"),
        ]
        sets = tuple(dict.fromkeys(cell.set for cell in failed))
        yield Caution("failed_calls", "Failed calls", " ".join(sentences), model, sets)


def _at_chance(measures: Measures, model: str) -> Iterator[Caution]:
    found = [one for one in measures.sets if at_chance(measures.accuracy(model, one.name, FORMAL.name), one)]
    if found:
        scores = (_against_chance(measures.cells[model, one.name, FORMAL.name], one) for one in found)
        text = (
            f"{model} is at or near chance on formal: {listed(scores)}. A gap says nothing about wording "
            "until the model solves the formal problems. Try a smaller size or a stronger model."
        )
        yield Caution("at_chance", "At chance", text, model, tuple(column.name for column in found))


def _against_chance(cell: MethodScores, column: Column) -> str:
    score = f"{cell.correct:,} of {cell.replies:,} right on {column.name}"
    if column.chance is None:
        return score
    return f"{score} (a guess scores {'under 0.1' if column.chance < 0.001 else percent(column.chance)}%)"


def _cut_offs(measures: Measures, model: str) -> Iterator[Caution]:
    if gaps := _doubted(measures, model, "cut_off"):
        sentences = [
            f"Replies cut off by the token cap could explain or hide the gap of {model}.",
            *_extremes(gaps, "cut_off"),
            "Raise --max-tokens: only those calls are asked again.",
        ]
        yield Caution(
            "cut_off", "Cut-off replies", " ".join(sentences), model, tuple(gap.set for gap in gaps)
        )


def _no_answer(measures: Measures, model: str) -> Iterator[Caution]:
    """Format errors that could change a gap, and other methods whose accuracy is mostly about form or length."""
    sentences, own = [], _cells(measures, model)
    if gaps := _doubted(measures, model, "format_error"):
        sentences += [
            f"Format errors could explain or hide the gap of {model}.",
            *_extremes(gaps, "format_error"),
        ]
    in_gap = (FORMAL.name, NATURAL.name) if any(gap.model == model for gap in measures.gaps.values()) else ()
    for method in (method for method in measures.methods if method not in in_gap):
        cells = [cell for cell in own if cell.method == method]
        replies = sum(cell.replies for cell in cells)
        counts = {
            "broke the format": sum(cell.format_error for cell in cells),
            "were cut off": sum(cell.truncated for cell in cells),
        }
        if faults := [f"{n:,} {fault}" for fault, n in counts.items() if n > max(1, MANY * replies)]:
            sentences.append(f"Of {replies:,} replies of {model} by {method}, {listed(faults)}.")
    if sentences:
        text = " ".join([*sentences, "A reply with no answer to grade counts as not correct."])
        yield Caution("no_answer", "No answer", text, model, tuple(gap.set for gap in gaps))


def _undecided(measures: Measures, model: str) -> Iterator[Caution]:
    """Raised when the undecided grades could move an accuracy out of its interval."""
    found = [
        cell
        for cell in _cells(measures, model)
        if cell.undecided
        and not (cell.accuracy and cell.accuracy.low <= cell.lowest <= cell.highest <= cell.accuracy.high)
    ]
    if found:
        ranges = (
            f"{percent(cell.lowest)}% to {percent(cell.highest)}% by {cell.method} on {cell.set}"
            for cell in found
        )
        text = (
            f"Z3 reached its limit on {counted(sum(cell.undecided for cell in found), 'reply', 'replies')} of "
            f"{model}. They are left out, as no fault of the model. Its accuracy could be {listed(ranges)}."
        )
        yield Caution(
            "undecided", "Undecided grades", text, model, tuple(dict.fromkeys(c.set for c in found))
        )


def _few_pairs(measures: Measures, model: str) -> Iterator[Caution]:
    """Only where the headline's gap is unclear, or, with no gap, where its accuracies rest on few templates."""
    for column in (column for column in measures.columns if column.overall):
        if row := measures.gaps.get((model, column.name)):
            pairs, templates = row.pairs, row.gap.n
            if direction(row.gap) or row.gap.high - row.gap.low <= WIDE:
                continue
        else:
            cells = (measures.cells.get((model, column.name, method)) for method in measures.methods)
            pairs, templates = max(
                ((c.pairs, c.accuracy.n) for c in cells if c and c.accuracy), default=(0, FEW)
            )
            if templates >= FEW:
                continue
        size = counted(pairs, "pair") + (
            f" from {counted(templates, 'template')}" if templates < pairs else ""
        )
        reach = smallest_gap(templates)
        missed = "any gap" if reach is None else f"a gap under {100 * reach:.0f} points"
        text = (
            f"{model} has {size} in {column.name}. With so few, {missed} is easily missed; to detect 10 points "
            f"can take {pairs_needed(0.1)} independent pairs. Read the intervals, not the estimates."
        )
        yield Caution("few_pairs", "Too few pairs", text, model, (column.name,))


def filtered(columns: list[Column]) -> Iterator[Caution]:
    by_solver = defaultdict(list)
    for column in columns:
        for solver in column.filtered_by:
            by_solver[solver].append(column.name)
    # A set that is kept apart has its run's name at the end, after `unfiltered`.
    samples = {
        one.name.replace(" unfiltered", "", 1): one.name for one in columns if " unfiltered" in one.name
    }
    for solver, sets in by_solver.items():
        twins = [samples[name] for name in sets if name in samples]
        advice = f"Compare with {listed(twins)}." if twins else "Measure an unfiltered sample beside them."
        text = (
            f"The pairs of {listed(sets)} were kept by a hardness filter, because {without_place(solver)} failed their "
            "stories. That selection inflates its gap and every mitigation's gain, and, less so, those of "
            f"any model that errs alike. The filter's own rollouts are not reused here. {advice}"
        )
        yield Caution("filtered", "Filtered for hardness", text, solver, tuple(sets))
