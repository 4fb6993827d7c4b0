"""Turns readings into the finest answer that is likely enough."""

from __future__ import annotations

from math import exp
from typing import NamedTuple

from carmen2.gazetteer.entry import CITY
from carmen2.gazetteer.layout import NO_ROW
from carmen2.matching.readings import Reading

#: An answer is given only if it is at least this likely.
LIKELY_ENOUGH = 0.6
# No string is beyond doubt: some users joke in plain words.
_SUREST = 0.99


class Decision(NamedTuple):
    row: int
    confidence: float
    #: Whether the name covers several counties around the city in `row`.
    is_metro: bool = False


def chances(readings: list[Reading]) -> list[float]:
    """Return each reading's probability. What is missing from 1 goes to "not a place"."""
    odds = [exp(reading[0]) for reading in readings]
    total = 1 + sum(odds)
    return [each / total for each in odds]


def decide(readings: list[Reading], threshold: float) -> Decision | None:
    """Sum the probabilities up the hierarchy, and return the finest place over `threshold`."""
    if not readings:
        return None
    likely = chances(readings)
    best = max(likely)
    if best >= threshold:
        sense = readings[likely.index(best)].sense
        if len(readings) > 1:
            row = sense.row
            best = sum([p for p, r in zip(likely, readings, strict=True) if _lies_in(r, row)])
        return _decision(sense.row, best, threshold, sense.kind == "metro")
    if sum(likely) < threshold:
        return None
    totals: list[dict[int, float]] = [{} for _ in range(CITY + 1)]
    for chance, (_, sense, _) in zip(likely, readings, strict=True):
        record = sense.record
        county = NO_ROW if sense.kind == "metro" else record.county
        lineage = (record.country, record.state, county, sense.row)
        for total, row in zip(totals[: record.level + 1], lineage, strict=False):
            total[row] = total.get(row, 0.0) + chance
    for total in reversed(totals):
        for row, chance in total.items():
            if chance >= threshold and row != NO_ROW:
                return _decision(row, chance, threshold, False)
    return None


def _lies_in(reading: Reading, row: int) -> bool:
    record = reading.sense.record
    return row in (reading.sense.row, record.county, record.state, record.country)


def _decision(row: int, chance: float, threshold: float, is_metro: bool) -> Decision | None:
    confidence = round(min(chance, _SUREST), 3)
    return Decision(row, confidence, is_metro) if confidence >= threshold else None
