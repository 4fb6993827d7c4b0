"""What snscrape's tweets do not share with those of API v1.1."""

from __future__ import annotations

from carmen2.posts.markup import app_name, unescaped
from carmen2.posts.post import Box, Details, Place, Point
from carmen2.posts.times import utc_time
from carmen2.posts.values import Record, identifier, items, mapping, point, string, strings

_SMALL_KINDS = ("poi", "neighborhood", "city")


def geotag(coordinates: Record, place: Record) -> tuple[Point | None, Place | None]:
    """Read the fix and the Place.

    Given a Place and no GPS, snscrape fills in a corner of the Place's box and does not say so.
    Beside a Place the point is therefore never a fix. It still tells a town from its namesakes,
    so it stands in for the box of a small Place; a region's corner may be in another country.
    """
    spot = point(coordinates.get("latitude"), coordinates.get("longitude"))
    if not place:
        return spot, None
    kind = string(place.get("type"))
    return None, Place(
        kind=kind,
        name=string(place.get("name")),
        full_name=string(place.get("fullName")),
        countrycode=string(place.get("countryCode")),
        country=string(place.get("country")),
        box=Box(*spot, *spot) if spot and kind in _SMALL_KINDS else None,
        id=string(place.get("id")),
    )


def details(tweet: Record, user: Record) -> Details:
    """Read a tweet's details, under the names of old and new releases."""
    text = string(tweet.get("rawContent")) or string(tweet.get("content"))
    is_retweet = text.startswith("RT @") or bool(mapping(tweet.get("retweetedTweet")))
    outlinks = tuple(filter(None, map(string, items(tweet.get("outlinks")))))
    return Details(
        id=identifier(tweet.get("id")),
        user_id=identifier(user.get("id")),
        created_at=utc_time(tweet.get("date")),
        text="" if is_retweet else unescaped(text),
        source=string(tweet.get("sourceLabel")) or app_name(tweet.get("source")),
        is_retweet=is_retweet,
        screen_name=string(user.get("username")),
        user_name=string(user.get("displayname")),
        description=string(user.get("rawDescription")) or string(user.get("description")),
        mentions=strings(tweet.get("mentionedUsers"), "username"),
        urls=strings(tweet.get("links"), "url") or outlinks,
    )
