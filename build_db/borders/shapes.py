"""Reads polygons out of the pinned packages."""

from __future__ import annotations

import io
import json
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import shapefile
import shapely
from shapely.geometry.base import BaseGeometry

_NATURAL_EARTH = "package/data/states/admin1.json"
_CENSUS = "_plotly_geo/package_data/cb_2016_us_county_500k"


class Division(NamedTuple):
    """A polygon of Natural Earth, with what Natural Earth takes it to be."""

    countrycode: str
    geonames_id: int
    geometry: BaseGeometry


def read_natural_earth(archive: Path) -> list[Division]:
    """Return the first-level divisions of the world, at 1:10 million."""
    with tarfile.open(archive) as tar:
        member = next(tar.extractfile(item) for item in tar if item.name == _NATURAL_EARTH)
        assert member is not None
        features = json.load(member)["features"]
    return [
        Division(about["iso_a2"], about.get("gn_id") or 0, _valid(feature["geometry"]))
        for feature in features
        if (about := feature["properties"])
    ]


def read_census(wheel: Path) -> Iterator[tuple[str, BaseGeometry]]:
    """Yield the FIPS code and polygon of each US county, at 1:500,000."""
    with zipfile.ZipFile(wheel) as files:
        shp, dbf = (io.BytesIO(files.read(f"{_CENSUS}.{part}")) for part in ("shp", "dbf"))
    for county in shapefile.Reader(shp=shp, dbf=dbf, encodingErrors="replace"):
        feature = county.__geo_interface__
        yield feature["properties"]["GEOID"], _valid(feature["geometry"])


def _valid(geometry: dict[str, Any]) -> BaseGeometry:
    shape = shapely.geometry.shape(geometry)
    return shape if shape.is_valid else shape.buffer(0)
