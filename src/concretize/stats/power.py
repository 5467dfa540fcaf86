"""How many pairs a gap needs, and what gap so many pairs can show. Gaps are fractions: 0.05 is five points.

Connor's normal formula for McNemar's test, with a continuity term because our test is the exact one.
`discordant` is the share of pairs that one side alone gets right. Its default is what two unrelated coin
tosses give, which is cautious: a model that is mostly right, or consistent, needs fewer pairs.
"""

import math
from statistics import NormalDist


def pairs_needed(gap: float, *, discordant: float = 0.5, confidence: float = 0.95, power: float = 0.8) -> int:
    """The pairs with which a true `gap` has its interval clear of zero with a chance of `power`."""
    gap = abs(gap)
    if not 0 < gap <= 1:
        raise ValueError(f"a gap must be above 0 and at most 1, not {gap}")
    discordant, z = max(discordant, gap), NormalDist().inv_cdf
    reach = z((1 + confidence) / 2) * math.sqrt(discordant) + z(power) * math.sqrt(discordant - gap**2)
    return math.ceil((reach / gap) ** 2 + 2 / gap)


def smallest_gap(pairs: int) -> float | None:
    """The smallest true gap that `pairs` show 4 times in 5; None if they can show none at all."""
    if pairs_needed(1) > pairs:
        return None
    low, high = 0.0, 1.0
    while high - low > 1e-5:
        middle = (low + high) / 2
        low, high = (low, middle) if pairs_needed(middle) <= pairs else (middle, high)
    return high
