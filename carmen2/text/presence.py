"""Judges whether the writer of a post is at a place that it names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import log, log10
from typing import NamedTuple

from carmen2.gazetteer.entry import COUNTRY, STATE
from carmen2.gazetteer.sphere import kilometres
from carmen2.matching.senses import Sense
from carmen2.text.protocol import NEAR_KM
from carmen2.text.toponyms.cues import cues
from carmen2.text.toponyms.names import Name
from carmen2.text.toponyms.reader import credence, features
from carmen2.text.toponyms.weights import Features
from carmen2.text.toponyms.words import HASHTAG, LINK, RUN, Text

_CHECK_INS = ("(@ ", "(at ")
_ELSEWHERE = frozenset({"before: elsewhere", "after: elsewhere", "before: toward"})
_SAYS_HERE = frozenset({"before: here", "after: here", "before: greeting"})
_LOCATIVE = frozenset(
    {"before: in", "after: in", "before: perhaps_in", "before: site", "after: site"}
)
_CLOSING = frozenset({"ends at a link", "ends the text"})
_LABELS = frozenset({HASHTAG, "address", "address without comma"})
_FIRST_HAND = frozenset({"self", "present", "vacancy"})
_FAINT = 0.02


class Claim(NamedTuple):
    """That the writer is at a place."""

    sense: Sense
    features: Features
    #: Whether the text suggests it. If not, the place is merely talked about.
    is_suggested: bool


def claims(text: Text, names: Sequence[Name]) -> Iterator[Claim]:
    """Yield a claim for each name."""
    tone = _tone(text)
    venue = _venue_start(text)
    judged = [(name, *name.best(), credence(name)) for name in names]
    for name, sense, _, sure in judged:
        if sure < _FAINT and name.spots[0].first < venue:
            continue
        own, measures = features(name)
        ground = _ground(frozenset(own), tone, name.spots[0].first >= venue)
        record = sense.record
        measures["doubt of sense"] = -log(_chance_around(name, sense))
        measures["size"] = log10(max(record.population, record.metro_population, 1000)) - 5
        rivals = [p for other, s, _, p in judged if other is not name and not agree(s, sense)]
        measures["rivals"] = min(sum(rivals), 2.0)
        level = (
            "country" if record.level == COUNTRY else "state" if record.level == STATE else "town"
        )
        marks = [*own, *tone, level, f"ground: {ground}"]
        if ground in ("tagged", "check-in"):
            measures["size, if tagged"] = measures["size"]
            marks += [f"tagged, {mark}" for mark in _CLOSING.intersection(own)]
        yield Claim(sense, (marks, measures), ground != "none")


def _tone(text: Text) -> set[str]:
    """Return the marks of the text as a whole."""
    table = cues()
    tone = {table.anywhere[key] for key in table.anywhere.keys() & text.keys}
    if RUN in text.shapes:
        tone.update(table.anywhere[word] for word in table.unspaced if word in text.string)
    if "?" in text.string:
        tone.add("question")
    if LINK in text.shapes:
        tone.add("has a link")
    if text.keys[:2] == ("im", "at") or any(sign in text.string for sign in _CHECK_INS):
        tone.add("checks in")
    return tone


def _venue_start(text: Text) -> int:
    """Return the first word of the venue that apps append, or the number of words."""
    if "場所" in text.keys:
        return text.keys.index("場所")
    if "@ " in text.string or "📍" in text.string:
        for index in reversed(range(len(text.keys))):
            if "@ " in text.gaps[index] or "📍" in text.gaps[index]:
                return index
    return len(text.keys)


def _ground(marks: frozenset[str], tone: set[str], in_venue: bool) -> str:
    """Name the reason to think that the writer is there."""
    if "checks in" in tone and not marks & _ELSEWHERE:
        return "check-in"
    if in_venue:
        return "tagged"
    if marks & _ELSEWHERE:
        return "none"
    if marks & _SAYS_HERE and ("self" in tone or "news" not in tone):
        return "said"
    if "vacancy" in tone and marks & _LABELS:
        return "vacancy"
    if "news" in tone:
        return "none"
    if marks & _LOCATIVE and "ends at a link" in marks:
        return "caption"
    if "wish" in tone:
        return "none"
    if marks & _LOCATIVE and tone & _FIRST_HAND:
        return "first hand"
    return "label" if marks & _LABELS else "none"


def agree(one: Sense, other: Sense) -> bool:
    """Whether a writer could be at both places."""
    a, b = one.record, other.record
    if one.row in (b.country, b.state) or other.row in (a.country, a.state):
        return True
    return min(a.level, b.level) > STATE and kilometres(a[:2], b[:2]) <= NEAR_KM


def _chance_around(name: Name, best: Sense) -> float:
    """A city and its namesake county are one answer, so their chances add up."""
    return sum(
        chance
        for sense, chance in zip(name.options.senses, name.chances, strict=True)
        if sense is best or (chance > _FAINT and agree(sense, best))
    )
