"""The one table of JSON formats: it tells a record's format from its keys, and reads it.

To add a format, write a module and give it a row. The module of a post has
``as_v1(record, details)``, which returns the tweet and the user in API v1.1's shape. It may list
the `FIELDS` that it reads, so that no others are decoded: those of the evidence, of who and when,
and of the other details. The module of a response has ``entries(record)``, and beside `FIELDS`
also ``response_fields`` and ``count_in``.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from carmen2.errors import InputError
from carmen2.posts.post import Post, Wanted
from carmen2.posts.v1 import read_tweet
from carmen2.posts.values import NOTHING, Entry, Path, Record, is_object, items, mapping, string

if TYPE_CHECKING:  # tables are slow to import, and a first answer does not wait for them
    from carmen2.posts.columns import Columns, Layout

#: Where a result may go, in order of preference.
RESULT_KEYS = ("location", "carmen_location")
EVIDENCE_KEY = "carmen_evidence"
EXPECTED_FIELDS = (
    "user.location, place or coordinates (API v1.1, snscrape), a location under author or "
    "includes.users (API v2, scrapers) or under core.user_results (GraphQL), actor (GNIP), "
    "account.fields (Mastodon), a user's location, or keys such as user_location, lat and lon. "
    "For Bluesky, add bio to the order of resolvers"
)


class Format(NamedTuple):
    """A kind of record. Its module is imported only when a record needs it."""

    module: str
    keys: str  # those by which it can fit; a._ stands for the object a, without its members
    fits: Callable[[Record], bool]
    is_response: bool = False

    def code(self) -> ModuleType:
        return _module(self.module)


@cache
def _module(name: str) -> ModuleType:
    return importlib.import_module(f"carmen2.posts.{name}")


#: With one of these, a record with a user is not of API v1.1.
_NOT_V1 = ("legacy._", "content", "rawContent")


def _has(record: Record, key: str, inner: str) -> bool:
    return key in record and inner in mapping(record[key])


def _is_v1(record: Record) -> bool:
    return (
        (type(user := record.get("user")) is dict or is_object(user))
        and "legacy" not in record
        and "content" not in record
        and "rawContent" not in record
    )


def _is_graphql(record: Record) -> bool:
    if "rest_id" in record:
        return "legacy" in record or "core" in record or "__typename" in record
    return is_object(record.get("legacy"))


def _is_bluesky(record: Record) -> bool:
    post = mapping(record["post"]) if "post" in record else record
    return "did" in record or _has(post, "author", "did")


def _is_scraped(record: Record) -> bool:
    if is_object(record.get("author")):
        return "createdAt" in record or _has(record, "author", "userName")
    return is_object(record.get("user_info"))


def _is_graphql_response(record: Record) -> bool:
    if "globalObjects" in record or "entryId" in record or "instructions" in record:
        return True
    # The data of a query holds nothing but an object or a list for each of its roots.
    data = record.get("data")
    if type(data) is not dict or not _WRAPPERS.keys().isdisjoint(data.keys() - {"users"}):
        return False
    return all(type(each) in (dict, list) for each in data.values()) and _holds_results(data)


def _holds_results(value: Any, depth: int = 0) -> bool:
    if type(value) is list:
        value = next(iter(value), None)
    if type(value) is not dict or depth > _DEEPEST:
        return False
    if "instructions" in value or "result" in value or "rest_id" in value:
        return True
    return any(_holds_results(each, depth + 1) for each in value.values())


def _is_user(record: Record) -> bool:
    has_counts = "followers_count" in record or "public_metrics" in record
    return (has_counts or "followersCount" in record) and _names_a_user(tuple(record))


@lru_cache(maxsize=256)
def _names_a_user(keys: tuple[str, ...]) -> bool:
    """A flat tweet has such counts too."""
    from carmen2.posts.columns import lists_users_by_profile

    return not {"screen_name", "username"}.isdisjoint(keys) and lists_users_by_profile(keys)


def _is_gnip(record: Record) -> bool:
    return is_object(record.get("actor")) and not _is_gnip_notice(record)


def _is_gnip_notice(record: Record) -> bool:
    return (
        "verb" in record and "actor" in record and string(record["verb"]) not in ("post", "share")
    )


V1 = Format("v1", "user._", _is_v1)
#: The first that fits a record is its format. A record that none fits is a row of a table.
FORMATS = (
    V1,
    Format("graphql", "rest_id legacy._ core._ __typename", _is_graphql),
    Format("snscrape", "user._", lambda record: is_object(record.get("user"))),
    Format("gnip", "actor._ verb", _is_gnip),
    Format("mastodon", "account._ acct", lambda r: "acct" in r or is_object(r.get("account"))),
    Format("bluesky", "did author.did post.author", _is_bluesky),
    Format("scrapers", "author.userName createdAt user_info._", _is_scraped),
    Format(
        "v2",
        "author._ author_user._",
        lambda record: is_object(record.get("author")) or is_object(record.get("author_user")),
    ),
    Format("v2", "includes._", lambda r: "includes" in r and "data" in r, is_response=True),
    Format("graphql", "globalObjects entryId instructions", _is_graphql_response, True),
    Format("users", "followers_count public_metrics._ followersCount", _is_user),
)

#: The keys under which searches, scrapers and stores hold a post or a list of them. Those marked
#: True can hold nothing else, even when what they hold has no field that we know.
_WRAPPERS = {
    **dict.fromkeys("data statuses results tweets".split(), True),
    **dict.fromkeys("doc _source json _data tweet post profile metadata value".split(), False),
    **dict.fromkeys("users followers following followings follows profiles actors".split(), False),
    **dict.fromkeys("posts feed timeline rows docs hits items result".split(), False),
}
_DEEPEST = 8


def format_of(record: Record) -> Format | None:
    """Return the first format that fits a record."""
    for each in FORMATS:
        if each.fits(record):
            return each
    return None


#: An entry of a record, with its format.
Found = tuple[Entry, Format | None]


def posts_within(record: Record, path: Path = ()) -> list[Found]:
    """Return the posts that a record holds: itself, unless it is a response or a wrapping."""
    form = format_of(record)
    if form and form.is_response:
        return [
            (Entry(path + inner, joined, raw), each if each and not each.is_response else None)
            for inner, joined, raw in form.code().entries(record)
            for each in [format_of(joined)]
        ]
    if form is None and len(path) < _DEEPEST:
        keys = [key for key in _WRAPPERS if key in record]
        if len(record) == 1 and _OWN_KEYS.isdisjoint(record):
            keys = list(record)
        for key in keys:
            if (found := _unwrapped(record, key, path)) is not None:
                return found
    return [(Entry(path, record, record), form)]


def _unwrapped(record: Record, key: str, path: Path) -> list[Found] | None:
    held = record[key]
    if is_object(held):
        found = posts_within(mapping(held), (*path, key))
    elif isinstance(held, list | tuple) or getattr(held, "ndim", 0) > 0:
        # A list of something else, such as ids, is known by its first few elements.
        elements = items(held)
        if elements and not any(map(is_object, elements[:9])):
            return None
        found = [
            each
            for position, element in enumerate(elements)
            for each in posts_within(mapping(element), (*path, key, position))
            if not is_notice(each[0].record)
        ]
    else:
        return None
    if any(form for _, form in found):
        return found
    from carmen2.posts.columns import names_evidence

    if names_evidence(tuple(record)):
        return None
    if _WRAPPERS.get(key) or (not found and key in _WRAPPERS):
        return found
    is_post = (names_evidence(tuple(entry.record), or_text=True) for entry, _ in found)
    return found if any(is_post) else None


class Posts(NamedTuple):
    """What was read from some entries."""

    posts: list[Post]
    has_location: bool  # whether any has a field that could locate it, even an empty one
    has_description: bool


def read_entries(
    found: list[Found],
    details: Wanted,
    raw: bool,
    columns: Mapping[str, str] | None = None,
    coordinate_order: str | None = None,
) -> Posts:
    """Read entries of any formats. `columns` and the order are for those that are flat rows."""
    posts: list[Any] = []
    has_location = has_description = False
    tables: dict[tuple[str, ...], list[int]] = {}
    for entry, form in found:
        if form is None:
            tables.setdefault(tuple(entry.record), []).append(len(posts))
            posts.append(None)
            continue
        tweet, user = _module(form.module).as_v1(entry.record, details)
        posts.append(read_tweet(tweet, user, details, entry.raw if raw else None))
        has_location = has_location or has_location_field(tweet, user)
        has_description = has_description or "description" in user
    for positions in tables.values():
        entries = [found[position][0] for position in positions]
        rows, layout = _read_flat(
            [each.record for each in entries], details, columns, coordinate_order
        )
        for position, entry, post in zip(positions, entries, rows, strict=True):
            posts[position] = post._replace(raw=entry.raw) if raw else post
        has_location = has_location or layout.has_evidence or bool(columns and columns.get("text"))
        has_description = has_description or "description" in layout.roles
    return Posts(posts, has_location, has_description)


def _read_flat(
    records: list[Record], details: Wanted, columns: Mapping[str, str] | None, order: str | None
) -> tuple[list[Post], Layout]:
    """Read records that have the same keys as the rows of a table."""
    from carmen2.posts.columns import POINT_ROLES, assign_roles, plain_name

    keys = {plain_name(key): key for key in reversed(list(records[0]))}
    names = list(keys.values())
    # A record may leave out its empty fields, so a name that is not there is no mistake.
    chosen = {role: name * (plain_name(name) in keys) for role, name in (columns or {}).items()}
    if "" in (chosen.get("lat"), chosen.get("lon")):
        chosen |= {"lat": "", "lon": ""}

    def cells(at: int) -> list[Any]:
        return [record[names[at]] for record in records]

    try:
        layout = assign_roles(names, cells, chosen, order)
    except InputError:
        if columns is not None:
            raise
        # A call on single records has no option to settle a doubt about coordinates with.
        layout = assign_roles(names, cells, dict.fromkeys(POINT_ROLES, ""))
    return read_rows(layout, cells, len(records), details=details), layout


def read_rows(
    layout: Layout, columns: Columns, count: int, *, details: Wanted = False, raw: bool = False
) -> list[Post]:
    """Read `count` rows of a table, which hold plain cells or the objects of whole tweets."""
    from carmen2.posts.rows import read_cells, records

    if layout.whole_tweets:
        return [read_post(row, details=details, raw=raw) for row in records(layout, columns)]
    return read_cells(layout, columns, count, details, raw)


def has_location_field(tweet: Record, user: Record) -> bool:
    """Tell whether a tweet in v1.1's shape has a field that could locate it, even an empty one."""
    return "location" in user or "place" in tweet or "coordinates" in tweet or "geo" in tweet


def read_post(record: Any, *, details: Wanted = False, raw: bool = False) -> Post:
    """Read one tweet or user of any format. What is missing or malformed is no evidence."""
    if type(record) is dict and type(user := record.get("user")) is dict and _is_v1(record):
        return read_tweet(record, user, details, record if raw else None)
    posts = read_posts(record, details=details, raw=raw)
    if len(posts) > 1:
        raise InputError(
            f"this is a page of {len(posts)} tweets; resolve_tweets([page]) gives a result for each"
        )
    return posts[0] if posts else read_tweet(NOTHING, NOTHING, details, record if raw else None)


def read_posts(record: Any, *, details: Wanted = False, raw: bool = False) -> list[Post]:
    """Read each tweet or user of a response, or the one post of any other record."""
    if type(record) is dict and type(user := record.get("user")) is dict and _is_v1(record):
        return [read_tweet(record, user, details, record if raw else None)]
    record = mapping(record)
    if not record or is_notice(record):
        return [read_tweet(NOTHING, NOTHING, details, record if raw else None)]
    return read_entries(posts_within(record), details, raw).posts


#: The messages that streams mix in with tweets, and the compliance events of API v2.
_NOTICES = frozenset(
    "delete limit scrub_geo status_withheld user_withheld warning disconnect withheld drop undrop "
    "tweet_edit user_delete user_undelete user_protect user_unprotect user_suspend user_unsuspend "
    "user_profile_modification".split()
)
_POST_KEYS = frozenset("id id_str text full_text lang data place coordinates geo location".split())
_OWN_KEYS = (_POST_KEYS | {*RESULT_KEYS, EVIDENCE_KEY}) - {"data"}
_ADDED_BY_COLLECTORS = frozenset(("_id", "__twarc", "timestamp_ms"))
_ERROR_KEYS = _ADDED_BY_COLLECTORS | set(
    "errors error meta title detail type status reason message code client_id connection_issue "
    "required_enrollment registration_url account_id product_name period scope".split()
)
_BLUESKY_RECORDS = ("app.bsky.feed.post", "app.bsky.actor.profile")


def is_notice(record: Record) -> bool:
    """Tell whether a record is a known message of an API, and not a post."""
    if not _NOTICES.isdisjoint(record):
        is_message = any(is_object(record[key]) for key in _NOTICES.intersection(record))
        return is_message and _POST_KEYS.isdisjoint(record) and format_of(record) is None
    if _is_gnip_notice(record):
        return True
    if "time_us" in record and "kind" in record:  # Bluesky's likes, follows and deletions
        commit = mapping(record.get("commit"))
        return "record" not in commit or commit.get("collection") not in _BLUESKY_RECORDS
    if "data" in record:
        if (data := record["data"]) is not None and data != {}:
            return type(data) is dict and len(data) == 1 and is_notice(data)
        record = {key: each for key, each in record.items() if key != "data"}
    is_error = not {"errors", "error", "meta", "detail"}.isdisjoint(record)
    return is_error and record.keys() <= _ERROR_KEYS


def is_unknown_notice(record: Record) -> bool:
    """Tell whether a record that holds no post is shaped like a notice: one key, with an object."""
    keys = record.keys() - _ADDED_BY_COLLECTORS
    if len(keys) != 1 or not keys.isdisjoint(_OWN_KEYS):
        return False
    return type(record[keys.pop()]) is dict


def is_result(value: Any) -> bool:
    """Tell a location that carmen2 or Carmen wrote from a record's own."""
    return isinstance(value, dict) and "resolution_method" in value


def marks_before(form: Format) -> list[str]:
    """List the dotted fields by which a record could have an earlier format of the table."""
    return " ".join(each.keys for each in FORMATS[: FORMATS.index(form)]).split()


def fields_read(form: Format, details: Wanted, above: tuple[str, ...] = ()) -> list[str] | None:
    """List the dotted fields that show a record to have this format, and all that is then read.

    `above` are the keys that lead to a response's first post. None says to decode it whole.
    """
    code = form.code()
    if not hasattr(code, "FIELDS"):
        return None
    wanted = " ".join(code.FIELDS[: 3 if details is True else 2 if details else 1]).split()
    marks = [*marks_before(form), *form.keys.split(), *_NOT_V1]
    fields = [*wanted, *RESULT_KEYS, EVIDENCE_KEY, *marks]
    if not form.is_response:
        return fields
    within = code.response_fields(fields, above)
    return within + marks if within else None
