"""Turns scores into a decision: above which probability may findings be hidden?"""

import numpy as np

from triage.analysis.predictor.evaluation import Predictions
from triage.analysis.predictor.results import DECIMALS, CurvePoint, Threshold
from triage.analysis.predictor.unjudged import Unjudged
from triage.analysis.wording import counted
from triage.stats.arrays import Floats
from triage.stats.interval import Interval
from triage.stats.rates import grouped_rates

CANDIDATES = 20
CURVE_POINTS = 50


def choose_threshold(
    oob: Predictions, held_out: Predictions | None, budget: float, unjudged: Unjudged | None = None
) -> Threshold | None:
    """From out-of-bag scores, unless the held-out groups show that it would lose too much."""
    threshold = _lowest_safe(oob, budget, unjudged or _all_judged(oob))
    if threshold is None or held_out is None:
        return threshold
    as_labelled = _all_judged(held_out)
    outcome = _outcome(held_out, threshold.probability, as_labelled)
    if (outcome.real_findings_lost.low or 0) > budget:
        return _lowest_safe(held_out, budget, as_labelled)
    return threshold


def explain_caution(
    chosen: Threshold | None, on_labels_alone: Threshold | None, unjudged: Unjudged
) -> str | None:
    if on_labels_alone is None or (chosen and chosen.probability <= on_labels_alone.probability):
        return None
    if not (count := int((unjudged.unspoken_for >= on_labels_alone.probability).sum())):
        return None
    return (
        f"The labels alone would allow hiding more, but that takes in {counted(count, 'finding')} "
        "without a verdict, which may be real. Label a random sample from `triage queue` or, if "
        "the labels are one already, ingest them with --sampled."
    )


def tradeoff(predictions: Predictions) -> list[CurvePoint]:
    """Real findings lost against false positives removed, as the threshold falls."""
    real, false = (np.sort(predictions.votes[predictions.y == value]) for value in (0, 1))
    # Squared steps put most points at small losses, where the decision is made.
    cuts = np.quantile(real, 1 - np.linspace(0, 1, CURVE_POINTS) ** 2, method="higher")
    cuts = np.array([np.inf, *np.unique(cuts)[::-1], -np.inf])
    lost, removed = (_share_at_or_above(scores, cuts) for scores in (real, false))
    return [CurvePoint(x=float(x), y=float(y)) for x, y in zip(lost, removed, strict=True)]


def _all_judged(predictions: Predictions) -> Unjudged:
    return Unjudged(np.ones(len(predictions.y)), np.empty(0))


def _lowest_safe(predictions: Predictions, budget: float, unjudged: Unjudged) -> Threshold | None:
    """Safe means that the whole interval of the loss is within budget, and that it beats chance."""
    if not (predictions.y == 0).any():
        return None
    for cut in _candidates(predictions, budget, unjudged):
        outcome = _outcome(predictions, round(float(cut), DECIMALS), unjudged)
        most_lost, least_removed = (
            outcome.real_findings_lost.high,
            outcome.false_positives_removed.low,
        )
        if most_lost is not None and most_lost <= budget and most_lost < (least_removed or 0):
            return outcome
    return None


def _candidates(predictions: Predictions, budget: float, unjudged: Unjudged) -> Floats:
    """Ascending cuts, whose losses step evenly from the budget down to none."""
    is_real = predictions.y == 0
    scores = np.append(predictions.probability[is_real].round(DECIMALS), unjudged.unspoken_for)
    weights = np.append(unjudged.weights[is_real], np.ones(len(unjudged.unspoken_for)))
    losses = np.linspace(0, budget, CANDIDATES + 1) * weights[: is_real.sum()].sum() / weights.sum()
    cuts = np.quantile(scores, 1 - losses, weights=weights, method="inverted_cdf")
    return np.asarray(np.unique(cuts) + 10**-DECIMALS)


def _outcome(predictions: Predictions, cut: float, unjudged: Unjudged) -> Threshold:
    hidden = (predictions.probability.round(DECIMALS) >= cut).astype(float)
    verdicts = predictions.y.astype(np.int64)
    rates = grouped_rates(verdicts, 2, [predictions.groups], hidden, unjudged.weights)
    lost, removed = rates.intervals()
    if lost.estimate is not None and lost.low is not None and lost.high is not None:
        # At worst, the hidden findings that no label speaks for are all real, and the rest not.
        real, unknown = rates.weight[0], (unjudged.unspoken_for >= cut).sum()
        lost = Interval.of(lost.estimate, lost.low, (lost.high * real + unknown) / (real + unknown))
    return Threshold(probability=cut, false_positives_removed=removed, real_findings_lost=lost)


def _share_at_or_above(ascending: Floats, cuts: Floats) -> Floats:
    return 1 - np.searchsorted(ascending, cuts) / len(ascending)
