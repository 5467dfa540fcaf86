"""Warnings about the runs themselves: what they lack, and where they could not be joined."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from concretize.models.address import without_place
from concretize.report.eval.load import Merged, Subject
from concretize.report.text import counted, listed
from concretize.report.warnings import Caution, missing_shards_warning, model_warnings, unfinished_warning
from concretize.runs.model_use import sampled_alike


def work_left(merged: Merged) -> Iterator[Caution]:
    """Calls that were never made, and shards that were not given."""
    for run in merged.runs:
        if run.pending:
            yield unfinished_warning(
                f"The run {run.name}" if len(merged.runs) > 1 else "The run", run.pending
            )
    lacking = defaultdict(list)
    for subject in merged.subjects:
        if missing := subject.source.missing_shards:
            lacking[tuple(missing)].append(subject.label)
    for absent, models in lacking.items():
        yield missing_shards_warning(listed(models), absent, models[0] if len(models) == 1 else None)


def different_pairs(merged: Merged) -> Iterator[Caution]:
    asked = [
        {item for method in merged.methods for item in merged.calls(subject, method)}
        for subject in merged.subjects
    ]
    sets = [
        name
        for name, items in merged.sets.items()
        if len({frozenset(seen.intersection(items.values())) for seen in asked if seen}) > 1
    ]
    if sets:
        text = (
            f"The models were not all measured on the same pairs of {listed(sets)}, so their accuracies are "
            "not directly comparable. Each difference still uses only the pairs that have both sides."
        )
        yield Caution("different_pairs", "Different pairs", text, sets=tuple(sets))


def kept_apart(merged: Merged) -> Iterator[Caution]:
    seen = set()
    for subject in merged.subjects:
        if subject.use.key in seen:
            text = (
                f"{without_place(subject.use.key)} was run again with other sampling settings, weights or "
                f"prompts. Those results are kept apart, as {subject.label}."
            )
            yield Caution("different_settings", "Different settings", text, subject.label)
        seen.add(subject.use.key)
        if others := subject.source.other_names:
            text = (
                f"The shards of {subject.label} came from {len(others) + 1} servers, taken to be one model."
            )
            yield Caution("several_servers", "Several servers", text, subject.label)
    for label, items in merged.sets.items():
        if (name := next(iter(items.values())).set_name) != label:
            text = (
                f"Two runs have a set named {name}, but its pairs were told or chosen differently. "
                f"They are kept apart, the later as {label}."
            )
            yield Caution("different_sets", "Different sets", text, sets=(name, label))
    if repeats := merged.merger.repeats:
        text = (
            f"{counted(repeats, 'result')} repeated a call that an earlier row holds "
            f"({merged.merger.disputed:,} with another grade). Each call counts once, as the first run given "
            "has it. To set two runs of one model side by side, use concretize compare."
        )
        yield Caution("repeated_calls", "Repeated calls", text)


def samples_of(merged: Merged) -> dict[Subject, int]:
    """The most replies that each model gave to one prompt."""
    most: Counter[Subject] = Counter()
    for subject in merged.subjects:
        for method in merged.methods:
            most[subject] = max([most[subject], *map(len, merged.calls(subject, method).values())])
    return most


def settings(merged: Merged) -> Iterator[Caution]:
    samples = samples_of(merged)
    for subject in merged.subjects:
        yield from model_warnings(subject.use, subject.label, samples[subject])


def bases(merged: Merged) -> Iterator[Caution]:
    for subject in merged.subjects:
        if subject.use.trained_from and subject.base is None:
            text = (
                f"{subject.label} was trained from {without_place(subject.use.ancestors[0])}, which is not in "
                "this report. Add that model's run on the same pairs to see what training gained."
            )
            yield Caution("missing_base", "No base model", text, subject.label)
        elif subject.base and not sampled_alike(subject.use, subject.base.use):
            text = (
                f"{subject.label} and its base {subject.base.label} were sampled with different settings, so "
                "its gains are not from training alone."
            )
            yield Caution("different_settings", "Different settings", text, subject.label)
