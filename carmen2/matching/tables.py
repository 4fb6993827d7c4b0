"""Reads the curated tables that ship in the package."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from threading import Lock
from typing import NamedTuple

from carmen2.gazetteer.container import DATA_FOLDER, Container
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.hashing import HashTable
from carmen2.gazetteer.normalise import normalise
from carmen2.location import Handmade, assemble
from carmen2.matching import symbols

_FOLLOWING = Lock()


def lines(pattern: str, *, skip_header: bool = False) -> Iterator[str]:
    """Yield the lines of the data files that match `pattern`, less comments and blanks."""
    for path in sorted(DATA_FOLDER.glob(pattern)):
        for line in path.read_text("utf-8").splitlines()[skip_header:]:
            if line and not line.startswith("#"):
                yield line


def rows(pattern: str) -> Iterator[list[str]]:
    """Yield the cells of each row of the tab-separated files that match `pattern`."""
    return (line.split("\t") for line in lines(pattern, skip_header=True))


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
    return {normalise(word): role for role, words in rows("words.tsv") for word in words.split("|")}


@cache
def word_list(name: str) -> frozenset[str]:
    """Return the keys of the words of one kind, such as "street", that count only in context."""
    lists = (words for kind, words in rows("word_lists.tsv") if kind == name)
    return frozenset(map(normalise, "|".join(lists).split("|")))


@cache
def targets() -> dict[str, list[Target]]:
    """Return the places that each curated name may mean."""
    found: dict[str, list[Target]] = {}
    for *cells, names in rows("names/*.tsv"):
        target = Target(*cells)
        for name in (symbols.spell_out(names) if "+" in names else names).split("|"):
            found.setdefault(normalise(name), []).append(target)
    return found


@cache
def non_places(file: str = "*") -> frozenset[str]:
    """Return the phrases that mean no place when they stand alone."""
    return frozenset(map(normalise, "|".join(lines(f"non_places/{file}.txt")).split("|")))


def territories() -> dict[str, list[str]]:
    """Return the codes of the places that people write as lying in each country."""
    return {country: held.split() for country, held in rows("territories.tsv")}


def region_keys() -> Iterator[str]:
    """Yield the keys of the curated regions."""
    for _, name, *_, names in rows("regions/*.tsv"):
        yield from map(normalise, (name, *names.split("|")))


def with_regions(gazetteer: Gazetteer) -> Gazetteer:
    """Return a copy of `gazetteer` with the curated regions of its countries added.

    A region answers at state level under its own name and id. It has no state code or state id,
    since it joins to no table of states. The copy is made once, and then follows the additions.
    """
    extended, regions = gazetteer.lasting(_regions_first)
    with _FOLLOWING:
        stored = len(gazetteer.database)
        for number in range(len(extended.added) - regions, len(gazetteer.added)):
            extended.add(gazetteer.added[stored + number])
    return extended


def _regions_first(gazetteer: Gazetteer) -> tuple[Gazetteer, int]:
    extended = gazetteer.without_additions()
    countries = gazetteer.database.countries
    for code, name, region_id, latitude, longitude, names in rows("regions/*.tsv"):
        if code not in countries:
            continue
        country = gazetteer.location(countries[code])
        facts = country.facts._replace(
            id=int(region_id),
            parent_id=country.id,
            state=name,
            latitude=float(latitude),
            longitude=float(longitude),
            population=0,
        )
        extended.add(assemble(facts, Handmade((name, *names.split("|")), country)))
    return extended, len(extended.added)


#: Rarer words are not stored, and count as this common.
LOWEST_ZIPF = 2.0
STEPS_PER_ZIPF = 20

# A phrase is taken to be this much rarer than its rarest word, for each further word.
_PHRASE_DISCOUNT = 1.0


WORD_FREQUENCIES = DATA_FOLDER / "word_frequencies.c2db"


@cache
def word_frequencies() -> Container:
    return Container.open(WORD_FREQUENCIES)


@cache
def _steps() -> HashTable[int]:
    return HashTable(word_frequencies().sections["steps"], int)


def frequent_words() -> list[str]:
    """Return the words that are commoner than `LOWEST_ZIPF`."""
    return [word for word, _ in _steps().items()]


def zipf(key: str) -> float:
    """Return log10 of the uses per billion words on Twitter: 3 is rare, 6 is everyday."""
    if " " in key:
        words = key.split(" ")
        return max(LOWEST_ZIPF, min(map(zipf, words)) - _PHRASE_DISCOUNT * (len(words) - 1))
    steps = _steps().get(key)
    return steps / STEPS_PER_ZIPF if steps else LOWEST_ZIPF
