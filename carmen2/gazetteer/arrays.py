"""The sphere's distances and the look-ups of borders, cities and labels, for whole arrays."""

from __future__ import annotations

import mmap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from carmen2.gazetteer.borders import DETAIL, WORLD, Borders, Grid
from carmen2.gazetteer.city_index import (
    OTHER_COUNTY,
    RADII,
    REACH,
    SITE_CODES,
    SITE_FIELDS,
    STEEPEST,
    STEPS_PER_DEGREE,
    CityIndex,
    cell_key,
)
from carmen2.gazetteer.database import Database
from carmen2.gazetteer.layout import NO_ROW
from carmen2.gazetteer.sphere import EARTH_RADIUS, position

Array = NDArray[Any]

SITE_TYPE = np.dtype({"names": SITE_FIELDS, "formats": [f"<{code}" for code in SITE_CODES]})

#: Kilometres by which a distance in single precision may be off. It is at most 2.5 m.
ROUNDING = 0.004

#: Pairs of a point and a candidate are taken this many at a time, to stay in the processor's cache.
_PAIRS = 1 << 16
#: The coarse grid over the borders has a cell for each stretch of 2 ** this many pixels.
_STRETCH_BITS = 14
_MEDOID_SAMPLE = 500
_TAB = ord("\t")
_OUT_OF_REACH = 1e4  # a cost


def expand(starts: Array, counts: Array) -> tuple[Array, Array]:
    """Lay ranges end to end. Return, for each element, which range it is of and its value."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts - (np.cumsum(counts) - counts))[owners]


def primary_names(database: Database, rows: Array) -> list[str]:
    """Return the first field of `Database.label` for each row."""
    text = np.frombuffer(database.sections["labels"], np.uint8)
    bounds = np.frombuffer(database.sections["label_starts"], "<u4")
    starts, ends = (bounds.take(at).astype(np.intp) for at in (rows, rows + 1))
    for _ in ("fips", "code"):  # From the end, since a name may hold a tab.
        ends -= 1
        while (is_inside := text.take(ends) != _TAB).any():
            ends -= is_inside
    counts = ends + 1 - starts
    joined = text.take(expand(starts, counts)[1])
    joined[np.cumsum(counts) - 1] = 0xFF  # which UTF-8 never holds
    return str(joined.data, "utf-8", "surrogateescape").split("\udcff")[:-1]


def release_pages(*files: Mapping[str, memoryview]) -> None:
    """Take the pages of mapped sections out of this process. The next look-up maps them again."""
    for mapped in {id(part.obj): part.obj for file in files for part in file.values()}.values():
        if isinstance(mapped, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            with suppress(OSError):  # as where the process has locked its memory
                mapped.madvise(mmap.MADV_DONTNEED)


def positions(latitudes: Array, longitudes: Array) -> Array:
    """Return the x, y and z of `sphere.position`, as three rows."""
    return np.array(position(latitudes, longitudes, np))


def unit_vectors(points: ArrayLike) -> Array:
    """Return x, y, z on the unit sphere for each latitude, longitude."""
    return positions(*np.asarray(points, float).reshape(-1, 2).T).T / EARTH_RADIUS


def paired_km(these: ArrayLike, those: ArrayLike) -> Array:
    """Return the distance from each point to the one at the same index."""
    return _arc((unit_vectors(these) * unit_vectors(those)).sum(axis=1))


def crossed_km(these: ArrayLike, those: ArrayLike) -> Array:
    """Return the distance from each of `these` (rows) to each of `those` (columns)."""
    return _arc(unit_vectors(these) @ unit_vectors(those).T)


def _arc(cosines: Array) -> Array:
    km: Array = EARTH_RADIUS * np.arccos(np.clip(cosines, -1.0, 1.0))
    return km


def medoid(points: ArrayLike) -> int:
    """Return the index of the point that is nearest to the others in sum."""
    degrees = np.asarray(points, float).reshape(-1, 2)
    if len(degrees) < 3:
        return 0
    step = -(-len(degrees) // _MEDOID_SAMPLE)
    return step * int(crossed_km(degrees[::step], degrees[::step]).sum(axis=1).argmin())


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
    starts, wanted = np.asarray(borders.run_starts), pixels(latitudes, longitudes)
    first_runs, steps = _stretches(borders)
    # All points bisect in step, each among the few runs of its own stretch.
    runs = first_runs.take(wanted >> _STRETCH_BITS)
    for step in steps:
        runs += (starts[step:].take(runs, mode="clip") <= wanted) * step
    regions: Array = np.asarray(borders.run_regions).take(runs, mode="clip")
    return regions


@cache
def _stretches(borders: Borders) -> tuple[Array, list[int]]:
    """Return the run in which each stretch begins, and the steps that bisect the fullest."""
    end = DETAIL.first + (DETAIL.height + 2) * DETAIL.width
    first_pixels = np.arange(0, end, 1 << _STRETCH_BITS, dtype=np.uint32)
    runs = np.searchsorted(borders.run_starts, first_pixels, "right") - 1
    most = int(np.diff(runs, append=len(borders.run_starts)).max())
    return runs, [1 << bit for bit in reversed(range(most.bit_length()))]


def square_keys(latitudes: Array, longitudes: Array) -> Array:
    """Return each point's `cell_key` without an area. Neighbours have keys that are close."""
    columns = ((longitudes + 180) * STEPS_PER_DEGREE).astype(np.int64)
    rows = ((latitudes + 90) * STEPS_PER_DEGREE).astype(np.int64)
    return cell_key(np.zeros(1, np.int64), columns, rows)


class Winners(NamedTuple):
    """The city of each point, or `NO_ROW`, with its distance and how many `RADII` that exceeds."""

    rows: Array
    distances: Array  # to within `ROUNDING`
    grades: Array


class _Rivals(NamedTuple):
    """Each column of `lists` holds the candidates of the next `runs` points."""

    lists: Array
    runs: Array


def winners(
    index: CityIndex, keys: Array, regions: Array, latitudes: Array, longitudes: Array
) -> Winners:
    """Return `CityIndex.winner` within `REACH`. It is fastest for points in the order of `keys`.

    Single precision is several times faster than double, which is left for the close calls.
    """
    sites, candidates = np.frombuffer(index.sites, SITE_TYPE), np.asarray(index.candidates)
    cells = np.searchsorted(index.cell_keys, keys, "right")
    cell_starts = np.asarray(index.cell_starts)
    starts = cell_starts.take(cells - 1).astype(np.intp)
    counts = cell_starts.take(cells) - starts
    if not counts.any():
        return Winners(
            np.full(len(keys), NO_ROW), np.zeros(len(keys)), np.zeros(len(keys), np.int8)
        )

    rough = positions(latitudes.astype(np.float32), longitudes.astype(np.float32))
    chosen, is_tie = np.full(len(keys), -1), np.zeros(len(keys), bool)
    for count, some in _by_count(counts):
        # Neighbours share a cell, whose sites are then fetched once.
        firsts = starts.take(some)
        heads = np.flatnonzero(np.append(True, firsts[1:] != firsts[:-1]))
        lists = candidates.take(firsts.take(heads) + np.arange(count)[:, None], mode="clip")
        rivals = _Rivals(lists, np.append(heads[1:], len(some)) - heads)
        at = rough.take(some, axis=1)
        chosen[some], is_tie[some] = _cheapest(sites, rivals, at, regions.take(some), ROUNDING)
    found, is_borderline = _graded(sites, chosen, rough)

    if len(close := np.flatnonzero((is_tie | is_borderline) & (chosen >= 0))):
        # These are few, so all go together, the shorter lists filled up with their last.
        ranks = np.minimum(np.arange(counts[close].max())[:, None], counts[close] - 1)
        exact = positions(latitudes[close], longitudes[close])
        rivals = _Rivals(candidates[starts[close] + ranks], np.ones(len(close), np.intp))
        chosen, _ = _cheapest(sites, rivals, exact, regions[close], 0.0)
        for column, settled in zip(found, _graded(sites, chosen, exact)[0], strict=True):
            column[close] = settled
    return found


def _by_count(counts: Array) -> Iterator[tuple[int, Array]]:
    """Yield the points that have equally many candidates, and so make a matrix."""
    order = np.argsort(counts.astype(np.min_scalar_type(counts.max())), kind="stable")
    for count, (first, last) in enumerate(pairwise(np.cumsum(np.bincount(counts)).tolist()), 1):
        width = _PAIRS // count + 1
        for start in range(first, last, width):
            yield count, order[start : min(start + width, last)]


def _cheapest(
    sites: Array, rivals: _Rivals, points: Array, regions: Array, error: float
) -> tuple[Array, Array]:
    """Return each point's best site or -1, and whether an `error` in distances might change it."""
    costs = _costs(sites, rivals, points, regions.astype(np.int32), REACH + error)
    least = costs.min(axis=0)
    is_as_good = costs <= least + 2 * error * STEEPEST
    count, width = rivals.lists.shape
    # The first of equals wins. This finds it several times faster than `argmax`.
    from_last = np.arange(count, 0, -1, dtype=np.min_scalar_type(count))[:, None]
    ranks = count - (is_as_good * from_last).max(axis=0).astype(np.intp)
    best = rivals.lists.take(ranks * width + np.arange(width).repeat(rivals.runs)).astype(np.intp)
    is_tie = is_as_good.sum(axis=0, dtype=from_last.dtype) > 1
    return np.where(least < _OUT_OF_REACH, best, -1), is_tie


def _graded(sites: Array, chosen: Array, points: Array) -> tuple[Winners, Array]:
    """Describe the chosen sites, and tell which are within `ROUNDING` of a grade or the reach."""
    won = sites.take(chosen)
    distances = lengths([points[i] - won[axis] for i, axis in enumerate("xyz")])
    radii, margins = distances * won["slope"], ROUNDING * won["slope"]
    grades, is_borderline = np.zeros(len(chosen), np.int8), distances >= REACH - ROUNDING
    for radius in RADII:
        grades += radii > radius
        is_borderline |= np.abs(radii - radius) <= margins
    return Winners(np.where(chosen >= 0, won["row"], NO_ROW), distances, grades), is_borderline


def _costs(sites: Array, rivals: _Rivals, points: Array, regions: Array, reach: float) -> Array:
    """Return the cost of each point's (column's) rivals, as `CityIndex` reckons it."""
    words, first_words = sites.view("<f4"), rivals.lists.astype(np.intp) * len(SITE_FIELDS)

    def field(name: str) -> Array:  # faster than taking whole sites, whose fields are then strided
        listed = words[SITE_FIELDS.index(name) :].take(first_words, mode="clip")
        return listed.view(SITE_TYPE[name]).repeat(rivals.runs, axis=1)

    distances = lengths([points[i] - field(axis) for i, axis in enumerate("xyz")])
    costs: Array = distances * field("slope")
    costs += field("offset")
    counties, number = field("county"), costs.dtype.type
    costs += ((counties != 0) & (counties != regions)) * number(OTHER_COUNTY)
    costs += (distances > reach) * number(2 * _OUT_OF_REACH)
    return costs
