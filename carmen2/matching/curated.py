"""The curated words, names and non-places, by key."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from carmen2.gazetteer.normalise import normalise
from carmen2.matching import tables

_DIALLING_CODE = re.compile(r"\+ ?(?=\d{1,3}(?![\d.]))")


class Target(NamedTuple):
    """The place that a curated name means. It is looked up by name, so any database will do."""

    country: str
    level: str
    place: str
    within: str
    use: str  # name, metro, weak or number


def spell_dialling_codes(text: str) -> str:
    """Keep the sign of "+62", which tells it from an age."""
    return _DIALLING_CODE.sub(" plus", text) if "+" in text else text


@cache
def roles() -> dict[str, str]:
    """Return the role of each word that qualifies a name."""
    return {
        normalise(word): role
        for role, words in tables.rows("words.tsv")
        for word in words.split("|")
    }


@cache
def targets() -> dict[str, list[Target]]:
    """Return the places that each curated name may mean."""
    found: dict[str, list[Target]] = {}
    for *cells, names in tables.rows("names/*.tsv"):
        target = Target(*cells)
        for name in spell_dialling_codes(names).split("|"):
            found.setdefault(normalise(name), []).append(target)
    return found


@cache
def non_places() -> frozenset[str]:
    """Return the phrases that mean no place when they stand alone."""
    return frozenset(map(normalise, "|".join(tables.lines("non_places/*.txt")).split("|")))
