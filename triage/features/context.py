"""What the other findings on a pull request say about each one. No verdict enters into it."""

import numpy as np
import pandas as pd

from triage.features.codes import codes_of
from triage.features.texts import Texts
from triage.features.wording_agreement import agree_by_wording
from triage.stats.arrays import Floats, Ints, combine

NEARBY_LINES = 3  # Tools anchor the same point a line or two apart.
MAX_LINE = 2**31
COMPUTED_NUMBERS = (
    "findings_in_pr",
    "agreeing_by_wording",
    "closest_wording",
    "summed_wording",
    "agreeing_by_place",
)


def context_columns(findings: pd.DataFrame, messages: Texts) -> dict[str, Floats]:
    """Findings meet within their pull request or, without one, within their file."""
    repo, pr, path, tool, rule = (
        codes_of(findings[name]) for name in ("repo", "pr", "path", "tool", "rule")
    )
    rule = combine(tool, rule)
    pull, file = combine(repo, pr), combine(repo, pr, path)
    # Only a finding that names no file has to be compared with the whole pull request.
    whole_pull = (np.bincount(pull, path == 0)[pull] > 0) & (pr > 0)
    alone = np.where((pr == 0) & (path == 0), np.arange(1, len(pr) + 1), 0)
    scope = combine(pull, np.where(whole_pull, 0, path), alone)
    wording = agree_by_wording(messages, scope, path - 1, tool, rule).astype(float)
    line = np.where(path > 0, findings["line"].to_numpy(float), np.nan)
    return {
        "findings_in_pr": np.where(pr > 0, np.bincount(pull)[pull], np.nan),
        "agreeing_by_wording": wording[:, 0],
        "closest_wording": wording[:, 1],
        "summed_wording": wording[:, 2],
        "agreeing_by_place": _other_rules_nearby(file, line, rule),
    }


def _other_rules_nearby(file: Ints, line: Floats, rule: Ints) -> Floats:
    """How many other rules have a finding within a few lines.

    A finding without a line counts none, not "unknown": platforms drop the line once code is
    fixed, so its absence tells the verdict.
    """
    counts = np.zeros(len(file))
    rows = np.flatnonzero(np.isfinite(line))
    if not len(rows):
        return counts
    spot = file[rows] * 2 * MAX_LINE + np.clip(line[rows], 0, MAX_LINE).astype(np.int64)
    order = np.lexsort((spot, rule[rows]))
    rows, spot = rows[order], spot[order]
    # Each rule covers stretches of lines. Merged so that they never overlap, the number of
    # stretches over a line is the number of rules near it.
    opens = np.ones(len(rows), bool)
    opens[1:] = (np.diff(rule[rows]) != 0) | (np.diff(spot) > 2 * NEARBY_LINES)
    starts, ends = spot[opens] - NEARBY_LINES, spot[np.roll(opens, -1)] + NEARBY_LINES
    begun = np.searchsorted(np.sort(starts), spot, side="right")
    counts[rows] = begun - np.searchsorted(np.sort(ends), spot) - 1
    return counts
