"""Resolves the location that a user typed into their profile."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

from carmen2.errors import OptionError
from carmen2.files import PathLike
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import NO_ROW
from carmen2.gazetteer.opening import FileVersion, file_version
from carmen2.location import Location, Resolution
from carmen2.matching.explanation import Explanation, explain_match
from carmen2.matching.languages import Language, hints_of
from carmen2.matching.lexicon import lexicon_of
from carmen2.matching.matcher import LONGEST_STRING, NO_MATCH, Match, Matcher
from carmen2.matching.symbols import may_hold_point, typed_point
from carmen2.matching.terms import Decision
from carmen2.posts.post import Post
from carmen2.resolvers.base import (
    AMBIGUOUS,
    BELOW_THRESHOLD,
    NO_EVIDENCE,
    NOT_A_PLACE,
    PostResolver,
    check_probability,
)
from carmen2.resolvers.geocode import GeocodeResolver

Hints = Literal["none", "language", "all"]
HINTS: tuple[Hints, ...] = get_args(Hints)

# Full caches and the mapped database together come to about 250 MB.
_CACHED_STRINGS = 25_000
_CACHED_ANSWERS = 1 << 12
_CACHED_TIES = 1 << 12

#: An answer, or the reason why there is none.
Outcome = Resolution | str


class _Settings(NamedTuple):
    min_confidence: float
    curated: bool | None
    learned: FileVersion | None
    prefer: frozenset[str]


class _Outcomes(dict[str, Outcome | Match]):
    """The outcome for each string, or its match if the hints may change that.

    Resolvers with the same settings share it. When it is full it begins anew, and takes over from
    the earlier strings those that come again.
    """

    def __init__(self, gazetteer: Gazetteer, settings: _Settings) -> None:
        lexicon = lexicon_of(gazetteer, settings.curated)
        learned = None
        if settings.learned:
            from carmen2.matching.learned import Learned, read_lessons

            learned = Learned(read_lessons(settings.learned.path), lexicon)
        self.matcher = Matcher(lexicon, settings.min_confidence, learned, settings.prefer)
        self._earlier: dict[str, Outcome] = {}
        self.hinted = lru_cache(_CACHED_TIES)(self._hinted)
        # Strings with one answer share one object, whose record a writer then makes once.
        self._resolution = lru_cache(_CACHED_ANSWERS)(self._new_resolution)
        self._geocoder = GeocodeResolver(gazetteer)
        self._min_confidence = settings.min_confidence

    def __missing__(self, text: str) -> Outcome | Match:
        outcome = self._unread(text) or self._unhinted(self.matcher.match_alone(text))
        if len(self) >= _CACHED_STRINGS:
            self._begin_anew()
        self[text] = outcome
        return outcome

    def read_new(self, texts: Iterable[str]) -> None:
        """Work out the outcomes that are missing, which is faster for many strings together."""
        if len(self) >= _CACHED_STRINGS:
            self._begin_anew()
        new = {text: self._unread(text) for text in texts if text not in self}
        # Strings in one script take the same turns, which the processor then foresees.
        rest = sorted((text for text, outcome in new.items() if not outcome), key=max)
        self.update((text, outcome) for text, outcome in new.items() if outcome)
        self.update(zip(rest, map(self._unhinted, self.matcher.match_many(rest)), strict=True))

    def typed_place(self, text: str) -> Location | None:
        """Return the place at the coordinates in a string."""
        point = typed_point(text)
        location = self._geocoder.reverse(*point) if point else None
        if location is None or (location.confidence or 0) < self._min_confidence:
            return None
        return location.found_by("profile", location.confidence)

    def _begin_anew(self) -> None:
        # Matches are left behind, since each holds all its candidates.
        self._earlier = {
            text: each for text, each in self.copy().items() if not isinstance(each, Match)
        }
        self.clear()

    def _unread(self, text: str) -> Outcome | None:
        """Return an outcome for which the matcher need not read the string."""
        if outcome := self._earlier.get(text):
            return outcome
        if (answers := self.matcher.answers) and (decision := answers.get(text)):
            return self._resolution(decision, None)
        if may_hold_point(text) and (location := self.typed_place(text)):
            return False, location
        return None

    def _unhinted(self, match: Match) -> Outcome | Match:
        if match is NO_MATCH:
            return NOT_A_PLACE
        return match if self.matcher.is_open(match) else self._outcome(match)

    def _hinted(self, text: str, language: Language | None, offset: float | None) -> Outcome:
        match = self[text]
        assert isinstance(match, Match)
        return self._outcome(self.matcher.hinted(match, language, offset))

    def _outcome(self, match: Match) -> Outcome:
        if match.decision.row != NO_ROW:
            return self._resolution(match.decision, match.hint)
        if self._min_confidence and match.has_likely_place():
            return BELOW_THRESHOLD
        return AMBIGUOUS if match.is_some_place() else NOT_A_PLACE

    def _new_resolution(self, decision: Decision, hint: str | None) -> Resolution:
        return False, self.matcher.place(decision).found_by("profile", decision.confidence, hint)


class _OutcomesBySettings:
    def __init__(self, gazetteer: Gazetteer) -> None:
        self.get = lru_cache(8)(lambda settings: _Outcomes(gazetteer, settings))


class ProfileResolver(PostResolver):
    """Reads the profile string.

    `hints` says what may break a tie: "none", the "language" or "all", which adds the time zone.
    `prefer` gives the codes of the countries that the collection is from. `learned` is a file from
    `carmen2 learn`. `curated` says whether our nicknames and regions apply; by default they do,
    except over a location file of Carmen's.
    """

    def __init__(
        self,
        gazetteer: Gazetteer,
        *,
        hints: Hints = "all",
        min_confidence: float = 0.0,
        prefer: str | Iterable[str] | None = None,
        learned: PathLike | None = None,
        curated: bool | None = None,
    ) -> None:
        super().__init__(gazetteer)
        if hints not in HINTS:
            raise OptionError(f"hints must be one of {', '.join(HINTS)}, not {hints!r}")
        self._hints = hints
        self._settings = _Settings(
            check_probability("min_confidence", min_confidence),
            curated,
            None if learned is None else file_version(learned),
            _country_codes(prefer, gazetteer) if prefer else frozenset(),
        )
        self._loaded: _Outcomes | None = None
        if learned is not None:
            self._load()  # so that a bad file is refused at once

    def resolve_post(self, post: Post) -> Resolution | None:
        text = post.profile
        if not text or len(text) > LONGEST_STRING:
            return None
        outcome = (self._loaded or self._load())[text]
        if type(outcome) is Match:
            outcome = self._outcome(post)
        return outcome if type(outcome) is tuple else None

    def resolve_posts(self, posts: Sequence[Post]) -> list[Resolution | None]:
        if texts := {post.profile for post in posts if 0 < len(post.profile) <= LONGEST_STRING}:
            (self._loaded or self._load()).read_new(texts)
        return super().resolve_posts(posts)

    def clear_outcome(self, text: str) -> Resolution | str | None:
        """Return a string's answer or the reason for none, or None if hints may change that."""
        if len(text) > LONGEST_STRING:
            return NOT_A_PLACE
        outcome = (self._loaded or self._load())[text]
        return None if isinstance(outcome, Match) else outcome

    @property
    def matcher(self) -> Matcher:
        return (self._loaded or self._load()).matcher

    def explain(self, post: Post) -> Explanation:
        """Return the answer for a post with the interpretations behind it."""
        text, outcomes = post.profile, self._loaded or self._load()
        if len(text) <= LONGEST_STRING and (location := outcomes.typed_place(text)):
            return Explanation(text, location, (), f"It holds the coordinates {typed_point(text)}.")
        match = outcomes.matcher.match(text, *self._hints_of(post))
        return explain_match(text, match, outcomes.matcher)

    def gap_reason(self, post: Post) -> str:
        if not post.profile.strip():
            return NO_EVIDENCE
        outcome = self._outcome(post)
        return outcome if isinstance(outcome, str) else BELOW_THRESHOLD

    def _outcome(self, post: Post) -> Outcome:
        text = post.profile
        if len(text) > LONGEST_STRING:
            return NOT_A_PLACE
        outcomes = self._loaded or self._load()
        outcome = outcomes[text]
        return (
            outcomes.hinted(text, *self._hints_of(post)) if isinstance(outcome, Match) else outcome
        )

    def _hints_of(self, post: Post) -> tuple[Language | None, float | None]:
        if self._hints == "none":
            return None, None
        language, offset = hints_of(post)
        return language, offset if self._hints == "all" else None

    def _load(self) -> _Outcomes:
        self._loaded = self.gazetteer.derived(_OutcomesBySettings).get(self._settings)
        return self._loaded


def _country_codes(prefer: str | Iterable[str], gazetteer: Gazetteer) -> frozenset[str]:
    """Read "AU", "AU,NZ" or a list of them."""
    given = (
        list(prefer) if isinstance(prefer, Iterable) and not isinstance(prefer, str) else [prefer]
    )
    codes = {code.strip().upper() for each in given for code in str(each).split(",")}
    codes = {"GB" if code == "UK" else code for code in codes}
    known = gazetteer.database.countries.keys() | Gazetteer.open().database.countries.keys()
    if unknown := sorted(codes - known):
        raise OptionError(f'prefer takes two-letter country codes such as "AU", not {unknown[0]!r}')
    return frozenset(codes)
