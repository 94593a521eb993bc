"""How closely other tools or rules word the same point, through an inverted index."""

import math

import numpy as np
from numpy.typing import NDArray

from triage.features.texts import Texts
from triage.features.tokens import STEM_SPACE
from triage.forest.compiling import kernel

# A word shared by more findings than this says little about which of them agree. Skipping it
# bounds the work for each finding, whatever the size of its pull request.
MAX_SHARED_BY = 200
SAME_POINT = 0.25  # The cosine from which two messages count as making the same point.

Codes = NDArray[np.int64]


def agree_by_wording(
    messages: Texts, scopes: Codes, files: Codes, tools: Codes, rules: Codes
) -> NDArray[np.float32]:
    """Three columns: tools that make the same point, the closest cosine, and their sum of squares.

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
    frequencies = messages.frequencies
    most_findings = np.diff(bounds).max()
    older, word, posted_row = np.empty((3, most_tokens), np.int32)
    touched, entries = np.zeros((2, most_findings + 1), np.int64)
    _compare_within_scopes(
        bounds,
        (first, last, files[order], tools[order], rules[order]),
        (messages.tokens, frequencies.counts.table(), float(frequencies.n_texts)),
        (np.zeros(STEM_SPACE, np.int32), np.full(STEM_SPACE, -1, np.int32)),
        (older, word, posted_row, np.empty(most_tokens, np.float32)),
        (np.zeros(most_findings), touched, entries, np.zeros(tools.max() + 1)),
        result,
    )
    result[order] = result.copy()
    return result


@kernel
def _compare_within_scopes(
    bounds: Codes,
    findings: tuple[Codes, Codes, Codes, Codes, Codes],
    vocabulary: tuple[NDArray[np.int32], NDArray[np.float32], float],
    index: tuple[NDArray[np.int32], NDArray[np.int32]],
    postings: tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int32], NDArray[np.float32]],
    scratch: tuple[NDArray[np.float64], Codes, Codes, NDArray[np.float64]],
    result: NDArray[np.float32],
) -> None:
    first, last, files, tools, rules = findings
    tokens, used_elsewhere, n_texts = vocabulary
    shared_by, newest = index  # For each word: a count, and the head of a list of postings.
    older, word, posted_row, weight = postings
    cosine, touched, entries, closest = scratch  # Row r has postings entries[r]:entries[r + 1].
    for scope in range(len(bounds) - 1):
        start, size = bounds[scope], bounds[scope + 1] - bounds[scope]
        n_entries = 0
        if size == 1:
            continue
        for row in range(size):
            for at in range(first[start + row], last[start + row]):
                token = tokens[at]
                if token < STEM_SPACE:
                    older[n_entries] = newest[token]
                    newest[token] = n_entries
                    word[n_entries], posted_row[n_entries] = token, row
                    shared_by[token] += 1
                    n_entries += 1
            entries[row + 1] = n_entries

        # What a whole pull request talks about is no sign of one point, so its own uses of a word
        # count against that word's rarity.
        for row in range(size):
            squares = 0.0
            for entry in range(entries[row], entries[row + 1]):
                uses = used_elsewhere[word[entry]] + shared_by[word[entry]]
                weight[entry] = math.log(math.e + n_texts / uses)
                squares += weight[entry] * weight[entry]
            for entry in range(entries[row], entries[row + 1]):
                weight[entry] /= math.sqrt(squares)

        for row in range(size):
            n_touched, own = 0, start + row
            for entry in range(entries[row], entries[row + 1]):
                link = newest[word[entry]] if shared_by[word[entry]] <= MAX_SHARED_BY else -1
                while link >= 0:
                    touched[n_touched] = posted_row[link] + start
                    n_touched += cosine[posted_row[link]] == 0
                    cosine[posted_row[link]] += weight[entry] * weight[link]
                    link = older[link]
            for at in range(n_touched):
                other = touched[at]
                same_file = files[other] == files[own] or files[other] < 0 or files[own] < 0
                if same_file and rules[other] != rules[own]:
                    closest[tools[other]] = max(closest[tools[other]], cosine[other - start])
                cosine[other - start] = 0
            for at in range(n_touched):
                best, closest[tools[touched[at]]] = closest[tools[touched[at]]], 0
                result[own, 0] += best >= SAME_POINT
                result[own, 1] = max(result[own, 1], best)
                result[own, 2] += int(best * best * 4096) / 4096  # Exact sums, in any order.

        for entry in range(n_entries):
            shared_by[word[entry]], newest[word[entry]] = 0, -1
