"""Cuts a text into words, keeping what their spelling and position say."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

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

LINK, HANDLE, NUMBER = "link", "handle", "number"
LOWER, TITLE, UPPER, CASELESS, RUN, HASHTAG = (
    "lower",
    "title",
    "upper",
    "caseless",
    "run",
    "hashtag",
)


class Word(NamedTuple):
    key: str  # empty for links and handles
    #: One of the constants above. A `RUN` is in a script without spaces.
    shape: str


@lru_cache(_CACHED_WORDS)
def _word(written: str) -> Word:
    key = join_words([written]) if written.isascii() and written.isalnum() else normalise(written)
    if written[0] == "#":
        return Word(key, RUN if is_unspaced(key) else HASHTAG)
    if written.islower():
        return Word(key, LOWER)
    if written.isupper():
        return Word(key, UPPER if len(key) > 1 else TITLE)
    if written.lower() != written:
        return Word(key, TITLE)
    return Word(key, NUMBER if key.isdigit() else RUN if is_unspaced(key) else CASELESS)


_LINK, _HANDLE = Word("", LINK), Word("", HANDLE)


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
        words = [
            _HANDLE if each[0] == "@" else _LINK if "://" in each else _word(each)
            for each in self.written
        ]
        self.keys: tuple[str, ...]
        self.shapes: tuple[str, ...]
        self.keys, self.shapes = zip(*words, strict=True) if words else ((), ())

    def offset(self, index: int) -> int:
        """Return where a word starts in the string."""
        if not self._offsets:
            self._offsets = list(accumulate(map(len, self._pieces)))
        return self._offsets[2 * index]
