"""Tweets and users of API v1.1, which GNIP's enriched native format also follows."""

from __future__ import annotations

from typing import Any

from carmen2.posts import snscrape, v2
from carmen2.posts.markup import app_name, unescaped
from carmen2.posts.post import WHO_AND_WHEN, Details, Place, Point, Post, Wanted
from carmen2.posts.times import utc_time
from carmen2.posts.values import (
    Record,
    identifier,
    lat_lon,
    lon_lat,
    mapping,
    polygon_box,
    string,
    strings,
    whole_number,
)

# Skips the argument handling of a named tuple, which would double the cost of a plain tweet.
_new: Any = tuple.__new__


def read_tweet(tweet: Record, user: Record, details: Wanted, raw: Record | None) -> Post:
    """Read a tweet by `user`. It runs for nearly every record, so its checks are written out."""
    profile = user.get("location")
    lang = tweet.get("lang")
    user_lang = user.get("lang")
    zone = user.get("time_zone")
    offset = user.get("utc_offset")
    if tweet.get("place") is tweet.get("coordinates") is tweet.get("geo") is None:
        point = place = None
    else:
        point, place = _geotag(tweet)
    post: Post = _new(
        Post,
        (
            profile if isinstance(profile, str) else "",
            lang if isinstance(lang, str) else "",
            user_lang if isinstance(user_lang, str) else "",
            zone if isinstance(zone, str) else "",
            offset if offset is None or type(offset) is int else whole_number(offset),
            point,
            place,
            _details(tweet, user, details) if details else None,
            raw,
        ),
    )
    return post


def _geotag(tweet: Record) -> tuple[Point | None, Place | None]:
    coordinates, place = mapping(tweet.get("coordinates")), mapping(tweet.get("place"))
    if "longitude" in coordinates or "fullName" in place:
        return snscrape.geotag(coordinates, place)
    geo = mapping(tweet.get("geo"))
    point = lon_lat(coordinates.get("coordinates")) if coordinates else None
    if geo and not point:
        # Some collectors merge a v2 tweet with its user and Place under the v1.1 names.
        point = lat_lon(geo.get("coordinates")) or v2.read_point(geo)
    if not place:
        return point, None
    return point, v2.read_place(place, polygon_box(place.get("bounding_box")))


def _details(tweet: Record, user: Record, wanted: Wanted) -> Details:
    post_id = string(tweet.get("id_str")) or identifier(tweet.get("id"))
    user_id = string(user.get("id_str")) or identifier(user.get("id"))
    time = utc_time(tweet.get("created_at", tweet.get("date")))
    screen_name = string(user.get("screen_name")) or string(user.get("username"))
    if wanted == WHO_AND_WHEN:
        return Details(post_id, user_id, time, "", "", False, screen_name)
    if "displayname" in user or "rawContent" in tweet or "content" in tweet:
        return snscrape.details(tweet, user)
    whole = mapping(tweet.get("extended_tweet")) or tweet
    text = string(whole.get("full_text")) or string(tweet.get("text"))
    # Retweets made by hand, and those stripped of their original, show only in the text.
    is_retweet = text.startswith("RT @") or bool(mapping(tweet.get("retweeted_status")))
    entities = mapping(whole.get("entities"))
    return Details(
        post_id,
        user_id,
        time,
        "" if is_retweet else unescaped(text),
        app_name(tweet.get("source")),
        is_retweet,
        screen_name,
        string(user.get("name")),
        string(user.get("description")),
        strings(entities.get("user_mentions"), "screen_name"),
        strings(entities.get("urls"), "expanded_url"),
    )
