"""Texts and users as the tokens that trained models read.

A stored model's vocabulary is spelled by these rules, so they must not change. That is why the
papers' models and `ours` each keep their own.
"""

from __future__ import annotations

import hashlib
import html
import re

from carmen2.text.protocol import Timeline
from carmen2.text.quoting import text_of

_FLAG = "[\U0001f1e6-\U0001f1ff]{2}"
_HASHTAG = re.compile(r"(?<![\w&])#(\w+)")

_LINK_OR_MENTION = re.compile(r"https?://\S+|(?<!\w)@\w+")
_SINGLE = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
# A lone "@" comes before the venue in a check-in.
_TOKEN = re.compile(rf"[{_SINGLE}]|[^\W{_SINGLE}]+|{_FLAG}|[@$\U0001f300-\U0001faff]")

_LINK_OR_AT = re.compile(r"https?://\S+|@\w+")
_PAIRED = f"{_SINGLE}\u1000-\u109f\u1780-\u17ff\u3005\uac00-\ud7af"
_WORD = re.compile(rf"[^\W{_PAIRED}]+(?:[\u0900-\u0dff][^\W{_PAIRED}]*)*|{_FLAG}")
_ASCII_WORD = re.compile("[a-z0-9_]+")
_ANY_PAIRED = re.compile(f"[{_PAIRED}]")
_PAIR = re.compile(f"(?=([{_PAIRED}]{{2}}))")


def tokens(text: str) -> list[str]:
    """Return the words and emoji in order and in lower case. A hashtag counts as a word."""
    return _TOKEN.findall(_LINK_OR_MENTION.sub(" ", html.unescape(text)).lower())


def paired_tokens(text: str) -> list[str]:
    """Return the words for `ours`, which reads scripts without spaces as overlapping pairs."""
    plain = _LINK_OR_AT.sub(" ", text).lower()
    if plain.isascii():
        return _ASCII_WORD.findall(plain)
    found: list[str] = _WORD.findall(plain)
    return found + _PAIR.findall(plain) if _ANY_PAIRED.search(plain) else found


def handle_of(name: str) -> str:
    """Return a hash of a screen name, so that a saved model is no list of users and their homes."""
    return hashlib.blake2b(name.lower().encode(errors="replace"), digest_size=8).hexdigest()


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
