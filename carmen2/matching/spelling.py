"""Guesses at names that are misspelt or cut short."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, lru_cache, partial
from operator import itemgetter
from typing import Any

from msgspec.structs import replace

from carmen2.matching.frequencies import zipf
from carmen2.matching.kinds import CODES
from carmen2.matching.lexicon import Lexicon, Term
from carmen2.matching.senses import Sense

_SHORTEST = 6
_LONGEST = 30
_TWO_SLIPS_FROM = 11
_TRUSTED_LETTERS = 4
_KNOWN_WORD = 2.7  # zipf
_MOST_COMPLETIONS = 40
_SIZEABLE = 50_000

_DRAWN_OUT = re.compile(r"(\D)\1{2,}")
# "in", "and" and "for" are written as part of the next word in Arabic.
_ARABIC_PARTICLE = re.compile("^[بوف](?=ال)")
_once = itemgetter(1)


@cache
def _nearest() -> Callable[..., Any]:
    from rapidfuzz import distance, process

    return partial(process.extractOne, scorer=distance.OSA.distance)


class Speller:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._major_keys = lru_cache(1 << 13)(lexicon.places.database.major_keys.keys)

    def is_unfamiliar(self, word: str) -> bool:
        """Whether a word is rare enough to be a slip."""
        return len(word) > 2 and not word.isdigit() and zipf(word) < _KNOWN_WORD

    def corrected(self, key: str) -> Term | None:
        """Return the sizeable place whose name is a slip or two from `key`."""
        if not _SHORTEST <= len(key) <= _LONGEST:
            return None
        plain = _DRAWN_OUT.sub(_once, key) if key.isascii() else _ARABIC_PARTICLE.sub("", key)
        if plain != key and (term := self._as_guess(key, [plain])):
            return term
        names = self._major_keys(key[:_TRUSTED_LETTERS])
        nearest = names and _nearest()(key, names, score_cutoff=1 + (len(key) >= _TWO_SLIPS_FROM))
        return self._as_guess(key, [nearest[0]]) if nearest else None

    def completed(self, key: str) -> Term | None:
        """Return the sizeable places whose names begin with what the length limit left."""
        if len(key) < _TRUSTED_LETTERS:
            return None
        names = [name for name in self._major_keys(key[:_TRUSTED_LETTERS]) if name.startswith(key)]
        return self._as_guess(key, names) if len(names) <= _MOST_COMPLETIONS else None

    def _as_guess(self, key: str, names: list[str]) -> Term | None:
        misspelt = self._lexicon.weights.misspelt
        senses: dict[int, Sense] = {}
        for name in names:
            for sense in self._lexicon.term(name).senses:
                if sense.record.population >= _SIZEABLE and sense.kind not in CODES:
                    guess = replace(sense, score=sense.score + misspelt)
                    senses.setdefault(sense.row, guess)
        best_first = sorted(senses.values(), key=lambda sense: -sense.score - sense.doubt)
        return Term(key, tuple(best_first)) if senses else None
