"""Intervals for out-of-bag permutation importance.

Resampling out-of-bag errors shows how importance varies with the rows it is measured on. Those
rows also trained the forest, so each interval here adds their pull on the fit as well.

Throughout, `y` is the label, `p` the out-of-bag probability and `q` the same after shuffling.
"""

import numpy as np

from triage.stats.arrays import Floats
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
