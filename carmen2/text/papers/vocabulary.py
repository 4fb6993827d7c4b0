"""Words as numbers, and lists of them as the padded tables that networks read."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from carmen2.text.ours import vocabulary as bags

PADDING, UNKNOWN = 0, 1
_RESERVED = 2
# PyTorch compiles a kernel for each shape it meets, so widths come in steps.
_WIDTH_STEP = 4


class Vocabulary:
    """Numbers the words that a model knows."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(dict.fromkeys(words))
        self._numbers = {word: number for number, word in enumerate(self.words, _RESERVED)}

    def __len__(self) -> int:
        return len(self.words) + _RESERVED

    def encode(self, words: Iterable[str]) -> list[int]:
        number = self._numbers.get
        return [number(word, UNKNOWN) for word in words]

    def knows_any(self, words: Iterable[str]) -> bool:
        return not self._numbers.keys().isdisjoint(words)


def commonest(documents: Iterable[Iterable[str]], least: int, limit: int) -> list[str]:
    """Return up to `limit` words that occur in at least `least` documents, commonest first."""
    return list(bags.Vocabulary.of(map(set, documents), least, limit).columns)


class Ragged:
    """Lists of numbers of any length, stored end to end."""

    def __init__(self, lists: Sequence[Sequence[int]]) -> None:
        self.lengths = np.fromiter(map(len, lists), np.int64, len(lists))
        self._starts = np.cumsum(self.lengths) - self.lengths
        self._values = np.fromiter(chain(*lists, [PADDING]), np.int64)

    def __len__(self) -> int:
        return len(self.lengths)

    def padded(self, rows: NDArray[np.int64], width: int = 0) -> NDArray[np.int64]:
        """Return these lists as the rows of a table, filled up with `PADDING`."""
        lengths = self.lengths[rows, None]
        columns = np.arange(width or -(-lengths.max(initial=1) // _WIDTH_STEP) * _WIDTH_STEP)
        return self._values[np.where(columns < lengths, self._starts[rows, None] + columns, -1)]
