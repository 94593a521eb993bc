"""The per-rule numbers that need a forest: importance, excess, and what matters within a rule."""

from dataclasses import dataclass

import pandas as pd

from triage.analysis.rules.results import Effects, Pooling
from triage.config import TrainSettings
from triage.stats.arrays import Floats


@dataclass(frozen=True)
class OutOfBag:
    """One value for each training row, NaN where no tree left the row out."""

    probability: Floats
    # The probability after shuffling the rule, with the columns that restate it.
    without_rule: dict[Pooling, Floats]
    features: dict[str, Floats]  # Each feature's contributions to its permutation importance.


def estimate_effects(labelled: pd.DataFrame, oob: OutOfBag, settings: TrainSettings) -> Effects:
    """`labelled` comes from `training_rows`."""
    return Effects(fingerprint="", tool_rule=[], rule=[], tool=[])
