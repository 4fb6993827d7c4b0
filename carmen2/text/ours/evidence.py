"""Reduces a user's posts to what the trained model reads."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.location import Location
from carmen2.matching.languages import language_of
from carmen2.matching.matcher import Match, matcher_of
from carmen2.posts.post import Post
from carmen2.text.default import places_in_post
from carmen2.text.protocol import Timeline
from carmen2.text.quoting import LONGEST_TEXT, text_of
from carmen2.text.tokens import handle_of, paired_tokens
from carmen2.text.toponyms.geoparser import places_in_prose

#: Where a place was named.
PLACE_SOURCES = ("posts", "profile", "description")

_FAINT = 0.03
_CACHED_PROFILES = 1 << 14
_MENTION = re.compile(r"@(?<!\w@)(\w+)")
_HOUR = re.compile(r"T(\d\d)")


class Evidence(NamedTuple):
    words: Counter[str]
    #: Facts from outside the posts' text, such as "zone:Quito".
    traits: set[str]
    handle: str
    mentions: Counter[str]
    #: For each of the `PLACE_SOURCES`, the chance of each place every time that it is named.
    places: dict[str, list[tuple[Location, float]]]


def gather(posts: Timeline, gazetteer: Gazetteer, uses_retweets: bool = False) -> Evidence:
    details = [post.details for post in posts if post.details]
    texts = [each.text[:LONGEST_TEXT] for each in details] if uses_retweets else map(text_of, posts)
    descriptions = dict.fromkeys(each.description[:LONGEST_TEXT] for each in details)
    profiles = {post.profile: post for post in posts if post.profile}
    places = {
        "posts": [each for post in posts for each in _in_post(post, gazetteer)],
        "profile": [each for post in profiles.values() for each in _in_profile(post, gazetteer)],
        "description": [
            each for text in descriptions if text for each in _in_prose(text, gazetteer)
        ],
    }
    traits = {trait for post in posts for trait in _traits(post)}
    for text in profiles:
        traits.update([f"profile:{word}" for word in (text.lower(), *paired_tokens(text))])
    for text in descriptions:
        traits.update([f"description:{word}" for word in paired_tokens(text)])
    words = Counter(paired_tokens("\n".join(dict.fromkeys(texts))))
    return Evidence(words, traits, *_links(posts), places)


def gather_links(posts: Timeline) -> Evidence:
    """Return only whom a user mentions, which is all that counts of one with no known home."""
    return Evidence(Counter(), set(), *_links(posts), {source: [] for source in PLACE_SOURCES})


def _links(posts: Timeline) -> tuple[str, Counter[str]]:
    details = [post.details for post in posts if post.details]
    # Tables often have only a user id, which the texts then use as the handle.
    name = next(filter(None, (each.screen_name or each.user_id for each in details)), "").lower()
    named = (other for each in details for other in each.mentions or _MENTION.findall(each.text))
    others = (other for other in named if other.lower() != name)
    return name and handle_of(name), Counter(map(handle_of, others))


def _traits(post: Post) -> Iterator[str]:
    facts = {"lang": post.lang, "interface": post.user_lang, "zone": post.time_zone}
    if post.utc_offset is not None:
        facts["offset"] = str(post.utc_offset)
    if post.details:
        facts["app"] = post.details.source
        facts["hour"] = hour[1] if (hour := _HOUR.search(post.details.created_at)) else ""
    return (f"{name}:{value}" for name, value in facts.items() if value)


def _in_post(post: Post, gazetteer: Gazetteer) -> Iterator[tuple[Location, float]]:
    return (each for each in places_in_post(post, gazetteer) if each[1] > _FAINT)


def _in_profile(post: Post, gazetteer: Gazetteer) -> Iterator[tuple[Location, float]]:
    if place := gazetteer.derived(_Profiles).place(post):
        yield place, place.confidence or 0.0


class _Profiles:
    """Many users write the same string, and hints seldom bear on it."""

    def __init__(self, gazetteer: Gazetteer) -> None:
        self._matcher = matcher_of(gazetteer)
        self._alone = lru_cache(_CACHED_PROFILES)(self._read_alone)

    def place(self, post: Post) -> Location | None:
        found = self._alone(post.profile)
        if not isinstance(found, Match):
            return found
        match = self._matcher.hinted(found, language_of(post.lang), post.utc_offset)
        return self._matcher.location(match, "text")

    def _read_alone(self, text: str) -> Match | Location | None:
        match = self._matcher.match_alone(text)
        return match if self._matcher.is_open(match) else self._matcher.location(match, "text")


def _in_prose(text: str, gazetteer: Gazetteer) -> Iterator[tuple[Location, float]]:
    return (each for each in places_in_prose(text, gazetteer) if each[1] > _FAINT)
