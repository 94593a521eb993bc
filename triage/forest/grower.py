"""Grow one tree after another, reusing one thread's buffers."""

from typing import NamedTuple

import numpy as np

from triage.forest import splitting
from triage.forest.arrays import Floats, UInt32s
from triage.forest.binning import MAX_BINS
from triage.forest.limits import Limits
from triage.forest.ordering import LevelOrderer
from triage.forest.routing import Router
from triage.forest.sampling import BagDrawer, TreeSeeds
from triage.forest.splitting import BATCH, CLASS_STRIDE, Workspace
from triage.forest.training_set import TrainingSet
from triage.forest.tree import Tree


class GrownTree(NamedTuple):
    tree: Tree
    gains: Floats  # The fall in Gini impurity that each feature's splits bought.
    oob_rows: UInt32s  # Empty unless asked for.
    oob_leaves: UInt32s


class Grower:
    def __init__(self, data: TrainingSet, limits: Limits, route_oob: bool) -> None:
        self._data, self._limits, self._route_oob = data, limits, route_oob
        self._bags = BagDrawer(data)
        self._orderer = LevelOrderer(data)
        self._router = Router(data.binning, data.n_rows)
        self._bins = np.empty((data.n_rows, data.n_features), np.uint8)

        max_leaves = max(1, data.n_rows // limits.min_samples_leaf)
        self._nodes = (
            np.empty(2 * max_leaves, np.uint32),
            np.empty(2 * max_leaves, np.uint16),
            np.empty(2 * max_leaves, np.uint8),
            np.empty((2 * max_leaves, data.n_classes - 1), np.uint16),
        )
        # One node waits for each level of depth, and each level uses up a threshold.
        max_pending = min(max_leaves, MAX_BINS * data.n_features)
        self._work = Workspace(
            samples=np.empty((2, data.n_rows), np.int64),
            pending=np.empty((max_pending, 5), np.int64),
            pending_totals=np.empty((max_pending, data.n_classes), np.int64),
            features=np.empty(data.n_features, np.uint16),
            batch=np.zeros(BATCH, np.uint16),
            touched=np.empty(BATCH, np.int64),
            histograms=np.zeros(data.n_classes * CLASS_STRIDE, np.int64),
            sides=np.empty((3, data.n_classes), np.int64),
        )

    def __call__(self, seeds: TreeSeeds) -> GrownTree:
        data, work = self._data, self._work
        bag = self._bags.draw(seeds)
        bins = self._bins[: len(bag.inside)]
        bin_of_level = self._orderer.order(bag, seeds, bins)
        splitting.pack_samples(
            bag.inside,
            data.labels,
            bag.weights,
            data.n_features,
            work.samples[0],
            work.pending_totals[0],
        )
        gains = np.zeros(data.n_features)
        draft = Tree(*self._nodes, bin_of_level)
        n_nodes = splitting.grow(bins.ravel(), self._limits, seeds.features, work, draft, gains)
        tree = Tree._make([*(array[:n_nodes].copy() for array in self._nodes), bin_of_level])

        if not self._route_oob:
            return GrownTree(tree, gains, bag.outside[:0], bag.outside[:0])
        leaves = self._router.leaves(tree, data.levels, bag.outside)
        return GrownTree(tree, gains, bag.outside.copy(), leaves.copy())
