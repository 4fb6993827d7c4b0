"""Tweets of API v2: in a response, or flattened by twarc2."""

from __future__ import annotations

from typing import Any

from carmen2.posts.markup import app_name, unescaped
from carmen2.posts.post import Box, Details, Place, Point, Post, Wanted
from carmen2.posts.times import utc_time
from carmen2.posts.values import Record, bbox, identifier, items, lon_lat, mapping, string, strings


class Includes:
    """The users and Places of a response, by id."""

    def __init__(self, response: Record) -> None:
        includes = mapping(response.get("includes"))
        self._users = _by_id(includes.get("users"))
        self._places = _by_id(includes.get("places"))

    def read_tweet(self, tweet: Record, details: Wanted, raw: Record | None) -> Post:
        """Read one of the response's tweets, joined to its own author and Place."""
        author = self._users.get(identifier(tweet.get("author_id")))
        place = self._places.get(identifier(mapping(tweet.get("geo")).get("place_id")))
        return read_tweet(tweet, details, raw, author, place)


def _by_id(objects: Any) -> dict[str, Record]:
    found = map(mapping, items(objects))
    return {key: each for each in found if (key := identifier(each.get("id")))}


def read_tweet(
    tweet: Record,
    details: Wanted,
    raw: Record | None,
    author: Record | None = None,
    place: Record | None = None,
) -> Post:
    """Read a tweet. A flattened one holds its author, and its Place is merged into ``geo``."""
    geo = mapping(tweet.get("geo"))
    author = author or mapping(tweet.get("author"))
    return Post(
        profile=string(author.get("location")),
        lang=string(tweet.get("lang")),
        point=read_point(geo) if geo else None,
        place=read_place(place or geo) if geo else None,
        details=_details(tweet, author) if details else None,
        raw=raw,
    )


def read_point(geo: Record) -> Point | None:
    """Read the exact fix in a tweet's ``geo``."""
    return lon_lat(mapping(geo.get("coordinates")).get("coordinates"))


def read_place(place: Record, box: Box | None = None) -> Place | None:
    """Read a Place of either API version; they differ only in the box. An id alone is nothing."""
    name, full_name = string(place.get("name")), string(place.get("full_name"))
    code, country = string(place.get("country_code")), string(place.get("country"))
    box = box or bbox(mapping(place.get("geo")).get("bbox"))
    if not (name or full_name or code or country or box):
        return None
    kind, place_id = string(place.get("place_type")), string(place.get("id"))
    return Place(kind, name, full_name, code, country, box, place_id, string(place.get("url")))


def _details(tweet: Record, author: Record) -> Details:
    whole = mapping(tweet.get("note_tweet")) or tweet
    text = string(whole.get("text"))
    references = strings(tweet.get("referenced_tweets"), "type")
    is_retweet = "retweeted" in references or text.startswith("RT @")
    entities = mapping(whole.get("entities"))
    return Details(
        id=identifier(tweet.get("id")),
        user_id=identifier(tweet.get("author_id")) or identifier(author.get("id")),
        created_at=utc_time(tweet.get("created_at")),
        text="" if is_retweet else unescaped(text),
        source=app_name(tweet.get("source")),
        is_retweet=is_retweet,
        screen_name=string(author.get("username")),
        user_name=string(author.get("name")),
        description=string(author.get("description")),
        mentions=strings(entities.get("mentions"), "username"),
        urls=strings(entities.get("urls"), "expanded_url"),
    )
