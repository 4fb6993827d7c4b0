"""The rows of a table as posts. It works column by column, so an absent column costs nothing."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import repeat
from typing import Any, TypeVar

from carmen2.posts import cells, snscrape
from carmen2.posts.column_names import (
    CORNER_COLUMN,
    LAT_FIRST,
    PLACE_ROLES,
    TWARC_COLUMN,
    plain_name,
)
from carmen2.posts.columns import Columns, Layout, ambiguous_order
from carmen2.posts.markup import app_name, unescaped
from carmen2.posts.post import Details, Place, Point, Post
from carmen2.posts.reading import read_post
from carmen2.posts.values import mapping, point, string, whole_number

Value = TypeVar("Value")

_MENTION = re.compile(r"@(?<!\w@)(\w+)")
_URL = re.compile(r"https?://[^\s\"',\]]+")
_GEOTAG_ROLES = ("coordinates", *PLACE_ROLES)

# Skips the argument handling of a named tuple.
_new_post: Callable[[Any], Post] = partial(tuple.__new__, Post)


def read_rows(
    layout: Layout, columns: Columns, count: int, *, details: bool = False, raw: bool = False
) -> list[Post]:
    """Read `count` rows. A plug-in's raw tweet is the row, by column name."""
    rows = _Rows(layout, columns, count)
    if layout.whole_tweets:
        return [read_post(record, details=details, raw=raw) for record in rows.records()]
    points, places = rows.geotags()
    fields = zip(
        rows.read("profile", rows.prose),
        rows.read("lang", cells.word),
        rows.read("user_lang", cells.word),
        rows.read("time_zone", cells.word),
        rows.read("utc_offset", _offset),
        points,
        places,
        rows.details() if details else repeat(None, count),
        rows.records() if raw else repeat(None, count),
        strict=True,
    )
    return list(map(_new_post, fields))


class _Rows:
    def __init__(self, layout: Layout, columns: Columns, count: int) -> None:
        self._layout = layout
        self._columns = columns
        self._count = count
        is_twarc = "profile" in layout.roles and self._key("profile") == TWARC_COLUMN
        self.prose = cells.twarc_text if is_twarc else string

    def read(self, role: str, parse: Callable[[Any], Value]) -> Iterable[Value]:
        if role in self._layout.roles:
            return map(parse, self._cells(role))
        return repeat(parse(None), self._count)

    def _cells(self, role: str) -> Iterable[Any]:
        at = self._layout.roles.get(role)
        return repeat(None, self._count) if at is None else self._columns(at)

    def records(self) -> Iterator[dict[str, Any]]:
        names = self._layout.names
        columns = [map(cells.nested, self._columns(at)) for at in range(len(names))]
        return (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))

    def details(self) -> Iterable[Details]:
        return map(
            _details,
            self.read("id", cells.identifier),
            self.read("user_id", cells.identifier),
            self.read("created_at", cells.time),
            self.read("text", self.prose),
            self.read("source", app_name),
            self.read("retweet", cells.marks_retweet),
            self.read("screen_name", cells.word),
            self.read("user_name", self.prose),
            self.read("description", self.prose),
            self.read("urls", cells.word),
        )

    def geotags(self) -> tuple[Iterable[Point | None], Iterable[Place | None]]:
        roles = self._layout.roles
        points: list[Point | None] = [None] * self._count
        places: list[Place | None] = [None] * self._count
        if "lat" in roles:
            points = list(
                map(point, self.read("lat", cells.number), self.read("lon", cells.number))
            )
        if not any(role in roles for role in _GEOTAG_ROLES):
            return points, places
        corners = "lat" in roles and self._key("lat") == CORNER_COLUMN
        empty = {None, ""}
        for index, row in enumerate(zip(*map(self._cells, _GEOTAG_ROLES), strict=True)):
            try:
                if empty.issuperset(row):
                    continue
            except TypeError:  # a list or a mapping
                pass
            points[index], places[index] = self._geotag(points[index], corners, *row)
        return points, places

    def _geotag(
        self, fix: Point | None, is_corner: bool, coordinates: Any, *place_cells: Any
    ) -> tuple[Point | None, Place | None]:
        fix = fix or self._paired(coordinates)
        place = _flat_place(*place_cells[:-1])
        objects = {"coordinates": coordinates, "place": place_cells[0], "geo": place_cells[-1]}
        if any(map(cells.is_object, objects.values())):
            record = {key: cells.nested(cell) for key, cell in objects.items()}
            tagged = read_post(record)
            if tagged.place:
                return tagged.point or (None if is_corner else fix), tagged.place
            fix = fix or tagged.point
            is_corner = is_corner or "longitude" in mapping(record["coordinates"])
        return _cornered(fix, place) if is_corner and fix and place else (fix, place)

    def _paired(self, cell: Any) -> Point | None:
        pair = cells.point_pair(cell)
        if pair is None:
            return None
        if self._layout.order is None:
            raise ambiguous_order(self._layout.names[self._layout.roles["coordinates"]], cell)
        return point(*pair) if self._layout.order == LAT_FIRST else point(*reversed(pair))

    def _key(self, role: str) -> str:
        return plain_name(self._layout.names[self._layout.roles[role]])


def _flat_place(
    full_name: Any, name: Any, kind: Any, code: Any, country: Any, box: Any
) -> Place | None:
    full_name, name, country = map(_place_name, (full_name, name, country))
    box = cells.box(box) if box is not None else None
    # R writes NA for all that is missing; Namibia's code never comes with the name NA.
    code = cells.word(code) if full_name or name or country or box or code != "NA" else ""
    if not (full_name or name or code or country or box):
        return None
    name = name or full_name.rpartition(",")[0] or full_name
    return Place(_place_name(kind), name, full_name, code, country, box)


def _place_name(cell: Any) -> str:
    if not isinstance(cell, str) or cells.is_missing(cell) or cells.is_object(cell):
        return ""
    return cell.strip()


def _cornered(spot: Point, place: Place) -> tuple[Point | None, Place | None]:
    return snscrape.geotag(
        {"latitude": spot[0], "longitude": spot[1]},
        {
            "type": place.kind,
            "name": place.name,
            "fullName": place.full_name,
            "countryCode": place.countrycode,
            "country": place.country,
        },
    )


def _offset(cell: Any) -> int | None:
    return whole_number(cells.number(cell))


def _details(
    post_id: str,
    user_id: str,
    created_at: str,
    text: str,
    source: str,
    is_retweet: bool,
    screen_name: str,
    user_name: str,
    description: str,
    urls: str,
) -> Details:
    is_retweet = is_retweet or text.startswith("RT @")
    return Details(
        post_id,
        user_id or screen_name,
        created_at,
        "" if is_retweet else unescaped(text),
        source,
        is_retweet,
        screen_name,
        user_name,
        description,
        tuple(_MENTION.findall(text)),
        tuple(_URL.findall(urls or text)),
    )
