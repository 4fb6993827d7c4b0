"""GNIP's Activity Streams."""

from __future__ import annotations

from typing import Any

from carmen2.posts.markup import unescaped
from carmen2.posts.post import Details, Place, Post, Wanted
from carmen2.posts.times import utc_time
from carmen2.posts.values import (
    Record,
    items,
    lat_lon,
    mapping,
    polygon_box,
    string,
    strings,
    whole_number,
)


def read_activity(activity: Record, details: Wanted, raw: Record | None) -> Post:
    """Read an activity. The ``object`` of a share is someone else's tweet, and is left alone."""
    actor = mapping(activity.get("actor"))
    return Post(
        profile=string(mapping(actor.get("location")).get("displayName")),
        lang=string(activity.get("twitter_lang")),
        user_lang=string(next(iter(items(actor.get("languages"))), None)),
        time_zone=string(actor.get("twitterTimeZone")),
        utc_offset=_offset(actor.get("utcOffset")),
        point=lat_lon(mapping(activity.get("geo")).get("coordinates")),
        place=_place(mapping(activity.get("location"))),
        details=_details(activity, actor) if details else None,
        raw=raw,
    )


def _offset(seconds: Any) -> int | None:
    try:
        return int(seconds) if isinstance(seconds, str) else whole_number(seconds)
    except ValueError:
        return None


def _place(location: Record) -> Place | None:
    # An earlier result of ours, under the same key, has none of these fields.
    url = string(location.get("link"))
    place = Place(
        kind=string(location.get("twitter_place_type")),
        name=string(location.get("name")),
        full_name=string(location.get("displayName")),
        countrycode=string(location.get("twitter_country_code")),
        country=string(location.get("country_code")),
        box=polygon_box(location.get("geo")),
        id=url.rpartition("/")[2].removesuffix(".json"),
        url=url,
    )
    return place if any(place) else None


def _details(activity: Record, actor: Record) -> Details:
    whole = mapping(activity.get("long_object")) or activity
    text = string(whole.get("body"))
    is_retweet = string(activity.get("verb")) == "share" or text.startswith("RT @")
    entities = mapping(whole.get("twitter_entities"))
    return Details(
        id=string(activity.get("id")).rpartition(":")[2],
        user_id=string(actor.get("id")).rpartition(":")[2],
        created_at=utc_time(activity.get("postedTime")),
        text="" if is_retweet else unescaped(text),
        source=string(mapping(activity.get("generator")).get("displayName")),
        is_retweet=is_retweet,
        screen_name=string(actor.get("preferredUsername")),
        user_name=string(actor.get("displayName")),
        description=string(actor.get("summary")),
        mentions=strings(entities.get("user_mentions"), "screen_name"),
        urls=strings(entities.get("urls"), "expanded_url"),
    )
