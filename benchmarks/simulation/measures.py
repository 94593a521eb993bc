"""From a scenario's records to the figures that the study reports."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.simulation.cases import Case
from benchmarks.simulation.trial import ANALYSIS

NOISY = ("restrict", "fix_or_disable")
OPTIONAL = ("feature", "fresh_importance")
BLAMELESS = 0.05  # The most excess that a blameless rule has.


@dataclass(frozen=True)
class Coverage:
    share: float
    width: float


def coverage(records: pd.DataFrame, number: str, truth: str) -> Coverage:
    """Over the records that have this interval and a truth to hold it against."""
    known = records[[f"{number}_low", f"{number}_high", truth]].astype(float).dropna()
    low, high, true = (known[column] for column in known)
    return Coverage(((low <= true) & (true <= high)).mean(), (high - low).mean())


class Measures:
    def __init__(self, case: Case, records: pd.DataFrame) -> None:
        self.case = case
        self.runs = records["seed"].nunique()
        records = records.assign(**{name: None for name in OPTIONAL if name not in records})
        rules = records.dropna(subset="rule").join(case.truth.add_prefix("true_"), on="rule")
        self.rules = with_true_importance(rules, "rule")
        self.sound = self.rules[~self.rules["small_sample"].astype(bool)]
        self.features = with_true_importance(records.dropna(subset="feature"), "feature")

    def coverage(self, number: str, rule: str | None = None) -> Coverage:
        """Over the rules that are not small samples, or for one of them."""
        rules = self.sound if rule is None else self.sound[self.sound["rule"] == rule]
        return coverage(rules, number, "true_rate" if number == "judged" else f"true_{number}")

    def feature_coverage(self) -> Coverage:
        return coverage(self.features, "importance", "true_importance")

    def share(self, rule: str, column: str) -> float:
        """Of the runs, those in which this holds for a planted rule."""
        if rule not in self.case.truth.index:
            return np.nan
        return self.rules.loc[self.rules["rule"] == rule, column].sum() / self.runs

    def any_rule(self, *columns: str) -> float:
        return self.share_of_runs(self.rules[list(columns)].any(axis=1))

    def wrong_advice(self) -> float:
        """Of the runs, those in which any rule is kept though over tolerance, or the reverse."""
        over = self.rules["true_rate"] > ANALYSIS.tolerance
        advice = self.rules["advice"]
        return self.share_of_runs((over & (advice == "keep")) | (~over & advice.isin(NOISY)))

    def decided(self) -> float:
        return self.rules["advice"].isin(["keep", *NOISY]).mean()

    def top_is_blameless(self, ranking: str) -> float:
        tops = self.rules.loc[self.rules.groupby("seed")[ranking].idxmax()]
        return (tops["true_excess"] <= BLAMELESS).mean()

    def share_of_runs(self, holds: pd.Series) -> float:
        return holds.groupby(self.rules["seed"]).any().mean()


def with_true_importance(records: pd.DataFrame, of: str) -> pd.DataFrame:
    """True importance is the fitted forest's on fresh findings, averaged over the runs."""
    fresh = records["fresh_importance"].astype(float)
    return records.assign(true_importance=fresh.groupby(records[of]).transform("mean"))
