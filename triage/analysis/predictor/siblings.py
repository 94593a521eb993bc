"""The stored findings that share a pull request with those being scored."""

from collections.abc import Sequence

import pandas as pd

from triage.analysis.predictor.inputs import stored_findings
from triage.findings import Window
from triage.store import Store

# From the strictest: a finding that has moved a few lines since it was stored is still itself.
SAME_FINDING = (
    ["repo", "pr", "tool", "rule", "path", "message_hash", "line"],
    ["repo", "pr", "tool", "rule", "path", "message_hash"],
)


def with_stored_siblings(given: pd.DataFrame, store: Store, named: Sequence[str]) -> pd.DataFrame:
    """The given findings, followed by the stored ones of their PRs, less their own copies."""
    prs = given.loc[given["pr"].notna(), ["repo", "pr"]].drop_duplicates().astype(object)
    if prs.empty:
        return given
    wanted = [(repo if isinstance(repo, str) else None, pr) for repo, pr in prs.to_numpy()]
    stored = stored_findings(store, Window(), named, wanted)
    unmatched = given
    for columns in SAME_FINDING:
        ours, theirs = _numbered(unmatched, columns), _numbered(stored, columns)
        unmatched, stored = unmatched[~ours.isin(theirs)], stored[~theirs.isin(ours)]
    return pd.concat([given, stored], ignore_index=True) if len(stored) else given


def _numbered(findings: pd.DataFrame, columns: list[str]) -> pd.MultiIndex:
    """Twins are numbered, so that each given one cancels one stored one."""
    hashes = pd.util.hash_pandas_object(findings[columns], index=False)
    return pd.MultiIndex.from_arrays([hashes, hashes.groupby(hashes).cumcount()])
