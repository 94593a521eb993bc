"""Turns scores into a decision: above which probability may findings be hidden?"""

import numpy as np

from triage.analysis.predictor.evaluation import Predictions
from triage.analysis.predictor.results import DECIMALS, CurvePoint, Threshold
from triage.stats.arrays import Floats
from triage.stats.rates import grouped_rates

CANDIDATES = 20
CURVE_POINTS = 50


def choose_threshold(
    oob: Predictions, held_out: Predictions | None, budget: float
) -> Threshold | None:
    """From out-of-bag scores, unless the held-out groups show that it would lose too much."""
    threshold = _lowest_safe(oob, budget)
    if threshold is None or held_out is None:
        return threshold
    if (_outcome(held_out, threshold.probability).real_findings_lost.low or 0) > budget:
        return _lowest_safe(held_out, budget)
    return threshold


def tradeoff(predictions: Predictions) -> list[CurvePoint]:
    """Real findings lost against false positives removed, as the threshold falls."""
    real, false = (np.sort(predictions.votes[predictions.y == value]) for value in (0, 1))
    # Squared steps put most points at small losses, where the decision is made.
    cuts = np.quantile(real, 1 - np.linspace(0, 1, CURVE_POINTS) ** 2, method="higher")
    cuts = np.array([np.inf, *np.unique(cuts)[::-1], -np.inf])
    lost, removed = (_share_at_or_above(scores, cuts) for scores in (real, false))
    return [CurvePoint(x=float(x), y=float(y)) for x, y in zip(lost, removed, strict=True)]


def _lowest_safe(predictions: Predictions, budget: float) -> Threshold | None:
    """Safe means that the whole interval of the loss is within budget, and that it beats chance."""
    real = predictions.probability[predictions.y == 0].round(DECIMALS)
    if not len(real):
        return None
    losses = np.linspace(0, budget, CANDIDATES + 1)
    cuts = np.unique(np.quantile(real, 1 - losses, method="higher")) + 10**-DECIMALS
    for cut in cuts:
        outcome = _outcome(predictions, round(float(cut), DECIMALS))
        most_lost, least_removed = (
            outcome.real_findings_lost.high,
            outcome.false_positives_removed.low,
        )
        if most_lost is not None and most_lost <= budget and most_lost < (least_removed or 0):
            return outcome
    return None


def _outcome(predictions: Predictions, cut: float) -> Threshold:
    hidden = (predictions.probability.round(DECIMALS) >= cut).astype(float)
    verdicts = predictions.y.astype(np.int64)
    rates = grouped_rates(verdicts, 2, [predictions.groups], hidden, np.ones(len(hidden)))
    lost, removed = rates.intervals()
    return Threshold(probability=cut, false_positives_removed=removed, real_findings_lost=lost)


def _share_at_or_above(ascending: Floats, cuts: Floats) -> Floats:
    return 1 - np.searchsorted(ascending, cuts) / len(ascending)
