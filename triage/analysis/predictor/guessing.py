"""When a score is little more than a guess, and why."""

import numpy as np
import pandas as pd

from triage.analysis.predictor.labels import feature_label
from triage.analysis.predictor.model import Model
from triage.analysis.predictor.results import PredictorSummary
from triage.features.encoder import Category, Column, Number
from triage.features.table import NAMED, PAIR, FeatureTable
from triage.stats.arrays import Bools, Ints

FEW_LABELS = 5
MOSTLY_LABELLED = 0.8
ALWAYS_THERE = 0.95  # A feature that training nearly always had.
LEANED_ON = 0.1  # Its share of all features' importance.


def one_sided_tools(prepared: pd.DataFrame) -> list[str]:
    """Tools whose verdicts all say the same, where that may be all that anyone records."""
    tools = prepared["tool"].astype(object).fillna("")
    y = prepared["y"].groupby(tools)
    only_says_real = (prepared["one_sided"] | prepared["y"].isna()).groupby(tools).all()
    is_selective = only_says_real | (y.count() < MOSTLY_LABELLED * y.size())
    return sorted(y.min().index[(y.min() == y.max()) & is_selective])


def doubts(model: Model, summary: PredictorSummary, table: FeatureTable) -> list[str | None]:
    causes = {
        "the model is not clearly better than chance": np.full(
            len(table), not summary.oob.beats_chance
        ),
        "the model did worse than chance on held-out findings": np.full(
            len(table), bool(summary.held_out and summary.held_out.worse_than_chance)
        ),
        **strangers(model, table),
        **_gaps(model, summary, table),
    }
    patterns, pattern_of = np.unique(
        np.column_stack([*causes.values()]), axis=0, return_inverse=True
    )
    texts = ["; ".join(np.array([*causes])[pattern]) or None for pattern in patterns]
    return [texts[index] for index in pattern_of.tolist()]


def strangers(model: Model, table: FeatureTable) -> dict[str, Bools]:
    """Each way in which a finding can be unlike the labelled ones, and which findings are."""
    columns = {c.name: c for c in model.encoder.columns if isinstance(c, Category)}

    def labels(name: str) -> Ints:
        return np.append(columns[name].labelled, 0)[columns[name].positions(table)]

    def is_new(name: str) -> Bools:
        given = table.plain[name].notna().to_numpy() & (columns[name].filled > 0)
        return np.asarray(given & (labels(name) == 0))

    new_tool = is_new("tool")
    lopsided = np.isin(columns["tool"].levels, model.one_sided_tools)
    names_tool = table.plain["tool"].notna().to_numpy() & (columns["tool"].filled > 0)
    rule_labels = np.where(names_tool, labels(PAIR), labels("rule"))
    return {
        "its tool has no labelled findings": new_tool,
        "only one kind of verdict is recorded for its tool": np.append(lopsided, False)[
            columns["tool"].positions(table)
        ],
        "its rule has no labelled findings": (rule_labels == 0) & ~new_tool,
        f"its rule has fewer than {FEW_LABELS} labelled findings": (rule_labels > 0)
        & (rule_labels < FEW_LABELS),
        "its repository has no labelled findings": is_new("repo"),
    }


def _gaps(model: Model, summary: PredictorSummary, table: FeatureTable) -> dict[str, Bools]:
    importance = {f.name: max(0, f.importance.estimate or 0) for f in summary.features}
    least = LEANED_ON * sum(importance.values())
    gaps = {}
    for column in model.encoder.columns:
        # Agreement by wording is never missing, but needs the message as much as its score does.
        leans = importance.get(column.feature, 0)
        leans += importance.get("agreement_by_wording", 0) if column.name == "message" else 0
        if (
            (column.name == column.feature or column.name.startswith(NAMED))
            and column.filled >= ALWAYS_THERE
            and leans > least
        ):
            cause = f"the model leans on the {feature_label(column.feature)}, which is missing"
            gaps[cause] = _is_missing(column, table)
    return gaps


def _is_missing(column: Column, table: FeatureTable) -> Bools:
    if isinstance(column, Category):
        return table.plain[column.name].isna().to_numpy()
    if isinstance(column, Number):
        return np.isnan(column.values(table))
    return ~table.texts[column.name].has_words()
