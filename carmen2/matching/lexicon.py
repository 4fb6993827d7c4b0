"""Everything that a word or phrase may be: a place, a qualifier or a known non-place."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import accumulate, compress, repeat
from operator import contains

from msgspec.structs import replace

from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import NO_ROW
from carmen2.gazetteer.normalise import (
    HANGUL,
    first_words,
    is_han,
    is_katakana,
    is_unspaced,
    opening_at,
)
from carmen2.matching import tables
from carmen2.matching.candidates import CandidateMaker, Finder
from carmen2.matching.precomputed import Curated, precomputed_for
from carmen2.matching.tables import with_regions
from carmen2.matching.terms import Candidate, Term
from carmen2.matching.weights import WEIGHTS, Weights

_CACHED_TERMS = 12_000
_CACHED_LOCALITIES = 1 << 9
_LONGEST_INITIALS = 2
_LONGEST_NAME = 80
_SIDES = ("north", "south", "east", "west", "central")
_OBSCURE = 2.5
_FAR_BETTER_KNOWN = 3.5


class Lexicon:
    """The database's names with the curated tables laid over them."""

    def __init__(
        self,
        gazetteer: Gazetteer,
        *,
        use_curated: bool = True,
        use_precomputed: bool = True,
        weights: Weights = WEIGHTS,
    ) -> None:
        #: The rows of candidates are rows of this.
        self.places = places = gazetteer.derived(with_regions) if use_curated else gazetteer
        self.weights = weights
        self.is_curated = use_curated
        #: Returns the term with a key, if it has any meaning.
        self.whole = lru_cache(_CACHED_TERMS)(self._make_term)
        #: Returns the term of the towns that are no entries and have a key, if there are any.
        self.localities = lru_cache(_CACHED_LOCALITIES)(self._find_localities)
        self._maker = CandidateMaker(places, weights)
        self._finder = Finder(places)
        self._stored = gazetteer.database.keys
        # A user's names are in no index, so that adding one costs nothing.
        self._own_names = gazetteer.added_names
        ready = None
        if use_curated and use_precomputed:
            ready = precomputed_for(gazetteer.database, weights)
        self._ready = ready
        self.curated = ready.curated if ready else _curated(use_curated)
        #: What is stored about all keys, which says nothing of a user's own names.
        self.precomputed = None if self._own_names else ready
        #: Whether a key may begin with two or more words, or with an opening in an unspaced script.
        self.may_begin = self.precomputed.may_begin_key if self.precomputed else self._may_begin
        self._territories = {
            places.row_of_code(country): [r for r in map(places.row_of_code, held) if r != NO_ROW]
            for country, held in tables.territories().items()
        }

    def term(self, key: str) -> Term:
        """Return the term with this key, which may have no meaning."""
        return self.whole(key) or Term(key)

    def knows(self, key: str) -> bool:
        """Whether `whole` has a term for a key. It is far cheaper than asking for the term."""
        if self.precomputed and not self.precomputed.may_be_key(key):
            return False
        return key in self._stored or key in self._own_names or self._is_listed(key)

    def begins_name(self, words: str) -> bool:
        """Whether a term of more words may begin with these."""
        if self._own_names or words in self.curated.beginnings:
            return True
        return any(self._stored.iterkeys(f"{words} "))

    def candidate(self, row: int, kind: str) -> Candidate:
        """Return a place as the candidate of something other than a name, such as a flag."""
        return self._maker.of_row(row, kind)

    def longest(self, key: str, word: str) -> Term | None:
        """Return the longest term made of the first words of a key, which begins with `word`."""
        end, limit = len(word), min(len(key), _LONGEST_NAME)
        found = None
        while end < limit:
            if (end := key.find(" ", end + 1)) < 0:
                end = len(key)
            if end > limit or not self.may_begin(phrase := key[:end]):
                break
            found = self.whole(phrase) or found
        return found or self.whole(word)

    def unspaced_keys(self, key: str, start: int) -> list[str]:
        """Return the keys that begin `key[start:]`, wherever they end, longest first.

        Those of the database that are too short to be read out of a run may be left out.
        """
        rest = key[start : start + _LONGEST_NAME]
        opening = opening_at(rest)
        is_unknown = opening and not self.may_begin(opening[0])
        found: list[str] = [] if is_unknown else self._stored.prefixes(rest)
        if rest[0] in self.curated.unspaced:
            found.append(rest[0])
        if phrases := self.curated.unspaced.get(rest[:2]):
            found += filter(rest.startswith, phrases)
        if self._own_names:
            found += filter(self._own_names.__contains__, accumulate(rest))
        if len(found) > 1:
            found.sort(key=len, reverse=True)
        return found

    def unspaced_starts(self, run: str) -> list[int]:
        """Return where in a run of letters a name or a qualifier may begin.

        No name is sought inside a word in Hangul or katakana, nor the database's in hiragana:
        there they are nearly always parts of other words.
        """
        ready, phrases = self.precomputed, self.curated.unspaced
        starts = [0] if len(run) == 1 or run[0] in phrases else []
        places: Iterable[int] = range(len(run) - 1)
        if ready:
            followers = map(ready.second_letters.get, run, repeat(""))
            places = compress(places, map(contains, followers, run[1:]))
        for start in places:
            pair = run[start : start + 2]
            if not start or not (
                pair >= HANGUL
                or (is_katakana(pair) and is_katakana(run[start - 1]))
                or ("\u3040" <= pair < "\u30a1" and pair not in phrases)
            ):
                starts.append(start)
        return starts

    def qualifier(self, key: str) -> Term | None:
        """Return a key's role alone, if it has one."""
        roles = self.curated.roles
        return Term(key, (), roles[key]) if key in roles else None

    def _find_localities(self, key: str) -> Term | None:
        holders = self.places.localities(key)
        if not holders:
            return None
        candidates = self._maker.localities(key, holders)
        wordiness = candidates[0].relief / -self.weights.common_word
        role, is_non_place = "", False
        if term := self.whole(key):
            role, is_non_place = term.role, term.is_non_place
        return Term(key, candidates, role, is_non_place, wordiness)

    def _side_of(self, term: Term) -> Candidate | None:
        """North Devon is a hamlet in Canada, but far more often the north of Devon."""
        side, _, rest = term.key.partition(" ")
        whole = self.whole(rest) if side in _SIDES and not term.role else None
        if (
            not whole
            or whole.role
            or whole.is_code
            or whole.strength < term.strength + _FAR_BETTER_KNOWN
        ):
            return None
        usual = whole.candidates[0]
        kind = "metro" if usual.kind == "metro" else "part"
        return replace(usual, score=usual.score + self.weights.side_of, kind=kind)

    def _may_begin(self, letters: str) -> bool:
        return " " not in letters or self.knows(letters) or self.begins_name(letters)

    def _is_listed(self, key: str) -> bool:
        if self._ready:
            return self._ready.terms.get(key) is not None
        return key in curated_keys(self.is_curated)

    def _make_term(self, key: str) -> Term | None:
        ready = self._ready
        if not ready or key in self._own_names:
            if not self.knows(key):
                return None
            term = self._scored(key, self._is_listed(key))
        elif not ready.may_be_key(key):
            return None
        elif stored := ready.terms.get(key):
            term = stored
        elif key in self._stored:
            term = self._scored(key, False)
        else:
            return None
        if term.holders and (held := self._territories.get(term.candidates[0].row)):
            term.holders = {**dict.fromkeys(held, term.candidates[0]), **term.holders}
        return term

    def _scored(self, key: str, is_listed: bool) -> Term:
        role = self.curated.roles.get(key, "")
        is_non_place = is_listed and key in tables.non_places()
        targets = tables.targets().get(key, ()) if is_listed and self.is_curated else ()
        # Every country's name in a main language is precomputed, so any other is a rare one.
        is_common = is_listed or not self._ready
        # A single letter is a name only in Han script.
        found = self._finder.find(key, targets, is_common) if len(key) > 1 or is_han(key) else None
        if not found:
            return Term(key, (), role, is_non_place)
        is_qualifier = bool(role) and len(key) > _LONGEST_INITIALS  # "North West" is a province too
        candidates, wordiness = self._maker.candidates(key, found, is_non_place or is_qualifier)
        is_personal_name = is_non_place and key in tables.non_places("people")
        term = Term(key, candidates, role, is_non_place, wordiness, is_personal_name)
        if " " in key and term.strength < _OBSCURE and (larger := self._side_of(term)):
            return term.with_candidates((larger, *candidates))
        return term


@cache
def curated_keys(with_names: bool) -> frozenset[str]:
    """Return the keys of the tables: qualifiers, non-places and perhaps the names of places."""
    keys = [*tables.roles(), *tables.non_places()]
    if with_names:
        keys += [*tables.targets(), *tables.region_keys()]
    return frozenset(keys)


@cache
def _curated(with_names: bool) -> Curated:
    curated = Curated(tables.roles(), set(), {})
    for key in sorted(sorted(curated_keys(with_names)), key=len, reverse=True):
        if is_unspaced(key):
            curated.unspaced.setdefault(key[:2], []).append(key)
        curated.beginnings.update(first_words(key)[:-1])
    return curated


def lexicon_of(gazetteer: Gazetteer, curated: bool | None = None) -> Lexicon:
    """Return a gazetteer's shared lexicon.

    The curated names and regions apply by default, except over a location file of Carmen's.
    """
    if curated is None:
        curated = not gazetteer.database.metadata.get("carmen_file")
    return gazetteer.derived(Lexicon if curated else _plain_lexicon)


def _plain_lexicon(gazetteer: Gazetteer) -> Lexicon:
    return Lexicon(gazetteer, use_curated=False)
