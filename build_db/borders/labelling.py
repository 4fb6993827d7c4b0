"""Ties Natural Earth's polygons to the database's divisions, by the cities inside them.

Natural Earth's own ids are often missing or out of date, and its lines are a kilometre or two
off. The database's cities know their state, so they settle both.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from build_db.borders.raster import Raster, Shape
from build_db.borders.shapes import Division
from carmen2.gazetteer.database import Database
from carmen2.gazetteer.entry import CITY
from carmen2.gazetteer.layout import NO_ROW
from carmen2.gazetteer.sphere import KM_PER_DEGREE

#: A state holds part of a polygon if this share of its cities lie there, or of the polygon's.
_TENANT_SHARE = 0.3
#: Degrees. A city nearer than this to an edge may be there because the line is off.
_EDGE_DOUBT = 0.03
#: How far a city on the wrong side of a line claims the land around it: a least number of
#: kilometres, and the people per square kilometre that make its radius larger.
_LEAST_CLAIM = 2.0
_DENSITY = 3000
#: Kilometres claimed by a city on an island that the map lacks.
_ISLAND_CLAIM = 6.0


class Cities(NamedTuple):
    """The cities that have coordinates of their own."""

    points: NDArray[Any]  # longitude, latitude
    countries: NDArray[Any]
    states: NDArray[Any]
    populations: NDArray[Any]

    @classmethod
    def of(cls, database: Database) -> Cities:
        columns = database.columns()
        cities = columns[(columns["level"] == CITY) & ~columns["borrowed_coordinates"]]
        cities = cities[np.argsort(-cities["population"].astype(int), kind="stable")]
        points = np.column_stack([cities["longitude"], cities["latitude"]])
        points, largest = np.unique(points, axis=0, return_index=True)
        return cls(points, *(cities[largest][name] for name in ("country", "state", "population")))

    def tree(self) -> shapely.STRtree:
        return shapely.STRtree(np.asarray(shapely.points(self.points)))


def label_divisions(
    divisions: Sequence[Division], cities: Cities, database: Database
) -> list[Shape]:
    """Give each polygon to a state, or share it out if the state has since been split."""
    tree = cities.tree()
    drawn = {database.countries.get(division.countrycode) for division in divisions}
    sizes = Counter(cities.states.tolist())
    shapes: list[Shape] = []
    for division in divisions:
        inside = np.sort(tree.query(division.geometry, "contains"))
        country = database.countries[division.countrycode]
        for other, count in Counter(cities.countries[inside].tolist()).most_common(1):
            # Réunion is drawn as part of France. One stray city does not move a border.
            if other not in drawn or count >= 5:
                country = other
        inside = inside[(cities.countries[inside] == country) & (cities.states[inside] != NO_ROW)]
        named = _state_with_id(division.geonames_id, country, database)
        tenants = _tenants(division.geometry, inside, cities, sizes, named)
        if len(tenants) > 1:
            members = inside[np.isin(cities.states[inside], tenants)]
            shapes += _share_out(division.geometry, members, cities)
        else:
            row = tenants[0] if tenants else named if named != NO_ROW else country
            shapes.append(Shape(row, division.geometry))
    return shapes


def _state_with_id(geonames_id: int, country: int, database: Database) -> int:
    row = database.row_of(geonames_id)
    if row == NO_ROW or (record := database.record(row)).country != country:
        return NO_ROW
    return record.state


def _tenants(
    polygon: BaseGeometry, inside: NDArray[Any], cities: Cities, sizes: Counter[int], named: int
) -> list[int]:
    """Return the states that hold a real part of a polygon. `named` is the one it claims to be."""
    counts = Counter(cities.states[inside].tolist())
    if len(counts) == 1 and named in (NO_ROW, *counts):
        return list(counts)
    core = polygon.simplify(_EDGE_DOUBT / 4).buffer(-_EDGE_DOUBT)
    deep = set(cities.states[inside[shapely.contains_xy(core, cities.points[inside])]].tolist())
    tenants = [
        state
        for state, count in counts.items()
        if state == named
        or (state in deep and count >= _TENANT_SHARE * min(sizes[state], len(inside)))
    ]
    if tenants or (named != NO_ROW and len(inside) < 3):
        return tenants
    return [state for state, _ in counts.most_common(1)]


def _cells(points: NDArray[Any], extent: BaseGeometry | None = None) -> NDArray[Any]:
    """Return the land that is nearest to each point."""
    diagram = shapely.voronoi_polygons(shapely.multipoints(points), extend_to=extent, ordered=True)
    return shapely.make_valid(shapely.get_parts(diagram))


def _share_out(polygon: BaseGeometry, members: NDArray[Any], cities: Cities) -> Iterator[Shape]:
    cells = _cells(cities.points[members], polygon)
    states = cities.states[members]
    for state in np.unique(states).tolist():
        yield Shape(state, shapely.union_all(cells[states == state]).intersection(polygon))


def mend(
    raster: Raster, cities: Cities, database: Database, exempt: Collection[int]
) -> list[Shape]:
    """Return the patches that put each city in its own state. `exempt` countries need none."""
    columns = database.columns()
    painted = raster.rows_at(cities.points[:, 1], cities.points[:, 0])
    at_sea = painted == NO_ROW
    abroad = columns["country"][painted] != cities.countries
    astray = (cities.states != NO_ROW) & (columns["state"][painted] != cities.states)
    misplaced = at_sea | ((abroad | astray) & ~np.isin(cities.countries, list(exempt)))

    tree = cities.tree()
    patches = []
    for city in np.flatnonzero(misplaced):
        least = _ISLAND_CLAIM if at_sea[city] else _LEAST_CLAIM
        radius = max(least, np.sqrt(cities.populations[city] / _DENSITY / np.pi)) / KM_PER_DEGREE
        centre = shapely.Point(cities.points[city])
        claim: BaseGeometry = centre.buffer(radius, quad_segs=4)
        near = np.sort(tree.query(centre.buffer(2 * radius)))
        if len(near) > 1:
            claim = claim.intersection(_cells(cities.points[near], claim)[near == city][0])
        state = cities.states[city]
        patches.append(Shape(int(cities.countries[city] if state == NO_ROW else state), claim))
    return patches
