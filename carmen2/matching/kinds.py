"""Finds the places that bear a name, and tells what kind of name it is for each."""

from __future__ import annotations

from typing import Final

from carmen2.gazetteer import entry
from carmen2.gazetteer.entry import CITY, COUNTRY, STATE
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import NO_ROW, Record
from carmen2.location import LEVELS
from carmen2.matching.curated import Target

#: A row, its record and the kind of name by which it was found.
Found = tuple[int, Record, str]

#: Kinds of name that are letters or digits rather than words.
CODES: Final = frozenset(
    {"weak", "number", "postcode", "airport", "state_code", "country_code", "other_code"}
)
#: Kinds of name whose meaning a table or a user has settled.
SETTLED: Final = frozenset({"curated", "metro"})

_LATIN_KINDS: Final = {
    entry.PRIMARY: "primary",
    entry.TRANSLATED: "translated",
    entry.ALTERNATE: "alternate",
    entry.ABBREVIATION: "",  # a code, whose kind depends on its place
    entry.AIRPORT: "airport",
    entry.POSTCODE: "postcode",
    entry.HISTORIC: "historic",
    entry.CURATED: "curated",
}
_SHORT_KINDS: Final = _LATIN_KINDS | {entry.TRANSLATED: "", entry.ALTERNATE: ""}
# Untagged names in other scripts are mostly real names, where Latin ones are often nicknames.
_OTHER_KINDS: Final = _LATIN_KINDS | {entry.ALTERNATE: "other_script"}
_LONGEST_CODE: Final = 3
_KIND_OF_USE: Final = {"name": "curated", "metro": "metro", "weak": "weak", "number": "number"}
_WRITES_STATE_CODES: Final = ("US", "CA", "AU", "BR")


class Finder:
    def __init__(self, places: Gazetteer, targets: dict[str, list[Target]]) -> None:
        self._places = places
        self._targets = targets
        self._countries = places.database.countries
        self._writes_state_codes = {self._countries.get(code) for code in _WRITES_STATE_CODES}
        # Whoever wrote a location file chose its cities, though it gives no size for them.
        self._is_hand_picked = places.database.metadata.get("carmen_file", False)
        self._target_rows: dict[tuple[str, ...], int] = {}

    def find(self, key: str) -> list[Found]:
        """Return the places of a key: the curated ones, and then the largest first."""
        kinds = _SHORT_KINDS if len(key) <= _LONGEST_CODE else _LATIN_KINDS
        if not key.isascii():
            kinds = _OTHER_KINDS
        found = [
            (row, record, kinds[kind] or self._kind_of_code(row, record, key))
            for row, record, kind in self._places.bearers(key)
        ]
        if self._is_hand_picked:
            found = [
                (row, record, "curated" if record.level == CITY and not record.population else kind)
                for row, record, kind in found
            ]
        if key in self._targets and key not in self._places.added_names:
            return self._with_curated(key, found)
        return found

    def _with_curated(self, key: str, found: list[Found]) -> list[Found]:
        for target in reversed(self._targets[key]):
            row = self._row(target)
            is_dialling_code = target.use == "number" and not key[0].isdigit()
            kind = "curated" if is_dialling_code else _KIND_OF_USE[target.use]
            if row == NO_ROW:
                continue
            record = self._places.record(row)
            # A table that calls a name weak does not weaken a place's own name.
            if kind not in CODES or (row, record, "primary") not in found:
                found = [(row, record, kind), *[each for each in found if each[0] != row]]
        return found

    def _kind_of_code(self, row: int, record: Record, key: str) -> str:
        if record.level == COUNTRY:
            return "country_code"
        if record.level == STATE and record.country in self._writes_state_codes:
            code = self._places.location(row).statecode or ""
            return "state_code" if code[3:].lower() == key else "other_code"
        return "airport" if record.level == CITY else "other_code"

    def _row(self, target: Target) -> int:
        address = target[:4]
        if address not in self._target_rows:
            self._target_rows[address] = self._look_up(target)
        return self._target_rows[address]

    def _look_up(self, target: Target) -> int:
        places = self._places
        country = self._countries.get(target.country, NO_ROW)
        level = LEVELS.index(target.level)
        if level == COUNTRY or country == NO_ROW:
            return country
        within = places.division_named(target.within, STATE, country) if target.within else country
        return places.division_named(target.place, level, country if within == NO_ROW else within)
