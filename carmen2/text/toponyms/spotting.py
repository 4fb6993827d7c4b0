"""Finds the stretches of a text that may be place names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from carmen2.gazetteer.normalise import normalise
from carmen2.matching.lexicon import Lexicon, Term
from carmen2.matching.senses import CODES
from carmen2.matching.unspaced import split_unspaced
from carmen2.text.toponyms.cues import cues
from carmen2.text.toponyms.words import CASELESS, HASHTAG, LOWER, RUN, TITLE, UPPER, Text

#: What may stand between the words of one name.
JOINING_GAPS = frozenset({" ", "-", ". ", ".", " '", "' "})

_LONGEST_NAME = 6  # words
_CACHED = 1 << 16
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=\d)(?=[A-Za-z])")
# The strengths from which a name is worth a look with no capital or cue, and inside a hashtag.
_STRONG_UNMARKED = 3.0
_STRONG_EMBEDDED = 5.0
_SHORTEST_EMBEDDED = 5  # letters
_TAKES_LOCATIVE_CASE = (("в",), ("во",))
_PLAIN_ENDINGS = ("", "а", "я", "ь")
# Everyday words that begin many names, which people type in lower case all the same.
_OPENERS = frozenset(["new", "san", "santa", "los", "las", "st", "sao", "rio", "buenos", "belo", "porto", "la", "el", "south", "north"])

# The words inside a name, and after these, that may be in lower case when the rest is not.
_LINKS = _OPENERS | frozenset(
    ["de", "del", "do", "da", "dos", "das", "di", "du", "of", "on", "upon", "under", "the", "am", "an", "im", "der", "den", "aan", "sur", "en", "les", "al", "city"]
)


class Spot(NamedTuple):
    """A term that covers words `first` to `last`, or letters `start` to `end` of one word."""

    term: Term
    first: int
    last: int
    start: int = 0
    end: int = 0  # 0 for the whole of the last word


class Spotter:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._is_strong = lru_cache(_CACHED)(self._judge_word)
        self.in_hashtag = lru_cache(_CACHED)(self._read_hashtag)

        self._phrase = lru_cache(_CACHED)(self._read_phrase)
        self._leads = cues().before

    def spots(self, text: Text) -> list[Spot]:
        """Return the longest names, from left to right."""
        keys = text.keys
        spots: list[Spot] = []
        resume = 0
        for index, shape in enumerate(text.shapes):
            if index < resume:
                continue
            if shape is LOWER:
                if not (
                    self._is_strong(keys[index])
                    or (index and keys[index - 1] in self._leads)
                    or (spots and index == resume)
                ):
                    continue
            elif shape is HASHTAG:
                if found := self.in_hashtag(text.written[index]):
                    spots.append(Spot(found[0], index, index, found[1], found[2]))
                    resume = index + 1
                continue
            elif shape is RUN:
                spots += self._in_run(text, index)
                continue
            elif shape not in (TITLE, UPPER, CASELESS):
                continue
            if spot := self._starting_at(text, index):
                spots.append(spot)
                resume = spot.last + 1
        return spots

    def _starting_at(self, text: Text, index: int) -> Spot | None:
        keys, gaps, shapes = text.keys, text.gaps, text.shapes
        end, most = index + 1, min(index + _LONGEST_NAME, len(keys))
        while end < most and gaps[end] in JOINING_GAPS and keys[end]:
            is_loose = shapes[end] is LOWER and gaps[end] == " " and keys[end] not in _LINKS
            if is_loose and not (keys[end - 1] in _LINKS or shapes[index] is LOWER):
                break
            end += 1
        term = self._phrase(" ".join(keys[index:end]))
        if term and term.role and shapes[index] is not UPPER:
            return None
        if term and term.senses:
            last, spaces = index, term.key.count(" ") - keys[index].count(" ")
            while spaces > 0:
                last += 1
                spaces -= 1 + keys[last].count(" ")
            return Spot(term, index, last)
        return self._with_suffix(text, index, end) if shapes[index] is TITLE else None

    def _with_suffix(self, text: Text, index: int, end: int) -> Spot | None:
        """Read "New York's", "Ankara'da" and "в Москве"."""
        if text.keys[index - 1 : index] in _TAKES_LOCATIVE_CASE:
            terms = (self._lexicon.term(text.keys[index][:-1] + end) for end in _PLAIN_ENDINGS)
            term = max(terms, key=lambda each: each.strength)
            return Spot(term, index, index) if term.senses else None
        for last in range(index, min(end, index + 2)):
            if text.written[last].isalnum():
                continue
            stem, mark, _ = text.written[last].replace("’", "'").rpartition("'")
            if mark and len(stem) > 2:
                key = " ".join([*text.keys[index:last], normalise(stem)])
                term = self._lexicon.term(key)
                return Spot(term, index, last, 0, len(stem)) if term.senses else None
        return None

    def _judge_word(self, key: str) -> bool:
        if key in _OPENERS:
            return True
        return len(key) > 2 and self._is_name(self._phrase(key), _STRONG_UNMARKED)

    def _read_phrase(self, key: str) -> Term | None:
        return self._lexicon.longest(key, 0, key.partition(" ")[0])

    @staticmethod
    def _is_name(term: Term | None, strength: float) -> bool:
        if term is None or term.strength < strength:
            return False
        return not term.role and term.senses[0].kind not in CODES

    def _in_run(self, text: Text, index: int) -> Iterator[Spot]:
        key, written = text.keys[index], text.written[index]
        start = int(written.startswith("#"))
        # Folding half-width kana changes the length; then the whole run is the span.
        is_aligned = len(key) + start == len(written)
        for piece, term in split_unspaced(key, self._lexicon):
            end = start + len(piece)
            if term and term.senses and not term.role:
                yield Spot(term, index, index, *((start, end) if is_aligned else (0, 0)))
            start = end

    def _read_hashtag(self, written: str) -> tuple[Term, int, int] | None:
        """Return the name that a hashtag is or holds, and the letters that it covers."""
        tag = written[1:]
        key = normalise(tag)
        humps = _CAMEL_HUMP.split(tag)
        spellings = [key, normalise(" ".join(humps))]
        if len(humps) == 1 and 6 < len(key) < 20:
            spellings += [f"{key[:cut]} {key[cut:]}" for cut in range(2, len(key) - 2)]
            spellings[1:] = filter(self._lexicon.places.postings, spellings[2:])
        whole = [term for each in dict.fromkeys(spellings) if (term := self._whole(each))]
        if whole:
            return max(whole, key=lambda term: term.strength), 0, 0
        return self._in_humps(humps) if len(humps) > 1 else self._at_beginning(key)

    def _whole(self, key: str) -> Term | None:
        term = self._lexicon.longest(key, 0, key.partition(" ")[0])
        return term if term and term.senses and term.key == key else None

    def _in_humps(self, humps: list[str]) -> tuple[Term, int, int] | None:
        keys = list(map(normalise, humps))
        for index in range(len(humps)):
            term = self._phrase(" ".join(keys[index:]))
            if term and self._is_name(term, _STRONG_EMBEDDED) and len(term.key) > 2:
                start = 1 + sum(map(len, humps[:index]))
                covered = humps[index : index + 1 + term.key.count(" ")]
                return term, start, start + sum(map(len, covered))
        return None

    def _at_beginning(self, key: str) -> tuple[Term, int, int] | None:
        for name in self._lexicon.unspaced_keys(key, 0) if key else ():
            if len(name) < _SHORTEST_EMBEDDED:
                break
            term = self._lexicon.term(name)
            if len(key) - len(name) > 2 and self._is_name(term, _STRONG_EMBEDDED):
                return term, 1, 1 + len(name)
        return None
