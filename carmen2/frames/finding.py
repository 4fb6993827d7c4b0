"""Resolves the rows of a frame or list: each distinct value once, and points as arrays."""

from __future__ import annotations

import reprlib
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import compress, count
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple, cast

import numpy as np

from carmen2.errors import InputError, OptionError
from carmen2.files.gaps import FIELDS
from carmen2.files.result_columns import PREFIX, place_among, result_columns
from carmen2.frames.libraries import FRAME_OF_PACKAGE, Frame, Source, is_lazy, package_of
from carmen2.frames.points import (
    CONFIDENCES,
    Column,
    Decisions,
    are_fixes,
    decide_many,
    in_threads,
    record_columns,
)
from carmen2.gazetteer.arrays import Array, release_pages
from carmen2.gazetteer.layout import NO_ROW
from carmen2.location import RECORD_FIELDS, Level, Location, Resolution
from carmen2.posts import cells, read_rows, values
from carmen2.posts.columns import (
    EVIDENCE_ROLES,
    HINT_ROLES,
    LON_FIRST,
    PLACE_ROLES,
    POINT_ROLES,
    Layout,
    find_layout,
)
from carmen2.posts.post import COORDINATES, DATE, PLACE, PROFILE, Post
from carmen2.resolver import Resolver
from carmen2.resolvers.geocode import GeocodeResolver

#: How many of a frame's first rows show what its columns hold.
SAMPLE_ROWS = 2000

_POSTS_AT_ONCE = 1 << 10
#: Up to this many rows, a list of their cells costs less than the call that would spread them.
_FEW_ROWS = 1 << 8
_ROWS_FOR_A_THREAD = 1 << 16
#: The columns of this many rows outweigh the pages of the database that their points have read.
_ROWS_TO_MAKE_ROOM = 1 << 19


class Request(NamedTuple):
    """The arguments of `locate`."""

    resolver: Resolver
    chosen: Mapping[str, Any]
    coordinate_order: str | None
    coarsen: Level | None
    categorical: bool = False
    #: Whether the rows come in pieces, none of which shows what most of a column holds.
    is_piecemeal: bool = False

    def layout(self, source: Source) -> Layout:
        """Find the columns to read."""
        is_named = any(self.chosen.get(role, "") != "" for role in EVIDENCE_ROLES)
        layout = find_layout(
            source.names,
            lambda at: source.cells(at, slice(SAMPLE_ROWS)),
            self.chosen,
            self.coordinate_order,
            recognise=not is_named,
        )
        if self.resolver.needs_details or self.resolver.needs_raw:
            return layout
        return _with_roles(layout, EVIDENCE_ROLES + HINT_ROLES)

    def positions(self, layout: Layout) -> list[int]:
        """Return the columns on which an answer depends."""
        if layout.whole_tweets or self.resolver.needs_raw:
            return list(range(len(layout.names)))
        return sorted(set(layout.roles.values()))


def locate_frame(frame: Any, package: str, request: Request) -> Any:
    """Return a pandas or Polars frame with our columns. A lazy frame stays lazy."""
    kind = FRAME_OF_PACKAGE[package]
    if not is_lazy(frame):
        return _located(kind, request, request.layout(kind(frame)), frame)
    sample, request = frame.head(SAMPLE_ROWS).collect(), request._replace(is_piecemeal=True)
    add = partial(_located, kind, request, request.layout(kind(sample)))
    # Polars cannot know which columns the function reads or adds.
    return frame.map_batches(
        add,
        schema=add(sample.clear()).schema,
        predicate_pushdown=False,
        projection_pushdown=False,
        streamable=True,
    )


def _located(kind: type[Frame], request: Request, layout: Layout, frame: Any) -> Any:
    source = kind(frame)
    kept, prefix = place_among(source.names)
    return source.joined(kept, Answers(request, source, layout).columns(kind, prefix))


def locate_values(given: Any, request: Request) -> Any:
    """Return our columns for a Series, and the locations for any other strings or points."""
    if request.chosen:
        raise OptionError(f"{', '.join(request.chosen)}= names a column, and this is not a frame")
    kind = FRAME_OF_PACKAGE.get(package_of(given, ["Series"]) or "")
    frame = kind(given.to_frame()) if kind else None
    source = _Values(frame.cells(0) if frame is not None else given, request.coordinate_order)
    request = request._replace(chosen={role: role for role in source.names})
    answers = Answers(request, source, request.layout(source))
    if frame is None:
        return answers.locations()
    return frame.joined([], answers.columns(type(frame), PREFIX))


class _Values(Source):
    """Strings and points as a table whose columns are named for their roles."""

    def __init__(self, given: Any, order: str | None) -> None:
        if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
            raise TypeError(
                f"locate takes a frame, a Series or a list, not {type(given).__name__}; "
                "for one string call geocode, and for a file resolve_file"
            )
        axes = ("lon", "lat") if order == LON_FIRST else ("lat", "lon")
        columns: dict[str, Any]
        if isinstance(given, np.ndarray) and given.shape[1:] == (2,):
            columns = dict(zip(axes, given.T, strict=True))
        else:
            columns = _strings_and_pairs(list(given), axes)
        self.names, self._columns = list(columns), list(columns.values())

    def __len__(self) -> int:
        return len(self._columns[0])

    def cells(self, at: int, rows: Any = slice(None)) -> list[Any]:
        found: list[Any] = self._columns[at][rows].tolist()
        return found

    def floats(self, at: int) -> Any:
        column = self._columns[at]
        is_numeric = column.dtype.kind in "fiu" or set(map(type, column)) <= {float, type(None)}
        return column.astype(float) if is_numeric else None


def _strings_and_pairs(items: list[Any], axes: Sequence[str]) -> dict[str, Array]:
    kinds = set(map(type, items))
    columns: dict[str, Iterable[Any]] = {}
    pairs: Sequence[Sequence[Any]] = ()
    if kinds and kinds <= {tuple, list} and set(map(len, items)) == {2}:
        pairs = items
    else:
        columns["profile"] = items
        if not kinds <= {str, type(None)}:
            pairs = list(map(_pair_in, items, count()))
            columns["profile"] = (
                item if pair is _NO_PAIR else None for item, pair in zip(items, pairs, strict=True)
            )
    if pairs:
        columns |= {axis: map(itemgetter(at), pairs) for at, axis in enumerate(axes)}
    return {role: np.fromiter(column, object, len(items)) for role, column in columns.items()}


def _pair_in(item: Any, position: int) -> Sequence[Any]:
    is_postcode = isinstance(item, int | float) and values.whole_number(item) is not None
    if isinstance(item, str) or is_postcode or cells.is_missing(item):
        return _NO_PAIR
    if len(pair := values.items(item)) != 2:
        raise TypeError(
            f"item {position} is {type(item).__name__}, and neither a string nor a pair of "
            "coordinates; for tweets call resolve_tweets"
        )
    return pair


_NO_PAIR = (None, None)


class _Group(NamedTuple):
    """A library's columns of distinct cells, by name, and the codes that they share."""

    columns: dict[str, Any]
    codes: Array


class Answers:
    """The answers for a table. A row has one from its point alone, or one from all its cells."""

    def __init__(self, request: Request, source: Source, layout: Layout) -> None:
        self._request = request
        self._source = source
        self._decisions: Decisions | None = None
        #: Distinct answers of the resolver, and which of them each row has, if it was asked.
        self._answers: list[Resolution | None] = [None]
        self._codes: Array | None = None
        self._numbers: dict[object, int] = {None: 0}
        self._gaps = _Gaps()

        order = [name for name in request.resolver.order if name != "place"]
        if "lat" in layout.roles and order[:1] == ["geocode"] and not request.resolver.needs_raw:
            self._resolve_points_first(layout)
        else:
            self._resolve_rows(layout, np.arange(len(source)))
        self._gaps.report(may_refuse=not request.is_piecemeal)

    def columns(self, kind: type[Frame], prefix: str) -> dict[str, Any]:
        """Return a column of a library for each of `RECORD_FIELDS`. Call it only once."""
        types = result_columns(prefix)
        is_categorical = self._request.categorical
        if len(self._source) <= _FEW_ROWS and not is_categorical:
            return {
                name: kind.column(column.cells(slice(None)), types[name])
                for name, column in zip(types, self._records(), strict=True)
            }
        # Numbers need no GIL, so a helper spreads them while this thread does the rest.
        ours: dict[int, _Group] = {}
        numbers: dict[int, _Group] = {}
        for name, (distinct, codes) in zip(types, self._records(), strict=True):
            column = kind.column(distinct, types[name])
            if is_categorical and types[name] is str:
                column = kind.categorical(column)
            share = numbers if types[name] in (int, float) else ours
            share.setdefault(id(codes), _Group({}, codes)).columns[name] = column
        done = dict.fromkeys(types)

        def spread(groups: list[_Group]) -> None:
            for group in groups:
                done.update(kind.spread(*group))

        # One column of numbers follows the text, into the memory of the codes that pandas widened.
        columns, codes = next(reversed(numbers.values()))
        last = _Group(dict([columns.popitem()]), codes)
        shares = [[*ours.values(), last], [group for group in numbers.values() if group.columns]]
        in_threads(spread, shares, 1 if len(self._source) < _ROWS_FOR_A_THREAD else len(shares))
        return done

    def _records(self) -> Iterable[Column]:
        """Return the fields of each row's answer, and let go of all that they were made from."""
        nothing = (None,) * len(RECORD_FIELDS)
        records = (
            tuple(answer[1].to_record(answer[0]).values()) if answer else nothing
            for answer in self._coarsened(self._answers)
        )
        by_field: list[Sequence[Any]] = list(zip(*records, strict=True))
        from_points = None
        if self._decisions:
            gazetteer = self._request.resolver.gazetteer
            from_points = record_columns(gazetteer, self._decisions, self._request.coarsen).values()
            if len(self._source) >= _ROWS_TO_MAKE_ROOM:
                release_pages(gazetteer.database.sections, self._geocoder.atlas.borders.sections)
        self._decisions = None
        return self._merged(by_field, from_points)

    def locations(self) -> list[Location | None]:
        """Return each row's location."""
        from_points = self._decisions and [self._decisions.locations(self._geocoder)]
        ((places, codes),) = self._merged(
            [[each and each[1] for each in self._answers]], from_points
        )
        if level := self._request.coarsen:
            places = [place and place.coarsened(level) for place in places]
        found: list[Location | None] = np.fromiter(places, object, len(places))[codes].tolist()
        return found

    @property
    def _geocoder(self) -> GeocodeResolver:
        return cast(GeocodeResolver, self._request.resolver.steps["geocode"])

    def _resolve_points_first(self, layout: Layout) -> None:
        """A row without a Place is settled by its point, if that has an answer."""
        source = self._source
        (north, lacks_north), (east, lacks_east) = (
            _degrees(source, layout.roles[role]) for role in ("lat", "lon")
        )
        is_fix = are_fixes(north, east)
        # These are read cell by cell, which also tells a placeholder from a mistake.
        is_involved = ~(is_fix | (lacks_north & lacks_east))
        for role in layout.roles.keys() & {"coordinates", *PLACE_ROLES}:
            is_involved |= ~_are_missing(_coded(source, layout.roles[role]))
        is_fix &= ~is_involved
        self._gaps.readable[COORDINATES] += int(is_fix.sum())

        self._decisions = decisions = decide_many(self._geocoder, north, east, is_fix)
        if least := self._request.resolver.min_confidence:
            is_unsure = np.less(CONFIDENCES, least)[decisions.grades]
            decisions.rows[is_unsure] = decisions.counties[is_unsure] = NO_ROW
        rest = _with_roles(layout, layout.roles.keys() - {*POINT_ROLES, *PLACE_ROLES})
        self._resolve_rows(rest, np.flatnonzero((decisions.rows == NO_ROW) & ~is_involved))
        self._resolve_rows(layout, np.flatnonzero(is_involved))

    def _resolve_rows(self, layout: Layout, rows: Array) -> None:
        resolver, positions = self._request.resolver, self._request.positions(layout)
        if not (positions and len(rows)):
            return
        chosen = slice(None) if len(rows) == len(self._source) else rows
        columns = {at: _coded(self._source, at, chosen) for at in positions}
        firsts, twins, counts = _distinct_rows(columns.values())
        details, raw = resolver.needs_details, resolver.needs_raw
        numbers: list[int] = []
        for start in range(0, len(firsts), _POSTS_AT_ONCE):
            some = slice(start, start + _POSTS_AT_ONCE)
            cells_at = {at: column.cells(firsts[some]) for at, column in columns.items()}
            posts = read_rows(
                layout, cells_at.__getitem__, len(firsts[some]), details=details, raw=raw
            )
            self._gaps.count(posts, rows[firsts[some]].tolist(), counts[some].tolist())
            numbers += map(self._number, resolver.resolve_posts(posts))
        if self._codes is None:
            self._codes = np.zeros(len(self._source), np.int32)
        self._codes[rows] = np.take(numbers, twins)

    def _number(self, answer: Resolution | None) -> int:
        """Many strings have one answer, whose record is then made once."""
        # The facts are kept alive by `_answers`, so their id is theirs alone.
        key = answer and (answer[0], id(answer[1].facts), answer[1].provenance)
        number = self._numbers.setdefault(key, len(self._answers))
        if number == len(self._answers):
            self._answers.append(answer)
        return number

    def _coarsened(self, answers: list[Resolution | None]) -> list[Resolution | None]:
        level = self._request.coarsen
        return (
            [each and (each[0], each[1].coarsened(level)) for each in answers] if level else answers
        )

    def _merged(
        self, from_rows: list[Sequence[Any]], from_points: Iterable[Column] | None
    ) -> Iterable[Column]:
        """Join the values that go with `_answers` to the columns of the points."""
        if from_points is not None and self._codes is None:
            return from_points
        codes = np.zeros(len(self._source), np.int32) if self._codes is None else self._codes
        if from_points is None:
            return [Column(each, codes) for each in from_rows]
        columns = list(from_points)
        merged = {
            key: np.where(codes != 0, codes, own.astype(np.int32) + len(self._answers))
            for key, own in {id(column.codes): column.codes for column in columns}.items()
        }
        return [
            Column([*first, *second.values], merged[id(second.codes)])
            for first, second in zip(from_rows, columns, strict=True)
        ]


class _Gaps:
    """Counts the rows in which each field is readable, and those in which it makes no sense."""

    def __init__(self) -> None:
        self.readable: Counter[str] = Counter()
        self._unreadable: Counter[str] = Counter()
        self._first: dict[str, tuple[int, str]] = {}

    def count(self, posts: list[Post], first_rows: list[int], counts: list[int]) -> None:
        for field in (PROFILE, COORDINATES, PLACE):
            self.readable[field] += sum(compress(counts, map(FIELDS[field][0], posts)))
        for at in compress(count(), map(attrgetter("unreadable"), posts)):
            for field, value in dict(posts[at].unreadable).items():
                if field != DATE:  # which no answer depends on
                    self._unreadable[field] += counts[at]
                    example = first_rows[at], reprlib.repr(value)
                    self._first[field] = min(self._first.get(field, example), example)

    def report(self, *, may_refuse: bool) -> None:
        """Warn of each field's gaps, or raise InputError if they are most of it, as for a file."""
        for field, (row, value) in self._first.items():
            unreadable, readable = self._unreadable[field], self.readable[field]
            message = (
                f"the {field} of {unreadable} of {unreadable + readable} rows cannot be read, "
                f"first {value} at position {row}; expected {FIELDS[field][1]}"
            )
            if may_refuse and unreadable > readable:
                raise InputError(message)
            warnings.warn(message, stacklevel=2)


def _coded(source: Source, at: int, rows: Any = slice(None)) -> Column:
    """Return some rows of a column, by their distinct cells."""
    if found := source.factorized(at, rows):
        return Column(*found)
    written = source.cells(at, rows)
    numbers: dict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(numbers.__getitem__, written), np.int64, len(written))
    except TypeError:  # Lists and mappings cannot be keys.
        return Column(written, np.arange(len(written)))
    return Column(list(numbers), codes)


def _distinct_rows(columns: Iterable[Column]) -> tuple[Array, Array, Array]:
    """Return where each distinct row first is, which one each row is, and how often each occurs."""
    first, *others = columns
    keys, bound = first.codes, len(first.values)
    for column in others:
        keys, bound = keys * len(column.values) + column.codes, bound * len(column.values)
        if bound > len(keys):
            distinct, keys = np.unique(keys, return_inverse=True)
            bound = len(distinct)
    counts = np.bincount(keys)
    firsts = np.full(len(counts), len(keys))
    np.minimum.at(firsts, keys, np.arange(len(keys)))
    is_present = counts > 0
    return firsts[is_present], (np.cumsum(is_present) - 1)[keys], counts[is_present]


def _degrees(source: Source, at: int) -> tuple[Array, Array]:
    """Return a column as numbers, and where it is empty."""
    numbers: Array | None = source.floats(at)
    if numbers is not None:
        return np.ascontiguousarray(numbers), np.isnan(numbers)
    written = source.cells(at)
    numbers = np.fromiter(map(values.number, written), np.float64, len(written))
    is_empty = np.isnan(numbers)
    is_empty[is_empty] = _are_missing(_coded(source, at, np.flatnonzero(is_empty)))
    return numbers, is_empty


def _are_missing(column: Column) -> Array:
    is_missing: Array = np.fromiter(map(cells.is_missing, column.values), bool)[column.codes]
    return is_missing


def _with_roles(layout: Layout, roles: Collection[str]) -> Layout:
    """Leave out every other role."""
    return layout._replace(roles={role: at for role, at in layout.roles.items() if role in roles})
