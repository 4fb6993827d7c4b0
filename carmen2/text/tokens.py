"""The words of a text, for models that count them. Saved models depend on this spelling."""

from __future__ import annotations

import re

from carmen2.gazetteer.normalise import UNSPACED

_NOT_WORDS = re.compile(r"https?://\S+|@\w+")
# Scripts without spaces are read as overlapping pairs of letters, and flags as one sign.
_TOKEN = re.compile(
    rf"[^\W{UNSPACED}](?:[^\W{UNSPACED}]|[\u0900-\u0dff])*|[\U0001f1e6-\U0001f1ff]{{2}}"
)
_PAIR = re.compile(f"(?=([{UNSPACED}]{{2}}))")


def tokens(text: str) -> list[str]:
    """Return the words in lower case, less links and handles."""
    plain = _NOT_WORDS.sub(" ", text).lower()
    found: list[str] = _TOKEN.findall(plain)
    return found if plain.isascii() else found + _PAIR.findall(plain)
