"""Finds out what each column of a table holds."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple
from unicodedata import normalize

from carmen2.errors import InputError, OptionError
from carmen2.posts import cells
from carmen2.posts.values import identifier, is_opaque, number, point

LAT_FIRST, LON_FIRST = cells.LAT_FIRST, cells.LON_FIRST

_USUAL = {
    # Evidence.
    "profile": "user_location_location user_location author_location author_user_location "
    "tweet_location profile_location from_user_location user_reported_location "
    "actor_location_display_name location",
    "lat": "lat latitude geo_lat geo_latitude tweet_lat tweet_latitude coordinates_latitude "
    "coordinates_lat location_lat",
    "lon": "lon lng long longitude geo_lon geo_lng geo_long geo_longitude tweet_lon tweet_lng "
    "tweet_longitude coordinates_longitude coordinates_lon coordinates_lng location_lon "
    "location_lng",
    "coordinates": "geo_coordinates_coordinates coordinates_coordinates coords_coords geo_coords "
    "tweet_coord lat_lon latlon lat_lng latlng lat_long latlong lon_lat lonlat lng_lat lnglat "
    "long_lat longlat coordinates geo_coordinates coords",
    "place": "place_full_name geo_full_name geo_place_full_name place",
    "place_name": "place_name geo_name geo_place_name",
    "place_type": "place_type place_place_type geo_place_type geo_place_place_type",
    "place_countrycode": "place_country_code geo_country_code geo_place_country_code",
    "place_country": "place_country geo_country geo_place_country",
    "place_box": "geo_geo_bbox place_geo_bbox geo_place_geo_bbox place_bounding_box_coordinates "
    "place_bounding_box place_coordinates bbox_coords",
    "geo": "geo",
    # Hints. A bare "timezone" is left out: twint writes the scraper's own zone there.
    "lang": "lang language tweet_lang tweet_language twitter_lang language_guess",
    "user_lang": "user_lang user_language account_lang account_language from_user_lang",
    "time_zone": "user_time_zone user_timezone from_user_timezone time_zone",
    "utc_offset": "user_utc_offset from_user_utcoffset utc_offset",
    # Details.
    "id": "id_str tweet_id tweetid status_id imported_id rest_id id uri",
    "user_id": "user_id_str user_rest_id user_id userid author_id from_user_id_str from_user_id "
    "author_did user_did did user author",
    "created_at": "created_at tweet_created tweet_created_at tweet_time unix_timestamp "
    "timestamp_utc tweet_date_utc relationship_date_utc tweet_date "
    "datetime date_time date timestamp created",
    "date_offset": "",
    "text": "full_text text tweet_text raw_content content tweet body",
    "source": "source_label source_name source tweet_client_name status_source",
    "retweet": "is_retweet retweet_id retweeted_id retweeted_status_id retweeted_status "
    "referenced_tweets_retweeted_id tweet_type referenced_tweets referenced_posts",
    "screen_name": "user_screen_name author_username author_user_name user_username screen_name "
    "username from_user from_user_name user_handle author_handle handle login user author",
    "user_name": "user_name author_name user_displayname author_fullname from_user_realname "
    "display_name name",
    "description": "user_description author_description user_profile_description "
    "from_user_description user_bio author_bio description raw_description bio",
    "urls": "urls entities_urls urls_expanded_url urls_in_tweet links",
}

#: For each role that a column can have, its usual names, the most telling first.
USUAL_NAMES = {role: tuple(names.split()) for role, names in _USUAL.items()}

POINT_ROLES = ("lat", "lon", "coordinates")
PLACE_ROLES = (
    "place",
    "place_name",
    "place_type",
    "place_countrycode",
    "place_country",
    "place_box",
    "geo",
)
EVIDENCE_ROLES = ("profile", *POINT_ROLES, *PLACE_ROLES)
HINT_ROLES = ("lang", "user_lang", "time_zone", "utc_offset")

#: Where one of these columns holds objects, each row is a whole tweet.
AUTHOR_COLUMNS = ("user", "author", "author_user", "actor", "account", "legacy")
# These may hold an id or a handle.
_OPEN_NAMES = ("user", "author")
_BARE_HANDLES = ("screen_name", "username", "user_name", "login", "handle", "vertex")

#: The names that settle which way round a pair is written.
PAIR_ORDERS = {
    "geo_coordinates_coordinates": LON_FIRST,
    "coordinates_coordinates": LON_FIRST,
    "coords_coords": LON_FIRST,
    "geo_coords": LAT_FIRST,
    "tweet_coord": LAT_FIRST,
    **{name: LAT_FIRST for name in USUAL_NAMES["coordinates"] if name.startswith("lat")},
    **{name: LON_FIRST for name in USUAL_NAMES["coordinates"] if name.startswith(("lon", "lng"))},
}


class Collector(NamedTuple):
    """A tool whose tables differ from what their names suggest."""

    marks: str  # the columns that show a table to be its own
    roles: Mapping[str, str] = {}  # the column of a role; "" leaves the role out
    order: str | None = None  # of the pairs in its coordinates column


#: To add a collector, give its names their roles above, and it a row here if that is not enough.
COLLECTORS = {
    # twarc's json2csv has the same columns.
    "Hydrator": Collector(
        "coordinates tweet_url user_screen_name user_default_profile_image", order=LON_FIRST
    ),
    # Its lat_lng() fills two columns with the middle of the Place's box where there is no fix.
    "rtweet": Collector("coords_coords bbox_coords", {"lat": "", "lon": ""}),
    "TAGS": Collector("from_user geo_coordinates", order=LAT_FIRST),
    # Its geo and near are what was searched for.
    "twint": Collector("tweet near", {"geo": "", "date_offset": "timezone"}),
    # Its ID is the number of the row.
    "NodeXL edges": Collector(
        "vertex_1 vertex_2", {"id": "imported_id", "screen_name": "vertex_1"}
    ),
    "NodeXL vertices": Collector("vertex location", {"id": "", "screen_name": "vertex"}),
}


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", normalize("NFKC", name))
    key = re.sub(r"[\W_]+", "_", words).strip("_").lower()
    # As pandas flattens GraphQL, and as people give a unit.
    key = re.sub(r"^core_user_results_result_(?:legacy_|core_)?", "user_", key)
    return re.sub(r"^legacy_|_deg(?:rees)?$", "", key)


def plain_name(name: object) -> str:
    """Spell ``User Location``, ``userLocation`` and ``user.location`` as ``user_location``."""
    return _plain(str(name)[:200])


_ROLE_OF_NAME = {name: role for role, names in USUAL_NAMES.items() for name in names}


def role_of(name: object) -> str | None:
    """Return the role that a column of this name usually has."""
    return _ROLE_OF_NAME.get(plain_name(name))


def names_evidence(names: Iterable[object], or_text: bool = False) -> bool:
    """Tell whether any of these columns is one of evidence."""
    roles = (*EVIDENCE_ROLES, "text", "description") if or_text else EVIDENCE_ROLES
    return any(role_of(name) in roles for name in names)


def lists_users_by_profile(names: Sequence[str]) -> bool:
    """Tell whether these columns are a user's, with no evidence but a ``location``."""
    roles = {role: name for name in names if (role := role_of(name))}
    evidence = {name for name in names if role_of(name) in EVIDENCE_ROLES}
    keys = list(map(plain_name, roles.values()))
    return evidence <= {"location"} and _lists_users(dict(zip(roles, count())), keys)


#: Gives the cells of the column at a position.
Columns = Callable[[int], Sequence[Any]]

# One or two points off the globe are dirty data; this many, and one in ten, are a habit.
_ENOUGH_SWAPPED = 5
_NAMES_SHOWN = 40


class Layout(NamedTuple):
    """Where a table keeps its evidence."""

    names: tuple[Any, ...]
    roles: Mapping[str, int]
    order: str | None = None  # of the pairs in the coordinates column, if it is known
    whole_tweets: bool = False  # the columns are a tweet's keys, and hold its objects
    has_tweet_column: bool = False  # as twint has, whose place is a point

    @property
    def has_evidence(self) -> bool:
        return self.whole_tweets or not self.roles.keys().isdisjoint(EVIDENCE_ROLES)

    def key(self, role: str) -> str:
        """Return the plain name of a role's column, or "" if it has none."""
        return plain_name(self.names[self.roles[role]]) if role in self.roles else ""


class NoEvidenceError(InputError):
    """No column of a table could locate a row."""

    kind = "it has no location column"

    def __init__(self, names: Sequence[Any] | str) -> None:
        super().__init__(
            names
            if isinstance(names, str)
            else f"no location column among {_listed(names)}; expected a header with names such as "
            "user_location, location, lat and lon, coordinates or place. Name others with "
            "--profile-column, --lat-column and --lon-column, or --column text=NAME "
            "(profile=, lat=, lon= and text= in Python)"
        )


def find_layout(
    names: Sequence[Any],
    sample: Columns,
    chosen: Mapping[str, Any],
    order: str | None = None,
    *,
    recognise: bool = True,
) -> Layout:
    """Lay out a frame, or raise InputError if it has no evidence that can be read.

    A frame's result has no place to count unreadable cells, so a whole column of them is refused.
    """
    layout = assign_roles(names, sample, chosen, order, recognise=recognise)
    if not (layout.has_evidence or chosen.get("text") or chosen.get("description")):
        raise NoEvidenceError(names)
    for role in layout.roles.keys() & POINT_ROLES:
        at = layout.roles[role]
        _check_readable(names[at], sample(at), role)
    return layout


def assign_roles(
    names: Sequence[Any],
    sample: Columns,
    chosen: Mapping[str, Any],
    order: str | None = None,
    *,
    recognise: bool = True,
) -> Layout:
    """Give columns their roles: those `chosen` by name, and the rest by their usual names.

    A role chosen as "" is left out. `sample` gives some of a column's first cells.
    """
    if order not in (None, LAT_FIRST, LON_FIRST):
        raise OptionError(f'the coordinate order is "{LAT_FIRST}" or "{LON_FIRST}", not {order!r}')
    names = tuple(names)
    keys, collector, authors = _header_of(*names)
    roles = {role: _position(role, name, names) for role, name in chosen.items() if name != ""}
    if recognise:
        if authors and chosen.keys().isdisjoint(EVIDENCE_ROLES) and _holds_objects(authors, sample):
            return Layout(names, {}, whole_tweets=True)
        usual = dict(_usual_roles(keys, frozenset(chosen), frozenset(roles.items())))
        if "user_id" in usual and keys[usual["user_id"]] in _OPEN_NAMES:
            ids = map(identifier, sample(usual["user_id"]))
            if not all(map(is_opaque, filter(None, ids))):
                del usual["user_id"]
        roles = usual | roles
    if ("lat" in roles) != ("lon" in roles):
        if chosen.get("lat", "") != "" or chosen.get("lon", "") != "":
            raise OptionError("a latitude and a longitude column are needed together")
        roles = {role: at for role, at in roles.items() if role not in ("lat", "lon")}
    if "lat" in roles:
        _check_not_swapped(names, roles["lat"], roles["lon"], sample)
    if "geo" in roles and not all(map(cells.is_object, _present(sample(roles["geo"])))):
        del roles["geo"]
    if "coordinates" in roles:
        at = roles["coordinates"]
        order = order or PAIR_ORDERS.get(keys[at]) or collector.order or _pair_order(sample(at))
        if order is None and "lat" not in roles:
            for cell in filter(cells.is_point_pair, sample(at)):
                if not cells.order_written(cell):
                    raise ambiguous_order(names[at], cell)
    return Layout(names, roles, order, False, "tweet" in keys)


def ambiguous_order(name: Any, cell: Any) -> InputError:
    """Return the error for a pair that could be either way round."""
    return InputError(
        f"column {name!r} holds {cell!r}, and nothing shows whether the latitude or the longitude "
        f"comes first; say which with --coordinate-order {LAT_FIRST} or {LON_FIRST} "
        "(coordinate_order= in Python)",
        "nothing shows the order of its coordinates",
    )


def _position(role: str, name: Any, names: Sequence[Any]) -> int:
    if role not in USUAL_NAMES:
        raise OptionError(f'no column has the role "{role}"; roles are {", ".join(USUAL_NAMES)}')
    found = [at for at, each in enumerate(names) if each == name] or [
        at for at, each in enumerate(names) if plain_name(each) == plain_name(name) != ""
    ]
    if len(found) != 1:
        how_many = "several columns are" if found else "no column is"
        raise InputError(f"{how_many} named {name!r}; the columns are {_listed(names)}")
    return found[0]


def _listed(names: Sequence[Any]) -> str:
    shown = ", ".join(repr(str(name)[:40]) for name in names[:_NAMES_SHOWN])
    return shown + ", ..." * (len(names) > _NAMES_SHOWN)


@lru_cache(maxsize=256, typed=True)
def _header_of(*names: Any) -> tuple[tuple[str, ...], Collector, list[int]]:
    """Return the plain names, the collector and where authors may be. Flat records ask often."""
    keys = tuple(map(plain_name, names))
    return keys, _collector_of(keys), [at for at, key in enumerate(keys) if key in AUTHOR_COLUMNS]


def _collector_of(keys: tuple[str, ...]) -> Collector:
    fitting = (each for each in COLLECTORS.values() if set(each.marks.split()) <= set(keys))
    return next(fitting, Collector(""))


@lru_cache(maxsize=256)
def _usual_roles(
    keys: tuple[str, ...], chosen: frozenset[str], named: frozenset[tuple[str, int]]
) -> Mapping[str, int]:
    """Find the roles that were not `chosen`, among the columns that were not `named` for one."""
    taken = dict(named)
    free = {key: at for at, key in reversed(list(enumerate(keys))) if at not in taken.values()}
    # Whichever kind of coordinates was chosen, a column of the other kind must not overrule it.
    skipped = {*chosen}
    if "coordinates" in taken:
        skipped |= {"lat", "lon"}
    if "lat" in taken:
        skipped.add("coordinates")
    usual_names = dict(USUAL_NAMES)
    if "place_full_name" in free:  # only then are these the Place's
        usual_names["place_countrycode"] += ("country_code",)
        usual_names["place_country"] += ("country",)
    if "user_name" in free and "name" in free:  # only then is it the handle
        usual_names["screen_name"] += ("user_name",)
        usual_names["user_name"] = ("name",)
    usual_names |= {role: (name,) for role, name in _collector_of(keys).roles.items()}
    roles = {}
    for role, usual in usual_names.items():
        key = next((key for key in usual if key and key in free), None)
        if key and role not in skipped:
            if role in EVIDENCE_ROLES and keys.count(key) > 1:
                raise InputError(f"several columns are named {key!r}; rename all but one")
            roles[role] = free[key]
    return _as_users(roles) if _lists_users(roles, keys) else roles


def _holds_objects(columns: Sequence[int], sample: Columns) -> bool:
    first_cells = (cell for at in columns for cell in _present(sample(at))[:1])
    return any(hasattr(cells.nested(cell), "keys") for cell in first_cells)


def _lists_users(roles: Mapping[str, int], keys: Sequence[str]) -> bool:
    """A table of users has bare names, such as id, username and location, and no text."""
    if not roles.keys().isdisjoint(("text", "source", "retweet", "coordinates", *PLACE_ROLES)):
        return False
    names = {role: keys[at] for role, at in roles.items()}
    if names.get("id", "id") not in ("id", "id_str", "rest_id") or "user_id" in names:
        return False
    is_bare = names.get("profile") == "location" or names.keys().isdisjoint(("profile", "lat"))
    return is_bare and (
        names.get("screen_name") in _BARE_HANDLES or {"user_name", "description"} <= names.keys()
    )


def _as_users(roles: Mapping[str, int]) -> dict[str, int]:
    """In a table of users, the id, the language and the time are the account's."""
    renamed = {"id": "user_id", "lang": "user_lang"}
    return {renamed.get(role, role): at for role, at in roles.items() if role != "created_at"}


def _present(column: Sequence[Any]) -> list[Any]:
    return [cell for cell in column if not cells.is_missing(cell)]


def _check_readable(name: Any, column: Sequence[Any], role: str) -> None:
    """One bad cell is no evidence, but a column of them is a notation that we do not read."""
    written = [cell for cell in _present(column) if isinstance(cell, str)]
    if not any(character.isdigit() for cell in written for character in cell[:40]):
        return
    if role == "coordinates":
        is_read = any(cells.is_object(cell) or cells.pair(cell) for cell in column)
    else:
        is_read = not all(map(math.isnan, map(number, column)))
    if not is_read:
        raise InputError(f"column {name!r} holds {written[0][:40]!r}, not decimal degrees")


def _check_not_swapped(names: Sequence[Any], lat: int, lon: int, sample: Columns) -> None:
    if len(latitudes := sample(lat)) < _ENOUGH_SWAPPED:
        return
    pairs = list(zip(map(number, latitudes), map(number, sample(lon)), strict=True))
    straight, swapped = _orders_proven(pairs)
    points = sum(point(east, north) is not None for north, east in pairs)
    if not straight and swapped >= max(_ENOUGH_SWAPPED, points / 10):
        raise InputError(
            f"columns {names[lat]!r} and {names[lon]!r} seem swapped: {swapped} latitudes are "
            "beyond 90 degrees and no longitude is; name them the other way round",
            "its latitudes and longitudes seem swapped",
        )


def _pair_order(column: Sequence[Any]) -> str | None:
    lat_first, lon_first = _orders_proven(filter(None, map(cells.pair, column)))
    if bool(lat_first) == bool(lon_first):
        return None
    return LAT_FIRST if lat_first else LON_FIRST


def _orders_proven(pairs: Iterable[tuple[float, float]]) -> tuple[int, int]:
    """Count the pairs that are on the globe only latitude first, and only longitude first."""
    fits = [(point(a, b) is not None, point(b, a) is not None) for a, b in pairs]
    return fits.count((True, False)), fits.count((False, True))
