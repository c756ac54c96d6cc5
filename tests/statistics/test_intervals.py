import numpy as np
import pandas as pd
import pytest
from scipy import stats

from optimizer.studies.results import ResultRow
from optimizer.studies.statistics.intervals import estimate, estimate_ratio, estimate_share
from optimizer.studies.statistics.paired import paired_difference


def by_task(values, families):
    return pd.Series(
        values, pd.MultiIndex.from_arrays([families, range(len(values))], names=["family", "task"])
    )


def arm(model, scores, **extra):
    return [ResultRow(model=model, harness="h", task=task, score=score, **extra) for task, score in scores]


@pytest.mark.parametrize(("families", "by_arm"), [(6, 0), (6, 10), (12, 10)])
def test_no_true_gain_is_claimed_about_one_time_in_twenty(families, by_arm):
    rng = np.random.default_rng(1)
    family = np.repeat(range(families), 10)
    alarms = [
        estimate(by_task(rng.normal(0, by_arm, families)[family] + rng.normal(0, 8, len(family)), family))
        for _ in range(600)
    ]
    assert 0.025 < np.mean([found.excludes_zero for found in alarms]) < 0.075


@pytest.mark.parametrize("families", [2, 6, 30, 500])
def test_equal_families_agree_with_a_t_interval_on_their_means(families):
    values = np.random.default_rng(0).normal(3, 10, (families, 4))
    found = estimate(by_task(values.ravel(), np.repeat(range(families), 4)))
    expected = stats.ttest_1samp(values.mean(axis=1), 0).confidence_interval()
    assert found.high - found.low == pytest.approx(expected.high - expected.low, rel=1e-9)


def test_a_ratio_covers_the_truth_and_reads_the_same_either_way():
    rng, family = np.random.default_rng(2), np.repeat(range(18), 2)
    covered = []
    for _ in range(300):
        size = rng.lognormal(8, 0.4, 18)[family]
        cheap, dear = (by_task(times * size * rng.lognormal(0, 0.4, 36), family) for times in (1, 2))
        found = estimate_ratio(cheap, dear)
        covered.append(found.low < 0.5 < found.high)
    assert 0.91 < np.mean(covered) < 0.98
    assert found.mean == pytest.approx(cheap.sum() / dear.sum())
    assert estimate_ratio(dear, cheap).high == pytest.approx(1 / found.low)
    assert estimate_ratio(cheap, dear * 0) is None


def test_a_share_of_none_is_not_certain_and_one_that_follows_families_is_less_so():
    family = np.repeat(range(18), 2)
    none = estimate_share(by_task([False] * 36, family))
    assert (none.low, none.high) == pytest.approx(stats.binomtest(0, 36).proportion_ci())
    together = estimate_share(by_task([True] * 6 + [False] * 30, family))
    apart = estimate_share(by_task([True, False] * 6 + [False] * 24, family))
    assert 0 < together.low < apart.low < apart.mean == together.mean < apart.high < together.high


def test_one_family_resamples_its_tasks():
    found = estimate(by_task([9, 10, 11, 12], ["only"] * 4))
    assert (found.resampled, found.excludes_zero) == ("tasks", True)


def test_a_few_tasks_that_agree_prove_nothing():
    assert estimate(by_task([100] * 3, list("abc"))).low is None
    assert estimate(by_task([100] * 6, list("abcdef"))).excludes_zero


def test_row_order_does_not_move_an_interval():
    values = by_task([1, 5, -2, 8, 3, 4, 9], list("aabbcde"))
    assert estimate(values).low == pytest.approx(estimate(values[::-1]).low)


def test_pairs_across_models_average_repeats_first_and_skip_missing_scores():
    weak = arm("weak", [("a@1", 60), ("a@1", 80), ("a@1", 100), ("b@1", 30), ("c@1", None)], tokens=3000)
    strong = arm("strong", [("a@1", 50), ("b@1", 40), ("c@1", 90)], tokens=1000)
    found = paired_difference(weak, strong)
    assert (found.gain.mean, found.gain.tasks, found.unpaired_tasks) == (10, 2, 1)
    assert (found.share_worse, found.gain_per_1k_tokens, found.extra_usd) == (0.5, 5, None)


def test_arms_with_nothing_in_common_have_no_difference():
    assert paired_difference(arm("m", [("a", 1)]), arm("m", [("b", 1)])) is None
    assert paired_difference(arm("m", [("a", 1)]), []) is None
