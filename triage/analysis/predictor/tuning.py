"""Chooses features per node and leaf size by out-of-bag Brier score, on a bounded sample."""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np

from triage.analysis.predictor.growing import Recipe, new_ensemble, settled_error
from triage.config import TrainSettings
from triage.features.learning import Examples, learn_encoder
from triage.forest import TrainingSet

SAMPLE_ROWS = 20_000
SAMPLE_ROWS_PER_GROUP = 50
TRIAL_TREES = 60
LEAF_SIZES = (1, 3, 8, 20, 50, 125, 300)
FIRST_LEAF_SIZE = 20

Error = Callable[[int, int], float]  # Of the features per node and the leaf size.


def sample_groups(examples: Examples, seed: int) -> Examples:
    """Whole groups drawn at random, but for a giant one, which would crowd out the rest."""
    if len(examples) <= SAMPLE_ROWS:
        return examples
    rng = np.random.default_rng(seed)
    sizes = np.bincount(examples.groups)
    kept = np.minimum(sizes, max(SAMPLE_ROWS_PER_GROUP, SAMPLE_ROWS // len(sizes)))
    order = rng.permutation(len(sizes))
    kept[order[np.cumsum(kept[order]) > SAMPLE_ROWS]] = 0
    is_drawn = rng.random(len(examples)) < (kept / sizes)[examples.groups]
    for verdict in (0, 1):  # However rare a verdict is, the sample must hold it.
        is_drawn[np.argmax(examples.y == verdict)] |= not (examples.y[is_drawn] == verdict).any()
    return examples.take(np.flatnonzero(is_drawn))


def tune(sample: Examples, settings: TrainSettings) -> Recipe:
    encoder, X = learn_encoder(sample, settings.seed)
    data = TrainingSet.build(X, sample.y, sample.groups, encoder.categorical)

    def error(max_features: int, leaf: int) -> float:
        # One seed gives every candidate the same bags, so their noise largely cancels.
        return settled_error(new_ensemble(data, max_features, leaf, settings).grow_to(TRIAL_TREES))

    max_features, leaf = search(error, data.n_features, data.n_rows)
    return Recipe(max_features / data.n_features, leaf, len(sample))


def search(error: Error, n_features: int, n_rows: int) -> tuple[int, int]:
    """Walk downhill from the usual settings: along leaf sizes, then along features per node."""
    error = functools.cache(error)
    usual = round(math.sqrt(n_features))
    widths = sorted({max(1, usual // 2), usual, min(2 * usual, n_features), n_features})
    leaves = [leaf for leaf in LEAF_SIZES if leaf <= max(3, n_rows // 20)]
    leaf = _descend(lambda leaf: error(usual, leaf), leaves, min(FIRST_LEAF_SIZE, leaves[-1]))
    width = _descend(lambda width: error(width, leaf), widths, usual)
    return width, _descend(lambda leaf: error(width, leaf), leaves, leaf)


def _descend(error: Callable[[int], float], values: Sequence[int], start: int) -> int:
    at = values.index(start)
    for step in (1, -1):
        while 0 <= at + step < len(values) and error(values[at + step]) < error(values[at]):
            at += step
    return values[at]
