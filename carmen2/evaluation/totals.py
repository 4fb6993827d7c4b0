"""Adds up the scores of all chunks, in flat memory."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from math import nan
from typing import Final

import numpy as np
from numpy.typing import NDArray

from carmen2.batch.duplicates import SeenIds, keys_of
from carmen2.evaluation.groups import ALL, GROUPINGS, OTHER, RESOLVER, Groups
from carmen2.evaluation.metrics import NEAR_MILES, Metrics
from carmen2.evaluation.misses import CommonMisses
from carmen2.evaluation.scoring import Scores
from carmen2.evaluation.tasks import TEXT, Task
from carmen2.evaluation.verdicts import Verdicts

CELL_DEGREES: Final = 3
LATER_POST: Final = "by a user already counted"

# Far more than there are languages or countries. A column of something else stays bounded.
_MOST_GROUPS = 1000
_POSTS_AT_ONCE = 1 << 14

_Indexes = NDArray[np.intp]


class Results:
    """Everything that is known of how one system did."""

    def __init__(self, task: Task) -> None:
        self.groups: dict[str, dict[str, Metrics]] = {by: {} for by in GROUPINGS}
        self.misses = CommonMisses(by_answer=task.name == TEXT.name)
        #: Answers by the cell of the true point, from the south-west; and those beyond 161 km.
        self.answers_by_cell = np.zeros((180 // CELL_DEGREES, 360 // CELL_DEGREES), np.int64)
        self.errors_by_cell = np.zeros_like(self.answers_by_cell)

    @property
    def total(self) -> Metrics:
        return self.groups[ALL].get(ALL) or Metrics()

    def add(self, by: str, members: dict[str, _Indexes], verdicts: Verdicts) -> None:
        groups = self.groups[by]
        for name, indexes in members.items():
            if name not in groups and len(groups) >= _MOST_GROUPS:
                name = OTHER
            if name not in groups:
                groups[name] = Metrics()
            groups[name].add(verdicts[indexes])

    def add_to_cells(self, points: NDArray[np.float64], miles: NDArray[np.float64]) -> None:
        measured = ~np.isnan(miles)
        cells = ((points[measured] + (90, 180)) // CELL_DEGREES).astype(np.intp)
        at = tuple(np.minimum(cells, np.subtract(self.answers_by_cell.shape, 1)).T)
        np.add.at(self.answers_by_cell, at, 1)
        np.add.at(self.errors_by_cell, at, miles[measured] > NEAR_MILES)


class Totals:
    """The results of several systems on the same posts."""

    def __init__(self, task: Task, systems: int, *, per_user: bool) -> None:
        self.results = [Results(task) for _ in range(systems)]
        self.left_out: Counter[str] = Counter()
        self.has_users = False
        self._users = SeenIds() if per_user else None

    def add_all(self, chunks: Iterable[Scores]) -> None:
        for batch in _batches(chunks):
            self._add(batch)

    def _add(self, batch: Sequence[Scores]) -> None:
        for scores in batch:
            self.left_out.update(scores.left_out)
        counted = self._counted([user for scores in batch for user in scores.users])
        if not counted.any():
            return
        groups = compress(chain.from_iterable(scores.groups for scores in batch), counted)
        members = dict(zip(Groups._fields, map(_members, zip(*groups, strict=True)), strict=True))
        members[ALL] = {ALL: np.arange(np.count_nonzero(counted))}
        points = np.array([p or (nan, nan) for scores in batch for p in scores.points])[counted]
        starts = np.cumsum([0, *(len(scores.users) for scores in batch[:-1])]).tolist()

        for number, results in enumerate(self.results):
            marks = [scores.marks[number] for scores in batch]
            verdicts = np.concatenate([each.verdicts for each in marks])[counted]
            methods = compress(chain.from_iterable(each.methods for each in marks), counted)
            for by, each in (members | {RESOLVER: _members(methods)}).items():
                results.add(by, each, verdicts)
            results.add_to_cells(points, verdicts["miles"])
            results.misses.add(
                miss
                for start, each in zip(starts, marks, strict=True)
                for at, miss in each.misses.items()
                if counted[start + at]
            )

    def _counted(self, users: Sequence[str]) -> NDArray[np.bool_]:
        self.has_users = self.has_users or any(users)
        counted = np.ones(len(users), bool)
        if self._users is not None and (later := self._users.repeats(keys_of(users))):
            counted[list(later)] = False
            self.left_out[LATER_POST] += len(later)
        return counted


def _batches(chunks: Iterable[Scores]) -> Iterator[list[Scores]]:
    """Join chunks, since the cost of adding is by the group and hardly by the post."""
    batch: list[Scores] = []
    size = 0
    for scores in chunks:
        batch.append(scores)
        size += len(scores.users) + 1
        if size >= _POSTS_AT_ONCE:
            yield batch
            batch, size = [], 0
    yield batch


def _members(names: Iterable[str]) -> dict[str, _Indexes]:
    positions = defaultdict(list)
    for position, name in enumerate(names):
        positions[name].append(position)
    return {name: np.array(each) for name, each in positions.items()}
