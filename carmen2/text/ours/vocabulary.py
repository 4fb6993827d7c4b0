"""Bags of tokens as rows of a sparse matrix."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

#: A `scipy.sparse.csr_matrix` of float32, which has no type information.
Sparse = Any


class Vocabulary:
    def __init__(self, tokens: Iterable[str]) -> None:
        self.columns = {token: column for column, token in enumerate(tokens)}

    @classmethod
    def of(
        cls, bags: Iterable[Iterable[str]], fewest: int = 1, most: int | None = None
    ) -> Vocabulary:
        """Return the `most` commonest tokens of those in at least `fewest` bags."""
        counts = Counter(chain.from_iterable(bags))
        ranked = sorted((-count, token) for token, count in counts.items() if count >= fewest)
        return cls(token for _, token in ranked[:most])

    def __len__(self) -> int:
        return len(self.columns)

    def matrix(self, bags: Sequence[Mapping[str, int]]) -> Sparse:
        """Return a row for each bag. A token counts 1, plus the log of how often it occurs."""
        column_of = self.columns.get
        columns = np.array([column_of(token, -1) for bag in bags for token in bag], np.int64)
        counts = np.array([count for bag in bags for count in bag.values()], np.float32)
        rows = np.repeat(np.arange(len(bags)), np.array([len(bag) for bag in bags], np.int64))
        known = columns >= 0
        entries = 1 + np.log(counts[known]), (rows[known], columns[known])
        return sparse.csr_matrix(entries, (len(bags), len(self)), np.float32)


def scaled_rows(matrix: Sparse, factors: Any) -> Sparse:
    return (sparse.diags(np.asarray(factors, np.float32).ravel()) @ matrix).tocsr()


def row_sums(matrix: Sparse) -> Any:
    return np.asarray(matrix.sum(axis=1)).ravel()


def one_hot(labels: Any, width: int) -> Sparse:
    """Return a row with a 1 for each label. A negative label gives an empty row."""
    rows = np.flatnonzero(labels >= 0)
    entries = np.ones(len(rows), np.float32), (rows, labels[rows])
    return sparse.csr_matrix(entries, (len(labels), width))
