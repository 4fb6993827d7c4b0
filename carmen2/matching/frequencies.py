"""How common a name is as ordinary words."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import marisa_trie

from carmen2.gazetteer.opening import DATA_FOLDER

#: Rarer words are not stored, and count as this common.
LOWEST_ZIPF = 2.0
STEPS_PER_ZIPF = 20

# A phrase is taken to be this much rarer than its rarest word, for each further word.
_PHRASE_DISCOUNT = 1.0


@cache
def _look_up() -> Callable[[str], list[bytes] | None]:
    trie = marisa_trie.BytesTrie().mmap(str(DATA_FOLDER / "word_frequencies.marisa"))
    get: Callable[[str], list[bytes] | None] = trie.get
    return get


def zipf(key: str) -> float:
    """Return log10 of the uses per billion words on Twitter: 3 is rare, 6 is everyday."""
    if " " in key:
        words = key.split(" ")
        return max(LOWEST_ZIPF, min(map(zipf, words)) - _PHRASE_DISCOUNT * (len(words) - 1))
    stored = _look_up()(key)
    return stored[0][0] / STEPS_PER_ZIPF if stored else LOWEST_ZIPF
