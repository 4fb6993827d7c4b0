"""Builds the borders file from Natural Earth, the US Census and the locations database."""

from __future__ import annotations

import hashlib
import json
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import shapely

from build_db.borders.labelling import Cities, label_divisions, mend
from build_db.borders.raster import Raster, Shape, paint
from build_db.borders.regions import Regions
from build_db.borders.shapes import read_census, read_natural_earth
from carmen2.gazetteer import container
from carmen2.gazetteer.container import Bytes, Container
from carmen2.gazetteer.database import Database
from carmen2.gazetteer.outlines import UNIT

#: In degrees, widest first. Coasts are drawn a kilometre or two off and leave out piers and
#: bridges, so water this near to land belongs to the nearest shore.
_SHORE_MARGINS = (0.06, 0.03, 0.015, 0.006)
_COUNTY_OUTLINE_TOLERANCE = 0.005
_OUTLINE_TOLERANCE = 0.015


def build(locations: Path, *, natural_earth: Path, census: Path, out: Path) -> None:
    """Write the borders file for the divisions of a database."""
    database = Database(Container.open(locations), locations)
    cities = Cities.of(database)
    divisions = label_divisions(read_natural_earth(natural_earth), cities, database)
    rows = {fips: row for row in range(len(database)) if (fips := database.label(row)[2])}
    counties = [Shape(rows[fips], shape) for fips, shape in read_census(census) if fips in rows]
    container.save(out, compile_borders(divisions, counties, cities, database))


def compile_borders(
    divisions: Sequence[Shape], counties: Sequence[Shape], cities: Cities, database: Database
) -> Iterator[Bytes]:
    """Return the pieces of a borders file. Counties prevail over the divisions of their country."""
    countries = database.columns()["country"]
    surveyed = {countries[county.row] for county in counties}
    # These still supply the lakes, which the Census leaves out.
    waters = [shape for shape in divisions if countries[shape.row] in surveyed]
    land = [shape for shape in divisions if countries[shape.row] not in surveyed]

    # Later shapes cover earlier ones.
    below = [*waters, *_shores([*counties, *land]), *land]
    mends = mend(paint([*below, *counties]), cities, database, surveyed)
    raster = paint([*below, *mends, *counties])

    regions = Regions(database, np.unique(raster.rows[raster.rows >= 0]).tolist())
    labels = [json.dumps(region, ensure_ascii=False).encode() for region in regions.described()]
    outlines = _outlines([*land, *counties], regions)
    sections: dict[str, Bytes] = {
        "run_starts": raster.starts.astype("<u4").tobytes(),
        "run_regions": regions.numbers[raster.rows].astype("<u2").tobytes(),
        "regions": b"".join(labels),
        "region_starts": _starts(labels),
        "areas": regions.areas().astype("<u2").tobytes(),
        "area_boxes": _area_boxes(raster, regions),
    }
    digest = hashlib.sha256(b"".join(sections.values())).hexdigest()
    sections |= {"outlines": b"".join(outlines), "outline_starts": _starts(outlines)}
    return container.pack({"digest": digest}, sections)


def _shores(land: Sequence[Shape]) -> list[Shape]:
    rough = shapely.simplify([shape.geometry for shape in land], min(_SHORE_MARGINS) / 2)
    return [
        Shape(shape.row, widened)
        for margin in _SHORE_MARGINS
        for shape, widened in zip(land, shapely.buffer(rough, margin, quad_segs=2), strict=True)
    ]


def _area_boxes(raster: Raster, regions: Regions) -> bytes:
    areas = regions.areas()[regions.numbers[raster.rows]]
    lowest = np.full((len(regions.rows), 2), np.inf)
    highest = -lowest
    south_west, north_east = raster.corners()
    np.minimum.at(lowest, areas, south_west)
    np.maximum.at(highest, areas, north_east)
    return np.hstack([lowest, highest]).astype("<f4").tobytes()


def _outlines(land: Sequence[Shape], regions: Regions) -> list[bytes]:
    parts = defaultdict(list)
    for shape in land:
        for row in regions.lineage(shape.row):
            parts[row].append(shape.geometry)
    packed = []
    for row, region in zip(regions.rows, regions.described(), strict=True):
        tolerance = _COUNTY_OUTLINE_TOLERANCE if region.county_id else _OUTLINE_TOLERANCE
        polygons = shapely.get_parts(shapely.union_all(parts[row]))
        polygons = polygons[shapely.get_type_id(polygons) == shapely.GeometryType.POLYGON]
        smallest = min(tolerance**2, shapely.area(polygons).max(initial=0))
        kept = shapely.simplify(polygons[shapely.area(polygons) >= smallest], tolerance)
        steps = [_steps(polygon, smallest) for polygon in kept]
        packed.append(zlib.compress(json.dumps(steps, separators=(",", ":")).encode(), 9))
    return packed


def _steps(polygon: shapely.Polygon, smallest_hole: float) -> list[list[list[int]]]:
    holes = [ring for ring in polygon.interiors if shapely.Polygon(ring).area >= smallest_hole]
    rings = [np.round(np.divide(ring.coords, UNIT)) for ring in (polygon.exterior, *holes)]
    return [np.diff(ring, axis=0, prepend=0).astype(int).tolist() for ring in rings]


def _starts(pieces: Sequence[bytes]) -> bytes:
    return np.cumsum([0, *map(len, pieces)]).astype("<u4").tobytes()
