"""What the forest learns, beside scikit-learn's, and what it must not claim to have learned."""

import numpy as np
import pytest
from sklearn.datasets import load_digits, make_moons
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from triage.forest import RandomForest


def oob_auc(X, y, groups=None, **parameters):
    forest = RandomForest(oob_score=True, min_samples_leaf=3, random_state=0, **parameters)
    return roc_auc_score(y, forest.fit(X, y, groups).oob_decision_function_[:, 1])


def test_two_moons():
    leads_over_one_tree = []
    for seed in range(8):
        X, y = make_moons(1000, noise=0.3, random_state=seed)
        train, test = (X[:700], y[:700]), (X[700:], y[700:])
        ours = RandomForest(oob_score=True, random_state=seed).fit(*train)
        reference = RandomForestClassifier(oob_score=True, random_state=seed).fit(*train)
        one_tree = DecisionTreeClassifier(random_state=seed).fit(*train)
        assert ours.score(*test) == pytest.approx(reference.score(*test), abs=0.03)
        assert ours.oob_score_ == pytest.approx(reference.oob_score_, abs=0.03)
        leads_over_one_tree.append(ours.score(*test) - one_tree.score(*test))
    # On 300 test rows one tree is now and then lucky, so its comparison takes all the draws.
    assert np.mean(leads_over_one_tree) > 0.015


def test_digits():
    X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
    ours, reference, one_tree = (
        model.fit(X, y).score(X_test, y_test)
        for model in (
            RandomForest(50, max_features=8, random_state=0),
            RandomForestClassifier(50, max_features=8, random_state=0),
            DecisionTreeClassifier(random_state=0),
        )
    )
    assert ours > 0.95
    assert ours == pytest.approx(reference, abs=0.03)
    assert one_tree == pytest.approx(0.85, abs=0.03)


def test_a_class_that_a_bag_lacks_keeps_its_column():
    X, y = np.arange(41.0)[:, None], np.array(["a"] * 20 + ["c"] * 20 + ["b"])
    forest = RandomForest(30, oob_score=True, random_state=0).fit(X, y)
    has_it = [forest.ensemble_.bag_weights(tree)[-1] > 0 for tree in range(30)]
    assert 0 < sum(has_it) < 30
    assert forest.predict_proba(X)[-1] == pytest.approx([0, np.mean(has_it), 1 - np.mean(has_it)])
    assert list(forest.oob_decision_function_[-1]) == [0, 0, 1]


@pytest.mark.parametrize("group_size", [1, 5])
def test_bags_hold_whole_groups_and_leave_out_one_in_e(group_size):
    groups = np.arange(2000 * group_size) % 2000
    ensemble = (
        RandomForest(50, random_state=0).fit(groups[:, None] * 0, groups % 2, groups).ensemble_
    )
    weights = np.array([ensemble.bag_weights(tree) for tree in range(50)])
    assert (weights == weights[:, groups]).all()
    assert (weights.sum(axis=1) == len(groups)).all()
    assert np.mean(weights == 0) == pytest.approx(1 / np.e, abs=0.005)
    assert np.mean(weights, axis=0).var() == pytest.approx(1 / 50, rel=0.15)  # Independent trees.


def test_a_many_valued_noise_column_fools_impurity_but_not_permutation():
    rng = np.random.default_rng(0)
    signal = rng.integers(2, size=3000)
    y = signal ^ (rng.random(3000) < 0.35)
    X = np.column_stack([signal, rng.random(3000)])
    forest = RandomForest(oob_score=True, random_state=0).fit(X, y)
    of_signal, of_noise = forest.oob_permutation().importances
    assert forest.feature_importances_[1] > 0.3
    assert of_noise == pytest.approx(0, abs=0.005)
    assert of_signal > 0.03


def test_shuffled_labels_have_no_out_of_bag_skill():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.random((6000, 3)), rng.integers([5, 60, 2000], size=(6000, 3))])
    y = rng.permutation(X[:, 0] > 0.6)
    assert oob_auc(X, y, categorical_features=[3, 4, 5]) == pytest.approx(0.5, abs=0.03)


def test_labels_that_are_noise_by_group_have_skill_only_when_rows_are_bagged():
    rng = np.random.default_rng(0)
    groups = np.arange(8000) // 5
    X = np.column_stack([rng.random((1600, 3))[groups], groups, rng.random(8000)])
    y = (rng.random(1600) < 0.5)[groups]
    assert oob_auc(X, y, groups, categorical_features=[3]) == pytest.approx(0.5, abs=0.04)
    assert oob_auc(X, y, categorical_features=[3]) > 0.9


def test_thousands_of_meaningless_categories_cost_no_accuracy():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(5000, 3)), rng.integers(2000, size=5000)])
    y = X[:, :3].sum(axis=1) > rng.normal(0, 2, 5000)
    assert oob_auc(X, y, categorical_features=[3]) > oob_auc(X[:, :3], y) - 0.01


@pytest.mark.parametrize("n_classes", [2, 4])
def test_thousands_of_meaningful_categories_are_learned(n_classes):
    rng = np.random.default_rng(0)
    X, class_of = rng.integers(2000, size=(20_000, 1)), rng.integers(n_classes, size=2000)
    forest = RandomForest(40, categorical_features=[0], oob_score=True, random_state=0)
    assert forest.fit(X, class_of[X[:, 0]]).oob_score_ > 0.98


def test_unknown_and_missing_categories_take_the_priors_rank():
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(3000, 1))
    y = rng.random(3000) < np.array([0.9, 0.1, 0.5])[X[:, 0]]
    forest = RandomForest(categorical_features=[0], random_state=0).fit(X, y)
    unknown, missing = forest.predict_proba([[7], [np.nan]])[:, 1]
    assert unknown == missing == pytest.approx(0.5, abs=0.25)


def test_a_missing_number_is_learned_if_seen_and_is_middling_if_not():
    X = np.linspace(0, 1, 600)[:, None]
    y = (X[:, 0] > 0.3) & (X[:, 0] < 0.7)
    assert RandomForest(random_state=0).fit(X, y).predict_proba([[np.nan]])[0, 1] == 1
    X[::5], y[::5] = np.nan, True
    assert RandomForest(random_state=0).fit(X, y).predict([[np.nan], [0], [1]]).tolist() == [
        1,
        0,
        0,
    ]
