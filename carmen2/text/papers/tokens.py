"""Texts and users as the tokens that the models read."""

from __future__ import annotations

import html
import re

from carmen2.text.ours.evidence import handle_of
from carmen2.text.protocol import Timeline
from carmen2.text.quoting import text_of

_LINK_OR_MENTION = re.compile(r"https?://\S+|(?<!\w)@\w+")
_HASHTAG = re.compile(r"(?<![\w&])#(\w+)")
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
# A lone "@" comes before the venue in a check-in, and a flag is two characters.
_TOKEN = re.compile(
    rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+|[\U0001f1e6-\U0001f1ff]{{2}}|[@$\U0001f300-\U0001faff]"
)


def tokens(text: str) -> list[str]:
    """Return the words and emoji in lower case. A hashtag counts as a word."""
    return _TOKEN.findall(_LINK_OR_MENTION.sub(" ", html.unescape(text)).lower())


def split_hashtags(text: str) -> tuple[list[str], list[str]]:
    """Return the tokens outside hashtags, and the distinct hashtags."""
    text = _LINK_OR_MENTION.sub(" ", text).lower()
    return tokens(_HASHTAG.sub(" ", text)), list(dict.fromkeys(_HASHTAG.findall(text)))


def texts_of(user: Timeline) -> list[str]:
    """Return what the user wrote, a text for each post that has any."""
    return [text for post in user if (text := text_of(post))]


def words_of(user: Timeline) -> list[str]:
    """Return the tokens of all the user's posts as one document."""
    return tokens("\n".join(texts_of(user)))


def name_of(user: Timeline) -> str:
    """Return the user's handle, hashed, or "" if there is none."""
    details = next((post.details for post in user if post.details), None)
    name = (details.screen_name or details.user_id) if details else ""
    return name and handle_of(name)


def mentions_of(user: Timeline) -> list[str]:
    """Return the handles that the user mentions, hashed."""
    names = {name for post in user if post.details for name in post.details.mentions}
    return sorted(set(map(handle_of, names)))
