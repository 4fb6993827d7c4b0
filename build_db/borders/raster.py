"""Paints polygons into runs of pixels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from carmen2.gazetteer.arrays import expand, pixels
from carmen2.gazetteer.borders import DETAIL, WORLD, Grid
from carmen2.gazetteer.layout import NO_ROW


class Shape(NamedTuple):
    """Land that belongs to the division in a row of the database."""

    row: int
    geometry: BaseGeometry


class Raster(NamedTuple):
    """The first pixel and the database row of each run."""

    starts: NDArray[Any]
    rows: NDArray[Any]

    def rows_at(self, latitudes: NDArray[Any], longitudes: NDArray[Any]) -> NDArray[Any]:
        return self.rows[np.searchsorted(self.starts, pixels(latitudes, longitudes), "right") - 1]

    def corners(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the south-west and north-east corner of each run, which lies within one row."""
        lasts = np.append(self.starts[1:] - 1, self.starts[-1])
        return _corner(self.starts, 0), _corner(lasts, 1)


def _corner(pixel: NDArray[Any], offset: int) -> NDArray[Any]:
    corners = []
    for grid in (WORLD, DETAIL):
        row, column = np.divmod(pixel - grid.first, grid.width)
        latitude = grid.south + (row + offset) / grid.rows_per_degree
        corners.append([latitude, grid.west + (column + offset) / grid.columns_per_degree])
    return np.where(pixel < DETAIL.first, *corners).T


def paint(shapes: Sequence[Shape]) -> Raster:
    """Give each pixel the row of the last shape that covers its centre."""
    runs = [run for grid in (WORLD, DETAIL) for run in _paint_rows(shapes, grid)]
    return Raster(*map(np.concatenate, zip(*runs, strict=True)))


def _paint_rows(shapes: Sequence[Shape], grid: Grid) -> Iterator[tuple[NDArray[Any], ...]]:
    spans = np.concatenate([_spans(shape, grid) for shape in shapes])
    spans = spans[np.argsort(spans[:, 0], kind="stable")]
    lines = np.split(spans[:, 1:], np.searchsorted(spans[:, 0], np.arange(1, grid.height)))
    hidden = slice(*((edge - grid.west) * grid.columns_per_degree for edge in DETAIL[1:4:2]))
    canvas = np.empty(grid.width, np.int32)
    for line, strokes in enumerate(lines):
        canvas[:] = NO_ROW
        for start, end, row in strokes.tolist():
            canvas[start:end] = row
        if (
            grid is WORLD
            and DETAIL.south <= grid.south + line / grid.rows_per_degree < DETAIL.north
        ):
            canvas[hidden] = NO_ROW
        starts = np.append(0, np.flatnonzero(canvas[1:] != canvas[:-1]) + 1)
        yield grid.first + line * grid.width + starts, canvas[starts]


def _spans(shape: Shape, grid: Grid) -> NDArray[Any]:
    """Return the line, first column, end column and database row of each stretch of a shape."""
    rings = shapely.get_rings(shapely.get_parts(shape.geometry))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    # Pixel centres are at whole numbers.
    x = (points[:, 0] - grid.west) * grid.columns_per_degree - 0.5
    y = (points[:, 1] - grid.south) * grid.rows_per_degree - 0.5
    next_line = np.ceil(y).clip(0, grid.height).astype(int)
    counts = np.abs(np.diff(next_line)) * (np.diff(ring) == 0)
    edge, line = expand(np.minimum(next_line[:-1], next_line[1:]), counts)
    crossing = x[edge] + (line - y[edge]) * (x[edge + 1] - x[edge]) / (y[edge + 1] - y[edge])
    order = np.lexsort((crossing, line))
    start, end = np.ceil(crossing[order]).clip(0, grid.width).reshape(-1, 2).T
    spans = np.column_stack([line[order][::2], start, end, np.full(len(start), shape.row)])
    return np.asarray(spans[start < end], np.int32)
