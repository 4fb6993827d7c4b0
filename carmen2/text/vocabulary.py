"""Tokens as numbers: sequences for networks, and sparse matrices of counts or TF-IDF."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

#: A `scipy.sparse.csr_matrix` of float32, which has no type information.
Sparse = Any


#: In a sequence for a network, these two numbers come before those of the words.
PADDING, UNKNOWN = 0, 1
RESERVED = 2


class Vocabulary:
    """Numbers the words that a model knows."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(dict.fromkeys(words))
        self._columns = dict(zip(self.words, range(len(self.words)), strict=True))

    @classmethod
    def of(
        cls, documents: Iterable[Iterable[str]], fewest: int = 1, most: int | None = None
    ) -> Vocabulary:
        """Return the `most` commonest words of those in at least `fewest` documents."""
        counts = Counter(chain.from_iterable(map(set, documents)))
        words = sorted(word for word, times in counts.items() if times >= fewest)
        return cls(sorted(words, key=counts.__getitem__, reverse=True)[:most])

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return word in self._columns

    def knows_any(self, words: Iterable[str]) -> bool:
        return not self._columns.keys().isdisjoint(words)

    def encode(self, words: Iterable[str]) -> list[int]:
        """Return a sequence for a network."""
        column_of = self._columns.get
        return [column_of(word, UNKNOWN - RESERVED) + RESERVED for word in words]

    def columns(self, words: Iterable[str]) -> NDArray[np.int32]:
        """Return the number of each word, or -1."""
        return np.fromiter(map(self._columns.get, words, repeat(-1)), np.int32)

    def matrix(self, bags: Sequence[Mapping[str, int]]) -> Sparse:
        """Return a row for each bag. A token counts 1, plus the log of how often it occurs."""
        sizes = np.fromiter(map(len, bags), np.int64, len(bags))
        columns = self.columns(chain.from_iterable(bags))
        counts = np.fromiter(chain.from_iterable(bag.values() for bag in bags), np.float32)
        rows = np.repeat(np.arange(len(bags)), sizes)
        known = columns >= 0
        entries = 1 + np.log(counts[known]), (rows[known], columns[known])
        return sparse.csr_matrix(entries, (len(bags), len(self)), np.float32)


def stacked(parts: Sequence[tuple[Sequence[str], Sparse]]) -> tuple[Vocabulary, Sparse]:
    """Join matrices that each have their own words, under all the words, commonest first."""
    # Looking words up is most of the work, so each is numbered once, as it comes.
    numbers: dict[str, int] = defaultdict(count().__next__)
    found = [np.fromiter(map(numbers.__getitem__, own), np.int32) for own, _ in parts]
    entries = [own[matrix.indices] for own, (_, matrix) in zip(found, parts, strict=True)]
    words = list(numbers)
    counts = np.bincount(np.concatenate(entries), minlength=len(words))
    order = np.array(sorted(np.flatnonzero(counts).tolist(), key=words.__getitem__), np.intp)
    order = order[np.argsort(-counts[order], kind="stable")]
    columns = np.zeros(len(words), np.int32)
    columns[order] = np.arange(len(order))
    blocks = [
        sparse.csr_matrix((matrix.data, columns[own], matrix.indptr), (matrix.shape[0], len(order)))
        for own, (_, matrix) in zip(entries, parts, strict=True)
    ]
    vocabulary = Vocabulary(map(words.__getitem__, order.tolist()))
    return vocabulary, sparse.vstack(blocks, "csr").sorted_indices()


def scaled_rows(matrix: Sparse, factors: Any) -> Sparse:
    return (sparse.diags(np.asarray(factors, np.float32).ravel()) @ matrix).tocsr()


def row_sums(matrix: Sparse) -> Any:
    return np.asarray(matrix.sum(axis=1)).ravel()


def one_hot(labels: Any, width: int) -> Sparse:
    """Return a row with a 1 for each label. A negative label gives an empty row."""
    rows = np.flatnonzero(labels >= 0)
    entries = np.ones(len(rows), np.float32), (rows, labels[rows])
    return sparse.csr_matrix(entries, (len(labels), width))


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
        terms = Vocabulary.of(documents, least, limit).words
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
