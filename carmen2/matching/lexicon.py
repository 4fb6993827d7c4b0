"""Everything that a word or phrase may be: a place, a qualifier or a known non-place."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from functools import lru_cache
from typing import NamedTuple

from carmen2.gazetteer.entry import CITY
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.normalise import is_unspaced
from carmen2.matching import curated
from carmen2.matching.regions import with_regions
from carmen2.matching.senses import Sense, SenseMaker
from carmen2.matching.weights import WEIGHTS, Weights

_CACHED_TERMS = 1 << 15
_LONGEST_NAME = 80


class Term(NamedTuple):
    key: str
    senses: list[Sense]  # best first
    #: The score of the best sense, were the term the whole string.
    strength: float
    #: The senses that may hold another place, by row.
    holders: Mapping[int, Sense]
    #: The countries in which it may hold or adjoin another place.
    countries: Set[int]
    role: str
    is_non_place: bool
    #: Tenfolds by which it is commoner as a word than its places explain.
    wordiness: float


def make_term(
    key: str,
    senses: list[Sense],
    role: str = "",
    is_non_place: bool = False,
    wordiness: float = 0.0,
) -> Term:
    strength = senses[0].score + senses[0].doubt if senses else -99.0
    holders = {sense.row: sense for sense in senses if sense.record.level < CITY}
    countries = {sense.record.country for sense in (*holders.values(), *senses[:1])}
    return Term(key, senses, strength, holders, countries, role, is_non_place, wordiness)


class Lexicon:
    """The database's names with the curated tables laid over them."""

    def __init__(
        self, gazetteer: Gazetteer, *, use_curated: bool = True, weights: Weights = WEIGHTS
    ) -> None:
        #: The rows of senses are rows of this.
        self.places = gazetteer.derived(with_regions) if use_curated else gazetteer
        self.weights = weights
        self.sense_maker = SenseMaker(self.places, weights)
        self.term = lru_cache(_CACHED_TERMS)(self._make_term)
        self._roles = curated.roles()
        self._targets = curated.targets() if use_curated else {}
        self._non_places = curated.non_places()
        self._stored_prefixes = gazetteer.database.keys.prefixes
        self._laid_over = {*self._roles, *self._targets, *self._non_places}
        self._laid_over.update(self.places.added_names)
        self._phrases, self._unspaced = _by_beginning(self._laid_over)

    def longest(self, key: str, start: int, word: str) -> Term | None:
        """Return the longest term made of whole words at `key[start:]`, which begins `word`."""
        rest = key[start : start + _LONGEST_NAME]
        size = len(rest)
        found = word if word in self._laid_over else ""
        for name in reversed(self._stored_prefixes(rest)):
            if len(name) == size or rest[len(name)] == " ":
                found = name
                break
        if len(word) < size:
            for phrase in self._phrases.get(word, ()):
                if len(phrase) <= len(found):
                    break
                if rest.startswith(phrase) and (len(phrase) == size or rest[len(phrase)] == " "):
                    found = phrase
                    break
        return self.term(found) if found else None

    def unspaced_keys(self, key: str, start: int) -> list[str]:
        """Return the keys that begin `key[start:]`, wherever they end, longest first."""
        rest = key[start : start + _LONGEST_NAME]
        found: list[str] = self._stored_prefixes(rest)
        if rest[0] in self._laid_over:
            found.append(rest[0])
        if phrases := self._unspaced.get(rest[:2]):
            found += filter(rest.startswith, phrases)
        if len(found) > 1:
            found.sort(key=len, reverse=True)
        return found

    def qualifier(self, key: str) -> Term | None:
        """Return a key's role alone, if it has one."""
        return make_term(key, [], self._roles[key]) if key in self._roles else None

    def _make_term(self, key: str) -> Term:
        is_non_place = key in self._non_places
        senses, wordiness = self.sense_maker.senses(key, self._targets.get(key, []), is_non_place)
        return make_term(key, senses, self._roles.get(key, ""), is_non_place, wordiness)


def _by_beginning(keys: Iterable[str]) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Group phrases by first word and unspaced keys by first two letters, longest first."""
    phrases: dict[str, list[str]] = {}
    unspaced: dict[str, list[str]] = {}
    for key in sorted(keys, key=len, reverse=True):
        if is_unspaced(key):
            unspaced.setdefault(key[:2], []).append(key)
        if " " in key:
            phrases.setdefault(key.partition(" ")[0], []).append(key)
    return phrases, unspaced
