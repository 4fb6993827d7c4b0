"""The account of how a string was read."""

from __future__ import annotations

from typing import NamedTuple

from carmen2.location import Location
from carmen2.matching.decision import chances
from carmen2.matching.matcher import Match, Matcher

_HINTS = {"language": "language", "time_zone": "time zone", "prefer": "preferred country"}


class Alternative(NamedTuple):
    """One interpretation of a string."""

    location: Location
    probability: float
    #: The log of its odds against "not a place".
    score: float
    #: The normalised names that it explains, its own first.
    names: tuple[str, ...]
    #: The kind of its own name: primary, translated, curated, state_code and so on.
    kind: str


class Explanation(NamedTuple):
    """The answer for a string, the readings behind it, best first, and why it came out so."""

    text: str
    location: Location | None
    readings: tuple[Alternative, ...]
    reason: str

    def __str__(self) -> str:
        lines = [f"{self.text!r}: {describe(self.location)}", self.reason]
        lines += [
            f"{each.probability:7.1%} {each.score:+6.1f}  {describe(each.location)}"
            f"  <- {' + '.join(each.names)} ({each.kind.replace('_', ' ')})"
            for each in self.readings
        ]
        if self.readings:
            lines.append(
                f"{1 - sum(r.probability for r in self.readings):7.1%}   +0.0  not a place"
            )
        return "\n".join(lines)


def describe(location: Location | None) -> str:
    """Return a location as an address."""
    return ", ".join(filter(None, reversed(location.name()))) if location else "no answer"


def explain_match(text: str, match: Match, matcher: Matcher) -> Explanation:
    """Put a match into words."""
    places, location = matcher.lexicon.places, matcher.location(match, "profile")
    readings = tuple(
        Alternative(
            places.location(each.candidate.row), chance, each.score, each.keys, each.candidate.kind
        )
        for chance, each in zip(chances(match.interpretations), match.interpretations, strict=True)
    )
    reason = _reason(location, readings, matcher.threshold)
    if match.hint:
        reason += f" The {_HINTS[match.hint]} decided it."
    return Explanation(text, location, readings, reason)


def _reason(location: Location | None, readings: tuple[Alternative, ...], threshold: float) -> str:
    if not readings:
        return "Nothing in it is likely to be the name of a place."
    needed = f"the {threshold:.0%} needed"
    if location is None:
        if sum(reading.probability for reading in readings) <= 0.5:
            return "It is more likely ordinary words, a name or a joke than a place."
        return f"It is ambiguous: no place, state or country reaches {needed}."
    if location.id == readings[0].location.id:
        return f"The best reading reaches {needed}."
    return f"No single reading reaches {needed}, but those in this {location.level} together do."
