import asyncio
import math
from fractions import Fraction

import pytest

from concretize.core.seeds import Rng
from concretize.pipeline.difficulty import HardnessRule, measure


async def run(rule, statuses):
    """The tally and the rollouts drawn. Checks the bound on calls in flight at every call."""
    landed, drawn = [], []

    async def draw(sample):
        drawn.append(sample)
        if not rule.exhaustive:
            bound = min(8 - landed.count("correct"), 9 - landed.count("wrong"))
            assert len(drawn) - len(landed) <= bound
        await asyncio.sleep(0)
        landed.append(statuses[sample])
        return statuses[sample]

    return await measure(rule, draw), drawn


def test_early_stopping_decides_as_a_full_count_does_and_draws_no_needless_rollout():
    async def check(seed):
        rng = Rng(seed)
        rate = rng.random()
        statuses = ["correct" if rng.random() < rate else "wrong" for _ in range(16)]
        tally, drawn = await run(HardnessRule(), statuses)
        needed = next(
            n for n in range(17) if statuses[:n].count("correct") == 8 or statuses[:n].count("wrong") == 9
        )
        assert tally.hard == (statuses.count("correct") <= 7)
        assert drawn == list(range(needed))

    async def check_all():
        for seed in range(500):
            await check(seed)

    asyncio.run(check_all())


def expectations(rule):
    """Calls and disagreement with a full count, exactly, for a pass rate that is uniform on 0 to 1."""
    calls = errors = 0
    paths = {(0, 0): 1}
    while paths:
        (passes, misses), count = min(paths.items(), key=lambda item: sum(item[0]))
        del paths[passes, misses]
        if (verdict := rule.verdict(passes, misses)) is None:
            for state in ((passes + 1, misses), (passes, misses + 1)):
                paths[state] = paths.get(state, 0) + count
            continue
        rest = 16 - passes - misses
        for more in range(rest + 1):
            chance = Fraction(count * math.comb(rest, more), 17 * math.comb(16, passes + more))
            calls += chance * (passes + misses)
            errors += chance * (verdict != (passes + more <= 7))
    return float(calls), float(errors)


def test_the_expected_cost():
    assert expectations(HardnessRule()) == (pytest.approx(11.3, abs=0.05), 0)
    assert expectations(HardnessRule(exhaustive=True)) == (16, 0)
    calls, errors = expectations(HardnessRule(risk=0.01))
    assert calls <= 8.3
    assert 0 < errors <= 0.01


@pytest.mark.parametrize("void", ["truncated", "format_error"])
def test_only_a_wrong_answer_is_evidence(void):
    tally, drawn = asyncio.run(run(HardnessRule(), [void] * 99))
    assert (tally.hard, len(drawn)) == (None, 9)
    tally, drawn = asyncio.run(run(HardnessRule(), [void] * 8 + ["correct"] * 8))
    assert (tally.hard, tally.passes, tally.misses) == (False, 8, 0)


def test_all_rollouts_are_graded_ones():
    tally, _ = asyncio.run(run(HardnessRule(exhaustive=True), ["truncated", "correct"] + ["wrong"] * 99))
    assert (tally.passes, tally.misses, tally.hard) == (1, 15, True)
