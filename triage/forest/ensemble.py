"""A forest with the rows that it grows on, so that it can be extended and judged out of bag."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from triage.forest.arrays import Floats, UInt8s, UInt32s
from triage.forest.grower import Grower
from triage.forest.limits import checked_count, resolve_limits
from triage.forest.model import Forest
from triage.forest.permutation import ColumnSets, Error, Member, Permutation, TestRows, permute
from triage.forest.routing import Router
from triage.forest.sampling import BagDrawer, TreeSeeds, tree_seeds
from triage.forest.threads import count_threads, map_in_order
from triage.forest.training_set import TrainingSet
from triage.forest.tree import MAX_TREES, Tree
from triage.forest.votes import OobVotes


class Ensemble:
    """What `RandomForest` fits, with the same parameters. It imports no scikit-learn."""

    def __init__(
        self,
        data: TrainingSet,
        *,
        max_features: float | str | None = "sqrt",
        min_samples_leaf: float = 1,
        max_depth: int | None = None,
        oob_score: bool = True,
        n_jobs: int | None = None,
        seed: int = 0,
    ) -> None:
        self.data, self.oob_score = data, oob_score
        self.seed = checked_count("The seed", seed, least=0)
        self.limits = resolve_limits(
            data.n_rows, data.n_features, max_features, min_samples_leaf, max_depth
        )
        self.n_threads = count_threads(n_jobs)
        self._members: list[Member] = []
        self._votes = OobVotes(data)
        self._gains: list[Floats] = []

    def grow_to(self, n_trees: int) -> Self:
        """Add trees until there are that many. Growing in steps gives the same forest."""
        checked_count("n_estimators", n_trees, max(1, len(self._members)), MAX_TREES)
        new_grower = partial(Grower, self.data, self.limits, route_oob=self.oob_score)
        seeds = tree_seeds(self.seed, n_trees)[len(self._members) :]
        grown_trees = map_in_order(new_grower, seeds, self.n_threads, self.data.n_rows)
        for own_seeds, grown in zip(seeds, grown_trees, strict=True):
            leaves = None
            if self.oob_score:
                self._votes.add(grown)  # In the trees' order, whichever thread grew them.
                leaves = grown.oob_leaves.astype(np.min_scalar_type(len(grown.tree.left)))
            self._members.append(Member(grown.tree, own_seeds, leaves))
            self._gains.append(grown.gains)
        return self

    @property
    def trees(self) -> tuple[Tree, ...]:
        return tuple(member.tree for member in self._members)

    @property
    def forest(self) -> Forest:
        return Forest(self.data.binning, self.trees)

    @property
    def impurity_importances(self) -> Floats:
        gains = np.array(self._gains)
        totals = gains.sum(axis=1, keepdims=True)
        shares: Floats = (gains / np.where(totals > 0, totals, 1)).sum(axis=0)
        return shares / (shares.sum() or 1)

    @property
    def oob_probabilities(self) -> Floats:
        """Shape (n_rows, n_classes); NaN for a row that no tree left out."""
        return self._oob_votes().probabilities()

    @property
    def oob_brier_curve(self) -> Floats:
        """The out-of-bag Brier score of the first tree, the first two, and so on."""
        return np.array(self._oob_votes().brier_curve)

    @property
    def oob_accuracy(self) -> float:
        is_right = self.oob_probabilities.argmax(axis=1) == self.data.labels
        is_right = is_right[self._votes.n_trees > 0]
        return float(is_right.mean()) if len(is_right) else np.nan

    def bag_weights(self, tree: int) -> UInt8s:
        """How often that tree drew each row's group; 0 is out of bag."""
        return BagDrawer(self.data).draw(self._members[tree].seeds).weights

    def oob_leaves(self) -> Iterator[tuple[UInt32s, UInt32s]]:
        """For each tree, the rows that it left out and the leaf that each of them reaches."""
        left_out, router = self._new_oob_chooser(), Router(self.data.binning, self.data.n_rows)
        for tree, seeds, _ in self._members:
            rows = left_out(seeds)
            yield rows.copy(), router.leaves(tree, self.data.levels, rows).copy()

    def oob_permutation(
        self, column_sets: ColumnSets | None = None, error: Error = "brier"
    ) -> Permutation:
        """Each tree shuffles each set of columns (by default, each column) among its OOB rows."""
        data, votes = self.data, self._oob_votes()
        test = TestRows(
            data.binning, data.levels, data.labels,
            votes.n_trees, votes.share_sums, self._new_oob_chooser,
        )  # fmt: skip
        return permute(self._members, test, column_sets, error, self.n_threads)

    def held_out_permutation(
        self, X: Floats, y: ArrayLike, column_sets: ColumnSets | None = None, error: Error = "brier"
    ) -> Permutation:
        """The same on rows that the forest never saw, where every tree is tested on every row."""
        binning, classes = self.data.binning, self.data.classes
        if np.shape(y) != (len(X),) or not np.isin(y, classes).all():
            raise ValueError("y must hold one of the training classes for each row of X.")
        rows = np.arange(len(X), dtype=np.uint32)
        test = TestRows(
            binning,
            binning.levels(X),
            labels=np.searchsorted(classes, np.asarray(y)).astype(np.uint16),
            n_trees=np.full(len(X), len(self._members), np.int32),
            share_sums=self.forest.share_sums(X, self.n_threads),
            new_chooser=lambda: lambda _: rows,
        )
        members = [member._replace(leaves=None) for member in self._members]
        return permute(members, test, column_sets, error, self.n_threads)

    def _new_oob_chooser(self) -> Callable[[TreeSeeds], UInt32s]:
        bags = BagDrawer(self.data)  # Bags are not kept: a tree's seeds draw its bag again.
        return lambda seeds: bags.draw(seeds).outside

    def _oob_votes(self) -> OobVotes:
        if not self.oob_score:
            raise ValueError("This needs a forest that was fitted with oob_score=True.")
        return self._votes
