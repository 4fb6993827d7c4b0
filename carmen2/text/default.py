"""The text model that needs no training."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from carmen2.gazetteer.entry import COUNTRY, STATE
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.location import Location
from carmen2.matching import tables
from carmen2.matching.languages import Language, language_of, twitter_zones
from carmen2.matching.terms import Candidate
from carmen2.posts.post import Post
from carmen2.text.presence import (
    SUREST,
    Context,
    Presence,
    agree,
    may_give_reason,
    presences,
    venue_address,
)
from carmen2.text.protocol import BackingOff, Timeline
from carmen2.text.quoting import text_of
from carmen2.text.toponyms.geoparser import Geoparser, chance, weights
from carmen2.text.toponyms.words import Text

# Twitter's guess of a language in the Latin alphabet is unsound on fewer words, as it is on the
# names that make up a check-in. It is best at the languages it sees most.
_FEWEST_WORDS = 6
_FEWEST_WORDS_IF_FREQUENT = 2
_FREQUENT = 0.02  # of all tweets
#: The share of users whose language and time zone agree on a country who are in it.
_ZONE_AGREES = 0.92
#: The share of a user's posts that must be in the language.
_MOSTLY = 0.6

_NOT_PROSE = re.compile(r"https?://\S+|[@#]\w+")
_WORD = re.compile(r"[^\W\d_]{2,}")
_SCRIPTS = {
    "ja": re.compile("[\u3041-\u3096]{2}"),
    "ko": re.compile("[\uac00-\ud7af]{2}"),
    "th": re.compile("[\u0e01-\u0e3a]{3}"),
}
_IN_OTHER_SCRIPT = re.compile("[\u0370-\u1dff\u3041-\u30ff\u4e00-\ud7af]").search


@cache
def _homelands() -> dict[str, tuple[str, float]]:
    rows = tables.rows("text/countries_by_language.tsv")
    return {language: (country, float(share)) for language, country, share in rows}


def written_language(post: Post, text: str) -> Language | None:
    """Return the language of a post's text: as labelled, else by script, else the interface's."""
    if post.lang:
        return language_of(post.lang)
    scripts = () if text.isascii() else (tag for tag, s in _SCRIPTS.items() if s.search(text))
    return language_of(next(iter(scripts), post.user_lang))


def country_by_language(timeline: Timeline, gazetteer: Gazetteer) -> Location | None:
    """Return the country that most of a user's posts point to, if any."""
    if len(timeline) == 1 and timeline[0].lang == "en":  # the commonest case by far
        return None
    texts = [(post, text) for post in timeline if (text := text_of(post))]
    votes = [vote for post, text in texts if (vote := _country_of(post, text))]
    if not votes:
        return None
    vote, count = Counter(votes).most_common(1)[0] if len(votes) > 1 else (votes[0], 1)
    if len(texts) > 1 and count < _MOSTLY * sum(_is_prose(*each) for each in texts):
        return None
    row = gazetteer.database.countries.get(vote[0])
    return None if row is None else gazetteer.location(row).found_by("text", vote[1], "language")


def _country_of(post: Post, text: str) -> tuple[str, float] | None:
    language = written_language(post, text)
    # English is written everywhere, and American zones are the ones that others leave set.
    if language is None or language.code == "en":
        return None
    found = _homelands().get(language.code)
    zone_country = twitter_zones().get(post.time_zone, ("", ""))[1]
    if zone_country in language.countries and not (found and found[0] == zone_country):
        found = zone_country, _ZONE_AGREES
    return found if found and _is_prose(post, text) else None


def _is_prose(post: Post, text: str) -> bool:
    """Whether there is enough text to trust its language."""
    language = written_language(post, text)
    if language is None:
        return False
    if language.code == post.user_lang or (post.lang and _IN_OTHER_SCRIPT(text)):
        return True
    if language.code in _SCRIPTS:
        return bool(_IN_OTHER_SCRIPT(text))
    fewest = _FEWEST_WORDS_IF_FREQUENT if language.twitter_share > _FREQUENT else _FEWEST_WORDS
    return len(_WORD.findall(_NOT_PROSE.sub("", text))) >= fewest


# A country says little, so it must be surer than a town to be worth giving.
_LIKELY_COUNTRY = 0.85
_MOST_PLACES = 50


class Guess(NamedTuple):
    candidate: Candidate
    #: The chances that the writer is near or in the place, and in its country.
    there: float
    in_country: float


def presences_in(post: Post, parser: Geoparser, only_suggested: bool = False) -> Iterable[Presence]:
    """Return a presence for each place that a post's own words name."""
    string = text_of(post)
    if not string:
        return ()
    # A venue with an address settles it, whatever else the post names.
    if "://" in string and (address := venue_address(string)):
        found = _at_address(address, written_language(post, string), post.utc_offset, parser)
        if found:
            return found
    if only_suggested and not may_give_reason(string, parser.spotter):
        return ()
    language = written_language(post, string)
    text = Text(string)
    context = Context(text, language)
    words = context.suggestive_words(parser.spotter) if only_suggested else range(len(text.keys))
    names = parser.names(text, language, post.utc_offset, words) if words else []
    addresses = [n for n in names if "address" in n.marks and n.spots[0].first >= context.venue]
    names = addresses or names[-_MOST_PLACES:]
    return presences(parser, context, names, only_suggested) if names else ()


@lru_cache(1 << 12)
def _at_address(
    address: str, language: Language | None, offset: int | None, parser: Geoparser
) -> Sequence[Presence]:
    text = Text(address)
    context = Context(text, language)
    names = parser.names(text, language, offset, range(context.venue, len(text.keys)))
    return tuple(presences(parser, context, [n for n in names if "address" in n.marks], True))


def judge(presence: Presence) -> Guess:
    table = weights()
    there = min(max(chance(presence.features, table["presence"]), presence.floor), SUREST)
    in_country = min(chance(presence.features, table["country"]), SUREST)
    return Guess(presence.candidate, there, max(there, in_country))


def places_in_post(post: Post, gazetteer: Gazetteer) -> Iterator[tuple[Location, float]]:
    """Yield each place that a post's own words name, with the chance that the writer is there."""
    parser = gazetteer.derived(Geoparser)
    for guess in map(judge, presences_in(post, parser)):
        yield parser.location(guess.candidate), guess.there


class DefaultModel(BackingOff):
    """Gives a place that the text puts its writer in, or else the country of its language."""

    min_confidence = 0.7

    def locate(self, users: Sequence[Timeline], gazetteer: Gazetteer) -> list[Location | None]:
        parser = gazetteer.derived(Geoparser)
        answers = []
        for timeline in users:
            guesses = _guesses(timeline, parser, only_suggested=True)
            answer = self._named(guesses, parser) if guesses else None
            answers.append(answer or self.country_by_language(timeline, gazetteer))
        return answers

    def guesses(self, users: Sequence[Timeline], gazetteer: Gazetteer) -> list[Location | None]:
        """Return each user's likeliest named place, even one that is only talked about."""
        parser = gazetteer.derived(Geoparser)
        pooled = (_guesses(timeline, parser, only_suggested=False) for timeline in users)
        best = (max(each, key=lambda guess: guess.there, default=None) for each in pooled)
        return [guess and _answer(parser.location(guess.candidate), guess.there) for guess in best]

    def country_by_language(self, timeline: Timeline, gazetteer: Gazetteer) -> Location | None:
        country = country_by_language(timeline, gazetteer)
        return country if country and (country.confidence or 0) >= self.min_confidence else None

    def _named(self, guesses: list[Guess], parser: Geoparser) -> Location | None:
        likely = [
            guess
            for guess in guesses
            if guess.there >= self.min_confidence and guess.candidate.record.level != COUNTRY
        ]
        if likely:
            best = max(
                likely, key=lambda guess: (guess.candidate.record.level > STATE, guess.there)
            )
            return _answer(parser.location(best.candidate), best.there)
        best = max(guesses, key=lambda guess: guess.in_country)
        is_named = best.candidate.record.level == COUNTRY and best.there >= self.min_confidence
        if not is_named and best.in_country < max(self.min_confidence, _LIKELY_COUNTRY):
            return None
        return _answer(parser.location(best.candidate).coarsened("country"), best.in_country)


def _answer(location: Location, confidence: float) -> Location:
    return location.found_by("text", round(confidence, 3))


def _guesses(timeline: Timeline, parser: Geoparser, only_suggested: bool) -> list[Guess]:
    if len(timeline) == 1:
        return list(map(judge, presences_in(timeline[0], parser, only_suggested)))
    distinct = {text_of(post): post for post in timeline}.values()
    judged = (list(map(judge, presences_in(post, parser, only_suggested))) for post in distinct)
    by_post = list(filter(None, judged))
    if len(by_post) < 2:
        return by_post[0] if by_post else []
    return _pooled([max(guesses, key=lambda guess: guess.there) for guesses in by_post])


def _pooled(guesses: list[Guess]) -> list[Guess]:
    """Let the odds of a user's posts add up where they agree, and compete where they do not."""
    places: dict[int, Candidate] = {}
    odds: dict[int, float] = {}
    country_odds: dict[int, float] = {}
    for candidate, there, in_country in guesses:
        country = candidate.record.country
        places[candidate.row] = candidate
        odds[candidate.row] = odds.get(candidate.row, 0.0) + _odds(there)
        country_odds[country] = country_odds.get(country, 0.0) + _odds(in_country)
    pooled = []
    for row in sorted(odds, key=lambda row: -odds[row])[:_MOST_PLACES]:
        candidate = places[row]
        in_favour = against = 0.0
        for other in places.values():
            if not agree(candidate, other):
                against += odds[other.row]
            elif other.record.level > STATE or other.record.level >= candidate.record.level:
                in_favour += odds[other.row]
        in_country = country_odds[candidate.record.country] / (1 + sum(country_odds.values()))
        there = in_favour / (1 + in_favour + against)
        pooled.append(Guess(candidate, min(there, SUREST), min(in_country, SUREST)))
    return pooled


def _odds(probability: float) -> float:
    # One check-in on a trip, however sure, must not outvote several posts from home.
    return min(probability / (1 - probability), 9.0)
