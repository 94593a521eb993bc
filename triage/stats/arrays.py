"""Array types, and the few array idioms that the statistics share."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def divide(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """The ratio, and NaN where the denominator is zero."""
    below = np.asarray(denominator, dtype=float)
    return np.asarray(numerator, dtype=float) / np.where(below == 0, np.nan, below)


def totals(codes: Ints, values: ArrayLike, size: int) -> Floats:
    """The sum of the values under each code from 0 to `size - 1`."""
    return np.bincount(codes, np.asarray(values, dtype=float), size).astype(float, copy=False)


def compact(keys: Ints) -> tuple[Ints, Ints]:
    """Number non-negative keys from 0 in ascending order. Gives the codes and the distinct keys."""
    if len(keys) and keys.max() < 8 * len(keys):  # A table look-up beats hashing.
        seen = np.zeros(keys.max() + 1, dtype=bool)
        seen[keys] = True
        return (np.cumsum(seen) - 1)[keys], np.flatnonzero(seen)
    codes, distinct = pd.factorize(keys, sort=True)
    return codes.astype(np.int64, copy=False), distinct


def combine(first: Ints, *others: Ints) -> Ints:
    """Number the distinct combinations of non-negative codes from 0, in ascending order."""
    keys = first
    for codes in others:
        width = int(codes.max(initial=0)) + 1
        if int(keys.max(initial=0)) * width >= 2**62:
            keys = compact(keys)[0]
        keys = keys * width + codes
    return compact(keys)[0]


def top_of_each(owners: Ints, scores: Floats, limit: int = 1) -> Ints:
    """Indices of each owner's highest scores, best first. Ties go to the earlier index."""
    order = np.lexsort((-scores, owners))
    ordered = owners[order]
    rank = np.arange(len(order)) - np.searchsorted(ordered, ordered)
    return order[rank < limit].astype(np.int64, copy=False)


def of_each(codes: Ints, values: Ints) -> Ints:
    """For each code, the value of one of its rows: the value, if they all agree."""
    common = np.zeros(codes.max(initial=-1) + 1, dtype=np.int64)
    common[codes] = values
    return common
