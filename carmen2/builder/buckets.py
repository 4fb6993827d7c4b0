"""Groups more rows by id than fit in memory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Generic, TypeVar

import msgspec

from carmen2.gazetteer.spool import Spool

T = TypeVar("T")

#: A bucket holds the rows of 2 ** 14 neighbouring ids.
_BUCKET_BITS = 14
_HELD_ROWS = 100_000


class Buckets(Generic[T]):
    """Rows on disk. The rows of one id are in the same bucket of any two `Buckets`."""

    def __init__(self, rows_type: type[list[T]], cleanup: ExitStack) -> None:
        self._decode = msgspec.msgpack.Decoder(rows_type).decode
        self._spool = Spool(cleanup)
        self._pieces: defaultdict[int, list[int]] = defaultdict(list)
        self._held: defaultdict[int, list[T]] = defaultdict(list)
        self._held_rows = 0

    def add(self, ids: Iterable[int], rows: list[T]) -> None:
        held = self._held
        for row_id, row in zip(ids, rows, strict=True):
            held[row_id >> _BUCKET_BITS].append(row)
        self._held_rows += len(rows)
        if self._held_rows >= _HELD_ROWS:
            self._spill()

    def numbers(self) -> set[int]:
        return {*self._pieces, *self._held}

    def rows(self, number: int) -> Iterator[T]:
        """Yield the rows of a bucket, in the order in which they were added."""
        for piece in self._pieces.get(number, ()):
            yield from self._decode(self._spool[piece])
        yield from self._held.get(number, ())

    def _spill(self) -> None:
        for piece, number in enumerate(self._held, len(self._spool)):
            self._pieces[number].append(piece)
        self._spool.extend([msgspec.msgpack.encode(rows) for rows in self._held.values()])
        self._held.clear()
        self._held_rows = 0
