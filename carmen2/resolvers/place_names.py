"""The names under which a Place may be in the database, and the entries that bear them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from carmen2.gazetteer.entry import AIRPORT, POSTCODE
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import KIND_BITS, KIND_MASK, Record
from carmen2.gazetteer.normalise import normalise
from carmen2.posts.post import Place

REGION_KINDS: Final = ("admin", "country")
VENUE_KINDS: Final = ("poi", "neighborhood")
#: Countries of their own to GeoNames, though Twitter files some of their Places under "US".
US_TERRITORIES: Final = ("AS", "GU", "MP", "PR", "VI")

# The confidence of an answer, by what it rests on.
NAMED_AND_BOXED: Final = 0.99
NAMED: Final = 0.9
BOXED: Final = 0.8

# Patterns are compiled when first used, since most Places need none.
#: "大阪市 北区", "Osaka-shi Kita-ku", "수원시 팔달구": a ward after its city.
_CITY_OF_WARD = r"(.+?(?:市|시(?= )|-shi(?= )| City(?= .+ Ward))) ?.+"
_ALTERNATIVES = r" ?[,/()] ?| - "
_WORDS_BEFORE = (
    "(?:city|town|village|township|municipality|borough|province|state|region) of|greater|kota|"
    "bandar|kabupaten|lungsod ng|amphoe mueang|amphoe|changwat|provincia de|municipio de|"
    "thành phố|город"
)
_WORDS_AFTER = (
    "city|town|village|township|borough|ward|district|county|municipality|province|prefecture|"
    "region|governorate|merkez|shi|ku|cho|machi|mura|gun|ken|fu|to|si|gu"
)
_TYPE_WORDS = f"(?i)^(?:(?:{_WORDS_BEFORE}) |อ\\.เมือง|อ\\.|จ\\.)|(?:[ -](?:{_WORDS_AFTER})|[市区區町村시구군])$"


class Candidate(NamedTuple):
    """An entry that bears a name, and how the name belongs to it."""

    row: int
    kind: int
    record: Record


def candidates(gazetteer: Gazetteer, name: str) -> Iterator[Candidate]:
    """Yield the entries called `name`: added ones, and then the largest first."""
    for posting in gazetteer.postings(normalise(name)):
        if (kind := posting & KIND_MASK) != AIRPORT and kind != POSTCODE:
            row = posting >> KIND_BITS
            yield tuple.__new__(Candidate, (row, kind, gazetteer.record(row)))


def spellings(name: str) -> Iterator[str]:
    """Yield a name, and then what is left of it without asides and words such as "City of"."""
    yield name
    ward = re.fullmatch(_CITY_OF_WARD, name)
    parts = [ward[1]] if ward else re.split(_ALTERNATIVES, name)
    bare = [re.sub(_TYPE_WORDS, "", part) for part in parts]
    yield from (each for each in dict.fromkeys([*parts, *bare]) if each and each != name)


def surroundings(place: Place) -> list[str]:
    """Return what the full name says that a Place lies in: "TX" of "Austin, TX"."""
    rest = place.full_name.removeprefix(place.name).split(",")[1:]
    return [name for part in rest if (name := part.strip())]
