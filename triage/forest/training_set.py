"""Rows prepared for growing trees. Build once, and fit any number of forests on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from triage.forest.arrays import Bools, Int64s, UInt16s, UInt32s
from triage.forest.binning import MAX_FEATURES, Binning

RARE_GROUPS = 20  # A category is rare if fewer groups than this have it.

MAX_CLASSES = 2**15
MAX_ROWS = 2**26  # A bag's total weight has to fit 31 bits.
MAX_CELLS = 2**32  # Growth addresses a row's bins with 32 bits.


@dataclass(frozen=True, eq=False)
class TrainingSet:
    binning: Binning
    levels: UInt16s  # (n_features, n_rows)
    has_missing: Bools  # (n_features,)
    is_rare: Bools  # For each level, laid out as `Binning.floors`; only categories can be
    classes: NDArray[Any]
    labels: UInt16s  # (n_rows,): indices into `classes`
    group_names: NDArray[Any]
    groups: UInt32s  # (n_rows,): indices into `group_names`

    @classmethod
    def build(
        cls,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        categorical: Sequence[int] | ArrayLike | None = None,
    ) -> "TrainingSet":
        """`categorical` holds column indices or a mask. With no groups, each row is its own."""
        X = np.asarray(X, np.float64)
        _check_shapes(X.shape, y=y, groups=groups)
        classes, labels = np.unique(np.asarray(y), return_inverse=True)
        if len(classes) > MAX_CLASSES:
            raise ValueError(f"y has {len(classes):,} classes; the limit is {MAX_CLASSES:,}.")
        group_names, group_indices = np.unique(
            np.arange(len(X)) if groups is None else np.asarray(groups), return_inverse=True
        )
        binning = Binning.learn(X, _column_mask(categorical, X.shape[1]))
        levels = binning.levels(X)
        return cls(
            binning=binning,
            levels=levels,
            has_missing=levels.min(axis=1) == 0,
            is_rare=_rare_levels(binning, levels, group_indices),
            classes=classes,
            labels=labels.astype(np.uint16),
            group_names=group_names,
            groups=group_indices.astype(np.uint32),
        )

    @property
    def n_rows(self) -> int:
        return len(self.labels)

    @property
    def n_features(self) -> int:
        return self.binning.n_features

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    def same_as(self, other: "TrainingSet") -> bool:
        return self is other or (
            np.array_equal(self.binning.floors, other.binning.floors, equal_nan=True)
            and np.array_equal(self.binning.categorical, other.binning.categorical)
            and all(
                np.array_equal(getattr(self, name), getattr(other, name))
                for name in ("levels", "classes", "labels", "groups")
            )
        )


def _rare_levels(binning: Binning, levels: UInt16s, groups: Int64s) -> Bools:
    is_rare = np.zeros(len(binning.floors), np.bool_)
    for feature in np.flatnonzero(binning.categorical):
        pairs = np.sort(groups << 16 | levels[feature])
        distinct = pairs[np.diff(pairs, prepend=-1) > 0]
        n_groups = np.bincount(distinct & 0xFFFF)[1:]  # Level 0 has no rate of its own.
        is_rare[binning.offsets[feature] + 1 : binning.offsets[feature + 1]] = (
            n_groups < RARE_GROUPS
        )
    return is_rare


def _check_shapes(shape: tuple[int, ...], **per_row: ArrayLike | None) -> None:
    if len(shape) != 2 or not (0 < shape[0] <= MAX_ROWS and 0 < shape[1] <= MAX_FEATURES):
        raise ValueError(
            f"X has shape {shape}; it needs 1 to {MAX_ROWS:,} rows "
            f"and 1 to {MAX_FEATURES:,} columns."
        )
    if shape[0] * shape[1] > MAX_CELLS:
        raise ValueError(f"X has shape {shape}; the limit is {MAX_CELLS:,} values.")
    for name, values in per_row.items():
        if values is not None and np.shape(values) != shape[:1]:
            raise ValueError(f"{name} has shape {np.shape(values)}, but X has {shape[0]} rows.")


def _column_mask(columns: ArrayLike | None, n_features: int) -> Bools:
    mask = np.zeros(n_features, np.bool_)
    if columns is not None and np.size(columns):
        try:
            mask[np.asarray(columns)] = True
        except IndexError as error:
            raise ValueError(
                f"Categorical features must be indices or a mask of X's {n_features} columns."
            ) from error
    return mask
