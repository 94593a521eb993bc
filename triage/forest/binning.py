"""Turn each feature's values into small integer levels, once for the whole forest.

Level 0 is a missing value or an unknown category. A numeric feature's other levels are ranges of
its values, in order. A categorical feature's are its categories, which each tree then orders and
merges into bins of its own (see `ordering`).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from triage.forest.arrays import Bools, Floats, Int64s, UInt16s
from triage.forest.compiling import kernel

MAX_BINS = 64  # The bins that a node's rows touch fit one machine word.
MAX_CATEGORIES = 2**14 - 1  # Each costs a byte in every tree. Rarer ones count as unknown.
MAX_FEATURES = 2**16 - 1


@dataclass(frozen=True, eq=False)
class Binning:
    """All features' levels, end to end: feature j has those from offsets[j] to offsets[j + 1]."""

    floors: Floats  # The least value of each level: a range's start, or the category itself.
    offsets: Int64s
    categorical: Bools

    @classmethod
    def learn(cls, X: Floats, categorical: Bools) -> "Binning":
        floors = []
        for column, is_categorical in zip(X.T, categorical, strict=True):
            values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
            choose = _common_categories if is_categorical else _range_starts
            floors.append(np.concatenate([[np.nan], choose(values, counts)]))
        offsets = np.cumsum([0, *map(len, floors)], dtype=np.int64)
        return cls(np.concatenate(floors), offsets, categorical)

    @property
    def n_features(self) -> int:
        return len(self.categorical)

    @cached_property
    def n_levels(self) -> Int64s:
        return np.diff(self.offsets)

    def levels(self, X: Floats) -> UInt16s:
        """The level of each value, shape (n_rows, n_features)."""
        X = np.require(X, np.float64, ["C", "W", "E", "A"])
        if X.ndim != 2 or X.shape[1] != self.n_features:
            raise ValueError(f"X has shape {X.shape}; expected {self.n_features} columns.")
        levels = np.empty(X.shape, np.uint16)
        _find_levels(X, self.floors, self.offsets, self.categorical, levels)
        return levels


def _common_categories(categories: Floats, counts: Int64s) -> Floats:
    return np.sort(categories[np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]])


def _range_starts(values: Floats, counts: Int64s) -> Floats:
    """Cut halfway between neighbouring values; between all of them if there are few enough."""
    n_ranges = MAX_BINS - 1
    if len(values) <= n_ranges:
        firsts = np.arange(1, len(values))
    else:
        # Plain quantiles would spend most ranges on one very common value. Give half the say to
        # the number of rows and half to the number of distinct values.
        position = np.cumsum(counts / counts.sum() + 1 / len(values)) / 2
        lasts = np.searchsorted(position, np.arange(1, n_ranges) / n_ranges)
        firsts = np.unique(np.minimum(lasts + 1, len(values) - 1))
    below, above = values[firsts - 1], values[firsts]
    halfway = below / 2 + above / 2
    return np.concatenate([[-np.inf], np.where(halfway > below, halfway, above)])


@kernel
def _find_levels(
    X: Floats, floors: Floats, offsets: Int64s, categorical: Bools, levels: UInt16s
) -> None:
    for row in range(X.shape[0]):
        for feature in range(X.shape[1]):
            value = X[row, feature]
            # Binary search for the last floor at or below the value. NaN stays at level 0.
            found = offsets[feature]
            remaining = offsets[feature + 1] - found
            while remaining > 1:
                half = remaining >> 1
                found += half * (floors[np.uintp(found + half)] <= value)
                remaining -= half
            known = (floors[np.uintp(found)] == value) | (not categorical[feature])
            levels[row, feature] = (found - offsets[feature]) * known
