"""The paired differences between a model and the baseline: the rows of `comparisons` in summary.json.

A row uses only the pairs that both models have a grade for, by every method that they share, so its gap is its
`formal` minus its `natural`. All the intervals of a comparison hold together with a chance of 95%.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import fmean

from concretize.puzzles.methods import FORMAL, NATURAL
from concretize.report.eval.cells import SetRow, rate
from concretize.report.eval.columns import Column
from concretize.report.eval.gaps import difference, shared_scores, token_ratio
from concretize.report.eval.load import Calls, Merged, PairInfo, Subject, statuses, template_of
from concretize.report.eval.measures import at_chance
from concretize.stats.grades import UNANSWERED, UNGRADED, Bounds, bounds, clustered, mostly_unanswered
from concretize.stats.intervals import Difference, Interval, corrected

COMPARED = (FORMAL.name, NATURAL.name)


@dataclass(frozen=True)
class MethodChange:
    """The change in one method's accuracy, from `before` (the baseline's) to `after`.

    `fixed` and `broken` are the pairs that flipped; a pair is right if more than half of its samples are.
    `discordance` is the mean squared change of a template's score. `ungraded` bounds the change over failed
    calls, and `unanswered` over cut-off replies and format errors.
    """

    change: Difference
    before: float
    after: float
    fixed: list[PairInfo]
    broken: list[PairInfo]
    discordance: float
    ungraded: Bounds | None
    unanswered: Bounds | None


@dataclass(frozen=True)
class ModelChange(SetRow):
    """`model` minus `baseline` on one set. `tokens` is the model's completion tokens over the baseline's.

    `dead` says why one of the two cannot be judged.
    """

    baseline: str
    overall: bool
    pairs: int
    methods: dict[str, MethodChange]
    gap: Difference | None
    tokens: Interval | None
    tokens_estimated: bool
    dead: str | None


@dataclass(frozen=True)
class _Match:
    """The calls of the baseline and a model on one column, by the methods that both were asked by."""

    subject: Subject
    column: Column
    before: dict[str, Calls]
    after: dict[str, Calls]
    items: list[PairInfo]


def changes(
    merged: Merged, baseline: Subject, columns: list[tuple[Column, list[PairInfo]]]
) -> tuple[list[ModelChange], float]:
    """A row for each model and column, and the corrected confidence that their intervals have."""
    matches = [
        match
        for subject in merged.in_given_order
        for column, items in columns
        if subject is not baseline and (match := _match(merged, baseline, subject, column, items))
    ]
    # A row has an interval for each method, one for tokens and, with both methods, one for the gap.
    confidence = corrected(sum(2 * len(match.after) for match in matches))
    return [_row(match, baseline, confidence) for match in matches], confidence


def _match(
    merged: Merged, baseline: Subject, subject: Subject, column: Column, items: list[PairInfo]
) -> _Match | None:
    asked = {method: calls for method in COMPARED if (calls := merged.calls(baseline, method, items))}
    after = {method: calls for method in asked if (calls := merged.calls(subject, method, items))}
    before = {method: asked[method] for method in after}
    if not after or not (shared := list(shared_scores(*before.values(), *after.values())[0])):
        return None
    return _Match(subject, column, before, after, shared)


def _row(match: _Match, baseline: Subject, confidence: float) -> ModelChange:
    found = shared_scores(*match.before.values(), *match.after.values())
    before, after = (
        dict(zip(match.after, side, strict=False)) for side in (found, found[len(match.after) :])
    )
    methods = {
        method: _method_change(match, method, before[method], after[method], confidence) for method in after
    }
    calls_before, calls_after = (
        {item: [call for calls in side.values() for call in calls[item]] for item in match.items}
        for side in (match.before, match.after)
    )
    dead = _no_answers(match.subject, match.after) or _no_answers(baseline, match.before)
    if at_chance(rate(next(iter(after.values()))), match.column):
        dead = dead or f"{match.subject.label} is at or near chance on {next(iter(after))}"
    return ModelChange(
        model=match.subject.label,
        set=match.column.name,
        pooled=match.column.pooled,
        baseline=baseline.label,
        overall=match.column.overall,
        pairs=len(match.items),
        methods=methods,
        gap=_gap_change(before, after, confidence) if len(methods) == len(COMPARED) else None,
        tokens=token_ratio(calls_after, calls_before, confidence),
        tokens_estimated=any(
            call.tokens_estimated
            for side in (calls_before, calls_after)
            for own in side.values()
            for call in own
        ),
        dead=dead,
    )


def _method_change(
    match: _Match, method: str, before: dict[PairInfo, float], after: dict[PairInfo, float], confidence: float
) -> MethodChange:
    grades = statuses(match.after[method]), statuses(match.before[method])
    by_template = clustered({item: after[item] - before[item] for item in after}, template_of).values()
    return MethodChange(
        change=difference(after, before, confidence),
        before=fmean(before.values()),
        after=fmean(after.values()),
        fixed=[item for item in after if before[item] <= 0.5 < after[item]],
        broken=[item for item in after if after[item] <= 0.5 < before[item]],
        # One imagined flip, so that a small sample with none does not promise too much.
        discordance=(1 + sum(fmean(own) ** 2 for own in by_template)) / (1 + len(by_template)),
        ungraded=bounds(*grades, UNGRADED, cluster=template_of, confidence=confidence),
        unanswered=bounds(*grades, UNANSWERED, cluster=template_of, confidence=confidence),
    )


_ScoresByMethod = Mapping[str, Mapping[PairInfo, float]]


def _gap_change(before: _ScoresByMethod, after: _ScoresByMethod, confidence: float) -> Difference:
    """The change in the gap. A pair's gap runs from -1 to 1, so it is scaled to run from 0 to 1, and back."""
    old, new = (
        {item: (1 + score - side[NATURAL.name][item]) / 2 for item, score in side[FORMAL.name].items()}
        for side in (before, after)
    )
    half = difference(new, old, confidence)
    return replace(half, value=2 * half.value, low=2 * half.low, high=2 * half.high)


def _no_answers(subject: Subject, calls: dict[str, Calls]) -> str | None:
    for method, by_pair in calls.items():
        if mostly_unanswered(statuses(by_pair)):
            return f"most replies of {subject.label} by {method} have no answer to grade"
    return None
