"""The paired differences of an evaluation: the rows of `gaps` and `gains` in summary.json.

Each uses only the pairs that have a grade on both sides.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter
from statistics import fmean

from concretize.puzzles.methods import FORMAL, FORMAL_AS_TOLD, METHODS, NATURAL
from concretize.report.eval.cells import SetRow, graded, means
from concretize.report.eval.load import CAUSES, Calls, PairInfo, statuses, template_of
from concretize.stats.grades import (
    UNSETTLED,
    Bounds,
    bounds,
    could_change,
    matched,
    mostly_unanswered,
    scores,
)
from concretize.stats.intervals import Difference, Interval, paired, ratio

# The kinds of call that get bounds, by their names in summary.json.
BOUNDED = {
    "cut_off": ("truncated",),
    "format_error": ("format_error",),
    "failed": ("error",),
    "undecided": ("undecided",),
    "unsettled": UNSETTLED,
}


@dataclass(frozen=True)
class GapSplit:
    """A gap's two parts: `logical_form` is `formal` minus `formal-as-told`, and `wording` is the rest.

    `could_be` is as in `Gain`, for `logical_form`.
    """

    logical_form: Difference
    wording: Difference
    pairs: int
    could_be: list[float] | None


@dataclass(frozen=True)
class Gap(SetRow):
    """Accuracy by `formal` minus accuracy by `natural`, on the pairs that have both.

    The `causes` add up to the gap, and `tokens` is `natural` over `formal`. For the check in CI, `corrected` is
    the gap with its interval corrected for the number of rows, and `corrected_highest` is the same with every
    call that has no usable answer counted in favour of a gap.
    """

    gap: Difference
    pairs: int
    formal: float
    natural: float
    at_chance: bool
    mostly_unanswered: bool
    corrected: Difference
    corrected_highest: Difference
    bounds: dict[str, Bounds]
    causes: dict[str, Difference]
    split: GapSplit | None
    tokens: Interval | None
    tokens_estimated: bool


@dataclass(frozen=True)
class Gain(SetRow):
    """What a method or training adds on stories: `model` by `method`, minus `baseline` by `natural`.

    The baseline is the model itself, or its base. `after` and `before` are the two accuracies. If calls with no
    usable answer could change the conclusion, `could_be` has the lowest and highest gain that they allow.
    """

    method: str
    baseline: str
    gain: Difference
    pairs: int
    before: float
    after: float
    could_be: list[float] | None


def difference(
    a: Mapping[PairInfo, float], b: Mapping[PairInfo, float], confidence: float = 0.95
) -> Difference:
    """The paired difference `a` minus `b`. They must have a pair in common."""
    found = paired(*matched(a, b, template_of), confidence)
    assert found is not None
    return found


def token_ratio(a: Calls, b: Calls, confidence: float = 0.95) -> Interval | None:
    """Completion tokens of `a` over those of `b`."""
    sides = (means(graded(calls), attrgetter("completion_tokens")) for calls in (a, b))
    return ratio(*matched(next(sides), next(sides), template_of), confidence)


def shared_scores(*sides: Calls) -> list[dict[PairInfo, float]]:
    """Each side's scores on the pairs that have a grade on every side."""
    found = [scores(statuses(calls)) for calls in sides]
    shared = [item for item in found[0] if all(item in side for side in found)]
    return [{item: side[item] for item in shared} for side in found]


def gap_of(row: SetRow, calls: Mapping[str, Calls], *, at_chance: bool, confidence: float) -> Gap | None:
    """The gap, from the `calls` of each method. `confidence` is corrected for the number of rows."""
    formal, natural = calls.get(FORMAL.name, {}), calls.get(NATURAL.name, {})
    on_code, on_stories = shared_scores(formal, natural)
    if not on_code:
        return None
    grades = statuses(formal), statuses(natural)
    replies = [call for side in (formal, natural) for item in on_code for call in side[item]]
    seen = {call.cause for call in replies}
    corrected = difference(on_code, on_stories, confidence)
    extremes = bounds(*grades, cluster=template_of, confidence=confidence)
    return Gap(
        **vars(row),
        gap=difference(on_code, on_stories),
        pairs=len(on_code),
        formal=fmean(on_code.values()),
        natural=fmean(on_stories.values()),
        at_chance=at_chance,
        mostly_unanswered=any(map(mostly_unanswered, grades)),
        corrected=corrected,
        corrected_highest=extremes.highest if extremes else corrected,
        bounds={
            kind: found for kind, of in BOUNDED.items() if (found := bounds(*grades, of, cluster=template_of))
        },
        causes={cause: _extra_misses(cause, natural, formal) for cause in CAUSES if cause in seen},
        split=_split(formal, calls.get(FORMAL_AS_TOLD.name, {}), natural),
        tokens=token_ratio(natural, formal),
        tokens_estimated=any(call.tokens_estimated for call in replies),
    )


def _extra_misses(cause: str, a: Calls, b: Calls) -> Difference:
    in_a, in_b = (means(graded(calls), lambda outcome: outcome.cause == cause) for calls in (a, b))
    return difference(in_a, in_b)


def _split(formal: Calls, as_told: Calls, natural: Calls) -> GapSplit | None:
    on_code, on_told_code, on_stories = shared_scores(formal, as_told, natural)
    if not on_code:
        return None
    form, wording = difference(on_code, on_told_code), difference(on_told_code, on_stories)
    return GapSplit(form, wording, len(on_code), _could_be(form, formal, as_told))


def _could_be(found: Difference, a: Calls, b: Calls) -> list[float] | None:
    ends = bounds(statuses(a), statuses(b), cluster=template_of)
    return [ends.lowest.value, ends.highest.value] if ends and could_change(found, ends) else None


def gains_of(row: SetRow, calls: Mapping[str, Calls], baseline: str, natural: Calls) -> Iterator[Gain]:
    """The gain of each method that shows a story, over the `natural` calls of `baseline`."""
    for method in calls:
        if not METHODS.get(method, NATURAL).shows_story or (method, baseline) == (NATURAL.name, row.model):
            continue
        after, before = shared_scores(calls[method], natural)
        if after:
            gain = difference(after, before)
            yield Gain(
                **vars(row),
                method=method,
                baseline=baseline,
                gain=gain,
                pairs=len(after),
                before=fmean(before.values()),
                after=fmean(after.values()),
                could_be=_could_be(gain, calls[method], natural),
            )
