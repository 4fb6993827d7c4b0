"""The fields that the readers look at, as a type by which msgspec skips all the others."""

from __future__ import annotations

from typing import Any, TypedDict

from msgspec import Raw

from carmen2.posts.post import WHO_AND_WHEN, Wanted
from carmen2.posts.records import EVIDENCE_KEY, NOTICE_KEYS, RESULT_KEYS

_USER = "location lang time_zone utc_offset"
_WHO = "id id_str screen_name username"
_WHEN = "created_at date postedTime"
_USER_DETAILS = "name displayname description rawDescription"
_TWEET = (
    "geo coordinates place author author_id actor account acct fields screen_name username "
    "twitter_lang language verb"
)
_TWEET_DETAILS = (
    "text full_text source extended_tweet note_tweet referenced_tweets "
    "rawContent content sourceLabel retweetedTweet mentionedUsers links outlinks "
    "body long_object generator twitter_entities "
    "reblog application mentions card display_name note"
)


def projection(details: Wanted) -> Any:
    """Return a type that decodes to a dict which reads like the whole record.

    Leaves are untyped, so a record of an odd shape seldom needs decoding a second time.
    """
    wants_all = details and details != WHO_AND_WHEN
    user = " ".join((_USER, _WHO if details else "", _USER_DETAILS if wants_all else ""))
    tweet: dict[str, Any] = {"user": _object(user) | None}
    names = f"{_TWEET} {user} {' '.join(RESULT_KEYS)} {EVIDENCE_KEY}"
    if details:
        names += f" {_WHEN}"
    if wants_all:
        names += f" {_TWEET_DETAILS}"
        tweet["retweeted_status"] = _object("id id_str text full_text") | None
        tweet["entities"] = _object("user_mentions mentions urls") | None
    entry = _object(names, **tweet)
    entries: Any = list[entry]  # type: ignore[valid-type]
    return _object(
        names,
        **tweet,
        **dict.fromkeys(NOTICE_KEYS, Raw),
        data=entry | entries,
        includes=_object("users places"),
        statuses=entries,
        results=entries,
    )


def _object(untyped: str, **typed: Any) -> Any:
    fields = dict.fromkeys(untyped.split(), Any) | typed
    return TypedDict("Fields", fields, total=False)  # type: ignore[operator]
