"""Features that stand in for each other: shuffle one, and the forest leans on the rest."""

import itertools

import numpy as np
import pandas as pd

from triage.analysis.predictor.fitting import Fit
from triage.stats.arrays import Bools, Floats, Ints, combine, top_of_each

SAMPLE_ROWS = 5_000
RANGES = 16
STANDS_IN = 0.6  # The share of one feature's variation that the other must explain.


def find_stand_ins(fit: Fit, seed: int) -> list[list[str]]:
    """Sets of features, linked wherever one predicts another from half the groups to the rest."""
    encoder = fit.grown.encoder
    rows = np.random.default_rng(seed).permutation(len(fit.examples))[:SAMPLE_ROWS]
    known = fit.examples.groups[rows] % 2 == 0
    if known.all() or not known.any():
        return []
    main = {name: columns[0] for name, columns in encoder.features.items()}
    is_category = {name: column in encoder.categorical for name, column in main.items()}
    levels = {name: _levels(fit.grown.X[rows, main[name]], is_category[name]) for name in main}

    def predicts(source: str, target: str) -> bool:
        explained = _errors_avoided if is_category[target] else _variance_explained
        return explained(levels[source], levels[target], known) >= STANDS_IN

    set_of = {name: {name} for name in main}
    for first, second in itertools.combinations(main, 2):
        if second not in set_of[first] and (predicts(first, second) or predicts(second, first)):
            joined = set_of[first] | set_of[second]
            set_of.update(dict.fromkeys(joined, joined))
    ordered = [tuple(name for name in main if name in members) for members in set_of.values()]
    return [list(names) for names in dict.fromkeys(ordered) if len(names) > 1]


def _levels(values: Floats, is_category: bool) -> Ints:
    """Codes from 0, which is missing. Those of numbers are ranges, in order."""
    if is_category:
        return np.asarray(pd.factorize(values)[0] + 1, np.int64)
    ranks = pd.Series(values).rank(pct=True).fillna(0).to_numpy()
    return np.asarray(np.ceil(ranks * RANGES), np.int64)


def _variance_explained(source: Ints, target: Ints, known: Bools) -> float:
    size, centred = source.max() + 1, target - target[known].mean()
    counts = np.bincount(source[known], minlength=size)
    means = np.bincount(source[known], centred[known], size) / np.maximum(counts, 1)
    return _reduction(((centred - means[source])[~known] ** 2).sum(), target[~known].var(), known)


def _errors_avoided(source: Ints, target: Ints, known: Bools) -> float:
    """By guessing the most common target of each source level, rather than of all."""
    cells = combine(source[known], target[known])
    best = top_of_each(source[known], np.bincount(cells)[cells].astype(float))
    guesses = np.full(source.max() + 1, np.bincount(target[known]).argmax())
    guesses[source[known][best]] = target[known][best]
    uninformed = 1 - np.bincount(target[~known]).max() / (~known).sum()
    return _reduction((guesses[source] != target)[~known].sum(), uninformed, known)


def _reduction(error: float, uninformed_mean_error: float, known: Bools) -> float:
    uninformed = uninformed_mean_error * (~known).sum()
    return float(1 - error / uninformed) if uninformed > 0 else 0.0
