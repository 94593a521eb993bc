"""scikit-learn's tree parameters, checked and turned into the counts that growth uses."""

import math
from numbers import Integral, Real
from typing import NamedTuple


class Limits(NamedTuple):
    max_features: int
    min_samples_leaf: int
    max_depth: int


def resolve_limits(
    n_rows: int,
    n_features: int,
    max_features: float | str | None,
    min_samples_leaf: float,
    max_depth: int | None,
) -> Limits:
    named = {"sqrt": math.sqrt(n_features), "log2": math.log2(n_features), None: n_features}
    if max_features is None or isinstance(max_features, str):
        if max_features not in named:
            raise ValueError(f"max_features must be a number or one of {list(named)}.")
        per_node = named[max_features]
    else:
        per_node = _count_or_share("max_features", max_features, n_features)
    leaf = _count_or_share("min_samples_leaf", min_samples_leaf, n_rows)
    depth = n_rows if max_depth is None else checked_count("max_depth", max_depth)
    return Limits(max(1, int(per_node)), math.ceil(leaf), min(depth, n_rows))


def checked_count(name: str, value: object, least: int = 1, most: float = math.inf) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise ValueError(f"{name} must be an integer from {least} to {most}, not {value!r}.")
    return int(value)


def _count_or_share(name: str, value: object, whole: int) -> float:
    if isinstance(value, Integral):
        return min(checked_count(name, value), whole)
    if not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise ValueError(f"{name} must be a count, or a share in (0, 1], not {value!r}.")
    return float(value) * whole
