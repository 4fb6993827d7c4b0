"""Keeps a database of a few countries from claiming places that lie in the others."""

from __future__ import annotations

from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import NO_ROW
from carmen2.matching.lexicon import Lexicon
from carmen2.matching.matcher import NO_MATCH, Match, Matcher

_WORLD_FAMOUS = 500_000


class PartialMatcher(Matcher):
    """Asks the shipped database too, so that "Bergen, Norway" is not Bergen in Holland."""

    def match_alone(self, text: str) -> Match:
        match = super().match_alone(text)
        if not match.readings or match.readings[0].sense.row in self.lexicon.places.added:
            return match
        return NO_MATCH if self._is_abroad(text) else match

    def _is_abroad(self, text: str) -> bool:
        world = Gazetteer.open().derived(_world_matcher)
        match = world.match_alone(text)
        if match.decision.row == NO_ROW:
            return False
        place = world.lexicon.places.location(match.decision.row)
        if place.countrycode in self.lexicon.places.database.countries:
            return False
        # A bare name may mean the local namesake, unless the foreign one is far better known.
        is_address = len(match.readings[0].keys) > 1
        return is_address or (not match.decision.is_tie and place.population > _WORLD_FAMOUS)


def lacks_countries(gazetteer: Gazetteer) -> bool:
    return not Gazetteer.open().database.countries.keys() <= gazetteer.database.countries.keys()


def _world_matcher(shipped: Gazetteer) -> Matcher:
    return Matcher(shipped.derived(Lexicon))
