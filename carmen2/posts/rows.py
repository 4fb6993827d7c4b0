"""The rows of a table as posts. It works column by column, so an absent column costs nothing."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import compress, repeat
from typing import Any, TypeVar

from carmen2.posts import cells
from carmen2.posts.columns import (
    AUTHOR_COLUMNS,
    LAT_FIRST,
    PLACE_ROLES,
    Columns,
    Layout,
    ambiguous_order,
    plain_name,
)
from carmen2.posts.post import (
    COORDINATES,
    DATE,
    PLACE,
    PROFILE,
    WHO_AND_WHEN,
    Box,
    Details,
    Place,
    Point,
    Post,
    Wanted,
)
from carmen2.posts.times import utc_time
from carmen2.posts.v1 import Unread, named_place, read_geotag, with_corner
from carmen2.posts.values import (
    app_name,
    dig,
    is_missing,
    is_no_point,
    point,
    profile_text,
    unescaped,
    user_keys,
    utc_offset,
)

Value = TypeVar("Value")

_MENTION = re.compile(r"@(?<!\w@)(\w+)")
_URL = re.compile(r"https?://[^\s\"',|\]]+")
_LOCAL_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")
_OFFSET = re.compile(r"([+-]?)(\d{1,4})")
_COSTLY_ROLES = ("text", "source", "retweet", "user_name", "description", "urls")
#: These roles bear the names of a tweet's keys, and their cells may hold its objects.
_OBJECT_ROLES = ("coordinates", "place", "geo")
_FLAT_PLACE_ROLES = tuple(role for role in PLACE_ROLES if role != "geo")
_TEXT_TYPES = frozenset((str, type(None)))

# Skips the argument handling of a named tuple.
_new_post: Callable[[Any], Post] = partial(tuple.__new__, Post)
_new_details: Callable[[Any], Details] = partial(tuple.__new__, Details)


def read_cells(
    layout: Layout, columns: Columns, count: int, details: Wanted = False, raw: bool = False
) -> list[Post]:
    """Read `count` rows of plain cells. A plug-in's raw tweet is the row, by column name."""
    if details == WHO_AND_WHEN:
        roles = {role: at for role, at in layout.roles.items() if role not in _COSTLY_ROLES}
        layout = layout._replace(roles=roles)
    table = _Table(layout, columns, count)
    points, places = table.geotags()
    fields = zip(
        table.profiles(),
        table.words("lang"),
        table.words("user_lang"),
        table.words("time_zone"),
        table.read("utc_offset", utc_offset),
        points,
        places,
        table.details() if details else repeat(None, count),
        records(layout, columns) if raw else repeat(None, count),
        table.unread,
        strict=True,
    )
    return list(map(_new_post, fields))


def records(layout: Layout, columns: Columns) -> Iterator[dict[str, Any]]:
    """Yield each row as a record, with the objects that its cells spell."""
    names = [
        key if layout.whole_tweets and (key := plain_name(name)) in AUTHOR_COLUMNS else name
        for name in layout.names
    ]
    nested = [map(cells.nested, columns(at)) for at in range(len(names))]
    return (dict(zip(names, row, strict=True)) for row in zip(*nested, strict=True))


class _Table:
    def __init__(self, layout: Layout, columns: Columns, count: int) -> None:
        self._layout = layout
        self._columns = columns
        self._count = count
        is_twarc = layout.key("profile") == "author_location"
        self._prose = cells.twarc_prose if is_twarc else cells.prose
        #: For each row, the fields that make no sense.
        self.unread: list[Unread] = [()] * count

    def read(self, role: str, parse: Callable[[Any], Value]) -> Iterable[Value]:
        if (at := self._layout.roles.get(role)) is not None:
            return map(parse, self._columns(at))
        return repeat(parse(None), self._count)

    def words(self, role: str) -> Iterable[str]:
        if (at := self._layout.roles.get(role)) is not None:
            return cells.words(self._columns(at))
        return repeat("", self._count)

    def profiles(self) -> Sequence[str]:
        written = self._cells("profile")
        profiles = list(map(self._prose, written))
        if not _is_text(written):
            for row, cell in enumerate(written):
                if not isinstance(cell, str):
                    if (text := profile_text(cell)) is None:
                        self.unread[row] += ((PROFILE, cell),)
                    profiles[row] = text or ""
        return profiles

    def details(self) -> Iterable[Details]:
        return map(
            _details,
            cells.identifiers(self._cells("id")),
            cells.identifiers(self._cells("user_id")),
            self._times(),
            self.read("text", self._prose),
            self.read("source", app_name),
            self.read("retweet", cells.marks_retweet),
            self.read("screen_name", _handle),
            self.read("user_name", self._prose),
            self.read("description", self._prose),
            self.words("urls"),
        )

    def geotags(self) -> tuple[list[Point | None], list[Place | None]]:
        points, places = self._points(), self._places()
        roles = self._layout.roles
        if not roles.keys().isdisjoint(_OBJECT_ROLES):
            columns = {role: self._cells(role) for role in _OBJECT_ROLES if role in roles}
            filled = ((row, each[row]) for each in columns.values() for row in _filled(each))
            for row in {row for row, cell in filled if cells.is_object(cell)}:
                tweet = {key: cells.nested(each[row]) for key, each in columns.items()}
                fix, place = self._read_objects(row, tweet, places[row])
                points[row], places[row] = points[row] or fix, place
        for row in self._corners() if any(points) and any(places) else ():
            if (spot := points[row]) and (place := places[row]):
                points[row], places[row] = None, with_corner(place, spot)
        return points, places

    def _read_objects(
        self, row: int, tweet: dict[str, Any], flat: Place | None
    ) -> tuple[Point | None, Place | None]:
        if self._layout.has_tweet_column and dig(tweet, "place", "type") == "Point":
            tweet = {"geo": tweet["place"]}  # twint's fix, with the latitude first
        fix, place, unread = read_geotag({k: v for k, v in tweet.items() if cells.is_object(v)})
        self.unread[row] += unread
        if fix and flat and not place and dig(tweet, "coordinates", "longitude") is not None:
            return None, with_corner(flat, fix)
        return fix, place or flat

    def _corners(self) -> Iterable[int]:
        """List the rows whose point, if it stands beside a Place, may come from its box."""
        if self._layout.key("lat") == "coordinates_latitude":  # snscrape's, once flattened
            return range(self._count)
        if (self._layout.key("coordinates"), self._layout.key("place_name")) == _FOURCAT:
            # 4CAT puts a space into a true fix, and none into what it made from a box.
            written = enumerate(self._cells("coordinates"))
            return [row for row, cell in written if " " not in cells.word(cell)]
        return ()

    def _points(self) -> list[Point | None]:
        points: list[Point | None] = [None] * self._count
        if "lat" in self._layout.roles:
            norths, easts = self._cells("lat"), self._cells("lon")
            for row in {*_filled(norths), *_filled(easts)}:
                pair = norths[row], easts[row]
                points[row] = fix = point(*pair)
                if not (fix or is_no_point(pair)):
                    self.unread[row] += ((COORDINATES, pair),)
        if "coordinates" in self._layout.roles:
            written = self._cells("coordinates")
            for row in _filled(written):
                if not (points[row] or cells.is_object(written[row])):
                    points[row] = self._paired(row, written[row])
        return points

    def _paired(self, row: int, cell: Any) -> Point | None:
        pair, order = cells.pair(cell), cells.order_written(cell) or self._layout.order
        if order is None and cells.is_point_pair(cell):
            raise ambiguous_order(self._layout.names[self._layout.roles["coordinates"]], cell)
        fix = pair and (point(*pair) if order == LAT_FIRST else point(pair[1], pair[0]))
        if not (fix or pair == (0, 0) or cells.is_missing(cell) or self.unread[row]):
            self.unread[row] += ((COORDINATES, cell),)
        return fix

    def _places(self) -> list[Place | None]:
        layout = self._layout
        places: list[Place | None] = [None] * self._count
        columns = {role: self._cells(role) for role in _FLAT_PLACE_ROLES if role in layout.roles}
        rows = list(set().union(*map(_filled, columns.values())))
        if not rows:
            return places

        def read(role: str, parse: Callable[[Any], Value]) -> Iterable[Value]:
            if role in columns:
                return map(parse, map(columns[role].__getitem__, rows))
            return repeat(parse(None))

        found = map(
            _flat_place,
            read("place", _place_name),
            read("place_name", _place_name),
            read("place_type", _place_name),
            read("place_countrycode", cells.word),
            read("place_country", _place_name),
            read("place_box", _BOX_READERS.get(layout.key("place_box"), cells.box)),
        )
        for row, place in zip(rows, found, strict=True):
            places[row] = place
        if (
            layout.key("place_country") == "country"
            or layout.key("place_countrycode") == "country_code"
        ):
            # Without a Place beside it, such a column holds someone's label.
            places = [place if place and (place.name or place.box) else None for place in places]
        if "place_box" in columns:
            boxes = columns["place_box"]
            for row in _filled(boxes):
                if not (places[row] or cells.is_missing(boxes[row])):
                    self.unread[row] += ((PLACE, boxes[row]),)
        return places

    def _times(self) -> Iterable[str]:
        if "created_at" not in self._layout.roles:
            return repeat("", self._count)
        written = self._cells("created_at")
        if "date_offset" in self._layout.roles:
            written = list(map(_with_offset, written, self._cells("date_offset")))
        times = list(map(utc_time, written))
        if "" in times:
            for row, cell in enumerate(written):
                if not (times[row] or cells.is_missing(cell)):
                    self.unread[row] += ((DATE, cell),)
        return times

    def _cells(self, role: str) -> Sequence[Any]:
        at = self._layout.roles.get(role)
        return [None] * self._count if at is None else self._columns(at)


_FOURCAT = ("long_lat", "place_name")
_BOX_READERS: Mapping[str, Callable[[Any], Box | None]] = {"bbox_coords": cells.rtweet_box}


def _is_text(column: Sequence[Any]) -> bool:
    return _TEXT_TYPES.issuperset(map(type, column))


def _filled(column: Sequence[Any]) -> Iterable[int]:
    """List the rows whose cell is neither None nor "". Most tweets have no geotag."""
    if _is_text(column):
        return compress(range(len(column)), column)
    return [row for row, cell in enumerate(column) if not _is_empty(cell)]


def _is_empty(cell: Any) -> bool:
    return cell is None or (type(cell) is str and not cell)


def _with_offset(time: Any, offset: Any) -> Any:
    """Replace the name of a zone, which twint takes from the system in the system's language."""
    local = _LOCAL_TIME.match(time) if isinstance(time, str) else None
    # pandas makes +0100 the number 100.
    if local and (zone := _OFFSET.fullmatch(str(offset).removesuffix(".0"))):
        return f"{local[0]}{zone[1] or '+'}{zone[2]:0>4}"
    return time


def _flat_place(
    full_name: str, name: str, kind: str, code: str, country: str, box: Box | None
) -> Place | None:
    # R writes NA for all that is missing, whereas a Place in Namibia has a name.
    if not (full_name or name or country or box or code not in ("", "NA", "nan", "None")):
        return None
    if not (full_name and name):  # 4CAT and minet call the full name place_name
        name, full_name = named_place(full_name or name)[1:3]
    return Place(kind, name, full_name, code, country, box)


def _place_name(cell: Any) -> str:
    if not (isinstance(cell, str) and cell) or cells.is_object(cell):
        return ""
    return "" if len(cell) < 9 and cell != "Nan" and is_missing(cell) else cell.strip()


def _handle(cell: Any) -> str:
    return cells.word(cell).removeprefix("@")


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
    user_id, screen_name = user_keys(user_id, screen_name)
    return _new_details(
        (
            post_id,
            user_id,
            created_at,
            "" if is_retweet else unescaped(text),
            source,
            is_retweet,
            screen_name,
            user_name,
            description,
            tuple(_MENTION.findall(text)) if "@" in text else (),
            tuple(_URL.findall(urls or text)) if urls or "://" in text else (),
        )
    )
