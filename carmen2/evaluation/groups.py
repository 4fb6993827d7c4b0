"""The groups that a post is counted in."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, NamedTuple

from carmen2.errors import OptionError
from carmen2.matching.languages import language_code
from carmen2.posts.post import Post

ALL: Final = "all"
UNKNOWN: Final = "unknown"
#: Holds the groups past the limit of a grouping.
OTHER: Final = "other"
#: The one grouping that depends on the answer, and its group for posts without one.
RESOLVER, UNRESOLVED = "resolver", "unresolved"


class Groups(NamedTuple):
    """A post's group in each grouping that is the same for every database."""

    english: str
    us: str
    evidence: str
    language: str
    country: str
    year: str


GROUPINGS: Final = (ALL, *Groups._fields, RESOLVER)
#: These have many groups, and are reported only on request.
LONG_GROUPINGS: Final = ("language", "country", "year")


def groups_of(post: Post, countrycode: str, evidence: str) -> Groups:
    language = language_code(post.lang)
    return Groups(
        _split(language, "en", "English"),
        _split(countrycode, "US", "US"),
        evidence,
        language or UNKNOWN,
        countrycode or UNKNOWN,
        (post.details and post.details.created_at[:4]) or UNKNOWN,
    )


def _split(code: str, chosen: str, name: str) -> str:
    if not code:
        return UNKNOWN
    return name if code == chosen else f"non-{name}"


def reported_groupings(by: str | Iterable[str]) -> tuple[str, ...]:
    """Return the short groupings, and then the long ones that `by` names."""
    names = [name.strip() for name in (by.split(",") if isinstance(by, str) else by)]
    for name in names:
        if name not in GROUPINGS:
            raise OptionError(f"cannot group by {name!r}; choose from {', '.join(LONG_GROUPINGS)}")
    short = [name for name in GROUPINGS if name not in LONG_GROUPINGS]
    return tuple(dict.fromkeys([*short, *names]))
