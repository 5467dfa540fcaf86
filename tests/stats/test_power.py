import numpy as np
import pytest

from concretize.stats.intervals import mcnemar
from concretize.stats.power import pairs_needed, smallest_gap


@pytest.mark.parametrize(("gap", "discordant"), [(0.1, 0.5), (0.05, 0.1), (0.3, 0.3), (0.5, 0.6)])
def test_the_pairs_needed_give_the_stated_power(gap, discordant):
    chances = [(discordant + gap) / 2, (discordant - gap) / 2, 1 - discordant]
    draws = np.random.default_rng(0).multinomial(pairs_needed(gap, discordant=discordant), chances, 4000)
    assert 0.79 <= np.mean([mcnemar(a, b) < 0.05 for a, b, _ in draws]) <= 0.95


def test_the_smallest_gap_is_the_inverse():
    for pairs in (10, 100, 2500):
        gap = smallest_gap(pairs)
        assert pairs_needed(gap) <= pairs < pairs_needed(gap * 0.99)


def test_five_pairs_can_show_nothing():
    assert mcnemar(5, 0) > 0.05 > mcnemar(6, 0)
    assert smallest_gap(5) is smallest_gap(0) is None
    assert smallest_gap(6) == pytest.approx(1, abs=0.01)
