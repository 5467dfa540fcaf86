"""Chooses the next round of calls from the results so far.

The choice depends on the counts alone, so a run can continue from any point, under a larger budget too.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, takewhile, zip_longest

from concretize.analysis.ladder.edge import Fit, Rung

PROBES = 3
# A round near the edge has this many calls for each method, or a fifth of those already made if that is more.
_ROUND = 8


def reachable(rungs: Sequence[Rung]) -> list[Rung]:
    """The rungs below the first at which every call failed, as when prompts outgrow the model's context."""
    return list(takewhile(lambda rung: rung.graded or rung.asked < PROBES, rungs))


def is_settled(rungs: Sequence[Rung]) -> bool:
    """Whether the edge's interval holds no rung, and each rung beside it has had more than its probes."""
    fit = Fit(rungs)
    beside = (rungs[place] for place in _beside(fit))
    return all(not fit.low < size < fit.high for size in fit.sizes) and all(r.asked >= _ROUND for r in beside)


def next_round(ladders: Mapping[str, Sequence[Rung]], calls_left: int) -> Counter[tuple[str, int]]:
    """How many calls to make for each method and place on the ladder. Empty when there is nothing left to do."""
    wanted = ([(method, place) for place in _places(reachable(rungs))] for method, rungs in ladders.items())
    in_turn = [call for call in chain.from_iterable(zip_longest(*wanted)) if call]
    return Counter(in_turn[: max(0, calls_left)])


def _places(rungs: Sequence[Rung]) -> list[int]:
    """Climb as far as is needed, and then ask on both sides of the edge."""
    tried = rungs[: max((place + 1 for place, rung in enumerate(rungs) if rung.asked), default=0)]
    if len(tried) < len(rungs) and _must_climb(tried):
        return [len(tried)] * PROBES
    if not rungs or is_settled(rungs):
        return []
    beside = _beside(Fit(rungs))
    return beside * (max(_ROUND, sum(rung.asked for rung in rungs) // 5) // len(beside))


def _must_climb(tried: Sequence[Rung]) -> bool:
    """Whether the top size is mostly solved, or rounds near the edge have left its interval open above."""
    if not tried or 2 * tried[-1].correct > tried[-1].graded:
        return True
    return max(rung.asked for rung in tried) > _ROUND and not Fit(tried).edge.high


def _beside(fit: Fit) -> list[int]:
    """The places just below and just above the estimate, or the one end that it lies beyond."""
    above = sum(size <= fit.median for size in fit.sizes)
    return [place for place in (above - 1, above) if 0 <= place < len(fit.sizes)]
