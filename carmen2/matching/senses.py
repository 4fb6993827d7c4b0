"""The places that one name may mean, each scored as if the name stood alone."""

from __future__ import annotations

from math import log10
from operator import attrgetter
from typing import Final

from msgspec import Struct
from msgspec.structs import asdict

from carmen2.gazetteer.entry import COUNTRY, COUNTY
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import Record
from carmen2.matching.frequencies import zipf
from carmen2.matching.kinds import CODES, SETTLED, Found
from carmen2.matching.languages import twitter_use
from carmen2.matching.namesakes import overshadowed
from carmen2.matching.weights import Weights

# A place's name is about this much rarer, in zipf, than its Twitter users are many.
_NAME_TO_USERS: Final = {"primary": 1.4, "translated": 2.0, "other_script": 2.0, "curated": 2.4}
_RARE_WORD: Final = 2.5
_COMMON_INITIALS: Final = 3.5
_FULL_WORD: Final = 5  # letters
# Nearly every short string is some big place's code, so size says less for a code than a name.
_CODE_PRIOR_SHARE: Final = 0.4
_UNKNOWN_SIZE: Final = 1500
_SMALLEST: Final = 200
# The least score of a name that is known to be in use, however small its place.
_WELL_KNOWN: Final = 6.0
_CLEARLY_LESSER: Final = 3.0

score_of: Final = attrgetter("score")


class Sense(Struct, gc=False):
    """One place that a name may mean. It is not changed once its term is made."""

    score: float
    #: What to add if no other name in the string bears it out.
    doubt: float
    row: int
    record: Record
    kind: str


class SenseMaker:
    def __init__(self, places: Gazetteer, weights: Weights) -> None:
        self._places = places
        self._weights = weights
        self._kind_fit = asdict(weights) | {"primary": 0.0, "metro": weights.curated}
        self._levels = (weights.country, weights.state, weights.county, weights.city)
        countries = places.database.countries
        self._use = {row: log10(twitter_use(code)) + 1 for code, row in countries.items()}
        self._united_states = countries.get("US")

    def senses(
        self, key: str, found: list[Found], is_non_place: bool
    ) -> tuple[tuple[Sense, ...], float]:
        """Return the senses of a key, best first, and its wordiness."""
        weights = self._weights
        frequency = zipf(key)
        is_initials = len(key) <= 2 and key.isascii()
        if frequency <= _RARE_WORD:
            wordiness = 0.0
        elif is_initials:  # "us" and "la" are words first, however large their places
            wordiness = max(frequency - _COMMON_INITIALS, 0.0)
        else:
            wordiness = self._wordiness(frequency, found)
        as_word = weights.common_word * wordiness
        if len(key) < _FULL_WORD and key.isascii():
            as_word += weights.short_word * (_FULL_WORD - len(key))
        # One or two digits are mostly an age.
        doubt = weights.non_place if is_non_place or (is_initials and key.isdigit()) else 0.0
        hidden = overshadowed(found, self._places) if len(found) > 1 else ()

        senses = []
        for row, record, kind in found:
            score, fit = self._prior(record), self._kind_fit[kind]
            if kind in SETTLED:
                score = _WELL_KNOWN if is_initials else max(score + fit, _WELL_KNOWN)
                senses.append(Sense(score, 0.0, row, record, kind))
                continue
            if kind in CODES:
                score = _CODE_PRIOR_SHARE * score + fit
            elif record.level == COUNTRY and row not in hidden:
                # However few its users, everyone knows a country's name.
                floor = _WELL_KNOWN if kind == "primary" else _WELL_KNOWN + 2 * fit + as_word
                score = max(score + fit + as_word, floor)
            else:
                score += fit + as_word
                if row in hidden:
                    score += weights.overshadowed
                elif record.level == COUNTY and record.country == self._united_states:
                    score += 0.0 if kind == "primary" else weights.bare_us_county
            senses.append(Sense(score, doubt, row, record, kind))
        if len(senses) > 1:
            self._rank(senses)
        return tuple(senses), wordiness

    def _rank(self, senses: list[Sense]) -> None:
        """Put the best sense first. Those who live in a lesser namesake tend to say which it is."""
        best = senses[0]
        is_added = best.row in self._places.added
        if best.kind not in SETTLED:
            senses.sort(key=score_of, reverse=True)
            best = senses[0]
        elif senses[1].kind == best.kind == "curated" and not is_added:
            # A table that gives a name two meanings leaves the choice to the hints.
            best.score = senses[1].score = _WELL_KNOWN
        is_known = best.kind in SETTLED or (best.kind == "primary" and best.record.level == COUNTRY)
        lesser, overruled = self._weights.lesser_namesake, self._weights.overruled
        for sense in senses[1:]:
            behind = best.score - sense.score
            if is_known and (sense.kind != "curated" or is_added):
                sense.doubt += overruled + behind if behind < 0 else overruled
            elif behind > 0:
                sense.doubt += lesser * (behind if behind < _CLEARLY_LESSER else _CLEARLY_LESSER)

    def of_row(self, row: int, kind: str) -> Sense:
        """Return the sense of something other than a name, such as a flag."""
        record = self._places.record(row)
        score = _CODE_PRIOR_SHARE * self._prior(record) + self._kind_fit.get(kind, 0.0)
        return Sense(score, 0.0, row, record, kind)

    def _prior(self, record: Record) -> float:
        weights = self._weights
        people = record.metro_population or record.population or _UNKNOWN_SIZE
        prior: float = (
            self._levels[record.level]
            + weights.size * (log10(people if people > _SMALLEST else _SMALLEST) - 4)
            + weights.twitter_use * self._use.get(record.country, 0.0)
        )
        if record.seat_of == COUNTRY:
            prior += weights.capital
        return prior + weights.district if record.is_district else prior

    def _wordiness(self, frequency: float, found: list[Found]) -> float:
        """Big cities are frequent words too, so only frequency beyond their size counts."""
        explained = _RARE_WORD
        for _, record, kind in found[:4]:
            if kind in _NAME_TO_USERS and (people := record.metro_population or record.population):
                users = log10(people) + self._use.get(record.country, 0.0) - 1
                explained = max(explained, users - _NAME_TO_USERS[kind])
        return frequency - explained if frequency > explained else 0.0
