"""Settles between a city and the division around it that goes by the same name."""

from __future__ import annotations

from collections.abc import Sequence

from carmen2.gazetteer.entry import CITY, COUNTY, STATE
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.normalise import normalise
from carmen2.gazetteer.sphere import kilometres
from carmen2.matching.kinds import Found

# A city stands for its state if it has this share of the state's people.
_MAIN_CITY_SHARE = 0.08
# Baltimore is not in Baltimore County, but next to it.
_NEXT_TO_COUNTY_KM = 30
_MOST_COMPARED = 6


def overshadowed(found: Sequence[Found], places: Gazetteer) -> set[int]:
    """Return the rows that a bare name does not mean, since it means a namesake there.

    "Madrid" is the city and not the region; "Oklahoma" is the state, not its city or county.
    """
    largest = found[:_MOST_COMPARED]
    hidden = set()
    for outer_row, outer, outer_kind in largest:
        if outer.level not in (STATE, COUNTY) or outer_kind == "curated":
            continue
        for row, inner, kind in largest:
            if inner.level <= outer.level or inner.country != outer.country:
                continue
            if outer.level == COUNTY:
                if (
                    inner.county == outer_row
                    or kilometres(inner[:2], outer[:2]) < _NEXT_TO_COUNTY_KM
                ):
                    hidden.add(outer_row)
            elif inner.state == outer_row:
                if inner.level != CITY or not (
                    kind == "primary" or _is_named_for(places, outer_row, row)
                ):
                    hidden.add(row)
                elif (
                    max(inner.population, inner.metro_population)
                    >= _MAIN_CITY_SHARE * outer.population
                ):
                    hidden.add(outer_row)
    return hidden


def _is_named_for(places: Gazetteer, state: int, city: int) -> bool:
    return normalise(places.name(city)) in normalise(places.name(state))
