"""The places that one name may mean, each scored as if the name stood alone."""

from __future__ import annotations

from collections.abc import Iterator
from math import log10
from typing import Final, NamedTuple

from carmen2.gazetteer import entry
from carmen2.gazetteer.entry import CITY, COUNTRY, COUNTY, STATE
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import KIND_BITS, KIND_MASK, NO_ROW, Record
from carmen2.location import LEVELS
from carmen2.matching import tables
from carmen2.matching.curated import Target
from carmen2.matching.frequencies import zipf
from carmen2.matching.languages import twitter_use
from carmen2.matching.namesakes import Found, overshadowed
from carmen2.matching.weights import Weights

#: Kinds of name that are letters or digits rather than words.
CODES: Final = frozenset(
    {"weak", "number", "postcode", "airport", "state_code", "country_code", "other_code"}
)

_STORED_KINDS: Final = {
    entry.PRIMARY: "primary",
    entry.TRANSLATED: "translated",
    entry.ALTERNATE: "alternate",
    entry.ABBREVIATION: "other_code",
    entry.AIRPORT: "airport",
    entry.POSTCODE: "postcode",
    entry.HISTORIC: "historic",
    entry.CURATED: "curated",
}
_KIND_OF_USE: Final = {"name": "curated", "metro": "metro", "weak": "weak", "number": "number"}
_WRITES_STATE_CODES: Final = ("US", "CA", "AU", "BR")

# A place's name is about this much rarer, in zipf, than its Twitter users are many.
_NAME_TO_USERS: Final = {"primary": 1.4, "translated": 2.0, "other_script": 2.0, "curated": 2.4}
_RARE_WORD: Final = 2.5
_FULL_WORD: Final = 5  # letters
# Nearly every short string is some big place's code, so size says less for a code than a name.
_CODE_PRIOR_SHARE: Final = 0.4
_UNKNOWN_SIZE: Final = 1500
# Curated and added names are known to be in use, however small their place.
_LEAST_CURATED_SCORE: Final = 5.0


class Sense(NamedTuple):
    score: float
    #: What to add if no state, county or city beside the name bears it out.
    doubt: float
    row: int
    record: Record
    kind: str
    #: A second country that people place it in, as the US for Puerto Rico.
    sovereign: int = NO_ROW


def _kind_of(target: Target, key: str) -> str:
    is_dialling_code = target.use == "number" and not key[0].isdigit()
    return "curated" if is_dialling_code else _KIND_OF_USE[target.use]


class SenseMaker:
    def __init__(self, places: Gazetteer, weights: Weights) -> None:
        self._places = places
        self._weights = weights
        self._levels = weights[: CITY + 1]
        self._kind_fit = weights._asdict() | {"primary": 0.0, "metro": weights.curated}
        # Whoever wrote a location file chose its cities, though it gives no size for them.
        self._is_hand_picked = places.database.metadata.get("carmen_file", False)
        countries = places.database.countries
        self._use = {row: log10(twitter_use(code)) + 1 for code, row in countries.items()}
        self._writes_state_codes = {countries.get(code) for code in _WRITES_STATE_CODES}
        self._united_states = countries.get("US")
        self._sovereigns = {
            row: countries[country]
            for country, territories in tables.rows("territories.tsv")
            for code in territories.split()
            if country in countries and (row := places.row_of_code(code)) != NO_ROW
        }

    def senses(
        self, key: str, targets: list[Target], is_non_place: bool
    ) -> tuple[list[Sense], float]:
        """Return the senses of a key, best first, and its wordiness."""
        named = {row: _kind_of(t, key) for t in targets if (row := self._row(t)) != NO_ROW}
        curated = [(row, self._places.record(row), kind) for row, kind in named.items()]
        stored = list(self._stored(key))
        if curated:
            # A table that calls a name weak does not weaken a place's own name.
            own = {row for row, _, kind in stored if kind == "primary"}
            curated = [each for each in curated if each[2] not in CODES or each[0] not in own]
            taken = {row for row, _, _ in curated}
            stored = curated + [each for each in stored if each[0] not in taken]
        if not stored:
            return [], 0.0
        wordiness = self._wordiness(key, stored)
        # One or two digits are mostly an age.
        is_non_place |= len(key) <= 2 and key.isdigit()
        return self._scored(key, stored, wordiness, is_non_place), wordiness

    def of_row(self, row: int, kind: str) -> Sense:
        """Return the sense of something other than a name, such as a flag."""
        record = self._places.record(row)
        fit = self._kind_fit[kind]
        return Sense(_CODE_PRIOR_SHARE * self._prior(record) + fit, 0.0, row, record, kind)

    def _stored(self, key: str) -> Iterator[Found]:
        is_latin = key.isascii()
        for posting in self._places.postings(key):
            row = posting >> KIND_BITS
            record = self._places.record(row)
            kind = _STORED_KINDS[posting & KIND_MASK]
            if self._is_hand_picked and record.level == CITY and not record.population:
                kind = "curated"
            elif not is_latin:
                if kind == "alternate":
                    kind = "other_script"
            elif kind == "other_code" or (len(key) <= 3 and kind in ("alternate", "translated")):
                kind = self._kind_of_code(record, row, key)
            yield row, record, kind

    def _kind_of_code(self, record: Record, row: int, key: str) -> str:
        if record.level == COUNTRY:
            return "country_code"
        if record.level == STATE and record.country in self._writes_state_codes:
            code = self._places.location(row).statecode or ""
            return "state_code" if code[3:].lower() == key else "other_code"
        return "airport" if record.level == CITY else "other_code"

    def _row(self, target: Target) -> int:
        places = self._places
        country = places.database.countries.get(target.country, NO_ROW)
        level = LEVELS.index(target.level)
        if level == COUNTRY or country == NO_ROW:
            return country
        within = places.division_named(target.within, STATE, country) if target.within else country
        return places.division_named(target.place, level, country if within == NO_ROW else within)

    def _size(self, record: Record) -> float:
        return log10(max(record.population or _UNKNOWN_SIZE, record.metro_population, 200))

    def _prior(self, record: Record) -> float:
        weights = self._weights
        prior = self._levels[record.level] + weights.size * (self._size(record) - 4)
        prior += weights.twitter_use * self._use.get(record.country, 0.0)
        return prior + weights.district if record.is_district else prior

    def _scored(
        self, key: str, found: list[Found], wordiness: float, is_non_place: bool
    ) -> list[Sense]:
        weights = self._weights
        as_word = weights.common_word * wordiness
        if len(key) < _FULL_WORD and key.isascii():
            as_word += weights.short_word * (_FULL_WORD - len(key))
        is_settled = found[0][2] in ("curated", "metro")
        hidden = overshadowed(found, self._places) if len(found) > 1 else ()
        sovereigns = self._sovereigns
        senses = []
        for row, record, kind in found:
            fit = self._kind_fit[kind]
            doubt = 0.0
            if kind in ("curated", "metro"):
                score = max(self._prior(record) + fit, _LEAST_CURATED_SCORE)
            else:
                if kind in CODES:
                    score = _CODE_PRIOR_SHARE * self._prior(record) + fit
                else:
                    fit += as_word
                    score = self._prior(record) + fit
                if row in hidden:
                    score += weights.overshadowed
                elif (
                    record.level == COUNTY
                    and record.country == self._united_states
                    and kind != "primary"
                ):
                    score += weights.bare_us_county
                if is_non_place:
                    doubt = weights.non_place
                elif is_settled:
                    doubt = weights.overruled
            sovereign = sovereigns.get(record.country) or sovereigns.get(record.state, NO_ROW)
            senses.append(Sense(score, doubt, row, record, kind, sovereign))
        if is_settled and len(found) > 1 and found[1][2] == "curated":
            # A table that gives a name two meanings leaves the choice to the hints.
            senses[:2] = [sense._replace(score=_LEAST_CURATED_SCORE) for sense in senses[:2]]
        senses.sort(key=lambda sense: -sense.score - sense.doubt)
        return senses

    def _wordiness(self, key: str, found: list[Found]) -> float:
        """Big cities are frequent words too, so only frequency beyond their size counts."""
        frequency = zipf(key)
        if frequency <= _RARE_WORD:
            return 0.0
        explained = _RARE_WORD
        for _, record, kind in found[:6]:
            if kind in _NAME_TO_USERS:
                users = self._size(record) + self._use.get(record.country, 0.0) - 1
                explained = max(explained, users - _NAME_TO_USERS[kind])
        return max(0.0, frequency - explained)
