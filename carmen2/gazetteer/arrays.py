"""The look-ups of the borders, the city index and the labels, for whole arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from carmen2.gazetteer.borders import DETAIL, WORLD, Borders, Grid
from carmen2.gazetteer.city_index import (
    OTHER_COUNTY,
    REACH,
    SITE_CODES,
    SITE_FIELDS,
    STEPS_PER_DEGREE,
    CityIndex,
    cell_key,
)
from carmen2.gazetteer.database import Database
from carmen2.gazetteer.layout import NO_ROW
from carmen2.gazetteer.sphere import EARTH_RADIUS

Array = NDArray[Any]

SITE_TYPE = np.dtype({"names": SITE_FIELDS, "formats": [f"<{code}" for code in SITE_CODES]})

#: Points are taken this many at a time, so that their candidates stay in the processor's cache.
_CHUNK = 2048


def expand(starts: Array, counts: Array) -> tuple[Array, Array]:
    """Lay ranges end to end. Return, for each element, which range it is of and its value."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts - (np.cumsum(counts) - counts))[owners]


def primary_names(database: Database, rows: Array) -> list[str]:
    """Return the first field of `Database.label` for each row."""
    text = np.frombuffer(database.sections["labels"], np.uint8)
    starts = np.frombuffer(database.sections["label_starts"], "<u4").astype(np.intp)
    tabs = np.flatnonzero(text == ord("\t"))
    counts = tabs[np.searchsorted(tabs, starts[rows + 1]) - 2] + 1 - starts[rows]
    joined = text[expand(starts[rows], counts)[1]]
    joined[np.cumsum(counts) - 1] = 0xFF  # which UTF-8 never holds
    return str(joined.data, "utf-8", "surrogateescape").split("\udcff")[:-1]


def positions(latitudes: Array, longitudes: Array) -> Array:
    """Return the x, y and z of `sphere.position`, as three rows."""
    north, east = np.radians(latitudes), np.radians(longitudes)
    across = EARTH_RADIUS * np.cos(north)
    return np.array([across * np.cos(east), across * np.sin(east), EARTH_RADIUS * np.sin(north)])


def lengths(vectors: Array | Sequence[Array]) -> Array:
    x, y, z = vectors
    length: Array = np.sqrt(x * x + y * y + z * z)
    return length


def pixels(latitudes: Array, longitudes: Array) -> Array:
    """Return the pixel of the borders' map that holds each point."""

    def within(grid: Grid) -> Array:
        row = ((latitudes - grid.south) * grid.rows_per_degree).astype(np.int64)
        column = ((longitudes - grid.west) * grid.columns_per_degree).astype(np.int64)
        number: Array = grid.first + row * grid.width + column
        return number

    in_band = (latitudes >= DETAIL.south) & (latitudes < DETAIL.north)
    in_detail = in_band & (longitudes >= DETAIL.west) & (longitudes < DETAIL.east)
    numbers: Array = np.where(in_detail, within(DETAIL), within(WORLD)).astype(np.uint32)
    return numbers


def regions_at(borders: Borders, latitudes: Array, longitudes: Array) -> Array:
    """Return `Borders.region_at` for each point."""
    runs = _bisect_right(borders.run_starts, pixels(latitudes, longitudes)) - 1
    regions: Array = np.asarray(borders.run_regions)[runs]
    return regions


def winners(
    index: CityIndex, areas: Array, regions: Array, latitudes: Array, longitudes: Array
) -> tuple[Array, Array, Array]:
    """Return the fields of `CityIndex.winner` within `REACH`, with `NO_ROW` where there is none."""
    columns = ((longitudes + 180) * STEPS_PER_DEGREE).astype(np.int64)
    keys = cell_key(areas, columns, ((latitudes + 90) * STEPS_PER_DEGREE).astype(np.int64))
    cells = _bisect_right(index.cell_keys, keys)
    cell_starts, candidates = np.asarray(index.cell_starts), np.asarray(index.candidates)
    starts = cell_starts[cells - 1].astype(np.int64)
    counts = cell_starts[cells] - starts
    all_sites = np.frombuffer(index.sites, SITE_TYPE)

    rows, distances, slopes = np.full(len(keys), NO_ROW), np.zeros(len(keys)), np.zeros(len(keys))
    contested = np.flatnonzero(counts)
    for first in range(0, len(contested), _CHUNK):
        chunk = contested[first : first + _CHUNK]
        owners, listed = expand(starts[chunk], counts[chunk])
        sites = all_sites.take(candidates.take(listed))
        points = positions(latitudes[chunk], longitudes[chunk])
        distance = lengths([points[i].take(owners) - sites[axis] for i, axis in enumerate("xyz")])
        cost = distance * sites["slope"] + sites["offset"]
        county = sites["county"]
        cost += OTHER_COUNTY * ((county != 0) & (county != regions[chunk].take(owners)))
        cost[distance > REACH] = np.nan
        least = np.fmin.reduceat(cost, np.cumsum(counts[chunk]) - counts[chunk])
        best = np.flatnonzero(cost == least.take(owners))
        best = best[np.diff(owners[best], prepend=-1) != 0]  # the first of equals
        won = chunk[owners[best]]
        rows[won], distances[won] = sites["row"][best], distance[best]
        slopes[won] = sites["slope"][best]
    return rows, distances, slopes


def _bisect_right(table: memoryview, keys: Array) -> Array:
    """Search for the keys in order, which is faster even with the sorting."""
    order, found = np.argsort(keys), np.empty(len(keys), np.intp)
    found[order] = np.searchsorted(table, keys[order], "right")
    return found
