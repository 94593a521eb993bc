"""Slow, obvious twins of the kernels, and the rows that they are tried on."""

import numpy as np

from triage.forest import Ensemble, TrainingSet
from triage.forest.tree import CERTAIN


def mixed_rows(seed, n_rows=120, n_classes=2):
    """Numbers with gaps, few and many categories, a constant and an empty column."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n_rows) % n_classes
    X = np.column_stack(
        [
            rng.normal(y, 1),
            np.where(rng.random(n_rows) < 0.2, np.nan, rng.normal(-y, 2)),
            (y + rng.integers(2, size=n_rows)) * 10,
            rng.permutation(n_rows),
            rng.integers(4, size=n_rows),
            np.ones(n_rows),
            np.full(n_rows, np.nan),
        ]
    )
    return X, y, rng.integers(n_rows // 2, size=n_rows)


def grown(X, y, groups, n_trees=3, categorical=(2, 3), **settings):
    return Ensemble(TrainingSet.build(X, y, groups, categorical), **settings).grow_to(n_trees)


def bins_of(forest, tree, X):
    binning, bins = forest.binning, np.empty(X.shape, int)
    for (row, feature), value in np.ndenumerate(X):
        floors = binning.floors[binning.offsets[feature] : binning.offsets[feature + 1]]
        fits = floors == value if binning.categorical[feature] else floors <= value
        level = np.flatnonzero(fits)[-1] if fits.any() else 0
        bins[row, feature] = tree.bin_of_level[binning.offsets[feature] + level]
    return bins


def path(tree, row_bins):
    nodes = [0]
    while tree.left[node := nodes[-1]] != node:
        nodes.append(
            int(tree.left[node]) + int(row_bins[tree.feature[node]] > tree.threshold[node])
        )
    return nodes


def node_probabilities(tree):
    rest = tree.shares / CERTAIN
    return np.column_stack([1 - rest.sum(axis=1), rest])


def predict(tree, bins):
    return node_probabilities(tree)[[path(tree, row)[-1] for row in bins]]


def error(probabilities, y, kind="brier"):
    if kind == "misclassification":
        return (probabilities.argmax(axis=1) != y).astype(float)
    return ((probabilities - np.eye(probabilities.shape[1])[y]) ** 2).sum(axis=1) / 2


def impurity(y, weights):
    by_class = np.bincount(y, weights)
    return by_class.sum() - (by_class**2).sum() / by_class.sum()


def gain(goes_left, y, weights):
    sides = (impurity(y[side], weights[side]) for side in (goes_left, ~goes_left))
    return impurity(y, weights) - sum(sides)


def allowed_gains(bins, y, weights, min_leaf):
    splits = (column <= value for column in bins.T for value in np.unique(column))
    return [gain(s, y, weights) for s in splits if min_leaf <= s.sum() <= len(y) - min_leaf]
