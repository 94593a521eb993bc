"""Sets groups aside before anything is tuned or selected."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from triage.analysis.predictor.requirements import can_learn_from
from triage.analysis.wording import counted
from triage.stats.arrays import Ints, compact

HELD_OUT_SHARE = 0.2
MIN_HELD_OUT_GROUPS = 3


@dataclass(frozen=True)
class Split:
    """Positions among the labelled findings."""

    development: Ints
    held_out: Ints
    description: str | None  # None when there are too few groups to spare any.


def hold_out(labelled: pd.DataFrame, seed: int) -> Split:
    """The latest fifth of the groups, or a random fifth where dates do not order them."""
    groups = compact(labelled["group"].to_numpy())[0]
    # A group without a date counts as the oldest: NaT is the smallest integer.
    started = labelled["created_at"].groupby(groups).min().to_numpy().astype(np.int64)
    # A stream of its own, so that these groups are not one of the text score's folds.
    lots = np.random.default_rng([seed, 1]).permutation(len(started))
    count = round(HELD_OUT_SHARE * len(started))
    latest = np.lexsort((lots, started))[len(started) - count :]
    is_held = np.isin(groups, latest)
    rest = labelled.loc[~is_held, ["y", "group"]]
    if count < MIN_HELD_OUT_GROUPS or not can_learn_from(rest["y"], rest["group"]):
        return Split(np.arange(len(labelled)), np.arange(0), None)
    which = counted(count, _unit(labelled))
    by_date = started[latest].min() > started.min()
    description = f"the latest {which}" if by_date else f"{which} drawn at random"
    return Split(np.flatnonzero(~is_held), np.flatnonzero(is_held), description)


def _unit(labelled: pd.DataFrame) -> str:
    has_pr, has_path = labelled["pr"].notna(), labelled["path"].notna()
    if has_pr.any():
        return "PR" if has_pr.all() else "group"
    if has_path.any():
        return "file" if has_path.all() else "group"
    return "finding"
