"""What a researcher says that profile strings mean, which beats every rule of ours."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, Final

from carmen2.errors import InputError, OptionError
from carmen2.files import PathLike
from carmen2.files.formats import read_named_rows
from carmen2.files.writing import inert
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.opening import FileVersion, file_version
from carmen2.location import Location, Resolution
from carmen2.matching.explanation import Explanation
from carmen2.posts.post import Post
from carmen2.resolvers.base import NOT_A_PLACE
from carmen2.resolvers.profile import ProfileResolver
from carmen2.within import place_in_words, place_with_id

#: What `means` may hold beside a place: that the string is none, or that our answer is right.
NO_PLACE: Final = "none"
CONFIRMED: Final = "ok"

_MONTH: Final = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# What a spreadsheet would turn into a number, a date or a truth value, and save differently.
_CONVERTED: Final = re.compile(
    rf"(?i)'|[$€£¥(.,]?\s?\d|(?:{_MONTH})\w*[\s\-/.,]*\d|(?:true|false)\Z|#[a-z/0]+[!?]?\Z"
)
_ID: Final = re.compile(r"(?:id:\s*)?(-?[0-9]{1,15})(?:[.,]0+)?")


def key_of(text: str) -> str:
    """Return a profile string without the spacing that spreadsheets change."""
    return " ".join(text.split())


def as_cell(key: str) -> str:
    """Return a string as a cell that a spreadsheet neither runs nor rewrites."""
    return f"'{key}" if _CONVERTED.match(key) or inert(key) != key else key


def from_cell(cell: str) -> str:
    """Undo `as_cell`. Some spreadsheets drop the apostrophe themselves."""
    key = key_of(cell)
    return key[1:] if as_cell(key[1:]) == key else key


def filled_rows(
    path: PathLike, gazetteer: Gazetteer
) -> Iterator[tuple[int, dict[str, str], Location | str]]:
    """Yield each row's line, its cells, and what it `means`: a place, "none", "ok" or ""."""
    known: dict[str, Location | str] = {word: word for word in ("", NO_PLACE, CONFIRMED)}
    for line, row in read_named_rows(path, ("text", "means")):
        means = key_of(row["means"])
        means = means.lower() if means.lower() in (NO_PLACE, CONFIRMED) else means
        try:
            if means not in known:
                number = _ID.fullmatch(means)
                known[means] = (
                    place_with_id(gazetteer, int(number[1]))
                    if number
                    else place_in_words(gazetteer, means)
                )
        except OptionError as error:
            raise InputError(f"{path}:{line}: {error}") from None
        yield line, row, known[means]


class _Tables:
    def __init__(self, gazetteer: Gazetteer) -> None:
        self._gazetteer = gazetteer
        self.get = lru_cache(4)(self._read)

    def _read(self, version: FileVersion) -> dict[str, Resolution | None]:
        answers: dict[str, Resolution | None] = {}
        lines: dict[str, int] = {}
        for line, row, means in filled_rows(version.path, self._gazetteer):
            if means in ("", CONFIRMED):
                continue
            key = from_cell(row["text"])
            if not key:
                raise InputError(f"{version.path}:{line}: this correction has no text")
            answer = None
            if isinstance(means, Location):
                answer = False, means.found_by("profile", 1.0, "correction")
            if answers.setdefault(key, answer) != answer:
                raise InputError(
                    f"{version.path}:{line}: line {lines[key]} gives {key!r} another meaning"
                )
            lines.setdefault(key, line)
        return answers


class CorrectedProfileResolver(ProfileResolver):
    """Looks a string up in a table of `corrections` before it reads it."""

    def __init__(self, gazetteer: Gazetteer, *, corrections: PathLike, **options: Any) -> None:
        super().__init__(gazetteer, **options)
        self._corrections: Mapping[str, Resolution | None] = gazetteer.derived(_Tables).get(
            file_version(corrections)
        )

    def resolve_post(self, post: Post) -> Resolution | None:
        key = key_of(post.profile)
        return self._corrections[key] if key in self._corrections else super().resolve_post(post)

    def explain(self, post: Post) -> Explanation:
        if key_of(post.profile) not in self._corrections:
            return super().explain(post)
        found = self.resolve_post(post)
        return Explanation(post.profile, found[1] if found else None, (), "A correction says so.")

    def gap_reason(self, post: Post) -> str:
        is_corrected = key_of(post.profile) in self._corrections
        return NOT_A_PLACE if is_corrected else super().gap_reason(post)
