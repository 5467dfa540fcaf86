"""Each wording's paired effect on accuracy, and its verdict.

Intervals have Bonferroni's correction, so the chance that any of a run's misses its true effect is at most 5%.
`abstract` is asked only where a loss was seen, so its figures have plain 95% intervals and are descriptive.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from concretize.analysis.diagnosis.design import PLAIN
from concretize.stats.intervals import Difference, paired
from concretize.stats.power import pairs_needed

FALSE_ALARMS = 0.05
# With plain accuracy this low there is next to nothing to lose, so no loss is no evidence of harmlessness.
FLOOR = 0.2

Verdict = Literal["harmful", "harmless", "not enough data"]
Scores = Mapping[str, Sequence[float]]


class Outcomes:
    """The grades of a run, by wording, method and template. Failed calls are left out."""

    def __init__(self) -> None:
        self._statuses: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))

    def add(self, wording: str, method: str, template: str, status: str) -> None:
        if status != "error":
            self._statuses[wording, method][template].append(status)

    def scores(self, wording: str, method: str = "natural", right: Sequence[str] = ("correct",)) -> Scores:
        found = self._statuses[wording, method]
        return {
            template: [float(status in right) for status in found[template]] for template in sorted(found)
        }

    def count(self, wording: str, status: str, method: str = "natural") -> int:
        return sum(statuses.count(status) for statuses in self._statuses[wording, method].values())


@dataclass(frozen=True)
class Effect:
    """`change` is the wording's accuracy minus the plain one's, over the templates that have both.

    `pairs_needed` is the number of templates, in all, that would settle an open verdict 4 times in 5 if the
    effect is as measured. It is None at the floor, where no number would.
    """

    wording: str
    change: Difference | None
    verdict: Verdict
    plain: float | None = None
    pairs_needed: int | None = None


@dataclass(frozen=True)
class Recovery:
    """`gain` is `abstract` minus `natural` under the wording, and `share` is that gain over the loss.

    `remaining` is the wording's effect when both tellings are put by `abstract`.
    """

    gain: Difference
    share: float | None
    remaining: Difference | None


def confidence(comparisons: int) -> float:
    return 1 - FALSE_ALARMS / comparisons


def effects(outcomes: Outcomes, wordings: Sequence[str], margin: float) -> list[Effect]:
    """The most harmful first."""
    level, plain = confidence(len(wordings)), outcomes.scores(PLAIN)
    found = [_effect(wording, outcomes.scores(wording), plain, level, margin) for wording in wordings]
    return sorted(found, key=lambda effect: effect.change.value if effect.change else 2)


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
    # One imagined disagreement, so that a small sample with none does not promise too much.
    squares = 1 + sum((fmean(worded[template]) - fmean(plain[template])) ** 2 for template in both)
    distances = [min(1, distance) for distance in (-change.value, change.value + margin) if distance > 1e-9]
    needed = pairs_needed(max(distances), discordant=squares / (len(both) + 1), confidence=level)
    return Effect(wording, change, "not enough data", base, max(needed, change.n + 1))


def recovery(outcomes: Outcomes, wording: str) -> Recovery | None:
    """Over the templates that have all three grades: plain, worded, and worded by `abstract`."""
    plain, worded = outcomes.scores(PLAIN), outcomes.scores(wording)
    abstract = {t: s for t, s in outcomes.scores(wording, "abstract").items() if t in plain and t in worded}
    gain = paired(abstract, worded)
    if gain is None:
        return None
    loss = fmean(fmean(plain[template]) - fmean(worded[template]) for template in abstract)
    share = gain.value / loss if loss > 1e-9 else None
    return Recovery(gain, share, paired(abstract, outcomes.scores(PLAIN, "abstract")))


def survives_cut_offs(outcomes: Outcomes, wording: str, comparisons: int) -> bool:
    """Whether the wording is still harmful when its cut-off replies are counted right."""
    generous = outcomes.scores(wording, right=("correct", "truncated"))
    change = paired(generous, outcomes.scores(PLAIN), confidence(comparisons))
    return change is not None and change.high < 0
