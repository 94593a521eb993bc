"""Judges a fitted predictor, and says in one sentence whether to trust it."""

from dataclasses import replace

import numpy as np

from triage.analysis.predictor.calibration import Calibration, cross_calibrated
from triage.analysis.predictor.evaluation import (
    Predictions,
    cross_fitted_rule_rates,
    evaluate,
    rule_rates,
)
from triage.analysis.predictor.fitting import Fit
from triage.analysis.predictor.growing import Grown, grow
from triage.analysis.predictor.headline import judge
from triage.analysis.predictor.results import CurvePoint, FeatureSet, PredictorSummary
from triage.analysis.predictor.shuffling import Shuffled
from triage.analysis.predictor.threshold import choose_threshold, explain_caution, tradeoff
from triage.analysis.predictor.unjudged import Unjudged
from triage.config import TrainSettings
from triage.features.codes import codes_of
from triage.features.learning import Examples
from triage.features.table import PAIR
from triage.stats.bootstrap import GroupBootstrap

CURVE_POINTS = 60
FIRST_CURVE_POINT = 5  # Fewer trees leave most findings without an out-of-bag vote.


def calibrate(grown: Grown, examples: Examples) -> Calibration:
    votes = grown.oob
    scored = np.isfinite(votes)
    return Calibration.fit(votes[scored], examples.y[scored])


def predict_out_of_bag(fit: Fit, seed: int) -> Predictions:
    examples, votes = fit.examples, fit.grown.oob
    folds, rules = examples.folds(seed), codes_of(examples.table.plain[PAIR])
    scored = np.isfinite(votes)
    y = examples.y[scored]
    return Predictions(
        y=y,
        groups=examples.groups[scored],
        votes=votes[scored],
        probability=cross_calibrated(votes[scored], y, folds[scored]),
        baseline=cross_fitted_rule_rates(rules, examples.y, folds)[scored],
        overall_rate=float(examples.y.mean()),
        out_of_bag=True,
    )


def predict_held_out(fit: Fit, settings: TrainSettings) -> Predictions | None:
    """By a second model, whose text scores, forest and calibration never see those groups."""
    split = fit.split
    if not len(split.held_out):
        return None
    past, unseen = fit.examples.take(split.development), fit.examples.take(split.held_out)
    grown = grow(past, fit.recipe, settings)
    X = grown.encoder.encode(unseen.table)
    votes = grown.ensemble.forest.predict_proba(X, grown.ensemble.n_threads)[:, 1]
    rules = codes_of(fit.examples.table.plain[PAIR])
    rates = rule_rates(rules[split.development], past.y, rules.max() + 1)
    return Predictions(
        y=unseen.y,
        groups=unseen.groups,
        votes=votes,
        probability=calibrate(grown, past)(votes),
        baseline=rates[rules[split.held_out]],
        overall_rate=float(past.y.mean()),
    )


def summarise(
    fit: Fit,
    shuffled: Shuffled,
    stand_ins: list[list[str]],
    calibration: Calibration,
    unjudged: Unjudged,
    settings: TrainSettings,
) -> PredictorSummary:
    out_of_bag, unseen = predict_out_of_bag(fit, settings.seed), predict_held_out(fit, settings)
    oob = evaluate(out_of_bag, settings)
    held_out = evaluate(unseen, settings) if unseen else None
    beats_baseline, headline = judge(oob, held_out, fit.examples, settings)
    threshold, threshold_note = None, None
    # Selection flatters the out-of-bag score, so its winner must prove itself on unseen groups.
    if oob.beats_chance and (not settings.select_features or (held_out and held_out.beats_chance)):
        as_scored = replace(out_of_bag, probability=calibration(out_of_bag.votes))
        in_step = replace(unjudged, weights=unjudged.weights[np.isfinite(fit.grown.oob)])
        threshold = choose_threshold(as_scored, unseen, settings.loss_budget, in_step)
        on_labels_alone = choose_threshold(as_scored, unseen, settings.loss_budget)
        threshold_note = explain_caution(threshold, on_labels_alone, unjudged)
    bootstrap = GroupBootstrap(fit.examples.groups, settings.resamples, settings.seed)
    ensemble = fit.grown.ensemble
    return PredictorSummary(
        beats_baseline=beats_baseline,
        headline=headline,
        oob=oob,
        held_out=held_out,
        held_out_by=fit.split.description,
        features=shuffled.feature_importances(bootstrap),
        feature_sets=[
            FeatureSet(names=names, importance=shuffled.importance(bootstrap, *names))
            for names in stand_ins
        ],
        loss_budget=settings.loss_budget,
        threshold=threshold,
        labels_note=unjudged.warning(),
        threshold_note=threshold_note,
        tradeoff=tradeoff(out_of_bag),
        error_by_trees=_error_by_trees(fit.grown),
        trees=len(ensemble.trees),
        max_features=ensemble.limits.max_features,
        min_samples_leaf=ensemble.limits.min_samples_leaf,
        dropped_features=list(fit.recipe.dropped),
    )


def _error_by_trees(grown: Grown) -> list[CurvePoint]:
    curve = grown.ensemble.oob_brier_curve
    trees = np.linspace(min(FIRST_CURVE_POINT, len(curve)), len(curve), CURVE_POINTS).astype(int)
    return [CurvePoint(x=float(count), y=float(curve[count - 1])) for count in np.unique(trees)]
