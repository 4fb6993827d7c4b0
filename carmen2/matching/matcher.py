"""Reads a profile string: find names, combine them, weigh the hints, decide."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import NO_ROW
from carmen2.location import Location
from carmen2.matching.addresses import Addresses
from carmen2.matching.answers import Answers
from carmen2.matching.decision import LIKELY_ENOUGH, NO_PLACE, chances, decide
from carmen2.matching.hints import Hints
from carmen2.matching.languages import Language
from carmen2.matching.lexicon import Lexicon, lexicon_of
from carmen2.matching.scoring import HOPELESS, interpret
from carmen2.matching.spans import Scanner
from carmen2.matching.spelling import Speller
from carmen2.matching.terms import COMMA, LISTED, Decision, Interpretation, Span, Term, score_of
from carmen2.matching.tokens import split_unspaced

if TYPE_CHECKING:
    from carmen2.matching.learned import Learned

#: Twitter allows 30 characters and Mastodon 255. A longer string is prose, and gets no answer.
LONGEST_STRING = 300
_MOST_SPANS = 8
_WORLD_FAMOUS = 500_000


class Match(Struct, frozen=True, gc=False):
    decision: Decision
    #: Best first, with the hints that were used weighed in.
    interpretations: list[Interpretation]
    #: The hint without which the answer would differ.
    hint: str | None = None

    def is_some_place(self) -> bool:
        """Whether the string is more likely a place than not, whichever it is."""
        return sum(chances(self.interpretations)) > 0.5

    def has_likely_place(self) -> bool:
        """Whether there is an answer where no minimum confidence is asked for."""
        return decide(self.interpretations, LIKELY_ENOUGH).row != NO_ROW


NO_MATCH = Match(NO_PLACE, [])


class Matcher:
    def __init__(
        self,
        lexicon: Lexicon,
        min_confidence: float = 0.0,
        learned: Learned | None = None,
        prefer: Collection[str] = (),
    ) -> None:
        self.lexicon = lexicon
        self.threshold = max(LIKELY_ENOUGH, min_confidence)
        speller = Speller(lexicon)
        self._scan = Scanner(lexicon, speller).scan
        self._join = Addresses(lexicon, speller).join
        self._hints = Hints(lexicon.places, lexicon.weights, prefer)
        self._learned = learned
        ready = None if learned or prefer else lexicon.precomputed
        #: What `match_alone` decides for the commonest strings, which need not then be read.
        self.answers = Answers(ready.sections, self.threshold) if ready else None
        self.is_partial = lexicon.is_curated and _lacks_countries(lexicon.places)

    def match(
        self, text: str, language: Language | None = None, offset: float | None = None
    ) -> Match:
        """Return what a string means, given the hints that `hinted` takes."""
        return self.hinted(self.match_alone(text), language, offset)

    def match_alone(self, text: str) -> Match:
        """Return what a string means by itself."""
        return self._match(text, *self._scan(text)) if len(text) <= LONGEST_STRING else NO_MATCH

    def match_many(self, texts: Sequence[str]) -> list[Match]:
        """Return `match_alone` of strings that are not too long.

        Each stage runs over them all in turn, so that its code stays in the processor's caches.
        """
        scanned = list(map(self._scan, texts))
        return [self._match(text, *found) for text, found in zip(texts, scanned, strict=True)]

    def is_open(self, match: Match) -> bool:
        """Whether hints may change a match."""
        if match.decision.is_tie or not self._hints.preferred or match.decision.row == NO_ROW:
            return match.decision.is_tie
        return self._hints.has_preferred_rival(match.interpretations)

    def hinted(self, match: Match, language: Language | None, offset: float | None) -> Match:
        """Let a language, a UTC offset in seconds and the preferred countries break a tie."""
        if not self.is_open(match):
            return match
        hints = self._hints
        if match.decision.is_tie:
            if language:
                moved = hints.with_language(match.interpretations, language)
                match = self._revised(match, moved, "language")
            if offset is not None:
                moved = hints.with_offset(match.interpretations, offset)
                match = self._revised(match, moved, "time_zone")
        if hints.preferred:
            match = self._revised(match, hints.with_preference(match.interpretations), "prefer")
        return match

    def is_abroad(self, text: str, explained: int = 1) -> bool:
        """Whether a string means a place in a country that the database lacks.

        The shipped database is asked, so that "Bergen, Norway" is not Bergen in Holland. An
        address of which this database has `explained` as many names stands.
        """
        if not self.is_partial:
            return False
        world = matcher_of(Gazetteer.open())
        match = world.match_alone(text)
        if match.decision.row == NO_ROW:
            return False
        place = world.lexicon.places.location(match.decision.row)
        if place.countrycode in self.lexicon.places.database.countries:
            return False
        if explained > 1:
            return len(match.interpretations[0].keys) > explained
        # A bare name may mean the local namesake, unless the foreign one is far better known.
        is_address = len(match.interpretations[0].keys) > 1 or "," in text
        return is_address or (not match.decision.is_tie and place.population > _WORLD_FAMOUS)

    def address(self, names: Sequence[tuple[Term, bool]]) -> list[Interpretation]:
        """Interpret terms as if commas parted them. Each comes with whether it is in capitals."""
        befores = ["", *[term.key for term, _ in names]]
        spans = [
            Span(term, part, in_capitals, COMMA if part else LISTED, befores[part])
            for part, (term, in_capitals) in enumerate(names)
            if term.candidates
        ]
        return self._interpret(spans, 0) if spans else []

    def weighed(
        self, interpretations: list[Interpretation], language: Language | None, offset: float | None
    ) -> list[Interpretation]:
        """Return interpretations with the hints added to their scores, best first."""
        if language:
            interpretations = self._hints.with_language(interpretations, language)
        if offset is not None:
            interpretations = self._hints.with_offset(interpretations, offset)
        return sorted(interpretations, key=score_of, reverse=True)

    def split_unspaced(self, run: str) -> list[tuple[str, Term | None]]:
        """Cut a run of Han, kana, Hangul or Thai into terms and the stretches between them."""
        return split_unspaced(run, self.lexicon)

    def location(self, match: Match, method: str) -> Location | None:
        """Return a match's answer."""
        decision = match.decision
        if decision.row == NO_ROW:
            return None
        return self.place(decision).found_by(method, decision.confidence, match.hint)

    def place(self, decision: Decision) -> Location:
        """Return the place that was decided on."""
        place = self.lexicon.places.location(decision.row, NO_ROW if decision.is_metro else None)
        return place.moved(*decision.point) if decision.point else place

    def _match(self, text: str, spans: list[Span], strays: int) -> Match:
        interpretations = self._interpret(spans, strays) if spans else []
        if self._learned:
            interpretations = self._learned.revise(text, interpretations)
        if not interpretations:
            return NO_MATCH
        best = interpretations[0]
        if (
            self.is_partial
            and best.candidate.row not in self.lexicon.places.added
            and self.is_abroad(text, len(best.keys))
        ):
            return NO_MATCH
        return Match(decide(interpretations, self.threshold), interpretations)

    def _interpret(self, spans: list[Span], strays: int) -> list[Interpretation]:
        # A string of ordinary words, though each is some hamlet's name, need not be read further.
        for span in spans:
            if (
                span.term.strength > HOPELESS
                or span.term.is_code
                or span.before
                or span.level is not None
            ):
                break
        else:
            return []
        if len(spans) > _MOST_SPANS:
            kept = sorted(spans, key=lambda span: -span.term.strength)[:_MOST_SPANS]
            strays += len(spans) - len(kept)
            spans = [span for span in spans if span in kept]
        if len(spans) > 1 or spans[0].before:
            spans = self._join(spans)
        return interpret(spans, strays, self.lexicon.weights)

    def _revised(self, before: Match, interpretations: list[Interpretation], hint: str) -> Match:
        interpretations.sort(key=score_of, reverse=True)
        decision = decide(interpretations, self.threshold)
        return Match(
            decision, interpretations, before.hint if decision.row == before.decision.row else hint
        )


def matcher_of(gazetteer: Gazetteer) -> Matcher:
    """Return the matcher that a gazetteer's users share: that of a default profile resolver."""
    return gazetteer.derived(_default_matcher)


def _default_matcher(gazetteer: Gazetteer) -> Matcher:
    return Matcher(lexicon_of(gazetteer))


def _lacks_countries(gazetteer: Gazetteer) -> bool:
    return not Gazetteer.open().database.countries.keys() <= gazetteer.database.countries.keys()
