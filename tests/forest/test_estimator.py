import zlib

import numpy as np
import pytest
from numpy.testing import assert_equal
from sklearn.utils.estimator_checks import estimator_checks_generator

from tests.forest.naive import grown, mixed_rows
from triage.forest import RandomForest

CHECKS = [
    pytest.param(estimator, check, id=check.func.__name__)
    for estimator, check in estimator_checks_generator(RandomForest(10, oob_score=True))
]


@pytest.mark.parametrize(("estimator", "check"), CHECKS)
def test_scikit_learns_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Without it, one check skips itself.
    check(estimator)


def forest(n_estimators=24, random_state=3, **parameters):
    return RandomForest(
        n_estimators,
        oob_score=True,
        random_state=random_state,
        categorical_features=[2, 3],
        **parameters,
    )


def results(fitted, X):
    permutation = fitted.oob_permutation()
    return [
        fitted.forest_.to_arrays(),
        fitted.oob_decision_function_,
        fitted.oob_brier_curve_,
        fitted.feature_importances_,
        permutation.importances,
        permutation.contributions,
        permutation.shuffled_probability(0),
        fitted.predict_proba(X),
    ]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_results_are_identical_whatever_the_thread_count(n_classes):
    X, y, groups = mixed_rows(0, 3000, n_classes)
    many_rows = np.tile(X, (7, 1))  # Enough to be shared between threads.
    alone, *threaded = (
        results(forest(n_jobs=n).fit(X, y, groups), many_rows) for n in (1, 2, 5, -1)
    )
    for result in threaded:
        assert_equal(result, alone)


def test_growing_in_steps_equals_one_fit():
    X, y, groups = mixed_rows(0, 500)
    stepwise = forest(warm_start=True)
    for n_estimators, n_jobs in [(1, 1), (10, 2), (10, 1), (24, 3)]:
        stepwise.set_params(n_estimators=n_estimators, n_jobs=n_jobs).fit(X, y, groups)
    assert_equal(results(stepwise, X), results(forest().fit(X, y, groups), X))


def test_a_warm_start_refuses_other_rows_and_fewer_trees():
    X, y, groups = mixed_rows(0)
    fitted = forest(warm_start=True).fit(X, y, groups)
    with pytest.raises(ValueError, match="same rows"):
        fitted.fit(X, 1 - y, groups)
    with pytest.raises(ValueError, match="n_estimators must be an integer from 24"):
        fitted.set_params(n_estimators=5).fit(X, y, groups)


def test_row_order_is_irrelevant_and_the_seed_is_not():
    X, y, groups = mixed_rows(0, 500)
    expected = forest().fit(X, y, groups).forest_.to_arrays()
    assert_equal(forest().fit(X[::-1], y[::-1], groups[::-1]).forest_.to_arrays(), expected)
    other = forest(random_state=4).fit(X, y, groups).forest_.to_arrays()
    assert not np.array_equal(other["left"], expected["left"])


def test_a_seed_gives_the_forest_that_it_always_has():
    """Change the checksum only when a change of the method is meant to change results."""
    rows = np.arange(400)
    X = np.column_stack([rows * 7 % 101, rows * 13 % 17, rows % 5, rows * 3 % 90]).astype(float)
    probabilities = grown(X, rows * rows % 11 < 4, rows // 3, 10).forest.share_sums(X)
    assert zlib.crc32(probabilities.astype("<i4").tobytes()) == 1795129250


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, (5, 1)),
        ({"max_features": "log2", "min_samples_leaf": 4}, (4, 4)),
        ({"max_features": None, "min_samples_leaf": 0.101}, (30, 11)),
        ({"max_features": 0.25}, (7, 1)),
        ({"max_features": 1.0}, (30, 1)),
        ({"max_features": np.int32(1)}, (1, 1)),
    ],
)
def test_sizes_mean_what_they_do_in_scikit_learn(parameters, expected):
    fitted = RandomForest(1, **parameters).fit(np.zeros((100, 30)), np.arange(100) % 2)
    assert fitted.ensemble_.limits[:2] == expected


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_estimators", 0),
        ("n_estimators", 10**6),
        ("max_features", "auto"),
        ("max_features", 1.5),
        ("min_samples_leaf", 0),
        ("max_depth", 0),
        ("n_jobs", 0),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        RandomForest(**{name: value}).fit([[0], [1]], [0, 1])


def test_out_of_bag_results_need_oob_score():
    X, y, _ = mixed_rows(0)
    refitted = forest().fit(X, y).set_params(oob_score=False).fit(X, y)
    assert not hasattr(refitted, "oob_score_")
    with pytest.raises(ValueError, match="oob_score=True"):
        refitted.oob_permutation()
