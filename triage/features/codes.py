"""Text columns as integer codes that do not depend on the order of the rows."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from triage.stats.arrays import Ints


def codes_of(column: pd.Series) -> Ints:
    """0 for a missing value, and from 1 in alphabetical order for the rest."""
    return np.asarray(alphabetical(column).cat.codes, dtype=np.int64) + np.int64(1)


def names_and_codes(column: pd.Series) -> tuple[list[str | None], Ints]:
    """The codes of `codes_of`, after the name that each stands for."""
    ordered = alphabetical(column)
    return [None, *ordered.cat.categories.tolist()], codes_of(ordered)


def alphabetical(column: pd.Series) -> pd.Series:
    """As a categorical with sorted categories. That is free if it already is one."""
    column = column.astype("category")
    categories = column.cat.categories
    if categories.is_monotonic_increasing:
        return column
    names = categories.tolist()
    order = sorted(range(len(names)), key=names.__getitem__)
    rank = np.full(len(names) + 1, -1)  # The last slot serves pandas' code for missing, -1.
    rank[order] = np.arange(len(names))
    ordered = pd.Categorical.from_codes(rank[column.cat.codes.to_numpy()], categories[order])
    return pd.Series(ordered, index=column.index)


def map_distinct(column: pd.Series, function: Callable[[str], str | None]) -> pd.Series:
    """A categorical of the function's results, calling it once for each distinct value."""
    values = column.astype("category").cat
    results = pd.Categorical(
        pd.array([*map(function, values.categories.tolist()), None], dtype="str")
    )
    return pd.Series(results.take(values.codes.to_numpy()), index=column.index)
