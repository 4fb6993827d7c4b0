"""Combines the names of a string into scored readings, each of which is one place."""

from __future__ import annotations

from typing import NamedTuple

from carmen2.gazetteer.entry import COUNTRY, STATE
from carmen2.gazetteer.layout import Record
from carmen2.gazetteer.sphere import kilometres
from carmen2.matching.senses import CODES, Sense
from carmen2.matching.spans import NO_PART, Span
from carmen2.matching.weights import Weights

# Readings this unlikely cannot matter, even with every hint in their favour.
_HOPELESS = -4.0
_FAR_BEHIND = 6.5
_MOST_SPANS = 8
_MOST_STRAYS = 6
_CLEAR_PLACE = 2.0  # the strength from which a name counts as a place of its own
_LONGEST_CODE = 3

# "Harlem, NYC" and "Gresik - Surabaya": a town is placed by a much larger one nearby.
_BESIDE_KM = 50.0
_BESIDE_REGION_KM = 300.0
_MUCH_LARGER = 2


class Reading(NamedTuple):
    score: float
    sense: Sense
    #: The names that it explains, the place's own first.
    keys: tuple[str, ...]


def read(spans: list[Span], strays: int, weights: Weights) -> list[Reading]:
    """Return the readings that are worth weighing."""
    if len(spans) == 1:
        return _read_alone(spans[0], min(strays, _MOST_STRAYS), weights)
    if len(spans) > _MOST_SPANS:
        kept = sorted(spans, key=lambda span: -span.term.strength)[:_MOST_SPANS]
        strays += len(spans) - len(kept)
        spans = [span for span in spans if span in kept]
    return _Combiner(spans, min(strays, _MOST_STRAYS), weights).readings()


def _read_alone(span: Span, strays: int, weights: Weights) -> list[Reading]:
    term = span.term
    context = _context(span, strays, weights)
    if span.company:
        context += _touching(span, weights)
    keys = (term.key,)
    least = max(_HOPELESS, term.strength + context - _FAR_BEHIND)
    return [
        Reading(score, sense, keys)
        for sense in term.senses
        if (score := sense.score + sense.doubt + context + _agreement(span, sense, weights)) > least
    ]


def _context(span: Span, strays: int, weights: Weights) -> float:
    context = weights.unreal if span.standing == "unreal" else 0.0
    if strays:
        context += weights.stray_word * strays
        key = span.term.key
        if len(key) <= _LONGEST_CODE and key.isascii():
            context += weights.code_among_words * min(strays, 3)
    return context


def _touching(span: Span, weights: Weights) -> float:
    """What it costs a name to share its part with words that the reading does not explain."""
    cost = weights.glued + weights.touching if span.is_glued else weights.touching
    return cost if span.in_capitals else cost + weights.touching_word * span.term.wordiness


def _agreement(span: Span, sense: Sense, weights: Weights) -> float:
    """How well a sense fits the way its name is written and the type word beside it."""
    score = 0.0
    if sense.kind in CODES:
        score = weights.capitals if span.in_capitals else weights.code_as_word * span.term.wordiness
        if sense.kind == "state_code" and span.closes_part and span.part > 0:
            score += weights.closing_code
    if span.level is not None:
        score += weights.type_agrees if span.level == sense.record.level else weights.type_differs
    return score


class _Combiner:
    """Tries each name as the place, with the others holding it or left unexplained."""

    __slots__ = ("alone", "levelling", "rivals", "spans", "strays", "weights")

    def __init__(self, spans: list[Span], strays: int, weights: Weights) -> None:
        self.spans, self.strays, self.weights = spans, strays, weights
        #: What each name would score as the whole string.
        self.alone = alone = {
            span: span.term.strength + _agreement(span, span.term.senses[0], weights)
            for span in spans
        }
        #: The names that are clearly places, and so compete unless one holds the other.
        self.rivals = [
            span
            for span in spans
            if alone[span] > _CLEAR_PLACE and span.part != NO_PART and span.standing != "unreal"
        ]
        # In "Leeds / Tokyo" both are surely places, and the size of Tokyo is no reason to pick it.
        self.levelling = {
            span: weights.levelling * (alone[span] - _CLEAR_PLACE)
            for span in (self.rivals if len(self.rivals) > 1 else ())
        }

    def readings(self) -> list[Reading]:
        readings: list[Reading] = []
        for position, head in enumerate(self.spans):
            self._add_readings(head, position, readings)
        least = max(readings)[0] - _FAR_BEHIND if readings else 0.0
        return [reading for reading in readings if reading[0] > least]

    def _add_readings(self, head: Span, position: int, readings: list[Reading]) -> None:
        weights = self.weights
        context = _context(head, self.strays, weights) + self.levelling.get(head, 0.0)
        unheld = self._unexplained(head, [])
        others = [
            (span, span.term.countries, weights.holder_first if index < position else 0.0)
            for index, span in enumerate(self.spans)
            if span is not head
        ]
        for sense in head.term.senses:
            score, doubt = sense.score + context, sense.doubt
            country = sense.record.country
            holders: list[Span] = []
            used = [sense.row]
            for span, countries, order in others:
                if country not in countries and sense.sovereign not in countries:
                    continue
                holder, support = _holder(span, sense, used, weights)
                if holder:
                    holders.append(span)
                    used.append(holder.row)
                    score += support + order + self._worth(span, holder)
                    if holder.record.level != COUNTRY:
                        doubt = 0.0
            score += doubt + (self._unexplained(head, holders) if holders else unheld)
            if (
                score > 2 * _HOPELESS
                and (score := score + _agreement(head, sense, weights)) > _HOPELESS
            ):
                keys = (head.term.key, *[span.term.key for span in holders])
                readings.append(Reading(score, sense, keys))

    def _worth(self, span: Span, holder: Sense) -> float:
        """A holder adds what it would score alone, so that the pair can outweigh it."""
        weights, best = self.weights, self.alone[span]
        if holder is not span.term.senses[0]:
            own = holder.score + holder.doubt + _agreement(span, holder, weights)
            best = max(own, best + weights.holder_sense * (own - best))
        return max(best + self.levelling.get(span, 0.0), weights.holder_floor)

    def _unexplained(self, head: Span, holders: list[Span]) -> float:
        """What it costs a reading to leave the other names of the string unexplained."""
        weights, rivals = self.weights, self.rivals
        score = 0.0
        touching = head.company
        previous = None
        for span in self.spans:
            if span is head:
                pass
            elif span in holders:
                touching -= span.part == head.part
            elif span in rivals:
                touching -= span.part == head.part
                score += weights.stray_place
                if previous is head and not span.standing and _may_hold(span, head):
                    score += weights.contradicted
            else:
                score += weights.stray_word
            previous = span
        if touching > 0:
            score += _touching(head, weights)
        return score + self._rank(head, holders) if rivals else score

    def _rank(self, head: Span, holders: list[Span]) -> float:
        """Of several places, the one moved to comes first, and otherwise the first named."""
        staying = []
        for span in self.rivals:
            if span.standing == "now":
                staying = [span]
            elif span.standing != "former":
                staying.append(span)
        if head.standing == "former":
            return 0.0 if all(span in holders for span in staying) else self.weights.left_behind
        if not staying or staying[0] is head or staying[0] in holders:
            return 0.0
        has_moved = staying[0].standing == "now" and head not in staying
        return self.weights.left_behind if has_moved else self.weights.not_first


def _may_hold(span: Span, head: Span) -> bool:
    """Whether two names read as an address, with the second meant to hold the first."""
    outer = span.term.senses[0]
    if outer.record.level > STATE:
        return False
    return outer.kind in CODES or outer.record.level < head.term.senses[0].record.level


def _holder(
    span: Span, sense: Sense, used: list[int], weights: Weights
) -> tuple[Sense | None, float]:
    """Return the sense of `span` that holds or adjoins a place, and what the relation is worth."""
    record = sense.record
    holders = span.term.holders
    for row in (record.county, record.state, record.country, sense.sovereign):
        if row in holders and row not in used:
            is_country = holders[row].record.level == COUNTRY
            return holders[row], weights.in_country if is_country else weights.in_division
    anchor = span.term.senses[0]
    if anchor.row not in used and anchor.kind not in CODES and _is_beside(record, anchor):
        return anchor, weights.beside
    return None, 0.0


def _is_beside(record: Record, anchor: Sense) -> bool:
    around = anchor.record
    if record.level <= STATE or around.level == COUNTRY or around.country != record.country:
        return False
    if around.level == STATE and not around.population:  # an informal region
        reach = _BESIDE_REGION_KM
    elif around.population > _MUCH_LARGER * record.population:
        reach = _BESIDE_KM
    else:
        return False
    return record.part_of == anchor.row or kilometres(record[:2], around[:2]) < reach
