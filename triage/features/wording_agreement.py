"""How closely other tools or rules word the same point, through an inverted index."""

import numpy as np
from numpy.typing import NDArray

from triage.features.texts import Texts
from triage.features.tokens import TOKEN_SPACE
from triage.forest.compiling import kernel

# A token shared by more findings than this says little about which of them agree. Skipping it
# bounds the work for each finding, whatever the size of its pull request.
MAX_SHARED_BY = 200
SAME_POINT = 0.25  # The cosine from which two messages count as making the same point.

Codes = NDArray[np.int64]


def agree_by_wording(
    messages: Texts, scopes: Codes, files: Codes, tools: Codes, rules: Codes
) -> NDArray[np.float32]:
    """Three columns: tools that make the same point, the closest cosine, and the tools' sum.

    Findings are compared within a scope, unless they name different files (-1 is no file) or
    have the same code in `rules`. Each tool counts once, with its closest finding.
    """
    result = np.zeros((len(scopes), 3), np.float32)
    if not len(messages.tokens):
        return result
    order = np.argsort(scopes, kind="stable")
    bounds = np.flatnonzero(np.diff(scopes[order], prepend=-2, append=-2))
    texts = messages.of_row[order]
    first, last = messages.starts[texts], messages.starts[texts + 1]
    most_tokens = np.add.reduceat(last - first, bounds[:-1]).max()
    most_findings = np.diff(bounds).max()
    _compare_within_scopes(
        bounds,
        (first, last, files[order], tools[order], rules[order]),
        (messages.tokens, messages.weights),
        (np.zeros(TOKEN_SPACE, np.int32), np.full(TOKEN_SPACE, -1, np.int32)),
        (*np.empty((2, most_tokens), np.int32), np.empty(most_tokens, np.float32)),
        (np.zeros(most_findings), np.empty(most_findings, np.int64), np.zeros(tools.max() + 1)),
        result,
    )
    result[order] = result.copy()
    return result


@kernel
def _compare_within_scopes(
    bounds: Codes,
    findings: tuple[Codes, Codes, Codes, Codes, Codes],
    vectors: tuple[NDArray[np.int32], NDArray[np.float32]],
    index: tuple[NDArray[np.int32], NDArray[np.int32]],
    postings: tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float32]],
    scratch: tuple[NDArray[np.float64], Codes, NDArray[np.float64]],
    result: NDArray[np.float32],
) -> None:
    first, last, files, tools, rules = findings
    tokens, weights = vectors
    shared_by, newest = index  # For each token: a count, and the head of a list of postings.
    older, posted_row, posted_weight = postings
    cosine, touched, closest = scratch
    for scope in range(len(bounds) - 1):
        start, end = bounds[scope], bounds[scope + 1]
        entry = 0
        for row in range(start, end):
            for at in range(first[row], last[row]):
                token = tokens[at]
                older[entry], newest[token] = newest[token], entry
                posted_row[entry], posted_weight[entry] = row - start, weights[at]
                shared_by[token] += 1
                entry += 1

        for row in range(start, end):
            n_touched = 0
            for at in range(first[row], last[row]):
                entry = newest[tokens[at]] if shared_by[tokens[at]] <= MAX_SHARED_BY else -1
                while entry >= 0:
                    if cosine[posted_row[entry]] == 0:
                        touched[n_touched] = posted_row[entry] + start
                        n_touched += 1
                    cosine[posted_row[entry]] += weights[at] * posted_weight[entry]
                    entry = older[entry]
            for at in range(n_touched):
                other = touched[at]
                same_file = files[other] == files[row] or files[other] < 0 or files[row] < 0
                if same_file and rules[other] != rules[row]:
                    closest[tools[other]] = max(closest[tools[other]], cosine[other - start])
                cosine[other - start] = 0
            for at in range(n_touched):
                best, closest[tools[touched[at]]] = closest[tools[touched[at]]], 0
                result[row, 0] += best >= SAME_POINT
                result[row, 1] = max(result[row, 1], best)
                result[row, 2] += int(best * 1024) / 1024  # Exact sums, in any order.

        for row in range(start, end):
            for at in range(first[row], last[row]):
                shared_by[tokens[at]], newest[tokens[at]] = 0, -1
