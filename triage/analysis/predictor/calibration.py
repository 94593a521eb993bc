"""Platt scaling: turns the forest's vote into a probability that means what it says."""

import msgspec
import numpy as np

from triage.stats.arrays import Floats, Ints, totals

# A vote of 0 or 1 has no log-odds, and no forest's leaves are full enough to justify it.
SOFTENING = 0.005
# Out-of-bag votes on pure noise lean the wrong way. Following them would turn the ranking over.
LEAST_SLOPE = 0.05
# Pulls the slope towards one, and keeps it finite when the votes separate the verdicts.
PRIOR_PRECISION = np.array([1.0, 0.01])
NEWTON_STEPS = 25


class Calibration(msgspec.Struct, frozen=True):
    slope: float
    intercept: float

    @classmethod
    def fit(cls, votes: Floats, y: Floats) -> "Calibration":
        # Findings with nearly the same vote are pooled, so a step costs the same at any size.
        levels, level_of = np.unique(_log_odds(votes).round(2), return_inverse=True)
        counts, positives = np.bincount(level_of), totals(level_of, y, len(levels))
        slope, intercept = _regress(levels, counts, positives, PRIOR_PRECISION, 1.0)
        if slope < LEAST_SLOPE:
            pinned = PRIOR_PRECISION * [1e12, 1]
            slope, intercept = _regress(levels, counts, positives, pinned, LEAST_SLOPE)
        return cls(float(slope), float(intercept))

    def __call__(self, votes: Floats) -> Floats:
        return _chance(self.slope * _log_odds(votes) + self.intercept)


def cross_calibrated(votes: Floats, y: Floats, folds: Ints) -> Floats:
    """Each probability under a calibration that never saw its fold, for judging calibration."""
    probabilities = np.empty(len(y))
    for fold in np.unique(folds):
        own = folds == fold
        probabilities[own] = Calibration.fit(votes[~own], y[~own])(votes[own])
    return probabilities


def _regress(
    x: Floats, counts: Ints, positives: Floats, precision: Floats, prior_slope: float
) -> Floats:
    """Logistic regression with a normal prior, by Newton's method with bounded steps."""
    design = np.column_stack([x, np.ones(len(x))])
    prior = np.array([prior_slope, 0.0])
    weights = prior.copy()
    for _ in range(NEWTON_STEPS):
        p = _chance(design @ weights)
        gradient = design.T @ (counts * p - positives) + precision * (weights - prior)
        hessian = (design.T * (counts * p * (1 - p))) @ design + np.diag(precision)
        step = np.linalg.solve(hessian, gradient)
        weights -= step / max(1.0, np.abs(design @ step).max(initial=0))
        if np.abs(step).max() < 1e-9:
            break
    return weights


def _log_odds(votes: Floats) -> Floats:
    return np.asarray(np.log((votes + SOFTENING) / (1 - votes + SOFTENING)))


def _chance(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))
