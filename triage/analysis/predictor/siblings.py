"""The stored findings that share a pull request with those being scored."""

from collections.abc import Callable, Sequence

import pandas as pd

from triage.analysis.predictor.inputs import stored_findings
from triage.findings import Window
from triage.store import Store

IN_PR = ["repo", "pr"]
SAYS = ["path", "message_hash"]

# How a given finding is matched with its stored copy, the strictest way first, and for which given
# findings that way makes sense. Its line may have moved, its rule changed or its text been edited.
SAME_FINDING: tuple[tuple[list[str], Callable[[pd.DataFrame], pd.Series]], ...] = (
    ([*IN_PR, "tool", "rule", *SAYS, "line"], lambda given: given["pr"].notna()),
    ([*IN_PR, "tool", "rule", *SAYS], lambda given: given["pr"].notna()),
    ([*IN_PR, "tool", *SAYS], lambda given: given["message_hash"] != 0),
    ([*IN_PR, *SAYS], lambda given: (given["message_hash"] != 0) & given["tool"].isna()),
    ([*IN_PR, "tool", "id"], lambda given: given["id"].notna()),
)


def with_stored_siblings(given: pd.DataFrame, store: Store, named: Sequence[str]) -> pd.DataFrame:
    """The given findings, followed by the stored ones of their PRs, less their own copies."""
    prs = given.loc[given["pr"].notna(), ["repo", "pr"]].drop_duplicates().astype(object)
    if prs.empty:
        return given
    wanted = [(repo if isinstance(repo, str) else None, pr) for repo, pr in prs.to_numpy()]
    stored = stored_findings(store, Window(), named, wanted)
    unmatched = given
    for columns, applies in SAME_FINDING:
        candidates = unmatched[applies(unmatched)]
        ours, theirs = _numbered(candidates, columns), _numbered(stored, columns)
        unmatched = unmatched.drop(candidates.index[ours.isin(theirs)])
        stored = stored[~theirs.isin(ours)]
    return pd.concat([given, stored], ignore_index=True) if len(stored) else given


def _numbered(findings: pd.DataFrame, columns: list[str]) -> pd.MultiIndex:
    """Twins are numbered, so that each given one cancels one stored one."""
    hashes = pd.util.hash_pandas_object(findings[columns], index=False)
    return pd.MultiIndex.from_arrays([hashes, hashes.groupby(hashes).cumcount()])
