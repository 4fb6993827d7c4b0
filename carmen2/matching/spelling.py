"""Guesses at names that are misspelt or cut short."""

from __future__ import annotations

import re
from functools import lru_cache

from carmen2.matching.frequencies import zipf
from carmen2.matching.lexicon import Lexicon, Term, make_term
from carmen2.matching.senses import CODES, Sense

_SHORTEST = 6
_LONGEST = 30
_TWO_SLIPS_FROM = 11
_TRUSTED_LETTERS = 3
_KNOWN_WORD = 2.7  # zipf
_MOST_COMPLETIONS = 40
_SIZEABLE = 50_000

_DRAWN_OUT = re.compile(r"(\D)\1{2,}")
# "in", "and" and "for" are written as part of the next word in Arabic.
_ARABIC_PARTICLE = re.compile("^[بوف](?=ال)")


class Speller:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._major_keys = lru_cache(1 << 13)(lexicon.places.database.major_keys.keys)

    def corrected(self, key: str) -> Term | None:
        """Return the sizeable place whose name is a slip or two from an unknown word."""
        if not _SHORTEST <= len(key) <= _LONGEST:
            return None
        plain = _DRAWN_OUT.sub(r"\1", key) if key.isascii() else _ARABIC_PARTICLE.sub("", key)
        if plain != key and (term := self._as_guess(key, [plain])):
            return term
        if zipf(key) > _KNOWN_WORD or not (names := self._major_keys(key[:_TRUSTED_LETTERS])):
            return None

        from rapidfuzz import distance, process

        slips = 1 + (len(key) >= _TWO_SLIPS_FROM)
        nearest = process.extractOne(key, names, scorer=distance.OSA.distance, score_cutoff=slips)
        return self._as_guess(key, [nearest[0]]) if nearest else None

    def completed(self, key: str) -> Term | None:
        """Return the sizeable places whose names begin with what the length limit left."""
        if len(key) <= _TRUSTED_LETTERS:
            return None
        names = [name for name in self._major_keys(key[:_TRUSTED_LETTERS]) if name.startswith(key)]
        return self._as_guess(key, names) if len(names) <= _MOST_COMPLETIONS else None

    def _as_guess(self, key: str, names: list[str]) -> Term | None:
        misspelt = self._lexicon.weights.misspelt
        senses: dict[int, Sense] = {}
        for name in names:
            for sense in self._lexicon.term(name).senses:
                if sense.record.population >= _SIZEABLE and sense.kind not in CODES:
                    guess = sense._replace(score=sense.score + misspelt)
                    senses.setdefault(sense.row, guess)
        best_first = sorted(senses.values(), key=lambda sense: -sense.score - sense.doubt)
        return make_term(key, best_first) if senses else None
