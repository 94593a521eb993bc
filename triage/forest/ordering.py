"""Give each tree its own table from levels to bins, after which every feature splits like a number.

Categories are ordered by their smoothed rate in the tree's bag. Ordering them on all rows would
leak labels into the out-of-bag score.

A rare category's rate is little more than its own rows' labels, so a tree would take a column of
them for a near-perfect feature. The bag's groups are therefore dealt into folds, and while the tree
grows, a rare category's rows sit where the *other* folds' rate puts them, as new rows later will.
"""

from typing import NamedTuple

import numpy as np

from triage.forest.arrays import Bools, Floats, Int64s, UInt8s, UInt16s, UInt32s, int64
from triage.forest.binning import MAX_BINS
from triage.forest.compiling import helper, kernel
from triage.forest.sampling import Bag, TreeSeeds
from triage.forest.training_set import TrainingSet

PRIOR_WEIGHT = 10.0  # A category's rate is smoothed with this many rows at the overall rate.
RATE_STEPS = 512  # Rates are rounded to this many steps, so that a counting sort orders them.
FOLDS = 4

# A tally is one integer: the weight of all rows, plus the target class's weight times 2**32.
_WEIGHT = 2**32 - 1


class _Columns(NamedTuple):
    levels: UInt16s
    offsets: Int64s
    categorical: Bools
    is_rare: Bools


class _Buffers(NamedTuple):
    row_tallies: Int64s  # These have an entry for each row of the bag,
    row_folds: UInt8s
    row_cells: UInt32s
    tallies: Int64s  # these for each level of one feature,
    steps: UInt32s
    ranked: UInt32s
    fold_tallies: Int64s  # these for each such level and fold,
    fold_bins: UInt8s
    by_step: UInt32s  # and this for each step.


class LevelOrderer:
    def __init__(self, data: TrainingSet) -> None:
        self._data = data
        binning = data.binning
        self._columns = _Columns(data.levels, binning.offsets, binning.categorical, data.is_rare)

        self._positions = np.concatenate(
            list(map(_numeric_positions, binning.n_levels, data.has_missing))
        )
        self._incomplete = np.flatnonzero(~binning.categorical & data.has_missing).tolist()

        n_levels = binning.n_levels.max()
        self._buffers = _Buffers(
            row_tallies=np.empty(data.n_rows, np.int64),
            row_folds=np.empty(data.n_rows, np.uint8),
            row_cells=np.empty(data.n_rows, np.uint32),
            tallies=np.empty(n_levels, np.int64),
            steps=np.empty(n_levels, np.uint32),
            ranked=np.empty(n_levels, np.uint32),
            fold_tallies=np.empty(n_levels * FOLDS, np.int64),
            fold_bins=np.empty(n_levels * FOLDS, np.uint8),
            by_step=np.empty(RATE_STEPS + 1, np.uint32),
        )

    def order(self, bag: Bag, seeds: TreeSeeds, bins: UInt8s) -> UInt8s:
        """Fill `bins` for the bag's rows, and return the bin of every level of every feature."""
        data, offsets = self._data, self._data.binning.offsets
        # Shifting the bins' edges from tree to tree lets the forest see finer than any one tree.
        bin_of_level: UInt8s = (self._positions + seeds.edges / 2**32).astype(np.uint8)
        coins, turn = divmod(seeds.ordering, data.n_classes)
        for toss, feature in enumerate(self._incomplete):
            if (coins >> toss % 16) & 1:  # Missing values go to the high end, not the low one.
                table = bin_of_level[offsets[feature] : offsets[feature + 1]]
                table[1:] -= 1
                table[0] = table[-1] + 1
        target = 1 if data.n_classes == 2 else turn  # With more classes, trees take one each.
        total = _tally_rows(bag, data.labels, data.groups, target, seeds.folds, self._buffers)
        _bin_rows(self._columns, bag.inside, total, self._buffers, bin_of_level, bins)
        return bin_of_level


def _numeric_positions(n_levels: int, has_missing: bool) -> Floats:
    """Each level's bin, as a fraction where several levels have to share one."""
    spacing = 1 if n_levels <= MAX_BINS else (MAX_BINS - 2) / (n_levels - 2)
    positions = 1 + (np.arange(n_levels) - 1) * float(spacing)
    # A missing value that training never saw joins the middle range.
    positions[0] = 0 if has_missing else positions[n_levels // 2]
    return positions


@kernel
def _tally_rows(
    bag: Bag, labels: UInt16s, groups: UInt32s, target: int, seed: int, buffers: _Buffers
) -> int:
    """Note each row's tally and fold. Returns the tally of the whole bag."""
    total = 0
    for i in range(len(bag.inside)):
        row = bag.inside[i]
        weight = int64(bag.weights[row])
        tally = weight + ((weight * (labels[row] == target)) << 32)
        buffers.row_tallies[i] = tally
        buffers.row_folds[i] = (((int64(groups[row]) * (seed | 1)) & _WEIGHT) * FOLDS) >> 32
        total += tally
    return total


@kernel
def _bin_rows(
    columns: _Columns,
    rows: UInt32s,
    total: int,
    buffers: _Buffers,
    bin_of_level: UInt8s,
    bins: UInt8s,
) -> None:
    prior = (total >> 32) / (total & _WEIGHT)
    for feature in range(len(columns.categorical)):
        first, end = columns.offsets[feature], columns.offsets[feature + 1]
        levels, table = columns.levels[feature], bin_of_level[first:end]
        if columns.categorical[feature]:
            _tally_levels(levels, rows, len(table), buffers)
            n_ranked = _rank_by_rate(len(table), prior, buffers)
            _merge_into_bins(buffers.ranked[:n_ranked], total & _WEIGHT, buffers, table)
            _cross_fit(table, columns.is_rare[first:end], prior, buffers)
            for i in range(len(rows)):
                bins[i, feature] = buffers.fold_bins[buffers.row_cells[i]]
        else:
            for i in range(len(rows)):
                bins[i, feature] = table[levels[rows[i]]]


@helper
def _tally_levels(levels: UInt16s, rows: UInt32s, n_levels: int, buffers: _Buffers) -> None:
    for cell in range(n_levels * FOLDS):
        buffers.fold_tallies[cell] = 0
    for i in range(len(rows)):
        buffers.row_cells[i] = int64(levels[rows[i]]) * FOLDS + buffers.row_folds[i]
    for i in range(len(rows)):
        buffers.fold_tallies[buffers.row_cells[i]] += buffers.row_tallies[i]
    buffers.tallies[0] = 0  # Level 0 stands for every category that the bag lacks.
    for level in range(1, n_levels):
        tally = 0
        for fold in range(FOLDS):
            tally += buffers.fold_tallies[level * FOLDS + fold]
        buffers.tallies[level] = tally


@helper
def _step_of_rate(tally: int, prior: float, prior_weight: float) -> np.uint32:
    rate = ((tally >> 32) + prior_weight * prior) / ((tally & _WEIGHT) + prior_weight)
    return np.uint32(rate * RATE_STEPS)


@helper
def _rank_by_rate(n_levels: int, prior: float, buffers: _Buffers) -> int:
    """List level 0 and the bag's levels in `ranked`, by smoothed rate. Returns how many."""
    tallies, steps, starts = buffers.tallies, buffers.steps, buffers.by_step
    for step in range(RATE_STEPS + 1):
        starts[step] = 0
    for level in range(n_levels):
        steps[level] = _step_of_rate(tallies[level], prior, PRIOR_WEIGHT)
        starts[steps[level]] += (tallies[level] > 0) | (level == 0)
    n_ranked = 0
    for step in range(RATE_STEPS + 1):
        count = int64(starts[step])
        starts[step] = n_ranked
        n_ranked += count
    for level in range(n_levels):
        if tallies[level] > 0 or level == 0:
            buffers.ranked[starts[steps[level]]] = level
            starts[steps[level]] += 1
    return n_ranked


@helper
def _merge_into_bins(ranked: UInt32s, weight: int, buffers: _Buffers, table: UInt8s) -> None:
    """One bin a category if they fit; otherwise neighbours share, as numeric values do.

    Also notes, for each step of the rate, the bin of the category nearest to it.
    """
    weight_below = first_step = 0
    for rank in range(len(ranked)):
        level, is_last = ranked[rank], rank + 1 == len(ranked)
        position = (rank / len(ranked) + weight_below / weight) / 2
        table[level] = rank if len(ranked) <= MAX_BINS else int64(position * MAX_BINS)
        weight_below += buffers.tallies[level] & _WEIGHT
        last_step = RATE_STEPS
        if not is_last:
            last_step = (int64(buffers.steps[level]) + buffers.steps[ranked[rank + 1]]) >> 1
        for step in range(first_step, last_step + 1):
            buffers.by_step[np.uintp(step)] = table[level]
        first_step = last_step + 1
    for absent in range(len(table)):
        if buffers.tallies[absent] == 0:
            table[absent] = table[0]


@helper
def _cross_fit(table: UInt8s, is_rare: Bools, prior: float, buffers: _Buffers) -> None:
    """The bin in which each fold's rows of each category sit while the tree grows."""
    prior_weight = PRIOR_WEIGHT * (FOLDS - 1) / FOLDS  # Fewer rows, smoothed in proportion.
    for level in range(len(table)):
        first = level * FOLDS
        for fold in range(FOLDS):
            buffers.fold_bins[first + fold] = table[level]
        if is_rare[level] and buffers.tallies[level] > 0:
            for fold in range(FOLDS):
                others = buffers.tallies[level] - buffers.fold_tallies[first + fold]
                nearest = buffers.by_step[_step_of_rate(others, prior, prior_weight)]
                buffers.fold_bins[first + fold] = nearest if others > 0 else table[0]
