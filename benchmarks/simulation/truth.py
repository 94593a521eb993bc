"""The true rates and excesses of a scenario, integrated from the generator's parameters."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from triage.demo.generator import FINDINGS_PER_SIZE
from triage.demo.scenario import Scenario

NODES, NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(31)


def true_values(scenario: Scenario) -> pd.DataFrame:
    """By rule name: `rate`, `excess`, and `gap`, its rate minus that of all other rules."""
    share, rate = _shares(scenario), _rates(scenario)
    false = share * rate
    in_place = share.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        others_rate = (false.sum(axis=0) - false) / (in_place - share)
    s = share / in_place
    weight = in_place * s * (1 - s)
    own_share, own_false = share.sum(axis=1), false.sum(axis=1)
    return pd.DataFrame(
        {
            "rate": own_false / own_share,
            "excess": (weight * np.nan_to_num(rate - others_rate)).sum(1) / weight.sum(1),
            "gap": own_false / own_share - (false.sum() - own_false) / (1 - own_share),
        },
        index=[rule.name for rule in scenario.rules],
    )


def _shares(scenario: Scenario) -> np.ndarray:
    """The share of all findings that each rule has in each directory."""
    usual = np.array([directory.weight for directory in scenario.directories], dtype=float)
    haunts = np.array(
        [[rule.haunts.get(d.path, 0.0) for d in scenario.directories] for rule in scenario.rules]
    )
    where = haunts + (1 - haunts.sum(axis=1, keepdims=True)) * usual / usual.sum()
    volume = np.array([rule.weight for rule in scenario.rules])
    return where * volume[:, None] / volume.sum()


def _rates(scenario: Scenario) -> np.ndarray:
    """Each rule's rate in each directory. The effects of PR, diff and doubt add to one normal."""
    log_odds = (
        logit(scenario.base_rate)
        + np.array([rule.effect for rule in scenario.rules])[:, None]
        + np.array([directory.effect for directory in scenario.directories])
        + scenario.diff_effect * FINDINGS_PER_SIZE  # Findings come more often from large diffs.
    )
    spread = np.linalg.norm([scenario.pr_spread, scenario.diff_effect, scenario.doubt_effect])
    return expit(log_odds[..., None] + spread * NODES) @ NODE_WEIGHTS / NODE_WEIGHTS.sum()
