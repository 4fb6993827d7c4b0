"""TF-IDF over ready-made tokens, in a form that saves as plain data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from carmen2.text.papers.vocabulary import commonest


class TfIdf:
    """Weighs a term by (1 + log of its count) times its rarity. Rows have length 1."""

    def __init__(self, terms: Sequence[str], rarity: NDArray[np.float32]) -> None:
        if len(terms) != len(rarity):
            raise ValueError("there must be one weight for each term")
        self.terms = terms
        self.rarity = rarity
        self._columns = {term: column for column, term in enumerate(terms)}

    @classmethod
    def fit(cls, documents: Sequence[Sequence[str]], least: int, limit: int) -> TfIdf:
        """Keep up to `limit` terms that occur in at least `least` documents."""
        terms = commonest(documents, least, limit)
        model = cls(terms, np.ones(len(terms), np.float32))
        frequencies = np.bincount(model._counts(documents).indices, minlength=len(terms))
        model.rarity = (1 + np.log(len(documents) / frequencies)).astype(np.float32)
        return model

    def transform(self, documents: Sequence[Sequence[str]]) -> Any:
        """Return a sparse matrix with a row for each document."""
        matrix = self._counts(documents)
        matrix.data = (1 + np.log(matrix.data)) * self.rarity[matrix.indices]
        norms = np.sqrt(np.asarray(matrix.power(2).sum(axis=1)).ravel())
        matrix.data /= np.repeat(norms, np.diff(matrix.indptr))
        return matrix

    def _counts(self, documents: Sequence[Sequence[str]]) -> Any:
        known = self._columns
        columns: list[int] = []
        ends = [0]
        for document in documents:
            columns += [known[term] for term in document if term in known]
            ends.append(len(columns))
        ones = np.ones(len(columns), np.float32)
        matrix = csr_matrix((ones, columns, ends), shape=(len(documents), len(known)))
        matrix.sum_duplicates()
        return matrix
