"""Student's t, and the correction for many tests."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from triage.stats.arrays import Bools, Floats


def t_quantile(degrees: ArrayLike) -> Floats:
    """How many standard errors a 95% interval reaches to each side."""
    # The inverse is slow, so it is taken once for each tenth of a degree that occurs.
    tenths = np.round(np.clip(np.nan_to_num(np.asarray(degrees, dtype=float)), 1, 1000), 1)
    distinct, position = np.unique(tenths, return_inverse=True)
    return np.asarray(special.stdtrit(distinct, 0.975)[position])


def p_value(t: Floats, degrees: ArrayLike) -> Floats:
    """Two-sided."""
    return np.asarray(2 * special.stdtr(np.maximum(degrees, 1), -np.abs(t)))


def discoveries(p_values: Floats, level: float = 0.05) -> Bools:
    """Which tests pass Benjamini–Hochberg. NaN marks a test that was not made."""
    made = np.sort(p_values[np.isfinite(p_values)])
    passing = made[made * len(made) <= level * np.arange(1, len(made) + 1)]
    return p_values <= float(passing.max(initial=-1.0))
