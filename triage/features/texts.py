"""A column of text as TF-IDF vectors, each distinct text stored once."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from triage.features.tokens import TOKEN_SPACE, tokenise


@dataclass(frozen=True)
class TokenValues:
    """A number for some tokens, and a default for all others."""

    tokens: NDArray[np.int32]
    values: NDArray[np.float32]
    default: float = 0.0

    def of(self, tokens: NDArray[np.int32]) -> NDArray[np.float32]:
        table = np.full(TOKEN_SPACE, self.default, np.float32)
        table[self.tokens] = self.values
        return table[tokens]


@dataclass(frozen=True)
class Texts:
    """Text i is the unit vector with `weights` at `tokens`, both over `starts[i]:starts[i + 1]`."""

    of_row: NDArray[np.intp]  # Each finding's text. Those without one share the last, empty text.
    distinct: list[str]
    starts: NDArray[np.int64]
    tokens: NDArray[np.int32]
    weights: NDArray[np.float32]
    rarity: TokenValues  # The inverse document frequencies behind `weights`.

    @classmethod
    def of(cls, column: "pd.Series[str]", rarity: TokenValues | None = None) -> "Texts":
        """Without `rarity`, it is measured on these texts. No verdict enters into it."""
        codes, given = pd.factorize(column)
        distinct = [*given.tolist(), ""]
        starts, tokens = tokenise(distinct)
        rarity = rarity or _measure_rarity(tokens, len(given))
        weights = rarity.of(tokens)
        lengths = np.sqrt(_sum_by_text(weights * weights, starts))
        weights /= np.repeat(lengths, np.diff(starts))
        return cls(codes % len(distinct), distinct, starts, tokens, weights, rarity)

    def take(self, rows: NDArray[np.intp]) -> "Texts":
        return replace(self, of_row=self.of_row[rows])

    def originals(self, rows: NDArray[np.intp]) -> list[str]:
        return [self.distinct[text] for text in self.of_row[rows].tolist()]

    def has_words(self) -> NDArray[np.bool_]:
        return np.asarray(np.diff(self.starts)[self.of_row] > 0)

    def dot(self, coefficients: TokenValues) -> NDArray[np.float32]:
        """A linear score for each finding."""
        return _sum_by_text(self.weights * coefficients.of(self.tokens), self.starts)[self.of_row]


def _measure_rarity(tokens: NDArray[np.int32], texts: int) -> TokenValues:
    frequency = np.bincount(tokens)
    repeated = np.flatnonzero(frequency > 1).astype(np.int32)
    rarity = 1 + np.log((1 + texts) / (1 + frequency[repeated]))
    return TokenValues(repeated, rarity.astype(np.float32), 1 + float(np.log(max(1, texts / 2))))


def _sum_by_text(values: NDArray[np.float32], starts: NDArray[np.int64]) -> NDArray[np.float32]:
    sums = np.zeros(len(starts) - 1, np.float32)
    filled = np.diff(starts) > 0
    sums[filled] = np.add.reduceat(values, starts[:-1][filled])
    return sums
