"""Groups more rows by id than fit in memory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import Generic, TypeVar

import msgspec

from carmen2.gazetteer.spool import Spool

T = TypeVar("T")

#: A bucket holds the rows of 2 ** 14 neighbouring ids.
_BUCKET_BITS = 14
_HELD_ROWS = 500_000


class Buckets(Generic[T]):
    """Rows on disk. The rows of one id are in the same bucket of any two `Buckets`."""

    def __init__(self, row_type: type[T], cleanup: ExitStack) -> None:
        self._decode = msgspec.json.Decoder(row_type).decode_lines
        self._spool = Spool(cleanup)
        self._pieces: defaultdict[int, list[int]] = defaultdict(list)
        self._held: defaultdict[int, bytearray] = defaultdict(bytearray)
        self._held_rows = 0

    def add(self, ids: Iterable[int], rows: Sequence[T]) -> None:
        lines = msgspec.json.Encoder().encode_lines(rows).splitlines(keepends=True)
        held = self._held
        for row_id, line in zip(ids, lines, strict=True):
            held[row_id >> _BUCKET_BITS] += line
        self._held_rows += len(rows)
        if self._held_rows >= _HELD_ROWS:
            self._spill()

    def numbers(self) -> set[int]:
        return {*self._pieces, *self._held}

    def rows(self, number: int) -> list[T]:
        """Return the rows of a bucket, in the order in which they were added."""
        spilled = (self._spool[piece] for piece in self._pieces.get(number, ()))
        return self._decode(b"".join([*spilled, self._held.get(number, b"")]))

    def _spill(self) -> None:
        for piece, number in enumerate(self._held, len(self._spool)):
            self._pieces[number].append(piece)
        self._spool.extend(list(map(bytes, self._held.values())))
        self._held.clear()
        self._held_rows = 0
