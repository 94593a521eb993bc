import numpy as np
import pytest
from sklearn import metrics as reference

from triage.stats import metrics
from triage.stats.bootstrap import GroupBootstrap, standard_error


def scored(rows, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=rows).astype(float)
    return y, y + rng.normal(size=rows), rng.integers(rows // 5, size=rows)


def test_standard_error_of_a_mean_matches_theory():
    rng = np.random.default_rng(0)
    bootstrap = GroupBootstrap(np.arange(60))
    errors = [standard_error(bootstrap.mean(rng.normal(0, 3, 60))) for _ in range(100)]
    assert np.mean(errors) == pytest.approx(3 / np.sqrt(60), rel=0.04)


def test_standard_error_of_a_median_matches_theory():
    rng = np.random.default_rng(0)
    bootstrap = GroupBootstrap(np.arange(200), resamples=100)
    errors = [
        standard_error(bootstrap.replicate(lambda rows, values=values: np.median(values[rows])))
        for values in rng.normal(0, 3, (20, 200))
    ]
    assert np.mean(errors) == pytest.approx(3 * np.sqrt(np.pi / 2 / 200), rel=0.15)


@pytest.mark.parametrize("groups", [60, 20_000])
def test_copies_within_a_group_add_no_precision(groups):
    values = np.random.default_rng(1).normal(0, 3, groups)
    bootstrap = GroupBootstrap(np.repeat(np.arange(groups), 5))
    error = standard_error(bootstrap.mean(np.repeat(values, 5)))
    assert error == pytest.approx(values.std() / np.sqrt(groups), rel=0.1)


def test_intervals_cover_with_few_groups():
    rng = np.random.default_rng(2)
    bootstrap = GroupBootstrap(np.arange(15))
    found = [bootstrap.interval(bootstrap.mean(rng.normal(size=15))) for _ in range(600)]
    assert 0.92 <= np.mean([interval.low <= 0 <= interval.high for interval in found]) <= 0.98


def test_one_group_gives_no_interval():
    bootstrap = GroupBootstrap(np.zeros(5))
    interval = bootstrap.interval(bootstrap.mean(np.arange(5)))
    assert (interval.estimate, interval.low, interval.high) == (2, None, None)


@pytest.mark.parametrize(("rows", "tolerance"), [(300, 1e-9), (5_000, 1e-3)])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (metrics.auc, reference.roc_auc_score),
        (metrics.average_precision, reference.average_precision_score),
    ],
)
def test_rank_metrics_match_scikit_learn_on_every_resample(ours, theirs, rows, tolerance):
    y, scores, groups = scored(rows)
    scores = scores.round(3)
    bootstrap = GroupBootstrap(groups, resamples=10)
    slow = bootstrap.replicate(lambda drawn: theirs(y[drawn], scores[drawn]))
    fast = ours(bootstrap, y, scores)
    assert fast[0] == pytest.approx(slow[0])
    assert fast == pytest.approx(slow, abs=tolerance)


def test_f1_matches_scikit_learn_on_every_resample():
    y, scores, groups = scored(300)
    bootstrap = GroupBootstrap(groups, resamples=10)
    slow = bootstrap.replicate(lambda drawn: reference.f1_score(y[drawn], scores[drawn] > 0.5))
    assert metrics.f1(bootstrap, y, scores > 0.5) == pytest.approx(slow)


def test_pairing_shows_a_difference_that_separate_intervals_hide():
    y, scores, groups = scored(1_000)
    bootstrap = GroupBootstrap(groups)
    better, worse = metrics.auc(bootstrap, y, scores + 0.05 * y), metrics.auc(bootstrap, y, scores)
    assert bootstrap.interval(better).low < bootstrap.interval(worse).high
    assert bootstrap.interval(better - worse).low > 0
