"""Turn each feature's values into small integer levels, once for the whole forest.

Level 0 is a missing value or an unknown category. A numeric feature's other levels are ranges of
its values, in order. A categorical feature's are its categories. Each tree then orders and merges
the levels into bins of its own (see `ordering`).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from triage.forest.arrays import Bools, Floats, Int64s, UInt16s
from triage.forest.compiling import kernel

MAX_BINS = 64  # The bins that a node's rows touch fit one machine word.
MAX_RANGES = 255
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
            values, counts = np.unique(column, return_counts=True)
            if np.isnan(values[-1]):
                values, counts = values[:-1], counts[:-1]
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
        """The level of each value, by column: shape (n_features, n_rows)."""
        X = np.asarray(X)
        if X.ndim != 2 or X.shape[1] != self.n_features:
            raise ValueError(f"X has shape {X.shape}; expected {self.n_features} columns.")
        levels = np.zeros(X.shape[::-1], np.uint16)
        for feature, floors in enumerate(np.split(self.floors, self.offsets[1:-1])):
            values = np.array(X[:, feature], np.float64)
            n_bits = (len(floors) - 1).bit_length()
            padded = np.concatenate([floors, np.full(2**n_bits - len(floors), np.nan)])
            _find_levels(values, padded, n_bits, self.categorical[feature], levels[feature])
        return levels


def _common_categories(categories: Floats, counts: Int64s) -> Floats:
    return np.sort(categories[np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]])


def _range_starts(values: Floats, counts: Int64s) -> Floats:
    """Cut halfway between neighbouring values; between all of them if there are few enough."""
    if len(values) <= MAX_RANGES:
        firsts = np.arange(1, len(values))
    else:
        # Plain quantiles would spend most ranges on one very common value. Give half the say to
        # the number of rows and half to the number of distinct values.
        position = np.cumsum(counts / counts.sum() + 1 / len(values)) / 2
        lasts = np.searchsorted(position, np.arange(1, MAX_RANGES) / MAX_RANGES)
        firsts = np.unique(np.minimum(lasts + 1, len(values) - 1))
    below, above = values[firsts - 1], values[firsts]
    with np.errstate(invalid="ignore"):  # There is no halfway between the two infinities.
        halfway = below / 2 + above / 2
    return np.concatenate([[-np.inf], np.where(halfway > below, halfway, above)])


@kernel
def _find_levels(
    values: Floats, floors: Floats, n_bits: int, must_match: bool, levels: UInt16s
) -> None:
    """Binary search for the last floor at or below each value. NaN stays at level 0.

    All values settle each bit together, which leaves the processor no branch to guess.
    """
    for bit in range(n_bits - 1, -1, -1):
        for i in range(len(values)):
            levels[i] |= np.uint16(floors[levels[i] | np.uint16(1 << bit)] <= values[i]) << bit
    if must_match:
        for i in range(len(values)):
            levels[i] *= floors[levels[i]] == values[i]
