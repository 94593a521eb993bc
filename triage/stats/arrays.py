"""Array types, and the few array idioms that the statistics share."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def divide(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """The ratio, and NaN where the denominator is zero."""
    below = np.asarray(denominator, dtype=float)
    return np.asarray(np.asarray(numerator, dtype=float) / np.where(below == 0, np.nan, below))


def totals(codes: Ints, values: ArrayLike, size: int) -> Floats:
    """The sum of the values under each code from 0 to `size - 1`."""
    return np.bincount(codes, np.asarray(values, dtype=float), size).astype(float, copy=False)


def compact(keys: Ints) -> tuple[Ints, Ints]:
    """Number non-negative keys from 0 in ascending order. Gives the codes and the distinct keys."""
    keys = keys.astype(np.int64, copy=False)
    if len(keys) and keys.max() < 4 * len(keys):  # A table look-up beats sorting.
        seen = np.zeros(keys.max() + 1, dtype=bool)
        seen[keys] = True
        distinct = np.flatnonzero(seen)
        code_of = np.empty(len(seen), dtype=np.int64)
        code_of[distinct] = np.arange(len(distinct))
        return code_of[keys], distinct
    spare_bits = 62 - int(keys.max(initial=0)).bit_length()
    if len(keys).bit_length() > spare_bits:
        distinct, codes = np.unique(keys, return_inverse=True)
        return codes, distinct
    # Sorting keys with their positions in the spare bits is several times faster than argsort.
    packed = np.sort(keys << spare_bits | np.arange(len(keys)))
    ordered = packed >> spare_bits
    first = np.diff(ordered, prepend=-1) > 0
    codes = np.empty(len(keys), dtype=np.int64)
    codes[packed & (2**spare_bits - 1)] = np.cumsum(first) - 1
    return codes, ordered[first]


def combine(first: Ints, *others: Ints) -> Ints:
    """Number the distinct combinations of non-negative codes from 0, in ascending order."""
    keys = first
    for codes in others:
        width = int(codes.max(initial=0)) + 1
        if int(keys.max(initial=0)) * width >= 2**62:
            keys = compact(keys)[0]
        keys = keys * width + codes
    return compact(keys)[0]


def top_of_each(owners: Ints, scores: Floats | Ints, limit: int = 1) -> Ints:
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
