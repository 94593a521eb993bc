"""Backward elimination of features by out-of-bag importance."""

import math
from dataclasses import replace

import numpy as np
from msgspec import structs

from triage.analysis.predictor.growing import Recipe, grow, settled_error
from triage.config import TrainSettings
from triage.features.learning import Examples

TRIAL_TREES = 100


def select_features(sample: Examples, recipe: Recipe, settings: TrainSettings) -> Recipe:
    """Drop the weakest share and refit, down to `min_features`; keep the set that erred least."""
    trial_settings = structs.replace(settings, trees=TRIAL_TREES)
    best, least_error = recipe, math.inf
    while True:
        grown = grow(sample, recipe, trial_settings)
        if (error := settled_error(grown.ensemble)) <= least_error:
            best, least_error = recipe, error
        features = grown.encoder.features
        spare = len(features) - settings.min_features
        if spare <= 0:
            return best
        importances = grown.ensemble.oob_permutation(list(features.values())).importances
        count = min(spare, max(1, int(settings.drop_share * len(features))))
        weakest = [list(features)[i] for i in np.argsort(importances, kind="stable")[:count]]
        recipe = replace(recipe, dropped=(*recipe.dropped, *weakest))
