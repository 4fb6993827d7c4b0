"""Brings the lines of each key together, in memory that does not grow with the input."""

from __future__ import annotations

import io
import tempfile
import zlib
from array import array
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import IO, Final, NamedTuple

_BUCKETS: Final = 1024
_HELD_BYTES: Final = 64 << 20
_BLOCK_BYTES: Final = 1 << 20


class Parcel(NamedTuple):
    """Lines, and the bucket of each."""

    buckets: list[int]
    lines: bytes


def parcel_of(keys: Iterable[str], lines: bytes) -> Parcel:
    """Address each line by its key. This is the costly half, so workers do it."""
    return Parcel([zlib.crc32(key.encode()) % _BUCKETS for key in keys], lines)


class Spool:
    """What outgrows memory goes to a temporary file that has no name and ends with the process."""

    def __init__(self) -> None:
        self._held = [bytearray() for _ in range(_BUCKETS)]
        self._held_bytes = 0
        self._file: IO[bytes] | None = None
        self._spills: list[array[int]] = []  # where each bucket begins, and the last one ends

    def add(self, parcel: Parcel) -> None:
        held = self._held
        for bucket, line in zip(parcel.buckets, io.BytesIO(parcel.lines), strict=True):
            held[bucket] += line
        self._held_bytes += len(parcel.lines)
        if self._held_bytes >= _HELD_BYTES:
            self._spill()

    def blocks(self) -> Iterator[bytes]:
        """Yield all lines. Those of one key are in one block, in the order they were added."""
        block = bytearray()
        for bucket, held in enumerate(self._held):
            for starts in self._spills:
                assert self._file  # there has been a spill
                self._file.seek(starts[bucket])
                block += self._file.read(starts[bucket + 1] - starts[bucket])
            block += held
            if len(block) >= _BLOCK_BYTES:
                yield bytes(block)
                block.clear()
        if block:
            yield bytes(block)

    def __del__(self) -> None:
        if self._file:
            self._file.close()

    def _spill(self) -> None:
        try:
            self._file = file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            self._spills.append(array("q", accumulate(map(len, self._held), initial=file.tell())))
            file.writelines(self._held)
            file.flush()
        except OSError as error:
            error.filename = f"{tempfile.gettempdir()} (set TMPDIR to use another folder)"
            raise
        self._held = [bytearray() for _ in range(_BUCKETS)]
        self._held_bytes = 0
