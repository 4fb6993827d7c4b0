"""Reads a profile string: find names, combine them, weigh the hints, decide."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from carmen2.gazetteer.layout import NO_ROW
from carmen2.location import Location
from carmen2.matching.decision import LIKELY_ENOUGH, Decision, decide
from carmen2.matching.hints import Hints
from carmen2.matching.languages import Language
from carmen2.matching.lexicon import Lexicon
from carmen2.matching.readings import Reading, read
from carmen2.matching.spans import Scanner

if TYPE_CHECKING:
    from carmen2.matching.learned import Learned

#: Twitter allows 30 characters and Mastodon 255. A longer string is prose, and gets no answer.
LONGEST_STRING = 300

# A string that is this sure by itself is beyond the reach of hints.
_CLEAR = 0.9
_CACHED_STRINGS = 1 << 15


class Match(NamedTuple):
    decision: Decision | None
    #: The readings, with the hints that were used weighed in.
    readings: list[Reading]
    #: The hint without which the answer would differ.
    hint: str | None = None


_NO_MATCH = Match(None, [])


class Matcher:
    def __init__(
        self, lexicon: Lexicon, min_confidence: float = 0.0, learned: Learned | None = None
    ) -> None:
        self._learned = learned
        self.lexicon = lexicon
        self.threshold = max(LIKELY_ENOUGH, min_confidence)
        self.scanner = Scanner(lexicon)
        self._hints = Hints(lexicon.places, lexicon.weights)
        self._unhinted = lru_cache(_CACHED_STRINGS)(self._match_unhinted)

    def match(
        self, text: str, language: Language | None = None, offset: float | None = None
    ) -> Match:
        """Return what a string means, given a language and a UTC offset in seconds as hints."""
        if len(text) > LONGEST_STRING:
            return _NO_MATCH
        match = self._unhinted(text)
        if not match.readings or is_clear(match):
            return match
        if language:
            hinted = self._hints.with_language(match.readings, language)
            match = self._revised(match, hinted, "language")
        if offset is not None:
            hinted = self._hints.with_offset(match.readings, offset)
            match = self._revised(match, hinted, "time_zone")
        return match

    def location(self, match: Match, method: str) -> Location | None:
        """Return a match's answer."""
        if match.decision is None:
            return None
        row, confidence, is_metro = match.decision
        place = self.lexicon.places.location(row, county=NO_ROW if is_metro else None)
        return place.found_by(method, confidence, match.hint)

    def readings(self, text: str) -> list[Reading]:
        """Return the readings of a string, before hints."""
        spans, strays = self.scanner.scan(text)
        return read(spans, strays, self.lexicon.weights) if spans else []

    def _match_unhinted(self, text: str) -> Match:
        readings = self.readings(text)
        if self._learned:
            readings = self._learned.revise(text, readings)
        return Match(decide(readings, self.threshold), readings) if readings else _NO_MATCH

    def _revised(self, before: Match, readings: list[Reading], hint: str) -> Match:
        old, new = before.decision, decide(readings, self.threshold)
        is_same = (old and old.row) == (new and new.row)
        return Match(new, readings, before.hint if is_same else hint)


def is_clear(match: Match) -> bool:
    """Whether the string leaves no tie for a hint to break."""
    decision = match.decision
    if decision is None or decision.confidence < _CLEAR:
        return False
    # "Springfield" is surely in the US, but which Springfield is still open.
    return max(match.readings).sense.row == decision.row
