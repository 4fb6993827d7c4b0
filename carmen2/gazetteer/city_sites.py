"""Gives each city its place in the borders and its pull on the points around it."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from carmen2.gazetteer.arrays import SITE_TYPE, Array, positions, regions_at
from carmen2.gazetteer.borders import SEA, Borders, Region
from carmen2.gazetteer.container import Bytes
from carmen2.gazetteer.entry import CITY
from carmen2.gazetteer.layout import NO_ROW, as_columns

# A site's cost is minus the logarithm of its odds: they grow with its population, and fall by a
# factor of e with each radius of distance. The constants were fitted on geotagged tweets.
_TYPICAL_POPULATION = 22_000
_TYPICAL_RADIUS = 1.7  # km
_RADIUS_GROWTH = 0.3
_ODDS_GROWTH = 0.3
_LEAST_POPULATION = 500
#: Added to the cost of a district whose city is unknown.
_STRAY_DISTRICT = 2.5


def make_sites(
    sections: Mapping[str, Bytes], countries: Mapping[str, int], borders: Borders
) -> tuple[Array, Array]:
    """Return the area and the `SITE` of each city that can be an answer, in the stored order."""
    records = as_columns(sections["records"])
    has_point = (records["latitude"] != 0) | (records["longitude"] != 0)
    rows = np.flatnonzero((records["level"] == CITY) & has_point & ~records["borrowed_coordinates"])
    cities = records[rows]
    regions = regions_at(borders, cities["latitude"], cities["longitude"])
    described = list(map(borders.region, range(len(borders))))
    ids = np.frombuffer(sections["ids"], "<i4")
    areas = _areas(cities, np.asarray(borders.areas)[regions], ids, countries, described)

    sites = np.zeros(len(rows), SITE_TYPE)
    sites["x"], sites["y"], sites["z"] = positions(cities["latitude"], cities["longitude"])
    sites["slope"], sites["offset"] = _costs(cities)
    is_county = np.array([bool(region.county_id) for region in described])
    sites["county"] = regions * (is_county[regions] & (cities["county"] != NO_ROW))
    sites["row"] = np.where(cities["part_of"] == NO_ROW, rows, cities["part_of"])
    order = np.lexsort((sites["z"], areas))
    order = order[areas[order] != SEA]
    return areas[order], sites[order]


def _areas(
    cities: Array, drawn: Array, ids: Array, countries: Mapping[str, int], regions: list[Region]
) -> Array:
    """Return each city's own state if the borders have it, else the area that it is `drawn` in.

    A city that is drawn in a foreign country gets `SEA`, so that no answer crosses a border.
    """
    country_rows = np.array([countries.get(region.countrycode, NO_ROW) for region in regions])
    is_coded = np.isin(cities["country"], list(countries.values()))
    areas = np.where(is_coded & (country_rows[drawn] != cities["country"]), SEA, drawn)

    numbers = {r.state_id: n for n, r in enumerate(regions) if r.state_id and not r.county_id}
    states, state_of = np.unique(cities["state"], return_inverse=True)
    own = np.array([SEA if row == NO_ROW else numbers.get(ids[row], SEA) for row in states], int)
    own = own[state_of]
    return np.where((own != SEA) & (country_rows[own] == cities["country"]), own, areas)


def _costs(cities: Array) -> tuple[Array, Array]:
    size = np.log(np.maximum(cities["population"], _LEAST_POPULATION) / _TYPICAL_POPULATION)
    slope = np.exp(-_RADIUS_GROWTH * size) / _TYPICAL_RADIUS
    is_stray = cities["is_district"] & (cities["part_of"] == NO_ROW)
    return slope, _STRAY_DISTRICT * is_stray - _ODDS_GROWTH * size
