"""The evidence that most often gets a wrong answer or none."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from carmen2.evaluation.metrics import NEAR_MILES
from carmen2.evaluation.truth import Truth
from carmen2.evaluation.verdicts import MATCH_LEVELS, WRONG, Verdicts
from carmen2.location import Location

_LONGEST_SHOWN = 100
_KEPT = 10_000


class Miss(NamedTuple):
    asked: str
    answer: str  # empty if there was none
    truth: str


def misses_among(
    asked: Sequence[str],
    answers: Sequence[Location | None],
    truths: Sequence[Truth],
    verdicts: Verdicts,
) -> dict[int, Miss]:
    """Return the misses by position. An answer that is near, or merely coarse, is not one."""
    is_wrong = np.any([verdicts[level] == WRONG for level in MATCH_LEVELS], axis=0)
    is_miss = ~verdicts["answered"] | (is_wrong & ~(verdicts["miles"] <= NEAR_MILES))
    return {
        at: Miss(asked[at].strip()[:_LONGEST_SHOWN], _named(answers[at]), _truly(truths[at]))
        for at in np.flatnonzero(is_miss).tolist()
        if asked[at].strip()
    }


def _named(location: Location | None) -> str:
    if location is None:
        return ""
    return ", ".join(
        filter(None, (location.city or location.county, location.state, location.country))
    )


def _truly(truth: Truth) -> str:
    return _named(truth.location) or (truth.place.full_name if truth.place else "")


class CommonMisses:
    """Counts misses of the same evidence and answer. It forgets the rarest to stay small."""

    def __init__(self, *, by_answer: bool) -> None:
        """`by_answer` suits evidence that never repeats, such as text."""
        self.by_answer = by_answer
        self._counts: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], Miss] = {}

    def add(self, misses: Iterable[Miss]) -> None:
        for miss in misses:
            key = "" if self.by_answer else miss.asked.casefold(), miss.answer
            if any(key):
                self._counts[key] += 1
                self._examples.setdefault(key, miss)
        if len(self._counts) > 4 * _KEPT:
            self._counts = Counter(dict(self._counts.most_common(_KEPT)))
            self._examples = {key: self._examples[key] for key in self._counts}

    def commonest(self, count: int, *, answered: bool) -> list[tuple[Miss, int]]:
        """Return the first example of each, and how often it came."""
        ranked = (each for each in self._counts.most_common() if bool(each[0][1]) == answered)
        return [(self._examples[key], times) for key, times in list(ranked)[:count]]
