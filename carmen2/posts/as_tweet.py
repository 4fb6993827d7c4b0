"""A Post -> a v1.1 tweet that holds the post's evidence and nothing else."""

from __future__ import annotations

from typing import Any

from carmen2.posts.post import Details, Place, Post


def as_tweet(post: Post) -> dict[str, Any]:
    """Return a tweet for a plug-in resolver that must not see the whole record."""
    details = post.details or Details()
    return {
        "id_str": details.id,
        "text": details.text,
        "lang": post.lang or None,
        "user": {
            "id_str": details.user_id,
            "screen_name": details.screen_name,
            "name": details.user_name,
            "description": details.description,
            "location": post.profile,
            "lang": post.user_lang or None,
            "time_zone": post.time_zone or None,
            "utc_offset": post.utc_offset,
        },
        "coordinates": post.point and {"type": "Point", "coordinates": list(post.point[::-1])},
        "place": post.place and _place(post.place),
    }


def _place(place: Place) -> dict[str, Any]:
    box = None
    if place.box:
        south, west, north, east = place.box
        ring = [[west, south], [west, north], [east, north], [east, south]]
        box = {"type": "Polygon", "coordinates": [ring]}
    return {
        "id": place.id,
        "url": place.url,
        "place_type": place.kind,
        "name": place.name,
        "full_name": place.full_name,
        "country_code": place.countrycode,
        "country": place.country,
        "bounding_box": box,
    }
