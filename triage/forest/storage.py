"""A forest as named plain arrays, and back.

Kernels index without bounds checks, so loading proves that every index they will follow is in
range and that every path ends.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from triage.errors import TriageError
from triage.forest.binning import MAX_BINS, MAX_CATEGORIES, MAX_FEATURES, MAX_RANGES, Binning
from triage.forest.tree import CERTAIN, LEAF_THRESHOLD, MAX_TREES, Tree

FORMAT = 1

Arrays = dict[str, NDArray[Any]]

_NODE_ARRAYS = ("left", "feature", "threshold", "shares")
_TYPES_AND_DIMENSIONS: dict[str, tuple[type, int]] = {
    "floors": (np.float64, 1),
    "level_offsets": (np.int64, 1),
    "categorical": (np.bool_, 1),
    "node_offsets": (np.int64, 1),
    "left": (np.uint32, 1),
    "feature": (np.uint16, 1),
    "threshold": (np.uint8, 1),
    "shares": (np.uint16, 2),
    "bin_of_level": (np.uint8, 2),
}


def pack(binning: Binning, trees: Sequence[Tree]) -> Arrays:
    return {
        **_header(binning, trees),
        **{name: np.concatenate([getattr(tree, name) for tree in trees]) for name in _NODE_ARRAYS},
        "bin_of_level": np.stack([tree.bin_of_level for tree in trees]),
    }


def packed_size(binning: Binning, trees: Sequence[Tree]) -> int:
    parts = (_header(binning, trees).values(), *trees)
    return sum(array.nbytes for arrays in parts for array in arrays)


def _header(binning: Binning, trees: Sequence[Tree]) -> Arrays:
    return {
        "format": np.array([FORMAT], np.int64),
        "floors": binning.floors.copy(),
        "level_offsets": binning.offsets.copy(),
        "categorical": binning.categorical.copy(),
        "node_offsets": np.cumsum([0, *(len(tree.left) for tree in trees)], dtype=np.int64),
    }


def unpack(stored: Mapping[str, NDArray[Any]]) -> tuple[Binning, tuple[Tree, ...]]:
    _check_format(stored)
    arrays = {name: _typed(stored, name) for name in _TYPES_AND_DIMENSIONS}
    binning = Binning(arrays["floors"], arrays["level_offsets"], arrays["categorical"])
    _check_binning(binning)

    offsets, tables = arrays["node_offsets"], arrays["bin_of_level"]
    _require(0 < len(tables) <= MAX_TREES, "bin_of_level")
    _require(tables.shape[1] == len(binning.floors) and tables.max() < MAX_BINS, "bin_of_level")
    _require(_divides(offsets, len(arrays["left"]), len(tables)), "node_offsets")
    for name in _NODE_ARRAYS:
        _require(len(arrays[name]) == offsets[-1], name)
    trees = tuple(
        Tree._make([*(arrays[name][start:end] for name in _NODE_ARRAYS), table])
        for (start, end), table in zip(pairwise(offsets), tables, strict=True)
    )
    for tree in trees:
        _check_nodes(tree, binning.n_features)
    return binning, trees


def _check_format(stored: Mapping[str, NDArray[Any]]) -> None:
    number = np.asarray(stored.get("format", ()))
    _require(number.shape == (1,) and number.dtype == np.int64 and number[0] >= 1, "format")
    if number[0] > FORMAT:
        raise TriageError(
            f"The stored model has format {number[0]}, and this release reads up to {FORMAT}. "
            "Upgrade triage, or run `triage train` to replace the model."
        )


def _typed(stored: Mapping[str, NDArray[Any]], name: str) -> NDArray[Any]:
    _require(name in stored, name)
    array = np.asarray(stored[name])
    dtype, n_dimensions = _TYPES_AND_DIMENSIONS[name]
    _require(array.dtype == dtype and array.ndim == n_dimensions, name)
    # A read-only or strided array is another type to numba, and would be compiled for afresh.
    return np.require(array, requirements=["C", "W", "A"])


def _check_binning(binning: Binning) -> None:
    _require(0 < binning.n_features <= MAX_FEATURES, "categorical")
    _require(binning.categorical.view(np.uint8).max() <= 1, "categorical")
    _require(_divides(binning.offsets, len(binning.floors), binning.n_features), "level_offsets")
    most_levels = np.where(binning.categorical, MAX_CATEGORIES, MAX_RANGES) + 1
    _require((binning.n_levels <= most_levels).all(), "level_offsets")
    for floors in np.split(binning.floors, binning.offsets[1:-1]):
        _require(np.isnan(floors[0]) and not np.isnan(floors[1:]).any(), "floors")
        _require((floors[2:] > floors[1:-1]).all(), "floors")


def _check_nodes(tree: Tree, n_features: int) -> None:
    nodes = np.arange(len(tree.left), dtype=np.uint32)
    is_leaf = tree.left == nodes
    _require((is_leaf | ((tree.left > nodes) & (tree.left < nodes[-1]))).all(), "left")
    _require(np.array_equal(is_leaf, tree.threshold == LEAF_THRESHOLD), "threshold")
    _require(tree.feature.max() < n_features, "feature")
    _require(tree.shares.sum(axis=1).max() <= CERTAIN, "shares")


def _divides(offsets: NDArray[np.int64], length: int, n_parts: int) -> bool:
    """Whether the offsets cut `length` entries into `n_parts` runs, none of them empty."""
    if len(offsets) != n_parts + 1:
        return False
    return bool(offsets[0] == 0 and offsets[-1] == length and (offsets[1:] > offsets[:-1]).all())


def _require(is_sound: bool | np.bool_, name: str) -> None:
    if not is_sound:
        raise TriageError(
            f"The stored model is damaged: its array {name!r} is missing or does not fit the "
            "others. Run `triage train` to replace the model."
        )
