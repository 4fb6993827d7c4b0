"""The names under which a Place may be in the database, and the entries that bear them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from carmen2.gazetteer.entry import AIRPORT, POSTCODE
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import KIND_BITS, KIND_MASK, NO_ROW, Record
from carmen2.gazetteer.normalise import UNSPACED, normalise
from carmen2.location import Location
from carmen2.posts.post import Place

REGION_KINDS: Final = ("admin", "country")
VENUE_KINDS: Final = ("poi", "neighborhood")
#: Countries of their own to GeoNames, though Twitter files some of their Places under "US".
US_TERRITORIES: Final = ("AS", "GU", "MP", "PR", "VI")

# The confidence of an answer, by what it rests on.
NAMED_AND_BOXED: Final = 0.99
NAMED: Final = 0.9
BOXED: Final = 0.8

#: Twitter puts English towns in these, which GeoNames knows only as names of other places.
_ENGLISH_REGIONS = {
    *("North East", "North West", "South East", "South West", "East"),
    *("East Midlands", "West Midlands", "Yorkshire and The Humber"),
}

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
_TYPE_BEFORE = f"(?:{_WORDS_BEFORE}) |อ[.]เมือง|[อจ][.]"
_TYPE_AFTER = f"[ -](?:{_WORDS_AFTER})|[市区區町村시구군]"
_TYPE_WORDS = f"(?i)^(?:{_TYPE_BEFORE})|(?:{_TYPE_AFTER})$"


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


def own_name(full_name: str) -> str:
    """Return the part of a full name that is the Place's own."""
    if "," not in full_name and re.match(f"[{UNSPACED}]+ ", full_name):
        return full_name.partition(" ")[2]
    return full_name.partition(",")[0]


def surroundings(place: Place) -> list[str]:
    """Return what the full name says that a Place is in: "TX" of "Austin, TX"."""
    if "," in place.full_name:
        parts = place.full_name.removeprefix(place.name).split(",")[1:]
    else:
        # East Asian names run from large to small: "東京 渋谷区".
        parts = [place.full_name.rpartition(place.name or " ")[0]]
    names = filter(None, map(str.strip, parts))
    return ["England" if name in _ENGLISH_REGIONS else name for name in names]


def city_of(gazetteer: Gazetteer, place: Place, found: Candidate, county: int) -> Location:
    """Return the city that an entry stands for, in the row `county` if that is known.

    A district gives its city. But what Twitter calls a city has a government or a census of its
    own, like Shibuya or Croydon, and stays. New York's boroughs, which are counties, do not.
    """
    row, _, record = found
    if record.part_of != NO_ROW:
        whole = gazetteer.record(record.part_of)
        is_borough = whole.county == NO_ROW and gazetteer.location(row).county_fips
        if is_borough or place.kind in VENUE_KINDS:
            row, record = record.part_of, whole
    return gazetteer.location(row, None if county in (NO_ROW, record.county) else county)
