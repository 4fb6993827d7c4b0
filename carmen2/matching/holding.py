"""Finds the names in a string that hold a place, or lie beside it."""

from __future__ import annotations

from carmen2.gazetteer.entry import COUNTRY, STATE
from carmen2.gazetteer.layout import Record
from carmen2.gazetteer.sphere import kilometres
from carmen2.matching.senses import Sense
from carmen2.matching.spans import Span
from carmen2.matching.weights import Weights

#: A name, the sense in which it holds or adjoins the place, and what that relation is worth.
Holder = tuple[Span, Sense, float]

# "Harlem, NYC" and "Gresik - Surabaya": a town is placed by a much larger one nearby.
_BESIDE_KM = 50.0
_BESIDE_REGION_KM = 300.0
_MUCH_LARGER = 2
_KM_PER_DEGREE = 111


def holders_by_sense(
    head: Span, spans: list[Span], weights: Weights
) -> dict[int, tuple[Sense, list[Holder]]]:
    """Return, by row, the senses of `head` that other names bear out, each with those names."""
    held: dict[int, tuple[Sense, list[Holder]]] = {}
    usual_row = head.term.senses[0].row
    comes_first = True
    for span in spans:
        if span is head:
            comes_first = False
            continue
        if (span.standing or head.standing) and _are_stops(head, span, comes_first):
            continue
        divisions, anchor = span.term.holders, span.term.senses[0]
        is_anchor = anchor.record.level != COUNTRY and not span.term.is_code
        anchor_country = anchor.record.country if is_anchor else None
        if not divisions and not is_anchor:
            continue
        for sense in head.term.senses:
            record = sense.record
            if not (
                record.country in divisions
                or record.state in divisions
                or record.county in divisions
                or record.country == anchor_country
            ):
                continue
            holders = held[sense.row][1] if sense.row in held else []
            used = (
                [sense.row, *[holder.row for _, holder, _ in holders]] if holders else [sense.row]
            )
            for row in (record.county, record.state, record.country):
                if row in divisions and (holder := divisions[row]).row not in used:
                    is_country = holder.record.level == COUNTRY
                    relation = weights.in_country if is_country else weights.in_division
                    break
            else:
                if record.country != anchor_country or anchor.row in used:
                    continue
                if not _is_beside(record, anchor):
                    continue
                holder, relation = anchor, weights.beside
            if holder.row == usual_row and sense.kind != "primary" and span.term is not head.term:
                continue  # "Upstate, NY" names the state twice, though NY is also a city's code
            holders.append((span, holder, relation + weights.holder_first * comes_first))
            held[sense.row] = sense, holders
    return held


def _are_stops(head: Span, other: Span, other_comes_first: bool) -> bool:
    """Whether two names are stops on a move, as in "Ohio → Austin", and so not one address."""
    later = head if other_comes_first else other
    return later.standing == "now" or other.standing == "former" != head.standing


def _is_beside(record: Record, anchor: Sense) -> bool:
    around = anchor.record
    if record.level <= STATE:
        return False
    if around.level == STATE and not around.population:  # an informal region
        reach = _BESIDE_REGION_KM
    elif around.population > _MUCH_LARGER * record.population:
        reach = _BESIDE_KM
    else:
        return False
    if abs(record.latitude - around.latitude) * _KM_PER_DEGREE > reach:
        return False
    return record.part_of == anchor.row or kilometres(record.point, around.point) < reach
