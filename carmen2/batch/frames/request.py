"""Resolves the rows of a frame of any library: each distinct value once, and points as arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from carmen2.batch.annotate import Annotation
from carmen2.batch.tables.sheets import answer_columns
from carmen2.location import RECORD_FIELDS, Resolution
from carmen2.posts import cells
from carmen2.posts.column_names import EVIDENCE_ROLES, HINT_ROLES, PLACE_ROLES
from carmen2.posts.columns import Layout, find_layout
from carmen2.posts.rows import read_rows
from carmen2.resolver import Resolver
from carmen2.resolvers.geocode import GeocodeResolver

Indices = NDArray[np.intp]

#: How many of a frame's first rows show what its columns hold.
SAMPLE_ROWS = 2000
#: How many posts are in memory at once.
_POSTS_AT_ONCE = 1 << 14


class Source(Protocol):
    """What is needed of a frame."""

    @property
    def names(self) -> Sequence[Any]:
        """The names of the columns."""

    def __len__(self) -> int: ...

    def cells(self, at: int, rows: Indices) -> list[Any]:
        """Return some cells of a column as Python values, with None for what is missing."""

    def floats(self, at: int) -> NDArray[np.float64] | None:
        """Return a column if its type is numeric, with NaN for what is missing."""


class Found(NamedTuple):
    """The distinct answers, one column for each of `RECORD_FIELDS`, and each row's among them."""

    columns: list[Sequence[Any]]
    codes: Indices


class Request(NamedTuple):
    """The arguments of `locate`."""

    resolver: Resolver
    chosen: Mapping[str, Any]
    coordinate_order: str | None
    coarsen: str | None

    def layout(self, source: Source) -> Layout:
        """Find the columns to read."""
        Annotation(self.resolver, coarsen=self.coarsen).check()
        first = np.arange(min(len(source), SAMPLE_ROWS))
        is_named = any(self.chosen.get(role, "") != "" for role in EVIDENCE_ROLES)
        layout = find_layout(
            source.names,
            lambda at: source.cells(at, first),
            self.chosen,
            self.coordinate_order,
            recognise=not is_named,
        )
        if self.resolver.needs_details or self.resolver.needs_raw:
            return layout
        return _only(layout, EVIDENCE_ROLES + HINT_ROLES)

    def positions(self, layout: Layout) -> list[int]:
        """Return the columns on which an answer depends."""
        if layout.whole_tweets or self.resolver.needs_raw:
            return list(range(len(layout.names)))
        return sorted(set(layout.roles.values()))

    def find(self, source: Source, layout: Layout) -> Found:
        """Resolve every row."""
        answers: list[Resolution | None] = [None]
        codes = np.zeros(len(source), np.intp)
        rows = np.arange(len(source))
        if self._starts_with_points(layout):
            is_tagged = _has_cells(source, layout, ("coordinates", *PLACE_ROLES))
            self._resolve_points(source, layout, is_tagged, answers, codes)
            rest = _only(layout, layout.roles.keys() - {"lat", "lon", "coordinates", *PLACE_ROLES})
            self._resolve_rows(source, rest, rows[(codes == 0) & ~is_tagged], answers, codes)
            rows = rows[is_tagged]
        self._resolve_rows(source, layout, rows, answers, codes)
        if self.coarsen:
            answers = list(map(Annotation(self.resolver, coarsen=self.coarsen).coarsened, answers))
        return Found(answer_columns(answers, tuple(RECORD_FIELDS)), codes)

    def _starts_with_points(self, layout: Layout) -> bool:
        """Whether a row without a Place is settled by its point, if that has an answer."""
        order = [name for name in self.resolver.order if name != "place"]
        return "lat" in layout.roles and order[:1] == ["geocode"] and not self.resolver.needs_raw

    def _resolve_points(
        self,
        source: Source,
        layout: Layout,
        is_left_out: NDArray[np.bool_],
        answers: list[Resolution | None],
        codes: Indices,
    ) -> None:
        north, east = (_degrees(source, layout.roles[role]) for role in ("lat", "lon"))
        geocoder = cast(GeocodeResolver, self.resolver.steps["geocode"])
        found, locations = geocoder.reverse_many(np.where(is_left_out, np.nan, north), east)
        codes[:] = found + 1
        if least := self.resolver.min_confidence:
            is_sure = np.array([True, *((each.confidence or 1) >= least for each in locations)])
            codes *= is_sure[codes]
        answers += [(False, location) for location in locations]

    def _resolve_rows(
        self,
        source: Source,
        layout: Layout,
        rows: Indices,
        answers: list[Resolution | None],
        codes: Indices,
    ) -> None:
        positions = self.positions(layout)
        if not (positions and len(rows)):
            return
        distinct, twins = _distinct([source.cells(at, rows) for at in positions])
        codes[rows] = twins + len(answers)
        details, raw = self.resolver.needs_details, self.resolver.needs_raw
        for start in range(0, len(distinct), _POSTS_AT_ONCE):
            some = distinct[start : start + _POSTS_AT_ONCE]
            transposed = [some] if len(positions) == 1 else zip(*some, strict=True)
            columns = dict(zip(positions, transposed, strict=True))
            posts = read_rows(layout, columns.__getitem__, len(some), details=details, raw=raw)
            answers += self.resolver.resolve_posts(posts)


def _only(layout: Layout, roles: Any) -> Layout:
    return layout._replace(roles={role: at for role, at in layout.roles.items() if role in roles})


def _distinct(columns: list[list[Any]]) -> tuple[list[Any], Indices]:
    """Return the distinct cells of one column or rows of several, and each row's among them."""
    rows = columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
    try:
        index = dict(zip(dict.fromkeys(rows), count()))
    except TypeError:  # Lists and mappings cannot be keys.
        return rows, np.arange(len(rows))
    return list(index), np.fromiter(map(index.__getitem__, rows), np.intp, len(rows))


def _degrees(source: Source, at: int) -> NDArray[np.float64]:
    numbers = source.floats(at)
    if numbers is None:
        texts = source.cells(at, np.arange(len(source)))
        return np.fromiter(map(cells.number, texts), np.float64, len(source))
    return numbers


def _has_cells(source: Source, layout: Layout, roles: Sequence[str]) -> NDArray[np.bool_]:
    has = np.zeros(len(source), bool)
    for at in (layout.roles[role] for role in roles if role in layout.roles):
        column = source.cells(at, np.arange(len(source)))
        has |= ~np.fromiter(map(cells.is_missing, column), bool, len(source))
    return has
