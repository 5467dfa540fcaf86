import functools
import math

import numpy as np
import pytest
from scipy import stats

from concretize.stats.gaffke import LowerBound
from concretize.stats.intervals import mcnemar, mean, paired, proportion, ratio


@functools.cache
def from_counts(only_a, only_b, n, confidence=0.95):
    a = dict(enumerate([1] * only_a + [0] * (n - only_a)))
    b = dict(enumerate([0] * (n - only_b) + [1] * only_b))
    return paired(a, b, confidence)


@pytest.mark.parametrize("confidence", [0.8, 0.95, 0.9995])
@pytest.mark.parametrize(("right", "n"), [(0, 1), (1, 1), (0, 10), (3, 10), (10, 10), (250, 500), (1, 2500)])
def test_one_score_a_cluster_is_clopper_pearson(right, n, confidence):
    found = proportion([1] * right + [0] * (n - right), confidence)
    exact = stats.binomtest(right, n).proportion_ci(confidence)
    assert (found.value, found.n) == (right / n, n)
    assert (found.low, found.high) == pytest.approx((exact.low, exact.high), abs=1e-6)


def test_the_inversion_agrees_with_drawing_the_weights():
    means, sizes = np.array([0.2, 0.5, 0.5, 0.75, 1.0, 0.0]), np.array([1, 2, 2, 4, 1, 2.6])
    weights = np.random.default_rng(0).exponential(size=(400_000, 6)) * sizes
    drawn = np.quantile(weights @ means / weights.sum(axis=1), 0.025)
    assert LowerBound(zip(means[:5], sizes[:5], strict=True), 0).limit(0.025) == pytest.approx(
        drawn, abs=2e-3
    )


def test_repeating_a_score_does_not_narrow_an_interval():
    scores = [1, 1, 0, 1, 0, 1, 1]
    assert proportion([[score] * 16 for score in scores]) == proportion(scores)
    a, b = dict(enumerate(scores)), dict.fromkeys(range(7), 0)
    assert paired({key: [a[key]] * 16 for key in a}, {key: [0] * 16 for key in b}) == paired(a, b)


def test_samples_that_differ_do_narrow_it():
    mixed, alike = proportion([[0, 1] * 8] * 40), proportion([0, 1] * 20)
    assert mixed.value == alike.value
    assert 0 < mixed.high - mixed.low < (alike.high - alike.low) / 2


def test_no_difference_seen_is_not_no_difference():
    found = from_counts(0, 0, 20)
    assert (found.value, found.p) == (0, 1)
    assert found.high == -found.low == pytest.approx(1 - 0.025 ** (1 / 20), abs=1e-6)


def test_the_interval_leaves_out_zero_exactly_when_mcnemar_rejects():
    for only_a in range(16):
        for only_b in range(6):
            found = from_counts(only_a, only_b, 25)
            p = stats.binomtest(only_a, only_a + only_b).pvalue if only_a + only_b else 1
            assert (found.test, found.p) == ("exact McNemar", pytest.approx(p))
            assert (found.low > 0 or found.high < 0) == (p < 0.05)
    assert mcnemar(2000, 0) == 0


def test_only_clusters_with_both_sides_count():
    found = paired({"a": [1], "b": [1], "c": [], "d": [0]}, {"a": [0], "c": [1], "d": [0], "e": [1]})
    assert (found.value, found.n) == (0.5, 2)
    assert paired({"a": [1]}, {"b": [1]}) is proportion([]) is mean([[]]) is None


def test_scores_out_of_range_are_refused():
    with pytest.raises(ValueError, match="from 0 to 1"):
        proportion([2])
    with pytest.raises(ValueError, match="confidence"):
        proportion([1], 95)


@pytest.mark.parametrize("n", [1, 4, 12])
def test_coverage_of_a_difference_over_every_outcome(n):
    outcomes = [(a, b, n - a - b) for a in range(n + 1) for b in range(n + 1 - a)]
    limits = np.array([(found.low, found.high) for found in (from_counts(a, b, n) for a, b, _ in outcomes)])
    for p_a in np.linspace(0.001, 0.991, 23):
        for p_b in np.linspace(0.001, 0.998 - p_a, 8):
            chances = stats.multinomial.pmf(outcomes, n, [p_a, p_b, 1 - p_a - p_b])
            assert chances @ ((limits[:, 0] <= p_a - p_b) & (p_a - p_b <= limits[:, 1])) >= 0.95


@pytest.mark.parametrize(("clusters", "shape"), [(5, (0.3, 0.3)), (30, (3, 0.1)), (60, (0.5, 0.5))])
def test_coverage_with_clusters_of_unequal_size_by_simulation(clusters, shape):
    """Each template has its own pass rate. Treating the samples as independent must fail the same check."""
    rng, truth, trials = np.random.default_rng(1), shape[0] / sum(shape), 150
    ours = naive = 0
    for _ in range(trials):
        scores = [(rng.random(rng.choice([4, 16])) < rate).tolist() for rate in rng.beta(*shape, clusters)]
        found, flat = proportion(scores), proportion([score for cluster in scores for score in cluster])
        ours += found.low <= truth <= found.high
        naive += flat.low <= truth <= flat.high
    assert naive / trials < 0.85
    assert ours / trials >= 0.94


def test_the_clustered_test_keeps_its_level_and_has_power():
    rng = np.random.default_rng(2)

    def rejections(loss, trials):
        count = 0
        for _ in range(trials):
            a, b = rng.beta(0.5, 0.5, (2, 40, 1))
            found = paired(
                *(dict(enumerate((rng.random((40, 4)) < p).tolist())) for p in (a, b * (1 - loss)))
            )
            assert found.test == "clustered"
            assert (found.p < 0.05) == (found.low > 0 or found.high < 0)
            count += found.p < 0.05
        return count / trials

    assert rejections(0, 200) <= 0.05
    assert rejections(0.6, 50) >= 0.8


def test_a_mean_has_the_t_interval():
    values = [3.0, 10.0, -2.0, 7.5]
    found, exact = mean([[value] * 3 for value in values]), stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx((exact.low, exact.high))
    assert mean([4.0]).high == math.inf
    assert mean([4.0]).row() == {"value": 4.0, "low": None, "high": None, "n": 1}


def test_differences_that_cancel_are_exactly_zero():
    assert paired({0: [1, 1, 1], 1: [0, 0, 0]}, {0: [1, 1, 0], 1: [1, 0, 0]}).value == 0


def test_a_ratio_covers_the_truth_with_skewed_counts():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(400):
        length = rng.lognormal(6, 0.6, 60)
        a, b = (dict(enumerate(scale * length * rng.lognormal(0, 0.4, 60))) for scale in (1.5, 1))
        found = ratio(a, b)
        covered += found.low <= 1.5 <= found.high
    assert 0.92 <= covered / 400 <= 0.98


def test_a_ratio_is_of_totals_over_shared_clusters():
    assert ratio({0: 10, 1: [30, 50], 2: 99}, {0: 10, 1: [10, 10]}).value == 3
    assert ratio({0: 1}, {0: 0}) is ratio({}, {}) is None
