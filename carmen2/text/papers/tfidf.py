"""TF-IDF over ready-made tokens, in a form that saves as plain data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from carmen2.text.ours.vocabulary import Sparse, Vocabulary, row_sums, scaled_rows
from carmen2.text.papers.vocabulary import commonest


class TfIdf:
    """Weighs a term by (1 + log of its count) times its rarity. Rows have length 1."""

    def __init__(self, terms: Sequence[str], rarity: NDArray[np.float32]) -> None:
        if len(terms) != len(rarity):
            raise ValueError("there must be one weight for each term")
        self.terms = terms
        self.rarity = rarity
        self._vocabulary = Vocabulary(terms)

    @classmethod
    def fit(cls, documents: Sequence[Sequence[str]], least: int, limit: int) -> TfIdf:
        """Keep up to `limit` terms that occur in at least `least` documents."""
        terms = commonest(documents, least, limit)
        model = cls(terms, np.ones(len(terms), np.float32))
        frequencies = np.bincount(model._counts(documents).indices, minlength=len(terms))
        model.rarity = (1 + np.log(len(documents) / frequencies)).astype(np.float32)
        return model

    def transform(self, documents: Sequence[Sequence[str]]) -> Sparse:
        """Return a sparse matrix with a row for each document."""
        matrix = self._counts(documents)
        matrix.data *= self.rarity[matrix.indices]
        return scaled_rows(matrix, row_sums(matrix.power(2)).clip(min=1e-9) ** -0.5)

    def _counts(self, documents: Sequence[Sequence[str]]) -> Sparse:
        return self._vocabulary.matrix([Counter(document) for document in documents])
