"""Puts places on a canvas, by equal-area projections, so that no region looks bigger than it is."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Final, NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from pyproj import Proj
from shapely.geometry.polygon import orient

from carmen2.gazetteer import outlines
from carmen2.gazetteer.entry import STATE
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.sphere import EARTH_RADIUS, KM_PER_DEGREE
from carmen2.location import Location
from carmen2.pages.drawing import (
    FULL_WIDTH,
    MUTED,
    Drawing,
    Label,
    Mark,
    Shape,
    Style,
    round_number,
)

Points = NDArray[np.float64]
#: The rings of one outline on the canvas. It has none if the map does not show it.
Rings = list[Points]
#: Shapely polygons and multipolygons in degrees, or None.
Geometries = NDArray[np.object_]

LAND: Final = Style("#f0f1f3", "#bfc5cd", 0.45)

_BORDER: Final = Style(stroke=MUTED, width=0.6)
#: A country narrower than this on the canvas gets a dot, so that it can be seen and pointed at.
_SPECK: Final = 4
_TALLEST: Final = 720
_MARGIN: Final = 22
_SCALE_BAR: Final = 80
#: Detail finer than this many units of the canvas does not show in print.
_FINEST: Final = 0.25
#: Longer edges are cut, since a border along a parallel or meridian is a curve on the map.
_LONGEST_EDGE: Final = 1.5  # degrees
#: Islands under this share of their region's mainland do not widen a map.
_OUTLYING: Final = 0.05
#: No close-up is narrower than the first, and what is wider than the second needs the world.
_NARROWEST, _WIDEST = 100, 11_000_000  # metres

#: Our borders are too coarse for a closer view than this.
_NARROWEST_LAND: Final = 150_000  # metres
#: A map closes in on its regions if that makes them so many times larger.
_CLOSER: Final = 2.5
_FEWEST_DOTS: Final = 10
_SAMPLED: Final = 20  # one outline in so many
#: GeoNames files these as countries.
_US_TERRITORIES: Final = ("AS", "GU", "MP", "PR", "VI")
_EVERYWHERE: Final = (-180, -90, 180, 90)
_ALBERS: Final = "+proj=aea +lon_0={} +lat_0={} +lat_1={} +lat_2={}"
#: The caption, the values for `_ALBERS`, and the degrees, origin and scale of each `Panel`.
_UNITED_STATES: Final = (
    ("", (-96, 38, 29.5, 45.5), (-126, 24, -66, 50), (505, 316), 4_850),
    ("Alaska", (-154, 62, 55, 65), (-190, 50.5, -129, 72), (165, 545), 13_500),
    ("Hawaii", (-157, 20.5, 8, 18), (-161, 18, -154, 23), (370, 605), 4_850),
)
_TERRITORIES: Final = (
    ("Guam, N. Marianas", (145, 14.3, 8, 18), (144, 13, 147, 16), (590, 612), 3_200),
    ("American Samoa", (-170, -14.3, -18, -8), (-171, -14.5, -169, -14), (720, 635), 2_400),
    ("Puerto Rico, Virgin Islands", (-66, 18.2, 8, 18), (-68.5, 17, -64, 19), (885, 625), 2_400),
)


class Panel(NamedTuple):
    """One part of a map."""

    definition: str
    #: West, south, east and north of what it shows. West is below -180 across the antimeridian.
    degrees: tuple[float, float, float, float]
    #: Where the projection's origin lies on the canvas.
    origin: tuple[float, float]
    metres_per_unit: float


class Projection:
    """A main panel and its insets, on a canvas."""

    def __init__(
        self, name: str, width: int, height: int, *panels: Panel, notes: Sequence[Mark] = ()
    ) -> None:
        self.name, self.width, self.height = name, width, height
        self.metres_per_unit = panels[0].metres_per_unit
        self._notes = notes
        self._panels = [(panel, Proj(panel.definition, R=1000 * EARTH_RADIUS)) for panel in panels]

    @property
    def note(self) -> str:
        """What a caption should say of the projection."""
        insets = ", with insets at their own scales" if len(self._panels) > 1 else ""
        return f"{self.name} projection{insets}."

    def drawing(self, title: str, marks: Sequence[Mark], *, is_small: bool = False) -> Drawing:
        """Put marks on the canvas, and if there is room the names of the insets or the scale."""
        return Drawing(
            title, self.width, self.height, marks if is_small else [*marks, *self._notes]
        )

    def project(self, longitudes: ArrayLike, latitudes: ArrayLike) -> Points:
        """Return a row of x and y for each point, or of NaN if no panel shows it."""
        lons, lats = np.asarray(longitudes, float), np.asarray(latitudes, float)
        points = np.full((len(lons), 2), np.nan)
        for panel, forward in self._panels:
            west, south, east, north = panel.degrees
            shown = ((lons - west) % 360 <= east - west) & (south <= lats) & (lats <= north)
            if shown.any():
                metres = np.column_stack(forward(lons[shown], lats[shown]))
                points[shown] = metres * (1, -1) / panel.metres_per_unit + panel.origin
        return points

    def shows(self, points: Points) -> NDArray[np.bool_]:
        """Tell which projected points lie on the canvas."""
        return np.asarray(((points >= 0) & (points <= (self.width, self.height))).all(axis=1))

    def rings(self, geometries: Geometries, shrink: float = 1) -> list[Rings]:
        """Project outlines, less the detail and islands that are too small to show."""
        degrees = shrink * _FINEST * self.metres_per_unit / (1000 * KM_PER_DEGREE)
        parts, owners, areas, largest = _parts(geometries)
        is_kept = areas >= np.minimum(largest, (2 * degrees) ** 2)
        parts, owners = parts[is_kept], owners[is_kept]
        # Normalised holes run against their shells, by which matplotlib tells them.
        rings, part_numbers = shapely.get_rings(shapely.normalize(parts), return_index=True)
        simple = shapely.simplify(rings, degrees, preserve_topology=False)
        rings = np.where(shapely.get_num_coordinates(simple) < 4, rings, simple)
        rings = shapely.segmentize(rings, _LONGEST_EDGE)
        points = self.project(*shapely.get_coordinates(rings).T)
        found: list[Rings] = [[] for _ in geometries]
        if len(rings):
            sizes = shapely.get_num_coordinates(rings)
            starts = sizes.cumsum() - sizes
            is_whole = np.logical_and.reduceat(self.shows(points), starts)
            spans = np.c_[owners[part_numbers], starts, sizes, is_whole].tolist()
            for owner, start, size, whole in spans:
                ring = points[start : start + size]
                found[owner] += [ring] if whole else self._clipped(ring)
        return found

    def _clipped(self, ring: Points) -> Rings:
        # A ring around the far side of the globe would enclose the whole map.
        if not (np.ptp(ring, axis=0) * self.metres_per_unit).min() < 3000 * EARTH_RADIUS:
            return []
        whole = shapely.Polygon(ring)
        inside = shapely.make_valid(whole) & shapely.box(0, 0, self.width, self.height)
        parts = [part for part in shapely.get_parts(shapely.get_parts(inside)) if part.area]
        sign = 1 if whole.exterior.is_ccw else -1
        return [shapely.get_coordinates(orient(part, sign).exterior) for part in parts]


@cache
def world() -> Projection:
    """Equal Earth, cut off above Antarctica."""
    panel = Panel("+proj=eqearth", _EVERYWHERE, (500, 246), 34_600)
    return Projection("Equal Earth", FULL_WIDTH, 452, panel)


@cache
def united_states(territories: bool) -> Projection:
    """Albers, with Alaska, Hawaii and perhaps the territories as insets along the bottom."""
    parts, height = _UNITED_STATES + _TERRITORIES * territories, 678
    panels = [Panel(_ALBERS.format(*cone), box, at, scale) for _, cone, box, at, scale in parts]
    names = [Label(x, height - 9, name, size=12) for name, _, _, (x, _), _ in parts if name]
    return Projection("Albers equal-area", FULL_WIDTH, height, *panels, notes=names)


def fitted(geometries: Geometries, points: Points, narrowest: float = _NARROWEST) -> Projection:
    """Close in on some outlines, and on some rows of longitude and latitude."""
    parts, _, areas, largest = _parts(geometries)
    mainland = shapely.segmentize(
        shapely.get_rings(parts[areas >= _OUTLYING * largest]), _LONGEST_EDGE
    )
    lons, lats = np.concatenate([shapely.get_coordinates(mainland), points]).T
    if not len(lons):
        return world()
    # The mean of the angles, which the antimeridian does not upset, and then the middle.
    mean = np.angle(np.exp(1j * np.radians(lons)).sum(), deg=True)
    east = (lons - mean + 180) % 360 - 180
    middle = mean + (east.min() + east.max()) / 2, (lats.min() + lats.max()) / 2
    definition = "+proj=laea +lon_0={:.3f} +lat_0={:.3f}".format(*middle)
    metres = Projection("", 0, 0, Panel(definition, _EVERYWHERE, (0, 0), 1)).project(lons, lats)
    low, high = metres.min(axis=0), metres.max(axis=0)
    if not (high - low < _WIDEST).all():
        return world()
    extent = np.maximum(high - low, narrowest)
    scale = float((extent / (FULL_WIDTH - 2 * _MARGIN, _TALLEST - 2 * _MARGIN)).max())
    width, height = (round(side / scale) + 2 * _MARGIN for side in extent)
    width = max(width, 3 * _SCALE_BAR)
    x, y = (width / 2, height / 2) - (low + high) / 2 / scale
    panel = Panel(definition, _EVERYWHERE, (x, y), scale)
    height += _MARGIN
    bar = _scale_bar(scale, height)
    return Projection("Lambert azimuthal equal-area", width, height, panel, notes=bar)


def _scale_bar(metres_per_unit: float, height: int) -> list[Mark]:
    km = round_number(_SCALE_BAR * metres_per_unit / 1000)
    left, y = _MARGIN, height - 10
    right = left + 1000 * km / metres_per_unit
    line = (left, y - 5), (left, y), (right, y), (right, y - 5)
    words = Label(right + 6, y - 3, f"{km:,g} km", "start", 12)
    return [Shape([line], Style(stroke=MUTED)), words]


class Region(NamedTuple):
    """What can put a region on a map."""

    places: Sequence[Location]
    shape: Any
    point: tuple[float, float] | None
    #: Only a region with a count to show may get a dot, or draw the map towards itself.
    is_counted: bool


class Layout(NamedTuple):
    """Regions on a canvas by their numbers, and what lies below and above them."""

    projection: Projection
    areas: dict[int, Rings]
    dots: dict[int, tuple[float, float]]
    below: list[Shape]
    above: list[Shape]


def lay_out(regions: Mapping[int, Region], country: str | None, shrink: float = 1) -> Layout:
    """Give regions their outlines if most have one, and else dots on a map of the land.

    A map that will be shown `shrink` times smaller needs less detail.
    """
    listed = list(regions.values())
    shapes = _shapes(listed)
    if 2 * shapely.is_geometry(shapes).sum() <= len(listed):
        shapes[:] = None
    points = _centres(listed, shapes)
    places = [
        place
        for region, shape in zip(listed, shapes, strict=True)
        if region.is_counted or shape is not None
        for place in region.places
    ]
    codes = {country} if country else {place.countrycode or "" for place in places}
    has_places = any(region.places for region in listed)
    projection, ground = _canvas(codes, shapes, points[shapely.is_missing(shapes)], has_places)

    land, drawn = (projection.rings(each, shrink) for each in (ground, shapes))
    at = projection.project(*points.T)
    areas = {number: rings for number, rings in zip(regions, drawn, strict=True) if rings}
    levels = {place.level for place in places}
    # Only a tiny country gets a dot: a tiny county is one of many, and would hide its neighbours.
    speck = _SPECK if levels <= {"country"} else 0
    dots = {
        number: (x, y)
        for number, rings, (x, y), is_shown in zip(
            regions, drawn, at.tolist(), projection.shows(at), strict=True
        )
        if is_shown and (not rings or _across(rings) < speck)
    }
    is_finer = bool(areas) and ("county" in levels or (projection is world() and "state" in levels))
    above = [layer(land, _BORDER)] if is_finer else []
    return Layout(projection, areas, dots, [layer(land, LAND)] if land else [], above)


def _across(rings: Rings) -> float:
    return float(max(np.ptp(ring, axis=0).max() for ring in rings))


def _shapes(regions: Sequence[Region]) -> Geometries:
    found = outlines.shapes(place for region in regions for place in region.places)
    shapes, start = np.empty(len(regions), object), 0
    for number, region in enumerate(regions):
        parts = found[start : (start := start + len(region.places))]
        if region.shape is not None or not len(parts):
            shapes[number] = region.shape
        else:
            shapes[number] = parts[0] if len(parts) == 1 else outlines.merged(parts)
    shapes[shapely.is_empty(shapes)] = None
    return shapes


def _centres(regions: Sequence[Region], shapes: Geometries) -> Points:
    """Return each region's longitude and latitude, or NaN."""
    points = np.full((len(regions), 2), np.nan)
    for number, (places, shape, point, is_counted) in enumerate(regions):
        if not is_counted:
            continue
        if point:
            points[number] = point[::-1]
        elif places and (places[0].latitude or places[0].longitude):
            points[number] = places[0].longitude, places[0].latitude
        elif (shape := shape or shapes[number]) is not None and not shape.is_empty:
            points[number] = shapely.get_coordinates(shape.representative_point())
    return points


def _canvas(
    codes: set[str], shapes: Geometries, points: Points, has_places: bool
) -> tuple[Projection, Geometries]:
    """Choose a projection for regions in some countries. Return it with the land under them."""
    points = points[np.isfinite(points[:, 0])]
    corners = np.concatenate([shapely.bounds(shapes).reshape(-1, 2), points])
    # Whether each corner is on a map of the states, and on one with the territories.
    shown = [np.isfinite(united_states(each).project(*corners.T)[:, 0]) for each in (False, True)]
    is_mainland = shown[0] & (corners[:, 0] > -126) & (corners[:, 0] < 0)
    is_american = "US" in codes and codes <= {"US", *_US_TERRITORIES}
    needs_insets = shown[1].all() and is_mainland.any() and not is_mainland.all()
    if is_american or (needs_insets and not codes):
        land = _divisions("US")
        if has_territories := bool((shown[0] != shown[1]).any()):
            territories = (each for each in _countries() if each.countrycode in _US_TERRITORIES)
            land = np.concatenate([land, outlines.shapes(territories)])
        projection = united_states(has_territories)
    elif len(codes) == 1:
        land = _divisions(*codes)
        projection = fitted(np.concatenate([land, shapes]), points)
    else:
        land, projection = shapes[:0], world() if has_places else fitted(shapes, points)

    # A few dots alone would not tell where on Earth a close-up is.
    is_enough = len(points) >= _FEWEST_DOTS or shapely.is_geometry(shapes).any()
    if has_places and is_enough and not _is_filled(projection, shapes):
        close = fitted(shapes, points, _NARROWEST_LAND)
        if _CLOSER * close.metres_per_unit < projection.metres_per_unit:
            return close, land if len(land) else outlines.shapes(_countries())
    return projection, outlines.shapes(_countries()) if projection is world() else land


def _is_filled(projection: Projection, shapes: Geometries) -> bool:
    """Whether a few of many outlines already span most of a map, which rules out a close-up."""
    sample = shapes[shapely.is_geometry(shapes)][::_SAMPLED]
    if len(sample) < 2:
        return False
    scale = fitted(sample, np.empty((0, 2)), _NARROWEST_LAND).metres_per_unit
    return _CLOSER * scale > 2 * projection.metres_per_unit


def _divisions(country: str) -> Geometries:
    """Return the states of a country, or the country itself if we have none of them."""
    gazetteer = Gazetteer.open()
    if (row := gazetteer.database.countries.get(country)) is None:
        return np.empty(0, object)
    columns = gazetteer.database.columns()
    rows = np.flatnonzero((columns["level"] == STATE) & (columns["country"] == row))
    states = outlines.shapes([gazetteer.location(each) for each in rows.tolist()])
    return (
        states if shapely.is_geometry(states).any() else outlines.shapes([gazetteer.location(row)])
    )


@cache
def countries() -> dict[Location, Rings]:
    """Return each country on the `world` projection."""
    places = _countries()
    return dict(zip(places, world().rings(outlines.shapes(places)), strict=True))


def _countries() -> list[Location]:
    gazetteer = Gazetteer.open()
    return [gazetteer.location(row) for row in gazetteer.database.countries.values()]


def layer(areas: Sequence[Rings], style: Style) -> Shape:
    """Join outlines that look alike, and tell nothing, into one mark."""
    return Shape([ring for rings in areas for ring in rings], style)


def _parts(geometries: Geometries) -> tuple[Geometries, NDArray[np.intp], Any, Any]:
    """Return each polygon, its owner's number, its area, and that of its owner's largest."""
    parts, owners = shapely.get_parts(geometries, return_index=True)
    areas, largest = shapely.area(parts), np.zeros(len(geometries))
    np.maximum.at(largest, owners, areas)
    return parts, owners, areas, largest[owners]
