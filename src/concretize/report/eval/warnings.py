"""Plain warnings, for when a number would mislead. Each has a `code` that a script can test."""

from collections import defaultdict
from collections.abc import Iterator

from concretize.report.eval.columns import Column
from concretize.report.eval.load import Merged
from concretize.report.eval.measures import Cell, Gap, Measures
from concretize.report.text import counted, listed, percent, points
from concretize.report.warnings import Caution as Caution
from concretize.stats.intervals import direction
from concretize.stats.power import pairs_needed, smallest_gap

FEW = 30  # templates
WIDE = 0.2  # an interval's width
FLOOR = 0.05  # an accuracy
MANY = 0.1  # a share of replies


def cautions(merged: Merged, measures: Measures) -> list[Caution]:
    """The gravest first."""
    return [
        *_unfinished(merged, measures),
        *_missing_shards(merged),
        *_at_chance(measures),
        *_cut_offs(measures),
        *_few_pairs(measures),
        *_filtered(measures),
        *_unread(measures),
        *_different_pairs(merged),
        *_kept_apart(merged),
        *_settings(merged),
    ]


def at_chance(measures: Measures, model: str, column: Column) -> bool:
    """Whether `formal` cannot be told from guessing, or is so near zero that a gap has no room to show."""
    cell = measures.cells.get((model, column.name, "formal"))
    if cell is None or cell.accuracy is None:
        return False
    score, chance = cell.accuracy, column.chance or 0
    # Two right out of two cannot be told from a lucky guess either, but that is for lack of pairs.
    return score.value < FLOOR or (score.low <= chance and score.value <= (1 + chance) / 2)


def rests_on_cut_offs(gap: Gap) -> bool:
    """Whether finishing the replies could change the verdict, or move the gap by a quarter and two points."""
    if gap.cut_off is None:
        return False
    lowest, highest = gap.cut_off.lowest, gap.cut_off.highest
    swing = highest.value - lowest.value
    return direction(lowest) != direction(highest) or swing >= max(0.02, abs(gap.gap.value) / 4)


def _cells(measures: Measures, model: str) -> list[Cell]:
    return [cell for cell in measures.cells.values() if cell.model == model and not cell.pooled]


def _unfinished(merged: Merged, measures: Measures) -> Iterator[Caution]:
    for run, pending in merged.pending.items():
        if pending:
            name = f"The run {run}" if len(merged.runs) > 1 else "The run"
            text = (
                f"{name} still lacks an answer to {counted(pending, 'call')}, so its figures "
                "will change. The command that made it continues it."
            )
            yield Caution("unfinished", "Unfinished", text)
    for subject in measures.subjects:
        if failed := [cell for cell in _cells(measures, subject.label) if cell.error]:
            text = (
                f"{counted(sum(cell.error for cell in failed), 'call')} to {subject.label} failed. "
                "A failed call is left out, not counted wrong; the command that made the run asks it again."
            )
            sets = tuple(dict.fromkeys(cell.set for cell in failed))
            yield Caution("failed_calls", "Failed calls", text, subject.label, sets)


def _missing_shards(merged: Merged) -> Iterator[Caution]:
    given = defaultdict(set)
    for subject in merged.subjects:
        for part, parts in sorted(subject.shards):
            given[subject.label, parts].add(part)
    lacking = defaultdict(list)
    for (model, parts), have in given.items():
        if len(have) < parts:
            lacking[parts, tuple(sorted(have))].append(model)
    for (parts, present), models in lacking.items():
        absent = [
            f"{part}/{parts}" for part in range(1, min(parts, 12 + len(present)) + 1) if part not in present
        ]
        more = parts - len(present) - len(absent)
        text = (
            f"This report has {len(present)} of the {parts} shards of {listed(models)}, and lacks "
            f"{listed([*absent, f'{more:,} more'] if more > 0 else absent)}. Give every shard's folder to "
            "concretize report."
        )
        yield Caution("missing_shards", "Missing shards", text)


def _at_chance(measures: Measures) -> Iterator[Caution]:
    for model in (subject.label for subject in measures.subjects):
        if found := [column for column in measures.sets if at_chance(measures, model, column)]:
            scores = (
                _against_chance(measures.cells[model, column.name, "formal"], column) for column in found
            )
            text = (
                f"{model} is at or near chance on formal: {listed(scores)}. A gap says nothing about wording "
                "until the model solves the formal problems. Try a smaller size or a stronger model."
            )
            yield Caution("at_chance", "At chance", text, model, tuple(column.name for column in found))


def _against_chance(cell: Cell, column: Column) -> str:
    score = f"{cell.correct:,} of {cell.replies:,} right on {column.name}"
    if column.chance is None:
        return score
    return f"{score} (a guess scores {'under 0.1' if column.chance < 0.001 else percent(column.chance)}%)"


def _cut_offs(measures: Measures) -> Iterator[Caution]:
    for model in (subject.label for subject in measures.subjects):
        gaps = [gap for gap in measures.gaps.values() if gap.model == model and rests_on_cut_offs(gap)]
        if gaps := [gap for gap in gaps if not gap.pooled] or gaps:
            text = (
                f"Replies cut off by the token cap could explain or hide the gap of {model}. "
                f"{' '.join(map(_bounds, gaps))} Raise --max-tokens: only those calls are asked again."
            )
            yield Caution("cut_off", "Cut-off replies", text, model, tuple(gap.set for gap in gaps))


def _bounds(gap: Gap) -> str:
    cut = gap.cut_off
    assert cut is not None
    return (
        f"On {gap.set} ({cut.formal:,} formal and {cut.natural:,} natural cut off) it is "
        f"{points(gap.gap.value)} points with them counted wrong, {points(cut.counted_right.value)} with them "
        f"counted right, and {points(cut.lowest.value)} to {points(cut.highest.value)} at the extremes."
    )


def _few_pairs(measures: Measures) -> Iterator[Caution]:
    sizes = defaultdict(list)
    for cell in measures.cells.values():
        if not cell.pooled and cell.accuracy and cell.accuracy.n < FEW:
            sizes[cell.set].append(cell.accuracy.n)
    for row in measures.gaps.values():
        gap = row.gap
        if not row.pooled and (gap.n < FEW or (not direction(gap) and gap.high - gap.low > WIDE)):
            sizes[row.set].append(gap.n)
    if sizes:
        fewest = {name: min(counts) for name, counts in sizes.items()}
        most = max(fewest.values())
        reach = smallest_gap(most)
        missed = "any gap" if reach is None else f"a gap under {100 * reach:.0f} points"
        text = (
            f"There are too few pairs in {listed(f'{name} ({n})' for name, n in fewest.items())}. With "
            f"{most}, {missed} is easily missed; to detect 10 points can take {pairs_needed(0.1)} "
            "independent pairs. Read the intervals, not the estimates."
        )
        yield Caution("few_pairs", "Too few pairs", text, sets=tuple(fewest))


def _filtered(measures: Measures) -> Iterator[Caution]:
    by_solver = defaultdict(list)
    for column in measures.sets:
        for solver in column.filtered_by:
            by_solver[solver].append(column.name)
    # A set that is kept apart has its run's name at the end, after `unfiltered`.
    samples = {
        one.name.replace(" unfiltered", "", 1): one.name for one in measures.sets if " unfiltered" in one.name
    }
    for solver, sets in by_solver.items():
        twins = [samples[name] for name in sets if name in samples]
        advice = f"Compare with {listed(twins)}." if twins else "Measure an unfiltered sample beside them."
        text = (
            f"The pairs of {listed(sets)} were kept by a hardness filter, because {solver} failed their "
            "stories. That selection inflates its gap and every mitigation's gain, and, less so, those of "
            f"any model that errs alike. The filter's own rollouts are not reused here. {advice}"
        )
        yield Caution("filtered", "Filtered for hardness", text, solver, tuple(sets))


def _unread(measures: Measures) -> Iterator[Caution]:
    """Methods whose accuracy says more about the form or length of replies than about reasoning."""
    for model in (subject.label for subject in measures.subjects):
        shares, own = [], _cells(measures, model)
        for method in measures.methods:
            cells = [cell for cell in own if cell.method == method]
            replies = sum(cell.replies for cell in cells)
            counts = {"broke the format": sum(cell.format_error for cell in cells)}
            if method not in ("formal", "natural") or not measures.gaps:
                counts["were cut off"] = sum(cell.truncated for cell in cells)
            faults = [f"{n:,} of {replies:,} {fault}" for fault, n in counts.items() if n > MANY * replies]
            shares += [f"by {method}, {listed(faults)}"] if faults else []
        if shares:
            text = f"Many replies of {model} gave no answer to grade, and count as not correct: "
            yield Caution("no_answer", "No answer", text + "; ".join(shares) + ".", model)


def _different_pairs(merged: Merged) -> Iterator[Caution]:
    asked = {
        subject: {item for method in merged.methods for item in merged.of(subject, method)}
        for subject in merged.subjects
    }
    sets = [
        name
        for name, items in merged.sets.items()
        if len({frozenset(seen.intersection(items.values())) for seen in asked.values() if seen}) > 1
    ]
    if sets:
        text = (
            f"The models were not all measured on the same pairs of {listed(sets)}, so their accuracies are "
            "not directly comparable. Each gap and gain still uses only the pairs that have both sides."
        )
        yield Caution("different_pairs", "Different pairs", text, sets=tuple(sets))


def _kept_apart(merged: Merged) -> Iterator[Caution]:
    for subject in merged.subjects:
        if subject.label != subject.use.name:
            text = (
                f"{subject.use.name} was run again with other sampling settings, weights or prompts. Those "
                f"results are kept apart, as {subject.label}."
            )
            yield Caution("different_settings", "Different settings", text, subject.label)
        if subject.other_names:
            text = f"Shards answered by {listed(subject.other_names)} are taken to be from {subject.label}."
            yield Caution("several_servers", "Several servers", text, subject.label)
    for label, items in merged.sets.items():
        if (name := next(iter(items.values())).pair.set_name) != label:
            text = (
                f"Two runs have a set named {name}, but its pairs were told or chosen differently. "
                f"They are kept apart, the later as {label}."
            )
            yield Caution("different_sets", "Different sets", text, sets=(name, label))
    if merged.repeats:
        text = (
            f"{counted(merged.repeats, 'result')} repeated a call that an earlier row holds "
            f"({merged.disputed:,} with another grade). Each call counts once, as the first run given has it."
        )
        yield Caution("repeated_calls", "Repeated calls", text)


def _settings(merged: Merged) -> Iterator[Caution]:
    for subject in merged.subjects:
        use = subject.use
        if use.dropped:
            text = f"The server of {subject.label} refused or ignores {listed(use.dropped)}."
            yield Caution("dropped_settings", "Settings not used", text, subject.label)
        if use.trained_from and subject.base is None:
            text = (
                f"{subject.label} was trained from {use.trained_from}, which is not in this report. Add that "
                "model's run on the same pairs to see what training gained."
            )
            yield Caution("missing_base", "No base model", text, subject.label)
        elif subject.base and not subject.sampled_like(subject.base):
            text = (
                f"{subject.label} and its base {subject.base.label} were sampled with different settings, so "
                "its gains are not from training alone."
            )
            yield Caution("different_settings", "Different settings", text, subject.label)
