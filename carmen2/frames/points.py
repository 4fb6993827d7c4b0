"""The answers of `GeocodeResolver` for arrays of points, without a `Location` for each."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from carmen2.gazetteer.arrays import (
    ROUNDING,
    Array,
    positions,
    primary_names,
    regions_at,
    square_keys,
    winners,
)
from carmen2.gazetteer.atlas import CITY_CONFIDENCES, SURE, AddedPoints
from carmen2.gazetteer.borders import SEA
from carmen2.gazetteer.city_index import REACH, CityIndex
from carmen2.gazetteer.codes import shipped_codes
from carmen2.gazetteer.database import Database
from carmen2.gazetteer.entry import CITY, COUNTY
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import NO_ROW
from carmen2.location import LEVELS, RECORD_FIELDS, Level, Location
from carmen2.resolvers.geocode import GeocodeResolver

Item = TypeVar("Item")
Result = TypeVar("Result")

CONFIDENCES = (*CITY_CONFIDENCES, SURE)

#: Points are taken this many at a time: enough to spread the cost of a NumPy call.
_BATCH = 1 << 16
_MOST_THREADS = 4
_INDEX_BITS = 31
_UNMET = -2
_NONE = np.array(None)


class Column(NamedTuple):
    """The cell of row `i` is ``values[codes[i]]``. Columns share their arrays of codes."""

    values: Sequence[Any]
    codes: Array

    def cells(self, rows: Array | slice) -> list[Any]:
        return list(map(self.values.__getitem__, self.codes[rows].tolist()))


class Decisions(NamedTuple):
    """What `GeocodeResolver.decide` returns, as columns. A grade is an index into `CONFIDENCES`."""

    rows: Array
    counties: Array
    grades: Array

    def locations(self, geocoder: GeocodeResolver) -> Column:
        """Return each point's `Location`, or None."""
        counties = self.counties - NO_ROW
        packed = self.rows.astype(np.int64) * (counties.max(initial=0) + 1) + counties
        keys = packed * len(CONFIDENCES) + self.grades
        _, first, codes = np.unique(keys, return_index=True, return_inverse=True)
        distinct = zip(*(column[first].tolist() for column in self), strict=True)
        return Column(
            [geocoder.answer(row, county, CONFIDENCES[at]) for row, county, at in distinct], codes
        )


def in_threads(
    function: Callable[[Item], Result], items: Sequence[Item], most: int = _MOST_THREADS
) -> list[Result]:
    """Map a function that spends its time in NumPy, which releases the GIL.

    The caller works from the first item, and its helpers from the last.
    """
    helpers = min(os.cpu_count() or 1, most, len(items)) - 1
    if helpers < 1:
        return list(map(function, items))
    # Each thread keeps the memory that it has used, so the caller does not merely wait.
    threads = ThreadPoolExecutor(helpers)
    try:
        jobs = [threads.submit(function, item) for item in reversed(items)][::-1]
        return [
            function(item) if job.cancel() else job.result()
            for item, job in zip(items, jobs, strict=True)
        ]
    finally:
        threads.shutdown(cancel_futures=True)


def are_fixes(north: Array, east: Array) -> Array:
    """Tell which points `posts.values.point` accepts."""
    is_fix: Array = (north != 0) | (east != 0)
    for degrees, most in ((north, 90), (east, 180)):
        is_fix &= degrees <= most
        is_fix &= degrees >= -most
    return is_fix


def decide_many(geocoder: GeocodeResolver, north: Array, east: Array, is_fix: Array) -> Decisions:
    """Return the decision for each point. Its row is `NO_ROW` unless it is a fix with an answer."""
    # Neighbours share their part of the index, so it pays to sort the points. Each carries its
    # position in the low bits of its key, since sorting numbers is faster than `argsort`.
    keyed = np.flatnonzero(is_fix)
    batches = [keyed[first : first + _BATCH] for first in range(0, len(keyed), _BATCH)]
    rows, counties = np.full((2, len(north)), NO_ROW, np.int32)
    decisions = Decisions(rows, counties, np.zeros(len(north), np.int8))
    # For each region that has been met: its finest division, and its county.
    divisions = np.full((2, len(geocoder.atlas.borders)), _UNMET, np.int32)
    index = geocoder.atlas.cities()

    def add_keys(batch: Array) -> None:
        batch |= square_keys(north.take(batch), east.take(batch)) << _INDEX_BITS

    def decide(batch: Array) -> None:
        at, keys = batch & ((1 << _INDEX_BITS) - 1), batch >> _INDEX_BITS
        found = _decide(geocoder, index, divisions, keys, north.take(at), east.take(at))
        for column, part in zip(decisions, found, strict=True):
            column[at] = part

    in_threads(add_keys, batches)
    keyed.sort()
    in_threads(decide, batches)
    return decisions


def _decide(
    geocoder: GeocodeResolver,
    index: CityIndex,
    divisions: Array,
    keys: Array,
    north: Array,
    east: Array,
) -> Decisions:
    atlas = geocoder.atlas
    regions = regions_at(atlas.borders, north, east).astype(np.intp)
    keys |= np.asarray(atlas.borders.areas).take(regions).astype(np.int64) << 32
    cities, distances, grades = winners(index, keys, regions, north, east)

    present = np.flatnonzero(np.bincount(regions))
    for region in present[(divisions[:, present] == _UNMET).any(axis=0)].tolist():
        lineage = atlas.lineage(region)
        divisions[:, region] = lineage.finest, lineage.county
    likely = sum(confidence >= geocoder.min_confidence for confidence in CITY_CONFIDENCES)
    has_city = (cities != NO_ROW) & (grades < likely)
    rows = np.where(has_city, cities, divisions[0].take(regions))
    counties = np.where(has_city, divisions[1].take(regions), NO_ROW)
    grades[~has_city] = CONFIDENCES.index(SURE)

    # The arrays know only the usual reach and the stored cities. The rest goes point by point.
    if geocoder.limit < REACH:
        is_special = (cities != NO_ROW) & (distances > geocoder.limit - ROUNDING)
    else:
        is_special = (cities == NO_ROW) & (regions != SEA) & (geocoder.limit > REACH)
    if geocoder.gazetteer.added:
        heights = [z for z, _, _ in geocoder.gazetteer.lasting(AddedPoints).by_height()]
        z, reach = positions(north, east)[2], geocoder.limit + 1
        is_special |= np.searchsorted(heights, z - reach) < np.searchsorted(heights, z + reach)
    for i in np.flatnonzero(is_special).tolist():
        rows[i], counties[i], confidence = geocoder.decide(float(north[i]), float(east[i]))
        grades[i] = CONFIDENCES.index(confidence)
    return Decisions(rows, counties, grades)


def record_columns(
    gazetteer: Gazetteer, decisions: Decisions, coarsen: Level | None = None
) -> dict[str, Column]:
    """Return `Location.to_record` of each decision, by field. Code 0 stands for no answer.

    Points have far more cities than counties, and more counties than states. So a record begins as
    that of a real `Location`, and the few fields of its county and city are laid over it.
    """
    database = gazetteer.database
    rows, row_codes = _distinct(decisions.rows)
    is_city, bases = _bases(database, rows, CITY)
    base_rows = np.append(NO_ROW, bases).astype(np.int32)[row_codes]
    np.copyto(base_rows, decisions.counties, where=decisions.counties != NO_ROW)
    bases, base_codes = _distinct(base_rows)
    fields = _division_fields(gazetteer, bases, coarsen)
    columns = {name: Column([None, *values], base_codes) for name, values in fields.items()}
    if coarsen in (None, "city"):
        numbers = np.append(0, is_city * (len(bases) + np.cumsum(is_city)))
        codes = numbers.astype(np.min_scalar_type(len(bases) + len(rows)))[row_codes]
        np.maximum(codes, base_codes, out=codes)
        for name, values in _city_fields(database, rows[is_city]).items():
            columns[name] = Column([*columns[name].values, *values], codes)
    grades = (decisions.grades + 1) * (decisions.rows != NO_ROW)
    columns["confidence"] = Column([None, *CONFIDENCES], grades)
    columns["resolution_method"] = Column([None] + ["geocode"] * len(CONFIDENCES), grades)
    return columns


def _division_fields(
    gazetteer: Gazetteer, rows: Array, coarsen: Level | None
) -> dict[str, list[Any]]:
    """Return the records of places that are not laid over another's as cities."""
    is_county, bases = _bases(gazetteer.database, rows, COUNTY)
    bases, codes = _distinct(bases)
    places: Iterable[Location] = map(gazetteer.location, bases.tolist())
    if coarsen:
        places = (place.coarsened(coarsen) for place in places)
    cells = chain.from_iterable(place.to_record().values() for place in places)
    table = np.fromiter(cells, object).reshape(-1, len(RECORD_FIELDS))
    fields = dict(zip(RECORD_FIELDS, table.T.take(codes - 1, axis=1), strict=True))
    if coarsen not in ("country", "state") and len(at := np.flatnonzero(is_county)):
        own = _own_fields(gazetteer.database, rows[at], "county")
        countries, inherited = fields["countrycode"][at], fields["county_code"][at]
        national = map(shipped_codes().county_code, countries, own["id"])
        own["county_code"] = [old or new for old, new in zip(inherited, national, strict=True)]
        for name, values in {**own, "county_id": own["id"]}.items():
            fields[name][at] = np.fromiter(values, object, len(at))
    return {name: column.tolist() for name, column in fields.items()}


def _bases(database: Database, rows: Array, level: int) -> tuple[Array, Array]:
    """Tell which rows are stored places of a level, and whose record each one's begins as."""
    is_laid = rows < len(database)
    is_laid[is_laid] = database.columns()["level"][rows[is_laid]] == level
    # The codes of the census, and the metro area that goes with them, need a `Location`.
    if level == COUNTY:
        is_laid[is_laid] = ~_have_fips(database, rows[is_laid])
    parents = own = rows[is_laid]
    records = database.columns().take(own)
    for name in LEVELS[:level]:
        parents = np.where(records[name] == NO_ROW, parents, records[name])
    if level == CITY:
        # A US city that is in no county of the census has a metro area of its own.
        is_apart = _have_fips(database, records["state"])
        is_apart[is_apart] = ~_have_fips(database, records["county"][is_apart])
        parents = np.where(is_apart, own, parents)
    bases = rows.copy()
    bases[is_laid] = parents
    return is_laid, bases


def _have_fips(database: Database, rows: Array) -> Array:
    distinct, codes = _distinct(rows)
    has_fips = [bool(database.label(row)[2]) for row in distinct.tolist()]
    return np.array([False, *has_fips])[codes]


def _own_fields(database: Database, rows: Array, level: Level) -> dict[str, list[Any]]:
    """Return the fields in which every place differs from the division that holds it."""
    north, east = (database.columns()[name][rows] for name in ("latitude", "longitude"))
    has_point = (north != 0) | (east != 0)
    return {
        level: primary_names(database, rows),
        "id": np.asarray(database.ids)[rows].tolist(),
        "latitude": np.where(has_point, north, _NONE).tolist(),
        "longitude": np.where(has_point, east, _NONE).tolist(),
        "level": [level] * len(rows),
    }


def _city_fields(database: Database, rows: Array) -> dict[str, list[Any]]:
    """Return the fields in which cities differ from their divisions."""
    own, wholes = _own_fields(database, rows, "city"), database.columns()["part_of"][rows]
    names, ids = own["city"].copy(), own["id"].copy()
    for at in np.flatnonzero(wholes != NO_ROW).tolist():
        names[at], ids[at] = database.label(wholes[at])[0], database.ids[wholes[at]]
    return {**own, "whole_city": names, "whole_city_id": ids}


def _distinct(rows: Array) -> tuple[Array, Array]:
    """Return the distinct rows, and the number of each among them from 1, or 0 for `NO_ROW`."""
    is_present = np.zeros(rows.max(initial=0) + 2, bool)
    is_present[rows] = True
    distinct = np.flatnonzero(is_present[:NO_ROW])
    numbers = np.zeros(len(is_present), np.min_scalar_type(len(distinct)))
    numbers[distinct] = np.arange(1, len(distinct) + 1)
    return distinct, numbers[rows]
