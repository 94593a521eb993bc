"""Send rows down a fitted tree: as they are, or with some features shuffled among them."""

from typing import NamedTuple

import numpy as np

from triage.forest.arrays import Bools, Int32s, Int64s, UInt8s, UInt16s, UInt32s
from triage.forest.binning import Binning
from triage.forest.compiling import inlined, kernel
from triage.forest.tree import Tree

_BLOCK = 512  # Rows that descend together; their state stays in the first-level cache.
_STRIDE = 4  # Steps between checks for having reached a leaf.


class Router:
    """Routes up to `capacity` rows at a time. Results are views, valid until the next call."""

    def __init__(self, binning: Binning, capacity: int) -> None:
        self._offsets = binning.offsets
        self._bins = np.empty((capacity, binning.n_features), np.uint8)
        self._leaves = np.empty(capacity, np.uint32)
        self._active = np.empty(_BLOCK, np.uint32)

    def bins(self, bin_of_level: UInt8s, levels: UInt16s, rows: UInt32s) -> UInt8s:
        """The given rows as one tree sees them, shape (len(rows), n_features)."""
        bins = self._bins[: len(rows)]
        _look_up_bins(levels, rows, self._offsets, bin_of_level, bins)
        return bins

    def descend(self, tree: Tree, bins: UInt8s) -> UInt32s:
        leaves = self._leaves[: len(bins)]
        _find_leaves(tree, bins, self._active, leaves)
        return leaves

    def leaves(self, tree: Tree, levels: UInt16s, rows: UInt32s) -> UInt32s:
        return self.descend(tree, self.bins(tree.bin_of_level, levels, rows))


class RoutedRows(NamedTuple):
    """Rows sorted so that those passing through any one node are next to each other."""

    rows: UInt32s
    labels: UInt16s
    leaves: UInt32s
    bins: UInt8s
    starts: UInt32s  # Per node, where its rows start
    ends: UInt32s  # and end.


class Detours(NamedTuple):
    """Buffers for rerouting, one entry a row; `moved` and `active` have one to spare."""

    bins: UInt8s  # Equal to the rows' own between column sets.
    nodes: UInt32s
    has_moved: Bools  # All false between column sets.
    moved: UInt32s
    active: UInt32s


@kernel
def _look_up_bins(
    levels: UInt16s, rows: UInt32s, offsets: Int64s, bin_of_level: UInt8s, bins: UInt8s
) -> None:
    for i in range(len(rows)):
        row = rows[i]
        for feature in range(levels.shape[1]):
            bins[i, feature] = bin_of_level[np.uintp(offsets[feature] + levels[row, feature])]


@kernel
def _find_leaves(tree: Tree, bins: UInt8s, active: UInt32s, leaves: UInt32s) -> None:
    for first in range(0, len(bins), _BLOCK):
        block = active[: len(bins) - first]
        for i in range(len(block)):
            block[i] = first + i
            leaves[block[i]] = 0
        _descend(tree, bins, block, leaves)


@inlined
def _descend(tree: Tree, bins: UInt8s, active: UInt32s, nodes: UInt32s) -> None:
    """Move the `active` rows from their `nodes` to leaves.

    Taking one row all the way would wait for each step's loads, and mispredict its end. Taking all
    rows a few steps at a time lets the processor overlap them, with no branch to guess.
    """
    n_active = len(active)
    while n_active > 0:
        n_kept = 0
        for i in range(n_active):
            row = active[i]
            node = np.uintp(nodes[row])
            for _ in range(_STRIDE):
                goes_right = bins[row, tree.feature[node]] > tree.threshold[node]
                node = np.uintp(tree.left[node]) + np.uintp(goes_right)
            nodes[row] = node
            active[np.uintp(n_kept)] = row
            n_kept += tree.left[node] != node
        n_active = n_kept


@kernel
def tally_shuffles(
    tree: Tree,
    routed: RoutedRows,
    donors: UInt32s,
    column_sets: Bools,
    errors: Int32s,
    detours: Detours,
    changes: Int32s,
    error_sums: Int64s,
) -> None:
    """For each column set, give row i the values of row `donors[i]`, and add up what changes.

    `errors` is (n_nodes, n_classes): a leaf's error on a row of each class. `changes` is
    (n_sets, n_rows, n_classes): the change in error, then in the share of each class but the first.
    """
    for index in range(len(column_sets)):
        columns = column_sets[index]
        for column in range(len(columns)):
            if columns[column]:
                for i in range(len(donors)):
                    detours.bins[i, column] = routed.bins[donors[i], column]

        moved = detours.moved[: _find_detours(tree, routed, columns, detours)]
        for first in range(0, len(moved), _BLOCK):
            block = moved[first : first + _BLOCK]
            for i in range(len(block)):
                detours.active[i] = block[i]
            _descend(tree, detours.bins, detours.active[: len(block)], detours.nodes)
            error_sums[index] += _add_changes(tree, routed, block, errors, detours, changes[index])

        for column in range(len(columns)):
            if columns[column]:
                for i in range(len(donors)):
                    detours.bins[i, column] = routed.bins[i, column]


@inlined
def _find_detours(tree: Tree, routed: RoutedRows, columns: Bools, detours: Detours) -> int:
    """List the rows that leave their own path, each with the first node that it reaches off it.

    That can only happen at a split on a shuffled column, and parents come before their children.
    """
    n_moved = 0
    for node in range(len(tree.left)):
        feature, left = tree.feature[node], tree.left[node]
        if columns[feature] & (left != node):
            threshold, first_right = tree.threshold[node], routed.ends[left]
            for i in range(routed.starts[node], routed.ends[node]):
                goes_right = detours.bins[i, feature] > threshold
                had_moved = detours.has_moved[i]
                leaves_path = goes_right != (i >= first_right)
                detours.nodes[i] = detours.nodes[i] * had_moved + (left + goes_right) * (
                    not had_moved
                )
                detours.has_moved[i] = had_moved | leaves_path
                detours.moved[np.uintp(n_moved)] = i
                n_moved += leaves_path > had_moved
    return n_moved


@inlined
def _add_changes(
    tree: Tree,
    routed: RoutedRows,
    moved: UInt32s,
    errors: Int32s,
    detours: Detours,
    changes: Int32s,
) -> int:
    error_sum = 0
    for j in range(len(moved)):
        i = moved[j]
        row, label, before, after = (
            routed.rows[i],
            routed.labels[i],
            routed.leaves[i],
            detours.nodes[i],
        )
        error = errors[after, label] - errors[before, label]
        error_sum += np.int64(error)
        changes[row, 0] += error
        for k in range(tree.shares.shape[1]):
            changes[row, k + 1] += np.int32(tree.shares[after, k]) - np.int32(
                tree.shares[before, k]
            )
        detours.has_moved[i] = False
    return error_sum
