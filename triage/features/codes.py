"""Text columns as integer codes that do not depend on the order of the rows."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from triage.stats.arrays import Ints


def codes_of(column: pd.Series) -> Ints:
    """0 for a missing value, and from 1 in alphabetical order for the rest."""
    return names_and_codes(column)[1]


def names_and_codes(column: pd.Series) -> tuple[list[str | None], Ints]:
    """The codes of `codes_of`, after the name that each stands for."""
    values = column.astype("category").cat
    names = values.categories.tolist()
    order = sorted(range(len(names)), key=names.__getitem__)
    rank = np.zeros(len(names) + 1, dtype=np.int64)  # The last slot serves pandas' code -1.
    rank[order] = np.arange(1, len(names) + 1)
    return [None, *(names[index] for index in order)], rank[values.codes.to_numpy()]


def map_distinct(column: pd.Series, function: Callable[[str], str | None]) -> pd.Series:
    """A categorical of the function's results, calling it once for each distinct value."""
    values = column.astype("category").cat
    results = pd.Categorical([*map(function, values.categories.tolist()), None])
    return pd.Series(results.take(values.codes.to_numpy()), index=column.index)
