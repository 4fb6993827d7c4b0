"""Turns interpretations into the finest answer that is likely enough."""

from __future__ import annotations

from bisect import bisect_left
from math import exp

from carmen2.gazetteer.entry import CITY
from carmen2.gazetteer.layout import NO_ROW
from carmen2.matching.terms import Decision, Interpretation

#: An answer is given only if it is at least this likely.
LIKELY_ENOUGH = 0.6
# No string is beyond doubt: some users joke in plain words.
_SUREST = 0.99
# Summed odds overstate how often an answer is right, most of all for lists of places. Each pair is
# a chance and the confidence to state for it, from `benchmarks.profiles`' tuning half.
_CALIBRATION = ((0.6, 0.6), (0.68, 0.67), (0.8, 0.72), (0.9, 0.88), (0.97, 0.97))
_CHANCES = [chance for chance, _ in _CALIBRATION]
# A string that by itself is this surely one place, or none, leaves no tie to break.
_CLEAR = 0.9
_CLEARLY_NO_PLACE = 0.85


NO_PLACE = Decision(NO_ROW, 0.0, is_tie=False)
_UNDECIDED = Decision(NO_ROW, 0.0, is_tie=True)


def chances(interpretations: list[Interpretation]) -> list[float]:
    """Return each interpretation's probability. What is missing from 1 goes to "not a place"."""
    odds = [exp(interpretation.score) for interpretation in interpretations]
    total = 1 + sum(odds)
    return [each / total for each in odds]


def decide(found: list[Interpretation], threshold: float) -> Decision:
    """Return the finest place that is at least `threshold` likely. The best comes first."""
    if not found:
        return NO_PLACE
    best = found[0].candidate
    row = best.row
    within = total = 0.0
    for each in found:
        odds = exp(each.score)
        total += odds
        record = each.candidate.record
        if each.candidate.row == row or row in (record.country, record.state, record.county):
            within += odds
    if 1 / (1 + total) >= _CLEARLY_NO_PLACE:
        return NO_PLACE
    chance = within / (1 + total)
    confidence = _SUREST if chance > _SUREST else _calibrated(chance)
    if confidence >= threshold:
        point = best.record.point if best.kind == "locality" else None
        return Decision(row, confidence, chance < _CLEAR, best.kind == "metro", point)
    return _back_off(found, threshold) if total / (1 + total) >= threshold else _UNDECIDED


def _calibrated(chance: float) -> float:
    if 0 < (above := bisect_left(_CHANCES, chance)) < len(_CHANCES):
        (low, stated_low), (high, stated_high) = _CALIBRATION[above - 1 : above + 1]
        chance = stated_low + (stated_high - stated_low) * (chance - low) / (high - low)
    return round(chance, 3)


def _back_off(interpretations: list[Interpretation], threshold: float) -> Decision:
    """Sum the probabilities up the hierarchy."""
    totals: list[dict[int, float]] = [{} for _ in range(CITY + 1)]
    for chance, interpretation in zip(chances(interpretations), interpretations, strict=True):
        candidate, record = interpretation.candidate, interpretation.candidate.record
        county = NO_ROW if candidate.kind == "metro" else record.county
        lineage = (record.country, record.state, county, candidate.row)
        for total, row in zip(totals[: record.level + 1], lineage, strict=False):
            total[row] = total.get(row, 0.0) + chance
    for total in reversed(totals):
        for row, chance in total.items():
            if row != NO_ROW and (confidence := _calibrated(min(chance, _SUREST))) >= threshold:
                return Decision(row, confidence, is_tie=True)
    return _UNDECIDED
