"""What the stages of matching hand to each other.

A *term* is a word or phrase that the lexicon knows. Its *candidates* are the places that it may
mean. A *span* is a term where it stands in a string. An *interpretation* takes the whole string to
mean one candidate.
"""

from __future__ import annotations

from collections.abc import Mapping
from operator import attrgetter
from types import MappingProxyType
from typing import Final

from msgspec import Struct

from carmen2.gazetteer.entry import CITY
from carmen2.gazetteer.layout import Record

#: Twitter cuts the profile location at this length.
PROFILE_LIMIT: Final = 30
#: Kinds of name that are letters or digits rather than words.
CODES: Final = frozenset(
    {"weak", "number", "postcode", "airport", "state_code", "country_code", "other_code"}
)
#: Kinds of name whose meaning a table or a user has settled.
SETTLED: Final = frozenset({"curated", "metro"})

score_of: Final = attrgetter("score")


class Candidate(Struct, gc=False, array_like=True, omit_defaults=True):
    """One place that a name may mean. It is not changed once its term is made."""

    score: float
    #: What to add if no other name in the string bears it out.
    doubt: float
    row: int
    record: Record
    kind: str
    #: For a candidate of an address, the names that it explains.
    keys: tuple[str, ...] = ()
    #: What to add in an address, where it matters little that the name is a word or far away.
    relief: float = 0.0
    #: Whether the bare name rather means a namesake around or inside it.
    is_overshadowed: bool = False
    #: The main languages in which this is a country's name.
    languages: tuple[str, ...] = ()


class Term(Struct, gc=False, array_like=True):
    """A key and its meanings. It is not changed once the lexicon has made it."""

    key: str
    candidates: tuple[Candidate, ...] = ()  # best first
    role: str = ""
    is_non_place: bool = False
    #: Tenfolds by which it is commoner as a word than its places explain.
    wordiness: float = 0.0
    #: Whether it is a non-place only as a person's name, and not as a joke.
    is_personal_name: bool = False
    #: The score of the best candidate, were the term the whole string.
    strength: float = -99.0
    is_code: bool = False
    #: The candidates that may hold another place, by row.
    holders: Mapping[int, Candidate] = MappingProxyType({})

    def with_candidates(self, candidates: tuple[Candidate, ...]) -> Term:
        """Return the same key with other meanings."""
        facts = self.role, self.is_non_place, self.wordiness, self.is_personal_name
        return Term(self.key, candidates, *facts)

    def __post_init__(self) -> None:
        if candidates := self.candidates:
            best = candidates[0]
            self.strength = best.score + best.doubt
            self.is_code = best.kind in CODES
            if len(candidates) > 1 or best.record.level < CITY:
                self.holders = {each.row: each for each in candidates if each.record.level < CITY}


# What stands between a name and the words before it, from the loosest to the firmest.
LISTED: Final = 0  # a slash, a bar, an emoji, or the start of the string
DASH: Final = 1
SPACE: Final = 2
COMMA: Final = 3  # or a bracket

#: The part that flags belong to.
NO_PART: Final = -1


class Span(Struct, eq=False, gc=False):
    """One name in a string, or several that make one address."""

    term: Term
    #: Which stretch between two marks it is in.
    part: int
    in_capitals: bool = False
    link: int = LISTED
    #: The key of the words that `link` ties it to, which may be a town that is no entry.
    before: str = ""
    #: "now", "former" or "unreal", if a word beside it says so.
    standing: str = ""
    #: The level that a type word gives it.
    level: int | None = None
    closes_part: bool = True
    #: Whether stray letters of its own unspaced script touch it.
    is_glued: bool = False
    #: How many stray words its part has.
    company: int = 0
    #: Whether it ends in a stated holder, which then holds the names before it too.
    is_bound: bool = False


class Interpretation(Struct, frozen=True, gc=False):
    """A string taken to mean one place. Its score is the log of its odds against "not a place"."""

    score: float
    candidate: Candidate
    #: The names that it explains, the place's own first.
    keys: tuple[str, ...]

    def moved(self, by: float) -> Interpretation:
        """Return the same interpretation with `by` added to its score."""
        return Interpretation(self.score + by, self.candidate, self.keys)


class Decision(Struct, frozen=True, gc=False):
    """The answer that a string's interpretations come to."""

    #: `NO_ROW` for no answer.
    row: int
    confidence: float
    #: Whether the interpretations leave a question that a hint may settle.
    is_tie: bool
    #: Whether the name covers several counties around the city in `row`.
    is_metro: bool = False
    #: The point of the locality that was named, where `row` is the entry that holds it.
    point: tuple[float, float] | None = None
