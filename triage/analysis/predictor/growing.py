"""Grows one forest from a recipe, until its out-of-bag error settles."""

import math
from dataclasses import dataclass

import numpy as np

from triage.config import TrainSettings
from triage.errors import TriageError
from triage.features.encoder import Encoder
from triage.features.learning import Examples, learn_encoder
from triage.forest import Ensemble, TrainingSet
from triage.stats.arrays import Floats

FIRST_TREES, TREES_PER_STEP, MOST_TREES = 100, 50, 400
MOST_ROW_VISITS = 150_000_000  # Trees times findings. Full leaves need few trees to settle.
SETTLED = 0.002  # Endless further trees would lower the Brier score by less than this share.

MODEL_BYTES = 100_000_000
ENCODER_BYTES = 15_000_000  # Kept free for the encoder and the run's summary, or more if need be.
SUMMARY_BYTES = 100_000
BYTES_PER_LEAF = 18  # Two nodes.


@dataclass(frozen=True)
class Recipe:
    """What tuning and selection chose, on `rows` findings."""

    feature_share: float
    min_samples_leaf: int
    rows: int
    dropped: tuple[str, ...] = ()


@dataclass(frozen=True)
class Grown:
    encoder: Encoder
    X: Floats
    ensemble: Ensemble

    @property
    def oob(self) -> Floats:
        """The uncalibrated chance of a false positive; NaN where no tree left the finding out."""
        return self.ensemble.oob_probabilities[:, 1]


def grow(examples: Examples, recipe: Recipe, settings: TrainSettings) -> Grown:
    encoder, X = learn_encoder(examples, settings.seed, recipe.dropped)
    data = TrainingSet.build(X, examples.y, examples.groups, encoder.categorical)
    # More data affords both finer leaves and fuller ones, so each gets half of the gain.
    leaf = round(recipe.min_samples_leaf * math.sqrt(len(examples) / recipe.rows))
    most = settings.trees or min(MOST_TREES, max(FIRST_TREES, MOST_ROW_VISITS // data.n_rows))
    leaf = max(leaf, _smallest_leaf_that_fits(data, most, encoder))
    ensemble = new_ensemble(data, round(recipe.feature_share * data.n_features), leaf, settings)
    ensemble.grow_to(settings.trees or FIRST_TREES)
    while len(ensemble.trees) + TREES_PER_STEP <= most and not _has_settled(ensemble):
        ensemble.grow_to(len(ensemble.trees) + TREES_PER_STEP)
    return Grown(encoder, X, ensemble)


def new_ensemble(
    data: TrainingSet, max_features: int, leaf: int, settings: TrainSettings
) -> Ensemble:
    return Ensemble(
        data,
        max_features=max(1, max_features),
        min_samples_leaf=leaf,
        n_jobs=settings.jobs or -1,
        seed=settings.seed,
    )


def settled_error(ensemble: Ensemble) -> float:
    """The out-of-bag Brier score that endless trees would reach.

    Averaging t trees leaves an error of a + b/t. The first trees are skipped, because they have
    not left every finding out yet.
    """
    curve = ensemble.oob_brier_curve
    trees = np.arange(1, len(curve) + 1)
    late = trees >= len(curve) // 4
    slope, limit = np.polyfit(1 / trees[late], curve[late], 1)
    return float(limit if slope > 0 else curve[-1])


def _has_settled(ensemble: Ensemble) -> bool:
    error = ensemble.oob_brier_curve[-1]
    return bool(error - settled_error(ensemble) <= SETTLED * error)


def _smallest_leaf_that_fits(data: TrainingSet, trees: int, encoder: Encoder) -> int:
    levels = data.binning.floors
    forest_bytes = MODEL_BYTES - max(ENCODER_BYTES, encoder.nbytes + SUMMARY_BYTES)
    room = (forest_bytes - levels.nbytes) / trees - len(levels)  # Each tree orders every level.
    if room < 4 * BYTES_PER_LEAF:
        raise TriageError(
            f"{trees:,} trees over this many categories would not fit in a stored model of 100 MB. "
            "Ask for fewer with --trees, or name fewer columns with --feature."
        )
    return math.ceil(BYTES_PER_LEAF * data.n_rows / room)
