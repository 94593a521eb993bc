"""Each tree's random draws: its bag of groups, and the shuffle of its out-of-bag rows."""

from typing import NamedTuple

import numpy as np

from triage.forest.arrays import UInt8s, UInt32s
from triage.forest.compiling import inlined, kernel
from triage.forest.training_set import TrainingSet


class TreeSeeds(NamedTuple):
    bag: int
    edges: int
    ordering: int
    folds: int
    features: int
    shuffle: int


def tree_seeds(seed: int, n_trees: int) -> list[TreeSeeds]:
    """A tree's seeds depend on the forest's seed and its own index alone."""
    words = np.random.SeedSequence(seed).generate_state(n_trees * len(TreeSeeds._fields))
    return [TreeSeeds(*row) for row in words.reshape(n_trees, -1).tolist()]


class Bag(NamedTuple):
    """Views of a `BagDrawer`'s buffers, valid until its next draw."""

    weights: UInt8s  # (n_rows,): how often each row's group was drawn
    inside: UInt32s  # The rows with weight, ascending.
    outside: UInt32s  # The others, ascending.


class BagDrawer:
    """Draws whole groups: a sibling in the bag would leak its label into the out-of-bag score."""

    def __init__(self, data: TrainingSet) -> None:
        self._groups = data.groups
        self._draws = np.empty(len(data.group_names), np.uint8)
        self._buffers = Bag(np.empty(data.n_rows, np.uint8), *np.empty((2, data.n_rows), np.uint32))

    def draw(self, seeds: TreeSeeds) -> Bag:
        weights, inside, outside = self._buffers
        n_inside = _draw_bag(seeds.bag, self._groups, self._draws, weights, inside, outside)
        return Bag(weights, inside[:n_inside], outside[: len(weights) - n_inside])


def draw_permutation(seeds: TreeSeeds, n: int) -> UInt32s:
    permutation = np.empty(n, np.uint32)
    _permute(seeds.shuffle, permutation)
    return permutation


@inlined
def _random_below(seed: int, draw: int, limit: int) -> np.uint64:
    """The draw-th number of a seed's stream, by SplitMix64's mixing function."""
    x = ((np.uint64(seed) << np.uint64(32)) + np.uint64(draw)) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((x >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32)


@kernel
def _draw_bag(
    seed: int, groups: UInt32s, draws: UInt8s, weights: UInt8s, inside: UInt32s, outside: UInt32s
) -> int:
    n_groups = len(draws)
    for group in range(n_groups):
        draws[group] = 0
    for draw in range(n_groups):
        draws[_random_below(seed, draw, n_groups)] += 1

    n_inside = 0
    for row in range(len(groups)):
        weight = draws[groups[row]]
        weights[row] = weight
        # Write to both lists and advance one: a branch here would be a coin toss.
        inside[np.uintp(n_inside)] = row
        outside[np.uintp(row - n_inside)] = row
        n_inside += weight > 0
    return n_inside


@kernel
def _permute(seed: int, permutation: UInt32s) -> None:
    for i in range(len(permutation)):
        j = _random_below(seed, i, i + 1)
        permutation[i] = permutation[j]
        permutation[j] = i
