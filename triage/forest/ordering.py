"""Give each tree its own table from levels to bins, after which every feature splits like a number.

Categories are ordered by their smoothed rate in the tree's bag. Ordering them on all rows would
leak labels into the out-of-bag score.
"""

import numpy as np

from triage.forest.arrays import Int64s, UInt8s, UInt16s, UInt32s
from triage.forest.binning import MAX_BINS
from triage.forest.compiling import inlined, kernel
from triage.forest.sampling import Bag, TreeSeeds
from triage.forest.training_set import TrainingSet

PRIOR_WEIGHT = 10.0  # A category's rate is smoothed with this many rows at the overall rate.
RATE_STEPS = 1024  # Rates are rounded to this many steps, so that a counting sort orders them.

# A tally is one integer: the weight of all rows, plus the target class's weight times 2**32.
_WEIGHT = 2**32 - 1


class LevelOrderer:
    def __init__(self, data: TrainingSet) -> None:
        self._data = data
        binning = data.binning
        self._categorical = np.flatnonzero(binning.categorical).astype(np.uint32)
        self._tallies = np.empty(len(binning.floors), np.int64)
        self._row_tallies = np.empty(data.n_rows, np.int64)
        self._scratch = np.empty((3, max(RATE_STEPS + 1, binning.n_levels.max())), np.uint32)

        # Numeric levels keep their order. Where training saw no missing value, one met later
        # joins the middle range; elsewhere each tree tosses a coin for the low or the high end.
        self._plain = np.concatenate([np.arange(n) for n in binning.n_levels]).astype(np.uint8)
        complete = ~binning.categorical & ~data.has_missing
        self._plain[binning.offsets[:-1][complete]] = binning.n_levels[complete] // 2
        self._incomplete = np.flatnonzero(~binning.categorical & data.has_missing).astype(np.uint32)

    def order(self, bag: Bag, seeds: TreeSeeds) -> UInt8s:
        """The bin of every level of every feature."""
        data, offsets = self._data, self._data.binning.offsets
        coins, turn = divmod(seeds.ordering, data.n_classes)
        target = 1 if data.n_classes == 2 else turn  # With more classes, trees take one each.
        bin_of_level = self._plain.copy()
        _place_missing(self._incomplete, offsets, coins, bin_of_level)
        self._tallies.fill(0)
        total = _tally_categories(
            data.levels, data.labels, bag.weights, bag.inside, target,
            self._categorical, offsets, self._row_tallies, self._tallies,
        )  # fmt: skip
        _order_categories(
            self._categorical, offsets, self._tallies, total, self._scratch, bin_of_level
        )
        return bin_of_level


@kernel
def _place_missing(features: UInt32s, offsets: Int64s, coins: int, bin_of_level: UInt8s) -> None:
    for i in range(len(features)):
        if (coins >> (i & 15)) & 1:
            first, end = offsets[features[i]], offsets[features[i] + 1]
            bin_of_level[first] = end - first - 1
            for level in range(first + 1, end):
                bin_of_level[level] = level - first - 1


@kernel
def _tally_categories(
    levels: UInt16s,
    labels: UInt16s,
    weights: UInt8s,
    rows: UInt32s,
    target: int,
    features: UInt32s,
    offsets: Int64s,
    row_tallies: Int64s,
    tallies: Int64s,
) -> int:
    """Add each row to its categories' tallies. Returns the tally of all rows."""
    total = 0
    for i in range(len(rows)):
        weight, is_target = np.int64(weights[rows[i]]), np.int64(labels[rows[i]] == target)
        row_tallies[i] = weight + ((weight * is_target) << 32)
        total += row_tallies[i]
    for j in range(len(features)):
        column, own_tallies = levels[features[j]], tallies[offsets[features[j]] :]
        for i in range(len(rows)):
            own_tallies[column[rows[i]]] += row_tallies[i]
    return total


@kernel
def _order_categories(
    features: UInt32s,
    offsets: Int64s,
    tallies: Int64s,
    total: int,
    scratch: UInt32s,
    bin_of_level: UInt8s,
) -> None:
    prior = (total >> 32) / (total & _WEIGHT)
    for i in range(len(features)):
        first, end = offsets[features[i]], offsets[features[i] + 1]
        tallies[first] = 0  # Level 0 stands for every category that the bag lacks.
        ranked = scratch[2, : _rank_by_rate(tallies[first:end], prior, scratch)]
        _merge_into_bins(ranked, tallies[first:end], total & _WEIGHT, bin_of_level[first:end])


@inlined
def _rank_by_rate(tallies: Int64s, prior: float, scratch: UInt32s) -> int:
    """List level 0 and the bag's levels in `scratch[2]`, by smoothed rate. Returns how many."""
    steps, starts, ranked = scratch[0], scratch[1], scratch[2]
    for step in range(RATE_STEPS + 1):
        starts[step] = 0
    for level in range(len(tallies)):
        tally = tallies[level]
        rate = ((tally >> 32) + PRIOR_WEIGHT * prior) / ((tally & _WEIGHT) + PRIOR_WEIGHT)
        steps[level] = rate * RATE_STEPS
        starts[steps[level]] += (tally > 0) | (level == 0)
    n_ranked = 0
    for step in range(RATE_STEPS + 1):
        count = starts[step]
        starts[step] = n_ranked
        n_ranked += count
    for level in range(len(tallies)):
        if tallies[level] > 0 or level == 0:
            ranked[starts[steps[level]]] = level
            starts[steps[level]] += 1
    return n_ranked


@inlined
def _merge_into_bins(ranked: UInt32s, tallies: Int64s, weight: int, bins: UInt8s) -> None:
    """One bin a category if they fit. Otherwise neighbours share, as numeric values do."""
    weight_below = 0
    for rank in range(len(ranked)):
        position = (rank / len(ranked) + weight_below / weight) / 2
        bins[ranked[rank]] = rank if len(ranked) <= MAX_BINS else int(position * MAX_BINS)
        weight_below += tallies[ranked[rank]] & _WEIGHT
    for level in range(len(tallies)):
        bins[level] = bins[np.uintp(level * (tallies[level] > 0))]
