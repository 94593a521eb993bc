"""Send rows down a fitted tree: as they are, or with some features shuffled among them."""

from typing import NamedTuple

import numpy as np

from triage.forest.arrays import Bools, Int32s, Int64s, UInt8s, UInt16s, UInt32s, int64
from triage.forest.binning import Binning
from triage.forest.compiling import helper, kernel
from triage.forest.tree import LEAF_THRESHOLD, Tree

_BLOCK = 512  # Rows that descend together; their state stays in the first-level cache.
_NOWHERE = 2**32 - 1
_STRIDE = 4  # Steps between checks for having reached a leaf.


class Router:
    """Routes up to `capacity` rows at a time. Results are views, valid until the next call."""

    def __init__(self, binning: Binning, capacity: int) -> None:
        self._offsets = binning.offsets
        self._bins = np.empty((capacity, binning.n_features), np.uint8)
        self._leaves = np.empty(capacity, np.uint32)
        self._walkers = np.empty((2, _BLOCK), np.uint32)

    def bins(self, bin_of_level: UInt8s, levels: UInt16s, rows: UInt32s) -> UInt8s:
        """The given rows as one tree sees them, shape (len(rows), n_features)."""
        bins = self._bins[: len(rows)]
        _look_up_bins(levels, rows, self._offsets, bin_of_level, bins)
        return bins

    def descend(self, tree: Tree, bins: UInt8s) -> UInt32s:
        leaves = self._leaves[: len(bins)]
        _find_leaves(tree, bins, self._walkers, leaves)
        return leaves

    def leaves(self, tree: Tree, levels: UInt16s, rows: UInt32s) -> UInt32s:
        return self.descend(tree, self.bins(tree.bin_of_level, levels, rows))


class Shuffle(NamedTuple):
    """Rows that have been down a tree, and the values that a shuffle would give each of them."""

    rows: UInt32s
    labels: UInt16s
    leaves: UInt32s
    bins: UInt8s
    donated: UInt8s  # The rows of `bins`, permuted.


class Detours(NamedTuple):
    """Buffers for rerouting."""

    splits: UInt32s  # The nodes that are not leaves, parents first.
    bounds: UInt8s  # (n_nodes, 2): one column's lowest and highest bin that can reach each node
    forks: UInt32s  # (n_nodes, 2): the first split on the way to rule out lower and higher bins
    nodes: UInt32s  # Per row: where it restarts, and then where it ends up.
    strays: UInt32s  # The rows that restart.
    walkers: UInt32s

    @classmethod
    def allocate(cls, tree: Tree, n_rows: int) -> "Detours":
        bounds = np.empty((len(tree.left), 2), np.uint8)
        forks = np.empty((len(tree.left), 2), np.uint32)
        bounds[0], forks[0] = (0, LEAF_THRESHOLD), _NOWHERE
        return cls(
            np.flatnonzero(tree.threshold != LEAF_THRESHOLD).astype(np.uint32),
            bounds,
            forks,
            nodes=np.empty(n_rows, np.uint32),
            strays=np.empty(n_rows, np.uint32),
            walkers=np.empty((2, _BLOCK), np.uint32),
        )


@kernel
def _look_up_bins(
    levels: UInt16s, rows: UInt32s, offsets: Int64s, bin_of_level: UInt8s, bins: UInt8s
) -> None:
    for first in range(0, len(rows), _BLOCK):
        block, block_bins = rows[first : first + _BLOCK], bins[first:]
        for feature in range(len(levels)):
            column, table = levels[feature], bin_of_level[offsets[feature] :]
            for i in range(len(block)):
                block_bins[i, feature] = table[column[block[i]]]


@kernel
def _find_leaves(tree: Tree, bins: UInt8s, walkers: UInt32s, leaves: UInt32s) -> None:
    for first in range(0, len(bins), _BLOCK):
        n_walking = min(_BLOCK, len(bins) - first)
        for i in range(n_walking):
            walkers[0, i], walkers[1, i] = first + i, 0
        _descend(tree, bins, walkers[0], walkers[1], n_walking, leaves)


@helper
def _descend(
    tree: Tree, bins: UInt8s, rows: UInt32s, nodes: UInt32s, n_walking: int, leaves: UInt32s
) -> None:
    """Walk `rows` down from `nodes`, using both up, and note each row's leaf.

    Taking one row all the way would wait for each step's loads, and mispredict its end. Taking all
    rows one step at a time lets the processor overlap them, with no branch to guess.
    """
    while n_walking > 0:
        for _ in range(_STRIDE):
            for i in range(n_walking):
                node = nodes[i]
                goes_right = bins[rows[i], tree.feature[node]] > tree.threshold[node]
                nodes[i] = tree.left[node] + goes_right
        n_kept = 0
        for i in range(n_walking):
            row, node = rows[i], nodes[i]
            leaves[row] = node
            rows[np.uintp(n_kept)], nodes[np.uintp(n_kept)] = row, node
            n_kept += tree.threshold[node] != LEAF_THRESHOLD
        n_walking = n_kept


@kernel
def tally_shuffles(
    tree: Tree,
    shuffle: Shuffle,
    column_sets: Bools,
    errors: Int32s,
    detours: Detours,
    changes: Int32s,
    error_sums: Int64s,
) -> None:
    """Give the rows their donated values in each column set in turn, and add up what changes.

    Most rows stay in their leaf. One that strays outside the leaf's bounds restarts at the first
    split on its path that rules out values on that side.

    `errors` is (n_nodes, n_classes): a leaf's error on a row of each class. `changes` is
    (n_sets, n_rows, n_classes): the change in error, then in the share of each class but the first.
    """
    for index in range(len(column_sets)):
        columns, nodes = column_sets[index], detours.nodes
        n_strays = _find_strays(tree, shuffle, columns, detours)
        for first in range(0, n_strays, _BLOCK):
            block = detours.strays[first : min(first + _BLOCK, n_strays)]
            for i in range(len(block)):
                detours.walkers[0, i], detours.walkers[1, i] = block[i], nodes[block[i]]
            _swap_values(shuffle, block, columns)
            _descend(tree, shuffle.bins, detours.walkers[0], detours.walkers[1], len(block), nodes)
            _swap_values(shuffle, block, columns)
            error_sums[index] += _add_changes(tree, shuffle, block, nodes, errors, changes[index])


@helper
def _find_strays(tree: Tree, shuffle: Shuffle, columns: Bools, detours: Detours) -> int:
    for i in range(len(detours.nodes)):
        detours.nodes[i] = _NOWHERE
    for column in range(len(columns)):
        if columns[column]:
            _bound_nodes(tree, column, detours)
            _find_restarts(shuffle, column, detours)
    n_strays = 0
    for i in range(len(detours.nodes)):
        detours.strays[np.uintp(n_strays)] = i
        n_strays += detours.nodes[i] != _NOWHERE
    return n_strays


@helper
def _bound_nodes(tree: Tree, column: int, detours: Detours) -> None:
    bounds, forks = detours.bounds, detours.forks
    for i in range(len(detours.splits)):
        node = detours.splits[i]
        left, right = tree.left[node], tree.left[node] + np.uint32(1)
        for side in range(2):
            bounds[left, side] = bounds[right, side] = bounds[node, side]
            forks[left, side] = forks[right, side] = forks[node, side]
        if tree.feature[node] == column:
            bounds[left, 1], forks[left, 1] = tree.threshold[node], min(forks[node, 1], node)
            bounds[right, 0], forks[right, 0] = tree.threshold[node] + 1, min(forks[node, 0], node)


@helper
def _find_restarts(shuffle: Shuffle, column: int, detours: Detours) -> None:
    """Of several columns' forks the highest counts, and higher nodes have lower numbers."""
    for i in range(len(shuffle.leaves)):
        leaf, value = shuffle.leaves[i], shuffle.donated[i, column]
        too_low, too_high = value < detours.bounds[leaf, 0], value > detours.bounds[leaf, 1]
        fits = int64(too_low) + int64(too_high) - 1  # All ones, or zero: no branch.
        fork = np.uint32(detours.forks[leaf, np.uintp(too_high)] | (fits & _NOWHERE))
        detours.nodes[i] = min(detours.nodes[i], fork)


@helper
def _swap_values(shuffle: Shuffle, rows: UInt32s, columns: Bools) -> None:
    bins, donated = shuffle.bins, shuffle.donated
    for column in range(len(columns)):
        if columns[column]:
            for i in range(len(rows)):
                row = rows[i]
                bins[row, column], donated[row, column] = donated[row, column], bins[row, column]


@helper
def _add_changes(
    tree: Tree, shuffle: Shuffle, moved: UInt32s, after: UInt32s, errors: Int32s, changes: Int32s
) -> int:
    rows, labels, before = shuffle.rows, shuffle.labels, shuffle.leaves
    error_sum = 0
    for j in range(len(moved)):
        i = moved[j]
        rise = int64(errors[after[i], labels[i]]) - errors[before[i], labels[i]]
        changes[rows[i], 0] += rise
        error_sum += rise
    for k in range(tree.shares.shape[1]):
        for j in range(len(moved)):
            i = moved[j]
            rise = int64(tree.shares[after[i], k]) - tree.shares[before[i], k]
            changes[rows[i], k + 1] += rise
    return error_sum
