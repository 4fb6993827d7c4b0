"""The output fields of many decisions, without a `Location` for each.

A million points have some 300,000 distinct answers but only a few thousand states. So every
field starts as that of the state's own record, and the county's and city's are laid over it.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from carmen2.gazetteer.arrays import Array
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
    records, ids = database.columns(), np.asarray(database.ids)
    rows = decisions.rows
    is_stored = (rows != NO_ROW) & (rows < len(database))
    stored = np.where(is_stored, rows, 0)

    def field(name: str, of: Array) -> Array:
        return np.ascontiguousarray(records[name]).take(of)

    level = field("level", stored)
    counties = np.where(decisions.counties == NO_ROW, field("county", stored), decisions.counties)
    counties[~is_stored] = NO_ROW
    states = np.where(records["state"] == NO_ROW, records["country"], records["state"])
    bases = np.where(is_stored, states[np.where(counties == NO_ROW, stored, counties)], rows)
    # A city that is in no division is its own base.
    bases = np.where(bases == NO_ROW, rows, bases)

    base_rows, base_codes = _distinct(bases)
    base = [gazetteer.location(row).found_by("geocode", None).to_record() for row in base_rows]
    columns = {name: Column([each[name] for each in base], base_codes) for name in RECORD_FIELDS}

    def lay_over(chosen: Array, values: dict[str, list[Any]]) -> None:
        codes = np.where(chosen == -1, base_codes, chosen + len(base))
        for name, own in values.items():
            columns[name] = Column(columns[name].values + own, codes)

    county_rows, county_codes = _distinct(counties)
    labels = list(map(database.label, county_rows))
    lay_over(
        county_codes,
        {
            "county": [name for name, _, _ in labels],
            "county_fips": [fips or None for _, _, fips in labels],
            "county_id": ids[county_rows].tolist(),
        },
    )
    own_rows, own_codes = _distinct(np.where(is_stored & (level >= COUNTY), rows, NO_ROW))
    own = records[own_rows]
    has_point = (own["latitude"] != 0) | (own["longitude"] != 0)
    names = np.array([database.label(row)[0] for row in own_rows], object)
    lay_over(
        own_codes,
        {
            "city": np.where(own["level"] == CITY, names, np.array(None)).tolist(),
            "id": ids[own_rows].tolist(),
            "latitude": np.where(has_point, own["latitude"], np.array(None)).tolist(),
            "longitude": np.where(has_point, own["longitude"], np.array(None)).tolist(),
        },
    )
    lay_over(np.where(own_codes == -1, -1, level.astype(np.int32)), {"level": list(LEVELS)})
    columns["confidence"] = Column(
        list(CONFIDENCES), np.where(rows == NO_ROW, -1, decisions.grades)
    )
    return columns


def _distinct(rows: Array) -> tuple[list[int], Array]:
    """Return the distinct rows, and the index of each row among them or -1 for `NO_ROW`."""
    present = np.zeros(rows.max(initial=0) + 2, bool)
    present[rows] = True
    present[NO_ROW] = False
    codes = np.cumsum(present, dtype=np.int32) - 1
    codes[NO_ROW] = -1
    return np.flatnonzero(present).tolist(), codes.take(rows)
