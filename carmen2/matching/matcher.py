"""Reads a profile string: find names, combine them, weigh the hints, decide."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from carmen2.gazetteer.layout import NO_ROW
from carmen2.location import Location
from carmen2.matching.decision import LIKELY_ENOUGH, Decision, chances, decide
from carmen2.matching.hints import Hints
from carmen2.matching.languages import Language
from carmen2.matching.lexicon import Lexicon
from carmen2.matching.readings import Reading, read
from carmen2.matching.spans import Scanner

if TYPE_CHECKING:
    from carmen2.matching.learned import Learned

#: Twitter allows 30 characters and Mastodon 255. A longer string is prose, and gets no answer.
LONGEST_STRING = 300

# Hints have no say over a string that by itself is this surely one place, or none.
_CLEAR = 0.9
_CLEARLY_NO_PLACE = 0.85
_CACHED_STRINGS = 1 << 15


class Match(NamedTuple):
    decision: Decision | None
    #: The readings, with the hints that were used weighed in.
    readings: list[Reading]
    #: The hint without which the answer would differ.
    hint: str | None = None
    #: Whether the string by itself leaves a question that a hint may settle.
    is_tie: bool = False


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
        if not match.is_tie:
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
        if not readings:
            return _NO_MATCH
        decision = decide(readings, self.threshold)
        return Match(decision, readings, None, _is_tie(decision, readings))

    def _revised(self, before: Match, readings: list[Reading], hint: str) -> Match:
        old, new = before.decision, decide(readings, self.threshold)
        is_same = (old and old.row) == (new and new.row)
        return Match(new, readings, before.hint if is_same else hint, True)


def _is_tie(decision: Decision | None, readings: list[Reading]) -> bool:
    if decision is None:
        return 1 - sum(chances(readings)) < _CLEARLY_NO_PLACE
    # "Springfield" is surely in the US, but which Springfield is still open.
    return decision.confidence < _CLEAR or max(readings).sense.row != decision.row
