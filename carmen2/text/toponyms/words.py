"""Cuts a text into words, keeping what their spelling and position say."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise

from carmen2.gazetteer.normalise import UNSPACED, is_unspaced, join_words, normalise

# \w leaves out combining accents and the vowel signs of Indic scripts.
_LETTERS = rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0966-\u0dff])+"
_split = re.compile(
    rf"(https?://\S+|@\w+|(?:[A-Za-z]\.){{2,}}|#?{_LETTERS}(?:['’]{_LETTERS})*|#?[{UNSPACED}]+)"
).split
_split_ascii = re.compile(
    r"(https?://\S+|@\w+|(?:[A-Za-z]\.){2,}|#?[A-Za-z0-9]+(?:'[A-Za-z0-9]+)*)"
).split

_CACHED_WORDS = 1 << 17

# The shapes of words. Links and handles have an empty key.
LINK, HANDLE, NUMBER, HASHTAG = "link", "handle", "number", "hashtag"
LOWER, TITLE, UPPER, CASELESS = "lower", "title", "upper", "caseless"
RUN = "run"  # of letters in a script without spaces


def _shape(written: str, key: str) -> str:
    if written[0] == "#":
        return RUN if is_unspaced(key) else HASHTAG
    if written.islower():
        return LOWER
    if written.isupper():
        return UPPER if len(key) > 1 else TITLE
    if written.lower() != written:
        return TITLE
    return NUMBER if key.isdigit() else RUN if is_unspaced(key) else CASELESS


class _Words(dict[str, tuple[str, str]]):
    """The key and shape of each word as written. A plain dict is twice as fast as `lru_cache`."""

    def __missing__(self, written: str) -> tuple[str, str]:
        if written[0] == "@":
            return "", HANDLE
        if "://" in written:
            return "", LINK
        if len(self) >= _CACHED_WORDS:
            self.clear()
        bare = written.lstrip("#")
        key = join_words([bare]) if bare.isascii() and bare.isalnum() else normalise(bare)
        word = self[written] = key, _shape(written, key)
        return word


_word = _Words().__getitem__


class Text:
    """The words of a text. `gaps[i]` comes before word i, and the last gap ends the text."""

    __slots__ = (
        "_offsets",
        "_pieces",
        "gaps",
        "keys",
        "may_inflect",
        "shapes",
        "string",
        "written",
    )

    def __init__(self, string: str, spans: Sequence[tuple[int, int]] | None = None) -> None:
        """With `spans`, in order and apart, those are the only words."""
        self.string = string
        if spans is None:
            pieces = (_split_ascii if string.isascii() else _split)(string)
        else:
            edges = [0, *chain.from_iterable(spans), len(string)]
            pieces = [string[start:end] for start, end in pairwise(edges)]
        self._pieces = pieces
        #: Whether a name in it may carry an ending.
        self.may_inflect = "'" in string or "’" in string or "в " in string or "В " in string
        self._offsets: list[int] = []
        self.gaps: list[str] = pieces[::2]
        self.written: list[str] = pieces[1::2]
        words = list(map(_word, self.written))
        self.keys: tuple[str, ...]
        self.shapes: tuple[str, ...]
        self.keys, self.shapes = zip(*words, strict=True) if words else ((), ())

    def offset(self, index: int) -> int:
        """Return where a word starts in the string."""
        if not self._offsets:
            self._offsets = list(accumulate(map(len, self._pieces)))
        return self._offsets[2 * index]
