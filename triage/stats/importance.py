"""Intervals for out-of-bag permutation importance.

Resampling out-of-bag errors shows how importance varies with the rows it is measured on. Those
rows also trained the forest, so each interval here adds their pull on the fit as well.

Throughout, `y` is the label, `p` the out-of-bag probability and `q` the same after shuffling.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from triage.stats.arrays import Floats, Ints, compact, divide, totals
from triage.stats.bootstrap import GroupBootstrap, standard_error
from triage.stats.interval import Interval
from triage.stats.significance import t_quantile


def feature_importance(
    bootstrap: GroupBootstrap, contributions: Floats, y: Floats, p: Floats, q: Floats
) -> Interval:
    """The mean of per-row contributions, which are NaN for rows that no tree left out."""
    scored = np.isfinite(contributions)
    measured = np.where(scored, contributions, 0.0)
    learned = np.where(scored, 2 * (p - q) * (y - p), 0.0)
    estimate = float(bootstrap.ratio(measured, scored)[0])
    error = standard_error(bootstrap.ratio(measured + learned, scored))
    reach = float(t_quantile(bootstrap.effective_groups - 1) * error)
    return Interval.of(estimate, estimate - reach, estimate + reach)


@dataclass(frozen=True)
class CategoryImportance:
    """One element a category."""

    estimate: Floats
    error: Floats
    shift: Floats  # How far knowing the category moves the probability.


def category_importance(
    bootstraps: Sequence[GroupBootstrap],
    categories: tuple[Ints, int],
    weights: Floats,
    y: Floats,
    p: Floats,
    q: Floats,
) -> CategoryImportance:
    """How much worse each category's rows are predicted when the category is shuffled.

    `categories` holds the codes and their number. The error is the largest of any bootstrap's.
    """
    codes, size = categories
    n = totals(codes, weights, size)

    def mean(values: Floats) -> Floats:
        return divide(totals(codes, weights * values, size), n)

    # The category's labels lie `surprise` from q, and the forest has learned `shift` of that.
    # Importance is about 2·surprise·shift − shift², so other labels would also move it through
    # the shift, by 2·learned·(surprise − shift) for each unit of surprise.
    gain, surprise, shift = (y - q) ** 2 - (y - p) ** 2, mean(y - q), mean(p - q)
    learned = np.clip(np.nan_to_num(divide(shift, surprise)), 0, 1)
    influence = gain + np.nan_to_num(2 * learned * (surprise - shift))[codes] * (y - q)
    errors = [
        standard_error(
            divide(b.sums(weights * influence, codes, size), b.sums(weights, codes, size))
        )
        for b in bootstraps
    ]
    # Labels that happen to be all alike show no spread, though the next ones could.
    rate = (mean(y) * n + 2) / (n + 4)
    floor = np.sqrt(divide(4 * rate * (1 - rate) * mean((q - p) ** 2), n))
    return CategoryImportance(mean(gain), np.maximum(np.max(errors, axis=0), floor), shift)


def within_categories(
    categories: tuple[Ints, int], groups: Ints, weights: Floats, features: Iterable[Floats]
) -> tuple[Floats, Floats]:
    """The mean contribution and its standard error over groups, shape (features, categories)."""
    codes, size = categories
    cell, keys = compact(groups * size + codes)
    means, errors = [], []
    for contributions in features:
        counted, values = weights * np.isfinite(contributions), np.nan_to_num(contributions)
        n = totals(codes, counted, size)
        mean = divide(totals(codes, counted * values, size), n)
        pulls = np.bincount(cell, counted * (values - mean[codes]))
        means.append(mean)
        errors.append(divide(np.sqrt(totals(keys % size, pulls**2, size)), n))
    return np.array(means), np.array(errors)
