"""Each wording's paired effect on accuracy, and its verdict.

Intervals have Bonferroni's correction, so the chance that any of a run's misses its true effect is at most 5%.
`abstract` is asked only where a loss was seen, so its figures have plain 95% intervals and are descriptive.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Literal

from concretize.analysis.diagnosis.design import PLAIN
from concretize.puzzles.methods import ABSTRACT, NATURAL
from concretize.stats.grades import Bounds, bounds, could_change
from concretize.stats.intervals import Difference, corrected, paired
from concretize.stats.power import pairs_needed

# With plain accuracy this low there is next to nothing to lose, so no loss is no evidence of harmlessness.
FLOOR = 0.2
# The statuses of calls that may hide a right answer.
UNSETTLED = ("truncated", "format_error", "error")

Verdict = Literal["harmful", "harmless", "not enough data"]
Scores = Mapping[str, Sequence[float]]


class Outcomes:
    """The statuses and completion tokens of a run's calls, by wording, method and template."""

    def __init__(self) -> None:
        self._statuses: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        self._tokens: dict[tuple[str, str], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))

    def add(self, wording: str, method: str, template: str, status: str, tokens: int | None = None) -> None:
        self._statuses[wording, method][template].append(status)
        if tokens is not None and status != "error":
            self._tokens[wording, method][template].append(tokens)

    def statuses(self, wording: str, method: str = NATURAL.name) -> dict[str, list[str]]:
        return dict(sorted(self._statuses[wording, method].items()))

    def tokens(self, wording: str, method: str = NATURAL.name) -> dict[str, list[int]]:
        return dict(sorted(self._tokens[wording, method].items()))

    def scores(self, wording: str, method: str = NATURAL.name) -> Scores:
        """Failed calls are left out."""
        found = self.statuses(wording, method).items()
        graded = {
            template: [float(s == "correct") for s in calls if s != "error"] for template, calls in found
        }
        return {template: scores for template, scores in graded.items() if scores}

    def count(self, wording: str, status: str, method: str = NATURAL.name) -> int:
        return sum(statuses.count(status) for statuses in self._statuses[wording, method].values())


@dataclass(frozen=True)
class Effect:
    """What one wording does: `change` is its accuracy minus the plain one's, on the templates that have both.

    `pairs_needed` is the number of templates, in all, that would settle an open verdict 4 times in 5 if the
    effect is as measured. It is None at the floor, where no number would.

    `bounds` has, for each unsettled status that occurs, the change with those calls counted right and wrong.
    `doubts` lists the statuses whose bounds could change the verdict.
    """

    wording: str
    change: Difference | None
    verdict: Verdict
    plain: float | None = None
    pairs_needed: int | None = None
    bounds: Mapping[str, Bounds] = field(default_factory=dict)
    doubts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Recovery:
    """How much of a wording's loss `abstract` wins back.

    `gain` is `abstract` minus `natural` under the wording, and `share` is that gain over the loss. `remaining`
    is the wording's effect when both tellings are put by `abstract`.
    """

    gain: Difference
    share: float | None
    remaining: Difference | None


def effects(outcomes: Outcomes, wordings: Sequence[str], margin: float) -> list[Effect]:
    """Each wording's effect, the most harmful first."""
    level, plain = corrected(len(wordings)), outcomes.scores(PLAIN)
    found = (_effect(wording, outcomes.scores(wording), plain, level, margin) for wording in wordings)
    bounded = (_with_bounds(effect, outcomes, level, margin) for effect in found)
    return sorted(bounded, key=lambda effect: effect.change.value if effect.change else 2)


def _with_bounds(effect: Effect, outcomes: Outcomes, level: float, margin: float) -> Effect:
    """The effect with its bounds. A verdict that failed calls could overturn is withheld."""
    if (change := effect.change) is None:
        return effect
    sides = outcomes.statuses(effect.wording), outcomes.statuses(PLAIN)
    found = {status: one for status in UNSETTLED if (one := bounds(*sides, [status], confidence=level))}

    def overturns(one: Bounds) -> bool:
        if effect.verdict == "harmful":
            return one.in_a + one.in_b > 1 and one.highest.high >= 0
        return one.in_a + one.in_b > 1 and effect.verdict == "harmless" and one.lowest.low < -margin

    doubts = tuple(status for status, one in found.items() if overturns(one) or could_change(change, one))
    verdict = "not enough data" if "error" in found and overturns(found["error"]) else effect.verdict
    return replace(effect, verdict=verdict, bounds=found, doubts=doubts)


def _effect(wording: str, worded: Scores, plain: Scores, level: float, margin: float) -> Effect:
    change = paired(worded, plain, level)
    if change is None:
        return Effect(wording, None, "not enough data")
    both = [template for template in worded if template in plain]
    weights = [min(len(worded[template]), len(plain[template])) for template in both]
    base = fmean([fmean(plain[template]) for template in both], weights)
    if change.high < 0:
        return Effect(wording, change, "harmful", base)
    if base <= max(FLOOR, margin):
        return Effect(wording, change, "not enough data", base)
    if change.low >= -margin:
        return Effect(wording, change, "harmless", base)
    # One pseudo-count of disagreement, so that a small sample with none does not promise too much.
    squares = 1 + sum((fmean(worded[template]) - fmean(plain[template])) ** 2 for template in both)
    distances = [min(1, distance) for distance in (-change.value, change.value + margin) if distance > 1e-9]
    needed = pairs_needed(max(distances), discordant=squares / (len(both) + 1), confidence=level)
    return Effect(wording, change, "not enough data", base, max(needed, change.n + 1))


def recovery(outcomes: Outcomes, wording: str) -> Recovery | None:
    """What `abstract` wins back, on the templates that have a grade plain, worded, and worded by `abstract`."""
    plain, worded = outcomes.scores(PLAIN), outcomes.scores(wording)
    abstract = {
        t: s for t, s in outcomes.scores(wording, ABSTRACT.name).items() if t in plain and t in worded
    }
    gain = paired(abstract, worded)
    if gain is None:
        return None
    loss = fmean(fmean(plain[template]) - fmean(worded[template]) for template in abstract)
    share = gain.value / loss if loss > 1e-9 else None
    return Recovery(gain, share, paired(abstract, outcomes.scores(PLAIN, ABSTRACT.name)))
