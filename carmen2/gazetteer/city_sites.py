"""Gives each city its place in the borders and its pull on the points around it."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from carmen2.gazetteer.arrays import SITE_TYPE, Array, positions, regions_at
from carmen2.gazetteer.borders import SEA, Borders, Region
from carmen2.gazetteer.container import Bytes
from carmen2.gazetteer.entry import CITY
from carmen2.gazetteer.layout import NO_ROW, as_columns

# A site's cost is minus the logarithm of its odds, which fall by a factor of e with each radius
# of distance. Both are polynomials in its size, highest power first, fitted on geotagged tweets.
_LOG_RADIUS = (0.018, 0.28, -1.13)  # km
_LOG_ODDS = (-0.22, 1.37, 0.0)
#: Size is the logarithm of the population over this.
_TYPICAL_POPULATION = 22_000
_LEAST_POPULATION, _MOST_POPULATION = 1000, 15_000_000
#: The same, per logarithm of the factor by which a city's urban area outnumbers it.
_SPRAWL_RADIUS, _SPRAWL_ODDS = 0.14, -0.28
_MOST_SPRAWL = 20
#: The same, for a district whose city is unknown.
_STRAY_DISTRICT_ODDS = -2.85

#: A database with more cities than this is mostly hamlets, which no resident of a town names.
_MANY_CITIES = 500_000
_SQUARE = 0.25  # degrees


def make_sites(
    sections: Mapping[str, Bytes], countries: Mapping[str, int], borders: Borders
) -> tuple[Array, Array]:
    """Return the area and the `SITE` of each city that can be an answer, in the stored order."""
    records = as_columns(sections["records"])
    has_point = (records["latitude"] != 0) | (records["longitude"] != 0)
    rows = np.flatnonzero((records["level"] == CITY) & has_point & ~records["borrowed_coordinates"])
    if len(rows) > _MANY_CITIES:
        rows = _thinned(rows, records)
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


def _thinned(rows: Array, records: Array) -> Array:
    """Keep the cities that have a population, and one hamlet for each square that has none."""
    is_counted = records["population"][rows] > 0
    north, east = (records[name][rows] // _SQUARE for name in ("latitude", "longitude"))
    squares = (north * 360 / _SQUARE + east).astype(np.int32)
    filled, first = np.unique(squares, return_index=True)
    is_counted[first[~np.isin(filled, squares[is_counted])]] = True
    kept: Array = rows[is_counted]
    return kept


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
    known = [SEA if row == NO_ROW else numbers.get(int(ids[row]), SEA) for row in states]
    own = np.array(known, np.int64)[state_of]
    return np.where((own != SEA) & (country_rows[own] == cities["country"]), own, areas)


def _costs(cities: Array) -> tuple[Array, Array]:
    """Return each city's slope and offset."""
    people = np.clip(cities["population"], _LEAST_POPULATION, _MOST_POPULATION)
    size = np.log(people / _TYPICAL_POPULATION)
    sprawl = np.log(np.clip(cities["metro_population"] / people, 1, _MOST_SPRAWL))
    is_stray = cities["is_district"] & (cities["part_of"] == NO_ROW)
    log_radius = np.polyval(_LOG_RADIUS, size) + _SPRAWL_RADIUS * sprawl
    log_odds = np.polyval(_LOG_ODDS, size) + _SPRAWL_ODDS * sprawl + _STRAY_DISTRICT_ODDS * is_stray
    return np.exp(-log_radius), -log_odds
