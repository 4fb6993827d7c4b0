"""Tells a record's format from its keys, and reads it."""

from __future__ import annotations

from typing import Any

from carmen2.errors import InputError
from carmen2.posts import gnip, mastodon, v1, v2
from carmen2.posts.post import Post, Wanted
from carmen2.posts.values import Record, items, mapping

#: Where a response lists its tweets: API v2, the v1.1 search, and the premium and GNIP searches.
PAGE_KEYS = ("data", "statuses", "results")


def read_post(record: Any, *, details: Wanted = False, raw: bool = False) -> Post:
    """Read one tweet or user of any format. What is missing or malformed is no evidence."""
    if type(record) is dict and type(user := record.get("user")) is dict:
        return v1.read_tweet(record, user, details, record if raw else None)
    posts = read_posts(record, details=details, raw=raw)
    if len(posts) > 1:
        raise InputError(
            f"this is a page of {len(posts)} tweets; resolve_tweets([page]) gives a result for each"
        )
    return posts[0] if posts else _read_single({}, details, record if raw else None)


def read_posts(record: Any, *, details: Wanted = False, raw: bool = False) -> list[Post]:
    """Read each tweet of a page, or the one post of any other record."""
    if type(record) is dict and type(user := record.get("user")) is dict:
        return [v1.read_tweet(record, user, details, record if raw else None)]
    record = mapping(record)
    key = page_key(record)
    if key is None:
        return [_read_single(record, details, record if raw else None)]
    includes = v2.Includes(record)
    posts = []
    for entry in map(mapping, page_entries(record, key)):
        if key == "data" and not ("user" in entry or "username" in entry):
            # A plug-in sees a response that holds this tweet alone.
            posts.append(
                includes.read_tweet(entry, details, {**record, key: entry} if raw else None)
            )
        else:
            posts.append(_read_single(entry, details, entry if raw else None))
    return posts


def page_key(record: Record) -> str | None:
    """Return the key under which a response holds its tweets or users, if this is a response."""
    if "user" in record or "author" in record or "actor" in record or "account" in record:
        return None
    if isinstance(record.get("data"), dict):
        return "data"
    return next((key for key in PAGE_KEYS if isinstance(record.get(key), list | tuple)), None)


def page_entries(page: Record, key: str) -> list[Any]:
    """Return the tweets of a response. A stream's has one, which is not in a list."""
    held = page[key]
    return [held] if isinstance(held, dict) else items(held)


def _read_single(record: Record, details: Wanted, raw: Record | None) -> Post:
    if user := mapping(record.get("user")):
        return v1.read_tweet(record, user, details, raw)
    if "actor" in record:
        return gnip.read_activity(record, details, raw)
    if "account" in record:
        return mastodon.read_status(record, mapping(record["account"]), details, raw)
    if "author" in record or "author_id" in record or "place_id" in mapping(record.get("geo")):
        return v2.read_tweet(record, details, raw)
    if "acct" in record:
        return mastodon.read_status({}, record, details, raw)
    if is_user(record):
        return v1.read_tweet({}, record, details, raw)
    return v1.read_tweet(record, user, details, raw)


def is_user(record: Record) -> bool:
    """Tell a user object of either API version, or of snscrape, from a tweet."""
    return ("screen_name" in record or "username" in record) and not (
        "place" in record or "coordinates" in record or "geo" in record
    )
