"""The figures of one model on one set by one method: a row of `cells` in summary.json.

A pair's score is the mean over its graded samples, so each pair weighs the same whatever calls failed.
Intervals are clustered by template.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import fmean

from concretize.report.eval.load import CAUSES, Calls, Outcome, PairInfo, statuses, template_of
from concretize.stats.grades import UNGRADED, clustered, scores
from concretize.stats.intervals import Interval, proportion


@dataclass(frozen=True)
class SetRow:
    """The model and set that a row of figures is about. `pooled` marks several sets taken together."""

    model: str
    set: str
    pooled: bool


@dataclass(frozen=True)
class MethodScores(SetRow):
    """One model's accuracy, counts and tokens on one set by one method.

    `pairs` counts the pairs that have a grade, and the fields after it count calls. `lowest` and `highest` are the
    accuracy with failed calls and undecided grades counted wrong and right.
    """

    method: str
    accuracy: Interval | None
    lowest: float
    highest: float
    per_variable: Interval | None
    by_variable: dict[str, float]
    faithful: Interval | None
    pairs: int
    correct: int
    wrong: int
    format_error: int
    truncated: int
    error: int
    undecided: int
    causes: dict[str, int]
    judges: list[str]
    prompt_tokens: int | None
    completion_tokens: int | None
    tokens_per_reply: float | None
    cost: float | None

    @property
    def replies(self) -> int:
        return self.correct + self.wrong + self.format_error + self.truncated


def graded(calls: Calls) -> Calls:
    kept = {item: [call for call in of if call.status not in UNGRADED] for item, of in calls.items()}
    return {item: outcomes for item, outcomes in kept.items() if outcomes}


def means(calls: Calls, value: Callable[[Outcome], float | None]) -> dict[PairInfo, float]:
    """Each pair's mean of the values that are known."""
    known = {item: [x for x in map(value, outcomes) if x is not None] for item, outcomes in calls.items()}
    return {item: sum(values) / len(values) for item, values in known.items() if values}


def rate(by_pair: dict[PairInfo, float]) -> Interval | None:
    return proportion(clustered(by_pair, template_of))


def total(counts: Iterable[int | None]) -> int | None:
    """The sum of what is known, or None if nothing is."""
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def method_scores(row: SetRow, method: str, calls: Calls) -> MethodScores:
    every = [call for outcomes in calls.values() for call in outcomes]
    counts, causes = Counter(call.status for call in every), Counter(call.cause for call in every)
    grades, answers = statuses(calls), graded(calls)
    # Where any solution will do, no single variable is right or wrong.
    keyed = {item: outcomes for item, outcomes in answers.items() if not item.any_solution}
    missed = means(keyed, lambda outcome: len(outcome.missed))
    compared = any(call.faithful is not None for call in every)
    lengths = [c.completion_tokens for c in every if c.completion_tokens is not None and c.status != "error"]
    costs = [call.cost for call in every if call.cost is not None]
    return MethodScores(
        **vars(row),
        method=method,
        accuracy=rate(scores(grades)),
        lowest=fmean(scores(grades, wrong=UNGRADED).values()),
        highest=fmean(scores(grades, right=UNGRADED).values()),
        per_variable=rate({item: 1 - n / len(item.solution) for item, n in missed.items()}),
        by_variable={} if row.pooled else _by_variable(keyed),
        faithful=rate(means(answers, lambda outcome: bool(outcome.faithful))) if compared else None,
        pairs=len(answers),
        correct=counts["correct"],
        wrong=counts["wrong"],
        format_error=counts["format_error"],
        truncated=counts["truncated"],
        error=counts["error"],
        undecided=counts["undecided"],
        causes={cause: causes[cause] for cause in CAUSES},
        judges=sorted({call.judge for call in every if call.judge}),
        prompt_tokens=total(call.prompt_tokens for call in every),
        completion_tokens=total(call.completion_tokens for call in every),
        tokens_per_reply=fmean(lengths) if lengths else None,
        cost=math.fsum(costs) if costs else None,
    )


def _by_variable(answers: Calls) -> dict[str, float]:
    asked: Counter[str] = Counter()
    missed = defaultdict(list)
    for item, samples in answers.items():
        asked.update(item.solution.keys())
        for outcome in samples:
            for name in outcome.missed:
                missed[name].append(1 / len(samples))
    return {name: round(1 - math.fsum(missed[name]) / n, 12) for name, n in asked.items()}
