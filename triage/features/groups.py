"""Groups: findings that tend to share their fate, and so are always sampled together."""

import numpy as np
import pandas as pd

from triage.features.codes import codes_of, map_distinct
from triage.stats.arrays import Bools, Ints, combine, compact

CONTENT = ["repo", "tool", "rule", "file_type", "diff_lines", "message_hash", "created_at"]
# Diff sizes that take only a few values, as rounded ones do, say nothing about pull requests.
MAX_MEAN_PR, MIN_GUESSED_PRS = 50, 20


def assign_groups(findings: pd.DataFrame) -> Ints:
    """Number each finding's pull request, else its file, else itself.

    The numbers follow from what the findings say, never from the order of the rows.
    """
    repo, pr, path = codes_of(findings["repo"]), _pr_codes(findings), codes_of(findings["path"])
    alone = np.zeros(len(findings), dtype=np.int64)
    loose = (pr == 0) & (path == 0)
    alone[np.flatnonzero(loose)[content_order(findings[loose])]] = np.arange(1, loose.sum() + 1)
    groups = combine(repo, pr, np.where(pr == 0, path, 0), alone)
    return compact(_join_repeats(findings, groups, combine(repo, path), path > 0))[0]


def likely_pull_requests(findings: pd.DataFrame) -> Ints:
    """A second grouping, which intervals must allow for as well as `group`.

    It is each finding's own pull request, even where a repeat joined an earlier one. Findings
    that name none, but agree in repository, day and diff size, probably came from the same one.
    """
    repo, pr = codes_of(findings["repo"]), _pr_codes(findings)
    size = codes_of(findings["diff_lines"])
    unnamed = (pr == 0) & (size > 0)
    guess = np.zeros(len(findings), dtype=np.int64)
    if unnamed.any():
        day = codes_of(findings["created_at"].dt.floor("D"))
        candidates = combine(repo[unnamed], day[unnamed], size[unnamed])
        sizes = np.bincount(candidates)
        if sizes.mean() <= MAX_MEAN_PR and sizes.sum() ** 2 >= MIN_GUESSED_PRS * (sizes**2).sum():
            guess[unnamed] = candidates + 1
    fallback = np.where((pr == 0) & (guess == 0), findings["group"].to_numpy() + 1, 0)
    return combine(repo, pr, guess, fallback)


def ungrouped(findings: pd.DataFrame) -> Bools:
    """Which findings have neither a pull request nor a file."""
    return (findings["pr"].isna() & findings["path"].isna()).to_numpy()


def content_order(findings: pd.DataFrame) -> Ints:
    """An order of the rows that is the same however they were stored."""
    telling = [*CONTENT, "pr", "path", "line", "confidence", "severity", "disposition"]
    columns = findings[[name for name in telling if name in findings]]
    return np.argsort(pd.util.hash_pandas_object(columns, index=False).to_numpy(), kind="stable")


def _pr_codes(findings: pd.DataFrame) -> Ints:
    """In numeric order, so that 9 comes before 10 where no dates say which was first."""
    return codes_of(map_distinct(findings["pr"], lambda pr: f"{len(pr):04}{pr}"))


def _join_repeats(findings: pd.DataFrame, groups: Ints, files: Ints, has_path: Bools) -> Ints:
    """Move a comment repeated word for word on the same file to the group of the first."""
    hashes = findings["message_hash"].to_numpy()
    rows = np.flatnonzero(has_path & (hashes != 0))
    comments = combine(files[rows], pd.factorize(hashes[rows])[0])
    repeated = np.bincount(comments)[comments] > 1
    rows, comments = rows[repeated], comments[repeated]
    order = np.lexsort((groups[rows], findings["created_at"].to_numpy()[rows], comments))
    rows, comments = rows[order], comments[order]
    joined = groups.copy()
    joined[rows] = groups[rows[np.searchsorted(comments, comments)]]
    return joined
