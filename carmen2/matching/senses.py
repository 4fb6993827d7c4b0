"""The places that one name may mean, each scored as if the name stood alone."""

from __future__ import annotations

from math import log10
from typing import Final, NamedTuple

from carmen2.gazetteer.entry import CITY, COUNTY
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import Record
from carmen2.matching.frequencies import zipf
from carmen2.matching.kinds import CODES, SETTLED, Found
from carmen2.matching.languages import twitter_use
from carmen2.matching.namesakes import overshadowed
from carmen2.matching.weights import Weights

__all__ = ["CODES", "Sense", "SenseMaker", "score_alone"]

# A place's name is about this much rarer, in zipf, than its Twitter users are many.
_NAME_TO_USERS: Final = {"primary": 1.4, "translated": 2.0, "other_script": 2.0, "curated": 2.4}
_RARE_WORD: Final = 2.5
_FULL_WORD: Final = 5  # letters
# Nearly every short string is some big place's code, so size says less for a code than a name.
_CODE_PRIOR_SHARE: Final = 0.4
_UNKNOWN_SIZE: Final = 1500
_SMALLEST: Final = 200
# Curated and added names are known to be in use, however small their place.
_LEAST_CURATED_SCORE: Final = 5.0


class Sense(NamedTuple):
    score: float
    #: What to add if no state, county or city beside the name bears it out.
    doubt: float
    row: int
    record: Record
    kind: str


class SenseMaker:
    def __init__(self, places: Gazetteer, weights: Weights) -> None:
        self._places = places
        self._weights = weights
        self._kind_fit = weights._asdict() | {"primary": 0.0, "metro": weights.curated}
        countries = places.database.countries
        self._use = {row: log10(twitter_use(code)) + 1 for code, row in countries.items()}
        self._united_states = countries.get("US")

    def senses(self, key: str, found: list[Found], is_non_place: bool) -> tuple[list[Sense], float]:
        """Return the senses of a key, best first, and its wordiness."""
        weights = self._weights
        frequency = zipf(key)
        wordiness = self._wordiness(frequency, found) if frequency > _RARE_WORD else 0.0
        as_word = weights.common_word * wordiness
        if len(key) < _FULL_WORD and key.isascii():
            as_word += weights.short_word * (_FULL_WORD - len(key))
            # One or two digits are mostly an age.
            is_non_place = is_non_place or (len(key) <= 2 and key.isdigit())
        is_settled = found[0][2] in SETTLED
        doubt = weights.non_place if is_non_place else weights.overruled if is_settled else 0.0
        hidden = overshadowed(found, self._places) if len(found) > 1 else ()

        senses = []
        for row, record, kind in found:
            prior, fit = self._prior(record), self._kind_fit[kind]
            if kind in SETTLED:
                senses.append(Sense(max(prior + fit, _LEAST_CURATED_SCORE), 0.0, row, record, kind))
                continue
            score = _CODE_PRIOR_SHARE * prior + fit if kind in CODES else prior + fit + as_word
            if record.level != CITY or hidden:
                score += self._fit_as_division(record, kind, row in hidden)
            senses.append(tuple.__new__(Sense, (score, doubt, row, record, kind)))
        if len(senses) > 1:
            if is_settled and found[1][2] == "curated":
                # A table that gives a name two meanings leaves the choice to the hints.
                senses[:2] = [sense._replace(score=_LEAST_CURATED_SCORE) for sense in senses[:2]]
            senses.sort(key=score_alone if is_settled else None, reverse=True)
        return senses, wordiness

    def of_row(self, row: int, kind: str) -> Sense:
        """Return the sense of something other than a name, such as a flag."""
        record = self._places.record(row)
        score = _CODE_PRIOR_SHARE * self._prior(record) + self._kind_fit[kind]
        return Sense(score, 0.0, row, record, kind)

    def _prior(self, record: Record) -> float:
        weights = self._weights
        people = record.metro_population or record.population or _UNKNOWN_SIZE
        prior: float = (
            weights[record.level]
            + weights.size * (log10(people if people > _SMALLEST else _SMALLEST) - 4)
            + weights.twitter_use * self._use.get(record.country, 0.0)
        )
        return prior + weights.district if record.is_district else prior

    def _fit_as_division(self, record: Record, kind: str, is_hidden: bool) -> float:
        if is_hidden:
            return self._weights.overshadowed
        is_us_county = record.level == COUNTY and record.country == self._united_states
        return self._weights.bare_us_county if is_us_county and kind != "primary" else 0.0

    def _wordiness(self, frequency: float, found: list[Found]) -> float:
        """Big cities are frequent words too, so only frequency beyond their size counts."""
        explained = _RARE_WORD
        for _, record, kind in found[:4]:
            if kind in _NAME_TO_USERS and (people := record.metro_population or record.population):
                users = log10(people) + self._use.get(record.country, 0.0) - 1
                explained = max(explained, users - _NAME_TO_USERS[kind])
        return frequency - explained if frequency > explained else 0.0


def score_alone(sense: Sense) -> float:
    return sense.score + sense.doubt
