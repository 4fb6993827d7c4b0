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
_HOPELESS = -5.0
_FAR_BEHIND = 7.0
_MOST_SPANS = 8
_CLEAR_PLACE = 2.0  # the strength from which a name counts as a place of its own

# "Harlem, NYC" and "Gresik - Surabaya": a town is placed by a larger one nearby.
_BESIDE_KM = 50.0
_BESIDE_REGION_KM = 300.0


class Reading(NamedTuple):
    score: float
    sense: Sense
    #: The names that it explains, the place's own first.
    keys: tuple[str, ...]


def read(spans: list[Span], strays: int, weights: Weights) -> list[Reading]:
    """Return the readings that are worth weighing."""
    if len(spans) == 1:
        return _read_alone(spans[0], strays, weights)
    if len(spans) > _MOST_SPANS:
        kept = sorted(spans, key=lambda span: -span.term.strength)[:_MOST_SPANS]
        strays += len(spans) - len(kept)
        spans = [span for span in spans if span in kept]
    rivals = [span for span in spans if _is_rival(span)]
    readings = [
        reading for span in spans for reading in _read_among(span, spans, rivals, strays, weights)
    ]
    least = max(readings)[0] - _FAR_BEHIND if readings else 0.0
    return [reading for reading in readings if reading.score > least]


def _read_alone(span: Span, strays: int, weights: Weights) -> list[Reading]:
    context = _context(span, strays, weights) + (weights.touching if span.company else 0.0)
    keys = (span.term.key,)
    least = max(_HOPELESS, span.term.strength + context - _FAR_BEHIND)
    return [
        Reading(score, sense, keys)
        for sense in span.term.senses
        if (score := sense.score + sense.doubt + context + _agreement(span, sense, weights)) > least
    ]


def _context(span: Span, strays: int, weights: Weights) -> float:
    context = weights.stray_word * strays
    return context + weights.unreal if span.standing == "unreal" else context


def _agreement(span: Span, sense: Sense, weights: Weights) -> float:
    """How well a sense fits the way its name is written and the type word beside it."""
    score = 0.0
    if sense.kind in CODES:
        if span.in_capitals:
            score += weights.capitals
        else:
            score += weights.code_as_word * span.term.wordiness
        if sense.kind == "state_code" and span.closes_part and span.part > 0:
            score += weights.closing_code
    elif span.company and sense.kind in ("curated", "metro") and not span.in_capitals:
        score += weights.touching_word * span.term.wordiness
    if span.level is not None:
        score += weights.type_agrees if span.level == sense.record.level else weights.type_differs
    return score


def _is_rival(span: Span) -> bool:
    """Whether a span names a place of its own, and so competes with the others."""
    if span.part == NO_PART or span.standing == "unreal":
        return False
    return span.term.strength > _CLEAR_PLACE or (span.in_capitals and _is_division(span))


def _is_division(span: Span) -> bool:
    best = span.term.senses[0]
    if best.kind in CODES:
        return span.in_capitals and best.kind in ("state_code", "country_code")
    return best.record.level <= STATE and span.term.strength > _CLEAR_PLACE


def _read_among(
    head: Span, spans: list[Span], rivals: list[Span], strays: int, weights: Weights
) -> list[Reading]:
    """Return the readings in which `head` is the place, and other names hold it or stray."""
    position = spans.index(head)
    others = [(span, index < position) for index, span in enumerate(spans) if span is not head]
    context = _context(head, strays, weights)
    alone = context + _unexplained(head, [], spans, rivals, weights)
    readings = []
    for sense in head.term.senses:
        score = sense.score + _agreement(head, sense, weights)
        holders: list[Span] = []
        used = {sense.row}
        doubt = sense.doubt
        for span, comes_first in others:
            holder, support = _support(span, sense, used, weights)
            if holder:
                holders.append(span)
                used.add(holder.row)
                score += support + (weights.holder_first if comes_first else 0.0)
                if holder.record.level != COUNTRY:
                    doubt = 0.0
        if holders:
            score += doubt + context + _unexplained(head, holders, spans, rivals, weights)
        else:
            score += doubt + alone
        if score > _HOPELESS:
            keys = (head.term.key, *[span.term.key for span in holders])
            readings.append(Reading(score, sense, keys))
    return readings


def _support(
    span: Span, sense: Sense, used: set[int], weights: Weights
) -> tuple[Sense | None, float]:
    """Return the sense of `span` that holds or adjoins a place, and what that is worth."""
    record = sense.record
    holders = span.term.holders
    for row in (record.county, record.state, record.country):
        if row in holders and row not in used:
            holder = holders[row]
            support = weights.in_country if row == record.country else weights.in_division
            break
    else:
        holder = span.term.senses[0]
        if holder.record.country != record.country or holder.row in used:
            return None, 0.0
        if holder.kind in CODES or not _is_beside(record, holder):
            return None, 0.0
        support = weights.beside
    # A holder is worth what it would be alone, so that the pair always outweighs it.
    best = span.term.senses[0]
    alone = span.term.strength + _agreement(span, best, weights)
    own = holder.score + holder.doubt + _agreement(span, holder, weights)
    worth = max(own, alone + weights.holder_sense * (own - alone), weights.holder_floor)
    return holder, support + worth


def _is_beside(record: Record, anchor: Sense) -> bool:
    around = anchor.record
    if record.level <= STATE or around.level == COUNTRY:
        return False
    if around.level == STATE and not around.population:  # an informal region
        reach = _BESIDE_REGION_KM
    elif around.population > record.population:
        reach = _BESIDE_KM
    else:
        return False
    return record.part_of == anchor.row or kilometres(record[:2], around[:2]) < reach


def _unexplained(
    head: Span, holders: list[Span], spans: list[Span], rivals: list[Span], weights: Weights
) -> float:
    """What it costs a reading to leave the other names of the string unexplained."""
    score = 0.0
    touching = head.company
    previous = None
    for span in spans:
        if span is head:
            pass
        elif span in holders:
            touching -= span.part == head.part
        elif span in rivals:
            touching -= span.part == head.part and span.standing != head.standing
            score += weights.stray_place
            if previous is head and not span.standing and _is_division(span):
                score += weights.contradicted
        else:
            score += weights.stray_word
        previous = span
    if touching > 0:
        score += weights.touching
    if rivals:
        score += _rank_among(rivals, [head, *holders], weights)
    return score


def _rank_among(rivals: list[Span], own: list[Span], weights: Weights) -> float:
    """Of several places, the one that the user moved to comes first, and then the first named."""
    arrivals = [span for span in rivals if span.standing == "now"]
    if arrivals and arrivals[-1] not in own:
        return 0.0 if own[0].standing == "now" else weights.left_behind
    staying = arrivals[-1:] or [span for span in rivals if span.standing != "former"]
    if not staying or staying[0] in own:
        return 0.0
    return weights.left_behind if own[0].standing == "former" else weights.not_first
