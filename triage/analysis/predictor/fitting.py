"""From prepared findings to a fitted forest, with no store involved."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from triage import progress
from triage.analysis.dataset import training_rows
from triage.analysis.predictor.growing import Grown, Recipe, grow
from triage.analysis.predictor.holdout import Split, hold_out
from triage.analysis.predictor.requirements import check_enough_labels
from triage.analysis.predictor.selection import select_features
from triage.analysis.predictor.tuning import sample_groups, tune
from triage.config import TrainSettings
from triage.errors import TriageError
from triage.features.learning import Examples
from triage.features.table import FeatureTable
from triage.stats.arrays import compact


@dataclass(frozen=True)
class Fit:
    table: FeatureTable  # Every finding, in step with the prepared frame.
    labelled: pd.DataFrame  # From `training_rows`; all that follows is in step with it.
    examples: Examples
    split: Split
    recipe: Recipe  # Chosen without the held-out groups.
    grown: Grown  # On every labelled finding.


def fit_predictor(prepared: pd.DataFrame, settings: TrainSettings) -> Fit:
    check_enough_labels(prepared)
    progress.step("Computing features")
    table = FeatureTable.describe(prepared)
    labelled, examples = labelled_examples(prepared, table)
    split = hold_out(labelled, settings.seed)

    progress.step("Choosing the forest's settings")
    sample = sample_groups(examples.take(split.development), settings.seed)
    recipe = tune(sample, settings)
    if settings.select_features:
        progress.step("Selecting features")
        recipe = select_features(sample, recipe, settings)

    progress.step("Growing the forest")
    grown = grow(examples, recipe, settings)
    if len(np.unique(examples.y[np.isfinite(grown.oob)])) < 2:
        raise TriageError(
            "With so few trees, one of the verdicts was never left out of a bag, so the forest "
            "cannot be tested. Ask for more with --trees."
        )
    return Fit(table, labelled, examples, split, recipe, grown)


def labelled_examples(prepared: pd.DataFrame, table: FeatureTable) -> tuple[pd.DataFrame, Examples]:
    labelled = training_rows(prepared)
    rows = prepared.index.get_indexer(labelled.index)
    groups = compact(labelled["group"].to_numpy())[0]
    return labelled, Examples(table.take(rows), labelled["y"].to_numpy(), groups)
