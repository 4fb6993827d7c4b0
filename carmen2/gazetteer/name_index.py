"""Writes the sections that find entries by name."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, compress
from typing import Any

import marisa_trie
import numpy as np
from numpy.typing import NDArray

from carmen2.gazetteer.container import Bytes
from carmen2.gazetteer.entry import ABBREVIATION, PRIMARY, TRANSLATED, Entry
from carmen2.gazetteer.layout import KIND_BITS, KIND_MASK
from carmen2.gazetteer.normalise import normalise
from carmen2.gazetteer.spool import Spool

_MAJOR_POPULATION = 50_000


def keys_of(entry: Entry) -> dict[str, int]:
    """Return each key of an entry with the strongest kind of name that gives it."""
    keys = {normalise(entry.name): PRIMARY}
    names = {(name.kind, name.text) for name in entry.names}
    if entry.code and (letters := entry.code.rpartition("-")[2]).isalpha():
        names.add((ABBREVIATION, letters))
    for kind, text in sorted(names):
        if text != entry.name:
            keys.setdefault(normalise(text), kind)
    keys.pop("", None)
    return keys


class NameIndexWriter:
    """Collects the keys of entries, which are numbered as they arrive."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._keys = Spool(cleanup)
        self._postings = array("I")
        self._populations = array("I")

    def add(self, entries: Sequence[Entry]) -> None:
        keys = list(map(keys_of, entries))
        self._postings.extend(
            number << KIND_BITS | kind
            for number, kinds in enumerate(keys, len(self._populations))
            for kind in kinds.values()
        )
        self._populations.extend(entry.population for entry in entries)
        self._keys.extend(["\n".join(chain.from_iterable(keys)).encode()])

    def sections(self, arrivals: NDArray[Any]) -> dict[str, Bytes]:
        """Return the index, given the number that each row arrived with."""
        keys = marisa_trie.Trie(self._each_key())
        numbers = np.asarray(self._postings) >> KIND_BITS
        kinds = (np.asarray(self._postings) & KIND_MASK).astype(np.uint8)
        populations = np.asarray(self._populations)

        is_major = (kinds <= TRANSLATED) & (populations >= _MAJOR_POPULATION)[numbers]
        major_keys = marisa_trie.Trie(compress(self._each_key(), is_major.tobytes()))

        largest_first = np.argsort(-populations[arrivals].astype(np.int64), kind="stable")
        ranks = np.argsort(arrivals[largest_first]).astype(np.uint32)
        key_ids = np.fromiter(map(keys.key_id, self._each_key()), np.uint32, len(kinds))
        order = np.argsort(key_ids.astype(np.uint64) << 32 | ranks[numbers])
        rows = largest_first[ranks].astype(np.uint32)
        starts = np.concatenate([[0], np.cumsum(np.bincount(key_ids))])
        return {
            "keys": keys.tobytes(),
            "postings": (rows[numbers] << KIND_BITS | kinds)[order].astype("<u4").tobytes(),
            "posting_starts": starts.astype("<u4").tobytes(),
            "major_keys": major_keys.tobytes(),
        }

    def _each_key(self) -> Iterator[str]:
        return chain.from_iterable(piece.decode().split("\n") for piece in self._keys if piece)
