"""The output fields of many decisions, without a `Location` for each.

A million points have some 300,000 distinct answers but only a few thousand states. So every
field starts as that of the state's own record, and the county's and city's are laid over it.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from carmen2.gazetteer.arrays import Array, primary_names
from carmen2.gazetteer.database import Database
from carmen2.gazetteer.entry import CITY, COUNTY
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import NO_ROW
from carmen2.location import LEVELS, RECORD_FIELDS
from carmen2.resolvers.many_points import CONFIDENCES, Decisions


class Column(NamedTuple):
    """The value of point `i` is `values[codes[i]]`. Its code is -1 if it has no answer."""

    values: list[Any]
    codes: Array


def record_columns(gazetteer: Gazetteer, decisions: Decisions) -> dict[str, Column]:
    """Return `Location.to_record` of each decision, by field."""
    database = gazetteer.database
    # Each table has a last element for `NO_ROW`, and an added location is its own base.
    added = np.array([*gazetteer.added, NO_ROW], np.int32)
    records = database.columns()
    levels = np.append(records["level"], np.full(len(added), -1, np.int8))
    own_counties = np.append(records["county"], np.full_like(added, NO_ROW))
    above = [records["state"], records["country"]]
    tops = np.select([rows != NO_ROW for rows in above], above, np.arange(len(records)))
    tops = np.append(tops.astype(np.int32), added)

    rows, level = decisions.rows, levels[decisions.rows]
    counties = np.where(decisions.counties == NO_ROW, own_counties[rows], decisions.counties)
    bases, base_codes = _distinct(tops[np.where(counties == NO_ROW, rows, counties)])
    base = [gazetteer.location(row).found_by("geocode", None).to_record() for row in bases.tolist()]
    columns = {name: Column([each[name] for each in base], base_codes) for name in RECORD_FIELDS}

    def lay_over(chosen: Array, fields: dict[str, list[Any]]) -> None:
        codes = np.where(chosen == -1, base_codes, chosen + np.int32(len(base)))
        for name, values in fields.items():
            columns[name] = Column(columns[name].values + values, codes)

    distinct, codes = _distinct(counties)
    lay_over(codes, _county_fields(database, distinct))
    distinct, codes = _distinct(np.where(level >= COUNTY, rows, NO_ROW))
    lay_over(codes, _own_fields(database, distinct))
    lay_over(level, {"level": list(LEVELS)})
    grades = np.where(rows == NO_ROW, -1, decisions.grades)
    return columns | {"confidence": Column(list(CONFIDENCES), grades)}


def _county_fields(database: Database, rows: Array) -> dict[str, list[Any]]:
    labels = list(map(database.label, rows.tolist()))
    return {
        "county": [name for name, _, _ in labels],
        "county_fips": [fips or None for _, _, fips in labels],
        "county_id": np.asarray(database.ids)[rows].tolist(),
    }


def _own_fields(database: Database, rows: Array) -> dict[str, list[Any]]:
    records = database.columns()
    latitudes, longitudes = records["latitude"][rows], records["longitude"][rows]
    lacks_point = (latitudes == 0) & (longitudes == 0)
    return {
        "city": _blanked(primary_names(database, rows), records["level"][rows] != CITY),
        "id": np.asarray(database.ids)[rows].tolist(),
        "latitude": _blanked(latitudes.tolist(), lacks_point),
        "longitude": _blanked(longitudes.tolist(), lacks_point),
    }


def _blanked(values: list[Any], is_absent: Array) -> list[Any]:
    for index in np.flatnonzero(is_absent).tolist():
        values[index] = None
    return values


def _distinct(rows: Array) -> tuple[Array, Array]:
    """Return the distinct rows, and the index of each row among them or -1 for `NO_ROW`."""
    present = np.zeros(rows.max(initial=0) + 2, bool)
    present[rows] = True
    present[NO_ROW] = False
    codes = np.cumsum(present, dtype=np.int32) - 1
    codes[NO_ROW] = -1
    return np.flatnonzero(present), codes.take(rows)
