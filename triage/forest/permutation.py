"""Permutation importance of sets of columns, with each row's part in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from triage.forest.arrays import Bools, Floats, Int32s, UInt16s, UInt32s, int64
from triage.forest.binning import Binning
from triage.forest.compiling import kernel
from triage.forest.routing import Detours, Router, Shuffle, tally_shuffles
from triage.forest.sampling import TreeSeeds, draw_permutation
from triage.forest.threads import map_in_order
from triage.forest.tree import CERTAIN, Tree, to_probabilities

Error = Literal["brier", "misclassification"]
ColumnSets = Sequence[Sequence[int]]

_MEMORY_BUDGET = 2**30  # Every thread sums into an array of its own; this bounds their number.


class Member(NamedTuple):
    tree: Tree
    seeds: TreeSeeds
    leaves: NDArray[np.unsignedinteger] | None  # Of the rows that test the tree, if known.


class TestRows(NamedTuple):
    """Rows with known classes, and the trees' votes on them before any shuffle."""

    binning: Binning
    levels: UInt16s
    labels: UInt16s
    n_trees: Int32s  # (n_rows,): how many trees are tested on each row
    share_sums: Int32s  # (n_rows, n_classes - 1)
    new_chooser: Callable[[], Callable[[TreeSeeds], UInt32s]]  # Picks the rows that test a tree.


@dataclass(frozen=True, eq=False)
class Permutation:
    """What changed when each tree shuffled each column set among the rows that test it."""

    importances: Floats  # (n_sets,): the mean over trees of the error after, minus before
    _changes: Int32s  # (n_sets, n_rows, n_classes), as `tally_shuffles` leaves them
    _n_trees: Int32s
    _share_sums: Int32s

    @cached_property
    def contributions(self) -> Floats:
        """(n_sets, n_rows): the same mean for each row, over the trees it tests; NaN if none."""
        with np.errstate(invalid="ignore"):
            return self._changes[:, :, 0] / (self._n_trees * float(CERTAIN))

    def shuffled_probability(self, set_index: int) -> Floats:
        """(n_rows, n_classes): those trees' mean probabilities with that set shuffled."""
        return to_probabilities(self._share_sums + self._changes[set_index, :, 1:], self._n_trees)


def permute(
    members: Sequence[Member],
    test: TestRows,
    column_sets: ColumnSets | None,
    error: Error,
    n_threads: int,
) -> Permutation:
    if error not in get_args(Error):
        raise ValueError(f"error must be one of {get_args(Error)}, not {error!r}.")
    masks = _masks(column_sets, test.binning.n_features)
    bytes_per_thread = len(masks) * (test.share_sums.nbytes + test.n_trees.nbytes)
    n_threads = min(n_threads, max(2, _MEMORY_BUDGET // max(1, bytes_per_thread)))
    shufflers: list[_Shuffler] = []

    def new_shuffler() -> _Shuffler:
        shuffler = _Shuffler(test, masks, error)
        shufflers.append(shuffler)
        return shuffler

    each_tree = map_in_order(new_shuffler, members, n_threads, len(test.labels))
    rises = [rise for rise in each_tree if rise is not None]
    changes = shufflers.pop().changes
    while shufflers:
        changes += shufflers.pop().changes
    importances = np.mean(rises, axis=0) if rises else np.full(len(masks), np.nan)
    return Permutation(importances, changes, test.n_trees.copy(), test.share_sums.copy())


def _masks(column_sets: ColumnSets | None, n_features: int) -> Bools:
    if column_sets is None:
        return np.eye(n_features, dtype=np.bool_)
    masks = np.zeros((len(column_sets), n_features), np.bool_)
    for mask, columns in zip(masks, column_sets, strict=True):
        mask[list(columns)] = True
    return masks


class _Shuffler:
    def __init__(self, test: TestRows, column_sets: Bools, error: Error) -> None:
        self._test, self._column_sets, self._error = test, column_sets, error
        n_rows, self._n_classes = len(test.labels), test.share_sums.shape[1] + 1
        self._choose_rows = test.new_chooser()
        self._router = Router(test.binning, n_rows)
        self.changes = np.zeros((len(column_sets), n_rows, self._n_classes), np.int32)

    def __call__(self, member: Member) -> Floats | None:
        """One tree's rise in mean error for each set; None if no row tests it."""
        tree, seeds, leaves = member
        rows = self._choose_rows(seeds)
        if not len(rows):
            return None
        bins = self._router.bins(tree.bin_of_level, self._test.levels, rows)
        shuffle = Shuffle(
            rows=rows,
            labels=self._test.labels.take(rows),
            leaves=self._router.descend(tree, bins) if leaves is None else leaves.astype(np.uint32),
            bins=bins,
            donated=bins.take(draw_permutation(seeds, len(rows)), axis=0),
        )
        errors = np.empty((len(tree.left), self._n_classes), np.int32)
        _score_nodes(tree.shares, self._error == "brier", errors)
        detours = Detours.allocate(tree, len(rows))
        error_sums = np.zeros(len(self._column_sets), np.int64)
        tally_shuffles(tree, shuffle, self._column_sets, errors, detours, self.changes, error_sums)
        return error_sums / (CERTAIN * len(rows))


@kernel
def _score_nodes(shares: UInt16s, brier: bool, errors: Int32s) -> None:
    """Each node's error, out of CERTAIN, on a row of each class."""
    for node in range(len(shares)):
        row = errors[node]  # Holds the shares of all classes, until their errors replace them.
        row[0] = CERTAIN
        for label in range(1, len(row)):
            row[label] = shares[node, label - 1]
            row[0] -= row[label]
        squares = likeliest = 0
        for label in range(len(row)):
            squares += int64(row[label]) * row[label]
            if row[label] > row[likeliest]:
                likeliest = label
        for label in range(len(row)):
            # Half the squared distance from certainty in the label: (1 - 2p + Σp²) / 2.
            distance = CERTAIN - 2 * row[label] + squares // CERTAIN
            row[label] = distance >> 1 if brier else CERTAIN * (label != likeliest)
