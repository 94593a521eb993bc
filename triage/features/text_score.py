"""What a text's words say about the verdict: ridge regression, cross-fitted by group."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from triage.features.texts import Texts, TokenValues
from triage.features.tokens import TOKEN_SPACE

FOLDS = 5
# On unit vectors this matches logistic regression's usual penalty, C = 1, at even odds.
PENALTY = 4.0
SOLVER_STEPS = 12
MIN_LABELS_FOR_OWN_RATE = 5

Matrix = NDArray[np.float32]


def fit_text_score(
    texts: Texts, y: NDArray[np.float64], folds: NDArray[np.intp], strata: NDArray[np.intp]
) -> tuple[TokenValues, NDArray[np.float32]]:
    """Coefficients for new findings, and each given finding's score from the other folds alone.

    The target is the verdict minus its stratum's rate, so with rules as strata a rule's own
    template scores nothing, and the rule keeps the credit for what it explains.
    """
    text_of_row, used = pd.factorize(texts.of_row)
    vocabulary, vectors = _vectors(texts, used)
    counts = np.empty((len(used), FOLDS), np.float32)
    targets = np.empty_like(counts)
    for fold in range(FOLDS):
        seen = folds != fold
        residuals = _residuals(y[seen], strata[seen])
        counts[:, fold] = np.bincount(text_of_row[seen], minlength=len(used))
        targets[:, fold] = np.bincount(text_of_row[seen], residuals, minlength=len(used))
    targets[np.abs(targets) < 1e-6] = 0  # A tree would split on rounding error as on any number.
    coefficients = _solve_ridge(vectors, counts, targets)
    scores = (vectors @ coefficients)[text_of_row, folds]
    # The mean of the folds' models is on the scale that the forest learns from.
    return TokenValues(vocabulary, coefficients.mean(axis=1)), scores


def _vectors(texts: Texts, used: NDArray[np.intp]) -> tuple[NDArray[np.int32], "csr_array"]:
    """The used texts as rows, over the tokens that occur in them."""
    shape = (len(texts.starts) - 1, TOKEN_SPACE)
    rows = csr_array((texts.weights, texts.tokens, texts.starts.astype(np.int32)), shape)[used]
    occurs = np.zeros(TOKEN_SPACE, bool)
    occurs[rows.indices] = True
    vocabulary = np.flatnonzero(occurs).astype(np.int32)
    column_of = np.empty(TOKEN_SPACE, np.int32)
    column_of[vocabulary] = np.arange(len(vocabulary))
    compact = (rows.data, column_of[rows.indices], rows.indptr)
    return vocabulary, csr_array(compact, (len(used), len(vocabulary)))


def _residuals(y: NDArray[np.float64], strata: NDArray[np.intp]) -> NDArray[np.float64]:
    strata = np.where(np.bincount(strata)[strata] >= MIN_LABELS_FOR_OWN_RATE, strata + 1, 0)
    return np.asarray(y - np.bincount(strata, y)[strata] / np.bincount(strata)[strata])


def _solve_ridge(vectors: "csr_array", counts: Matrix, targets: Matrix) -> Matrix:
    """Preconditioned conjugate gradients, on every fold at once: one column each."""
    diagonal = (vectors * vectors).T @ counts + PENALTY
    residual = vectors.T @ targets
    solution = np.zeros_like(residual)
    direction = residual / diagonal
    size = (residual * direction).sum(axis=0)
    for _ in range(SOLVER_STEPS):
        image = vectors.T @ (counts * (vectors @ direction)) + PENALTY * direction
        stride = size / np.maximum((direction * image).sum(axis=0), 1e-20)
        solution += stride * direction
        residual -= stride * image
        scaled = residual / diagonal
        size, previous = (residual * scaled).sum(axis=0), size
        direction = scaled + size / np.maximum(previous, 1e-20) * direction
    return np.asarray(solution, np.float32)
