"""Finds the stretches of a text that may be place names."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from carmen2.gazetteer.normalise import normalise
from carmen2.matching.lexicon import Lexicon
from carmen2.matching.matcher import Matcher
from carmen2.matching.terms import CODES, Term
from carmen2.text.toponyms.glossary import ABBREVIATION, AFTER_COMMA, CAPITALS, Glossary, yields_to
from carmen2.text.toponyms.words import (
    CASELESS,
    HASHTAG,
    LOWER,
    RUN,
    TITLE,
    UPPER,
    Text,
    cues,
    key_of,
)

#: A term, and the letters of the hashtag that it covers: 0, 0 for all of them.
Found = tuple[Term, int, int]

split_humps = re.compile(r"(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=\d)(?=[A-Z])").split
_LONGEST_TAG = 100
# Only a strong name of some length is read out of a longer tag.
_STRONG = 5.0
_SHORTEST_PREFIX = 5
_LONGEST_FIRST_WORD = 9
_TWO_WORDS = range(7, 20)  # letters


def is_plain_name(term: Term | None, strength: float) -> bool:
    """Whether a term is at least this strong, and neither a code nor a qualifier."""
    if term is None or term.strength < strength:
        return False
    return not term.role and term.candidates[0].kind not in CODES


def _in_humps(lexicon: Lexicon, humps: list[str], keys: list[str]) -> Found | None:
    for index, word in enumerate(keys):
        term = lexicon.longest(" ".join(keys[index:]), word)
        if term and is_plain_name(term, _STRONG) and len(term.key) > 2:
            start = 1 + sum(map(len, humps[:index]))
            covered = humps[index : index + 1 + term.key.count(" ")]
            return term, start, start + sum(map(len, covered))
    return None


def _at_beginning(lexicon: Lexicon, key: str) -> Found | None:
    for name in lexicon.unspaced_keys(key, 0) if key else ():
        if _SHORTEST_PREFIX <= len(name) < len(key) - 2:
            term = lexicon.term(name)
            if is_plain_name(term, _STRONG):
                return term, 1, 1 + len(name)
    return None


#: What may stand between the words of one name.
JOINING_GAPS = frozenset({" ", "-", ". ", ".", " '", "' "})

_LONGEST_NAME = 9  # words
_CACHED = 1 << 16
# The strength from which a name is worth a look with no capital or cue.
_STRONG_UNMARKED = 3.0
_TAKES_LOCATIVE_CASE = "в"
_LOWER_ENDS = ("state", "river", "basin", "rainforest", "desert", "peninsula", "subcontinent")
_IN_THE = "بال"  # Arabic joins "in" to the name
_PLAIN_ENDINGS = ("", "а", "я", "ь")


class Spot(Struct, gc=False):
    """A term that covers words `first` to `last`, or letters `start` to `end` of one word."""

    term: Term
    first: int
    last: int
    start: int = 0
    end: int = 0  # 0 for the whole of the last word
    #: How the glossary uses the term, if it comes from there.
    use: str = ""

    def span(self, text: Text) -> tuple[int, int]:
        """Return where in a text the spot starts and ends."""
        end = text.offset(self.last) + (self.end or len(text.written[self.last]))
        return text.offset(self.first) + self.start, end


def _is_written_as(use: str, text: Text, first: int, last: int) -> bool:
    """Tell "US" from "Us", and "Ore." from "Ore"."""
    written = text.written[last]
    if use == CAPITALS:
        return written[:2].isupper() and (written != "CAR" or text.keys[first - 1] == "in")
    if use in (ABBREVIATION, AFTER_COMMA):
        if "." not in written and not text.gaps[last + 1].startswith("."):
            return False
        is_led = text.gaps[first] in (", ", "-", " (") or text.keys[first - 1 : first] == ("in",)
        return use == ABBREVIATION or is_led
    return text.shapes[last] is not LOWER or text.keys[last] in _LOWER_ENDS


class Spotter:
    def __init__(self, matcher: Matcher, glossary: Glossary) -> None:
        self._glossary = glossary
        self._matcher = matcher
        self._lexicon = matcher.lexicon
        self._is_strong = lru_cache(_CACHED)(self._judge_word)
        self._may_begin = lru_cache(_CACHED)(self._judge_beginning)
        #: Whether what stands between two spaces, after a cue, may begin a name.
        self.may_be_name = lru_cache(_CACHED)(self._judge_follower)
        self.whole_hashtag = lru_cache(_CACHED)(self._read_whole_hashtag)
        self.in_hashtag = lru_cache(_CACHED)(self._read_hashtag)
        self._phrase = lru_cache(_CACHED)(self._read_phrase)
        self._leads = cues().placing
        inside = cues().inside
        self._openers = {word for word, mark in inside.items() if mark == "opener"}
        self._links = inside.keys()

    def spots(self, text: Text, words: Iterable[int] | None = None) -> list[Spot]:
        """Return the longest names, from left to right. Seek them only at `words`, if given."""
        keys, shapes = text.keys, text.shapes
        spots: list[Spot] = []
        resume = 0
        for index in range(len(keys)) if words is None else words:
            if index < resume:
                continue
            shape = shapes[index]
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
            if spot := self.starting_at(text, index):
                spots.append(spot)
                resume = spot.last + 1
        return spots

    def starting_at(self, text: Text, index: int) -> Spot | None:
        """Return the longest name that begins with a word."""
        keys, shape = text.keys, text.shapes[index]
        spot = None
        if self._may_begin(keys[index]):
            spot = self._longest(text, index, keys[index : index + _LONGEST_NAME])
        if spot and keys[index] == "the" and spot.last > index:
            # The lexicon has "the Netherlands", but the name begins at the next capital.
            following = self.starting_at(text, index + 1)
            is_capital = text.shapes[index + 1] is not LOWER
            if following and is_capital and following.term.strength >= spot.term.strength - 3:
                return None
        if spot is None and shape is CASELESS and keys[index].startswith(_IN_THE):
            term = self._lexicon.term(keys[index][1:])
            return Spot(term, index, index, 1) if is_plain_name(term, _STRONG) else None
        if text.may_inflect and shape in (TITLE, UPPER) and (stem := self._stem(text, index)):
            if spot is None or (spot.use and spot.last == stem.last):  # "America's" is no plural
                return stem
            return max(stem, spot, key=lambda each: (each.last, each.term.strength))
        return spot

    def _longest(self, text: Text, index: int, keys: Sequence[str]) -> Spot | None:
        """Return the lexicon's or the glossary's longest name in the `keys` from word `index`."""
        spot = self._in_lexicon(text, index, keys)
        length = self._glossary.lengths.get(keys[0])
        if not length or text.shapes[index] is LOWER:
            return spot
        listed = self._listed(text, index, keys[:length])
        if not listed or (spot and yields_to(spot.term, listed.use, text.written[index])):
            return spot
        return listed if spot is None or listed.last >= spot.last else spot

    def _listed(self, text: Text, index: int, keys: Sequence[str]) -> Spot | None:
        forms = self._glossary.forms
        for length in range(len(keys), 0, -1):
            key, last = " ".join(keys[:length]), index + length - 1
            if (
                key in forms
                and JOINING_GAPS.issuperset(text.gaps[index + 1 : last + 1])
                and _is_written_as(forms[key].use, text, index, last)
            ):
                term = self._glossary.listed(key)
                return Spot(term, index, last, use=forms[key].use) if term.candidates else None
        return None

    def _in_lexicon(self, text: Text, index: int, keys: Sequence[str]) -> Spot | None:
        gaps, shapes, links = text.gaps, text.shapes, self._links
        length = 1
        while length < len(keys) and (gap := gaps[index + length]) in JOINING_GAPS and keys[length]:
            is_loose = shapes[index + length] is LOWER and gap == " " and keys[length] not in links
            if is_loose and not (keys[length - 1] in links or shapes[index] is LOWER):
                break
            length += 1
        term = self._phrase(" ".join(keys[:length]))
        if not (term and term.candidates) or (term.role and shapes[index] is not UPPER):
            return None
        last, spaces = 0, term.key.count(" ") - keys[0].count(" ")
        while spaces > 0:
            last += 1
            spaces -= 1 + keys[last].count(" ")
        return Spot(term, index, index + last)

    def _stem(self, text: Text, index: int) -> Spot | None:
        """Read "New York's", "Ankara'da" and "в Москве"."""
        keys = text.keys
        if index and keys[index - 1] == _TAKES_LOCATIVE_CASE:
            last = index + (text.gaps[index + 1] == "-" and index + 1 < len(keys))
            inflected = " ".join(keys[index : last + 1])
            terms = (self._lexicon.term(inflected[:-1] + end) for end in _PLAIN_ENDINGS)
            term = max(terms, key=lambda each: each.strength)
            return Spot(term, index, last) if term.candidates else None
        reach = _LONGEST_NAME if self._may_begin(keys[index]) else 1
        for last in reversed(range(index, min(index + reach, len(keys)))):
            stem = text.written[last].replace("’", "'").rpartition("'")[0]
            if len(stem) > 2 or (len(stem) == 2 and stem.isupper()):
                stems = (*keys[index:last], normalise(stem))
                if (spot := self._longest(text, index, stems)) and spot.last == last:
                    spot.end = len(stem)
                    return spot
        return None

    def _read_whole_hashtag(self, written: str) -> Term | None:
        """Read #Leeds, #SanJose and #sanjose."""
        key, lexicon = key_of(written[:_LONGEST_TAG]), self._lexicon
        spellings = [key]
        if not written.islower() and len(humps := split_humps(written[1:_LONGEST_TAG])) > 1:
            spellings.append(" ".join(map(key_of, humps)))
        elif len(key) in _TWO_WORDS:
            cuts = range(2, min(len(key) - 2, _LONGEST_FIRST_WORD))
            spellings += [f"{key[:cut]} {key[cut:]}" for cut in cuts]
        terms = map(lexicon.term, filter(lexicon.knows, spellings))
        best = max(terms, key=lambda term: term.strength, default=None)
        return best if best and best.candidates else None

    def _read_hashtag(self, written: str) -> Found | None:
        """Read #VisitLeeds and #leedsfood too."""
        if term := self.whole_hashtag(written):
            return term, 0, 0
        humps = split_humps(written[1:_LONGEST_TAG])
        keys = list(map(normalise, humps))
        if len(keys) > 1:
            return _in_humps(self._lexicon, humps, keys)
        return _at_beginning(self._lexicon, keys[0])

    def _judge_follower(self, written: str) -> bool:
        if not written.islower():
            return written[0] not in "@0123456789"
        return self._is_strong(normalise(written).partition(" ")[0])

    def _judge_beginning(self, key: str) -> bool:
        lexicon = self._lexicon
        return lexicon.knows(key) or key in self._glossary.lengths or lexicon.begins_name(key)

    def _judge_word(self, key: str) -> bool:
        if key in self._openers:
            return True
        return len(key) > 2 and is_plain_name(self._lexicon.whole(key), _STRONG_UNMARKED)

    def _read_phrase(self, key: str) -> Term | None:
        return self._lexicon.longest(key, key.partition(" ")[0])

    def _in_run(self, text: Text, index: int) -> Iterator[Spot]:
        key, written = text.keys[index], text.written[index]
        start = int(written.startswith("#"))
        # Folding half-width kana changes the length; then the whole run is the span.
        is_aligned = len(key) + start == len(written)
        for piece, term in self._matcher.split_unspaced(key):
            end = start + len(piece)
            if term and term.candidates and not term.role:
                yield Spot(term, index, index, *((start, end) if is_aligned else (0, 0)))
            start = end
