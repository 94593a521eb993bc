"""Replicates of a classifier's scores under a `GroupBootstrap`. Labels `y` are 0 or 1."""

from collections.abc import Callable

import numpy as np

from triage.stats.arrays import Bools, Floats, divide, totals
from triage.stats.bootstrap import GroupBootstrap

MAX_LEVELS = 1024

# From the weight of positives and of negatives at each score, ascending along the last axis.
RankMetric = Callable[[Floats, Floats], Floats]


def auc(bootstrap: GroupBootstrap, y: Floats, scores: Floats) -> Floats:
    return _replicate(_auc, bootstrap, y, scores)


def average_precision(bootstrap: GroupBootstrap, y: Floats, scores: Floats) -> Floats:
    return _replicate(_average_precision, bootstrap, y, scores)


def f1(bootstrap: GroupBootstrap, y: Floats, predicted: Bools) -> Floats:
    return bootstrap.ratio(2.0 * y * predicted, 1.0 * y + predicted)


def _auc(positives: Floats, negatives: Floats) -> Floats:
    beaten = negatives.cumsum(axis=-1) - negatives / 2
    return divide((positives * beaten).sum(axis=-1), positives.sum(-1) * negatives.sum(-1))


def _average_precision(positives: Floats, negatives: Floats) -> Floats:
    found, mistaken = positives[..., ::-1], negatives[..., ::-1]
    precision = np.nan_to_num(divide(found.cumsum(axis=-1), (found + mistaken).cumsum(axis=-1)))
    return divide((found * precision).sum(axis=-1), found.sum(axis=-1))


def _replicate(metric: RankMetric, bootstrap: GroupBootstrap, y: Floats, scores: Floats) -> Floats:
    """The estimate is exact. Resamples merge neighbouring scores, and are centred on it."""
    distinct, level = np.unique(scores, return_inverse=True)
    size = len(distinct)
    exact = metric(totals(level, y, size), totals(level, 1.0 - y, size))
    if size > MAX_LEVELS:
        level, size = level * MAX_LEVELS // size, MAX_LEVELS
    merged = metric(bootstrap.sums(y, level, size), bootstrap.sums(1.0 - y, level, size))
    replicates: Floats = np.clip(merged - merged[0] + exact, 0, 1)
    return replicates
