"""What a file reader must know of a record beside its evidence."""

from __future__ import annotations

from typing import Any

from carmen2.posts.reading import is_user, page_entries, page_key
from carmen2.posts.values import Record, mapping

#: The messages that streams mix in with tweets.
NOTICE_KEYS = (
    "delete",
    "limit",
    "scrub_geo",
    "status_withheld",
    "user_withheld",
    "warning",
    "disconnect",
)
#: Where a result may go, in order of preference.
RESULT_KEYS = ("location", "carmen_location")
EVIDENCE_KEY = "carmen_evidence"
EXPECTED_FIELDS = (
    "user.location, place or coordinates (API v1.1, snscrape), geo or a location under author or "
    "includes.users (API v2), actor (GNIP), account.fields (Mastodon), or a user object's location"
)

_NOTICES = frozenset(NOTICE_KEYS)
_EMPTY_RESPONSE = frozenset(("errors", "meta"))
_ADDED_BY_COLLECTORS = frozenset(("_id", "__twarc", "timestamp_ms"))
_GEOTAG = frozenset(("place", "coordinates", "geo"))
_POST_KEYS = _GEOTAG | {
    *("user", "author", "author_id", "actor", "account", "acct", "screen_name", "username"),
    *("data", "statuses", "results", "lang", *RESULT_KEYS, EVIDENCE_KEY),
}


def is_notice(record: Record) -> bool:
    """Tell whether a record is a known message of the API, and not a post."""
    if not _NOTICES.isdisjoint(record):
        return _POST_KEYS.isdisjoint(record)
    if "verb" in record:  # GNIP's deletions and the like
        return "actor" in record and record["verb"] not in ("post", "share")
    if "errors" in record or "meta" in record:
        return record.keys() - _ADDED_BY_COLLECTORS <= _EMPTY_RESPONSE
    return False


def is_unknown_notice(record: Record) -> bool:
    """Tell whether a record is shaped like a notice: one strange key, which holds no post."""
    if not _POST_KEYS.isdisjoint(record):
        return False
    keys = record.keys() - _ADDED_BY_COLLECTORS
    held = record[keys.pop()] if len(keys) == 1 else None
    return isinstance(held, dict) and _POST_KEYS.isdisjoint(held)


def has_location_field(record: Record) -> bool:
    """Tell whether a record has a field that could locate it, even an empty one."""
    if key := page_key(record):
        users = mapping(record.get("includes")).get("users")
        return any(map(has_location_field, map(mapping, page_entries(record, key)))) or (
            isinstance(users, list) and any("location" in mapping(user) for user in users)
        )
    return (
        not _GEOTAG.isdisjoint(record)
        or "location" in mapping(record.get("user"))
        or "location" in mapping(record.get("author"))
        or "preferredUsername" in mapping(record.get("actor"))
        or "location" in mapping(record.get("actor"))
        or "fields" in mapping(record.get("account"))
        or ("acct" in record and "fields" in record)
        or ("location" in record and ("actor" in record or is_user(record)))
    )


def is_result(value: Any) -> bool:
    """Tell a location that carmen2 or Carmen wrote from a record's own."""
    return isinstance(value, dict) and "resolution_method" in value
