"""Warnings for when a figure of an evaluation would mislead. Each has a `code` that a script can test."""

from collections import defaultdict
from collections.abc import Iterator

from concretize.models.address import without_place
from concretize.puzzles.methods import FORMAL, NATURAL
from concretize.report.eval import run_warnings
from concretize.report.eval.cells import MethodScores
from concretize.report.eval.columns import Column
from concretize.report.eval.gaps import Gap
from concretize.report.eval.load import Merged, Subject
from concretize.report.eval.measures import Measures, at_chance
from concretize.report.text import counted, listed, percent, points
from concretize.report.warnings import Caution, telling_names_warning
from concretize.stats.grades import could_change
from concretize.stats.intervals import direction
from concretize.stats.power import pairs_needed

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
    """Every warning of an evaluation, the gravest first."""
    checks = (_failed_calls, _at_chance, _cut_offs, _no_answer, _undecided, _few_pairs)
    return [
        *run_warnings.work_left(merged),
        *(found for check in checks for subject in measures.subjects for found in check(measures, subject)),
        *filtered(measures.sets),
        *_identical_rollouts(merged),
        *telling_names_warning((item.set, item.telling_name) for item in merged.items),
        *run_warnings.different_pairs(merged),
        *run_warnings.kept_apart(merged),
        *run_warnings.settings(merged),
        *run_warnings.bases(merged),
    ]


def doubts(gap: Gap) -> list[str]:
    """The kinds of call without a usable answer that could change what a gap says, alone or else together."""
    kinds = [kind for kind in UNSETTLED_NAMES if kind in gap.bounds]
    alone = [kind for kind in kinds if could_change(gap.gap, gap.bounds[kind])]
    return alone or (kinds if could_change(gap.gap, gap.bounds.get("unsettled")) else [])


def _cells(measures: Measures, model: str) -> list[MethodScores]:
    return [cell for cell in measures.cells.values() if cell.model == model and not cell.pooled]


def _doubted(measures: Measures, model: str, kind: str) -> list[Gap]:
    """The model's gaps that calls of this kind could change: those of sets or, if there are none, of pools."""
    gaps = [gap for gap in measures.gaps.values() if gap.model == model and kind in doubts(gap)]
    return [gap for gap in gaps if not gap.pooled] or gaps


def _extremes(gaps: list[Gap], kind: str, treatment: str = "counted wrong") -> list[str]:
    sentences = []
    for gap in gaps:
        found = gap.bounds[kind]
        ends = {direction(found.lowest), direction(found.highest)}
        sentences.append(
            f"On {gap.set} ({counted(found.in_a, 'call')} by formal and {found.in_b:,} by natural) the gap is "
            f"{points(gap.gap.value)} points with them {treatment}, {points(found.counted_right.value)} with them "
            f"counted right, and {points(found.lowest.value)} to {points(found.highest.value)} at the extremes"
            + (", which decides whether it is clear of zero." if len(ends) > 1 else ".")
        )
    return sentences


def _accuracy_ranges(cells: list[MethodScores]) -> str:
    """The accuracies that calls with no grade could move out of their intervals, with their bounds."""
    return listed(
        f"{percent(cell.lowest)}% to {percent(cell.highest)}% by {cell.method} on {cell.set}"
        for cell in cells
        if cell.accuracy and not cell.accuracy.low <= cell.lowest <= cell.highest <= cell.accuracy.high
    )


def _failed_calls(measures: Measures, subject: Subject) -> Iterator[Caution]:
    model = subject.label
    if failed := [cell for cell in _cells(measures, model) if cell.error]:
        ranges = _accuracy_ranges(failed)
        sentences = [
            f"{counted(sum(cell.error for cell in failed), 'call')} to {model} failed.",
            "A failed call is left out, not counted wrong; the command that made the run asks it again.",
            *([f"Counted wrong or right, its accuracy is {ranges}."] if ranges else []),
            *_extremes(_doubted(measures, model, "failed"), "failed", "left out"),
        ]
        sets = tuple(dict.fromkeys(cell.set for cell in failed))
        yield Caution("failed_calls", "Failed calls", " ".join(sentences), model, sets)


def _at_chance(measures: Measures, subject: Subject) -> Iterator[Caution]:
    model = subject.label
    found = [one for one in measures.sets if at_chance(measures.accuracy(model, one.name, FORMAL.name), one)]
    if found:
        cells = [measures.cells[model, one.name, FORMAL.name] for one in found]
        answered = 2 * sum(cell.correct + cell.wrong for cell in cells) >= sum(cell.replies for cell in cells)
        text = (
            f"{model} is at or near chance on formal: {listed(map(_against_chance, cells, found))}. A gap says "
            "nothing about wording until the model solves the formal problems. "
        ) + ("Try a smaller size or a stronger model." if answered else "Most of its replies have no answer.")
        yield Caution("at_chance", "At chance", text, model, tuple(column.name for column in found))


def _against_chance(cell: MethodScores, column: Column) -> str:
    score = f"{cell.correct:,} of {cell.replies:,} right on {column.name}"
    if column.chance is None:
        return score
    return f"{score} (a guess scores {'under 0.1' if column.chance < 0.001 else percent(column.chance)}%)"


def _cut_offs(measures: Measures, subject: Subject) -> Iterator[Caution]:
    model = subject.label
    if gaps := _doubted(measures, model, "cut_off"):
        sentences = [
            f"Replies cut off by the token cap or a filter could explain or hide the gap of {model}.",
            *_extremes(gaps, "cut_off"),
            "Read a few. Unless they go round in circles, raise --max-tokens: only the calls that reached the "
            "cap are asked again.",
        ]
        yield Caution(
            "cut_off", "Cut-off replies", " ".join(sentences), model, tuple(gap.set for gap in gaps)
        )


def _no_answer(measures: Measures, subject: Subject) -> Iterator[Caution]:
    """Warns of format errors that could change a gap, and of other methods with many unanswered replies."""
    model = subject.label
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


def _undecided(measures: Measures, subject: Subject) -> Iterator[Caution]:
    """Warns when undecided grades could move an accuracy out of its interval, or leave it with none."""
    cells = [cell for cell in _cells(measures, subject.label) if cell.undecided]
    ranges = _accuracy_ranges(cells)
    if ranges or not all(cell.accuracy for cell in cells):
        text = (
            f"Z3 reached its limit on {counted(sum(cell.undecided for cell in cells), 'reply', 'replies')} of "
            f"{subject.label}. They are left out, as no fault of the model."
        ) + (f" Its accuracy could be {ranges}." if ranges else "")
        sets = tuple(dict.fromkeys(cell.set for cell in cells))
        yield Caution("undecided", "Undecided grades", text, subject.label, sets)


def _has_clear_result(measures: Measures, subject: Subject, column: Column) -> bool:
    """Whether the gap, the gap of one of the column's sets or the gain from training is clear of zero."""
    gap, gain = measures.gaps[subject.label, column.name], measures.training_gain(subject, column)
    found = [gap.gap, *(one.gap for one in measures.disagreeing(gap, column)), *([gain.gain] if gain else [])]
    return any(map(direction, found))


def _few_pairs(measures: Measures, subject: Subject) -> Iterator[Caution]:
    """Warns when the headline has no clear result and a wide interval, or has no gap and few templates."""
    model = subject.label
    for column in (column for column in measures.columns if column.overall):
        if row := measures.gaps.get((model, column.name)):
            pairs, templates = row.pairs, row.gap.n
            if _has_clear_result(measures, subject, column) or row.gap.high - row.gap.low <= WIDE:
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
        doubt = (
            f"the gap could be {points(row.gap.low)} to {points(row.gap.high)} points"
            if row
            else "the intervals are wide"
        )
        text = (
            f"{model} has {size} in {column.name}. With so few, {doubt}; to detect "
            f"10 points can take {pairs_needed(0.1)} independent pairs. Read the intervals, not the estimates."
        )
        yield Caution("few_pairs", "Too few pairs", text, model, (column.name,))


def _identical_rollouts(merged: Merged) -> Iterator[Caution]:
    sets = tuple(
        dict.fromkeys(
            item.set
            for item in merged.items
            if (hard := item.difficulty) and hard.filtered and hard.temperature == 0 and hard.rollouts > 1
        )
    )
    if sets:
        text = (
            f"The pairs of {listed(sets)} were kept as hard on rollouts at temperature 0, which are probably "
            "copies of one reply. Read 'hard' as 'missed once'."
        )
        yield Caution("repeated_rollouts", "Rollouts at temperature 0", text, sets=sets)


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
