"""The curated words, names and non-places, by key."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from carmen2.gazetteer.normalise import normalise
from carmen2.matching import symbols, tables


class Target(NamedTuple):
    """The place that a curated name means. It is looked up by name, so any database will do."""

    country: str
    level: str
    place: str
    within: str
    use: str  # name, metro, weak or number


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
        for name in (symbols.spell_out(names) if "+" in names else names).split("|"):
            found.setdefault(normalise(name), []).append(target)
    return found


@cache
def non_places() -> frozenset[str]:
    """Return the phrases that mean no place when they stand alone."""
    return frozenset(map(normalise, "|".join(tables.lines("non_places/*.txt")).split("|")))


def territories() -> dict[str, list[str]]:
    """Return the codes of the places that people write as lying in each country."""
    return {country: held.split() for country, held in tables.rows("territories.tsv")}
