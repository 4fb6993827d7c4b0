"""Pieces of bytes that wait on disk, so that a large build stays small in memory."""

from __future__ import annotations

import os
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import accumulate
from tempfile import TemporaryFile


class Spool:
    """A numbered list of pieces in a temporary file, which `cleanup` removes."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._file = cleanup.enter_context(TemporaryFile())  # noqa: SIM115
        self._starts = array("Q", [0])

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, number: int) -> bytes:
        start, end = self._starts[number : number + 2]
        self._file.seek(start)
        return self._file.read(end - start)

    def __iter__(self) -> Iterator[bytes]:
        return map(self.__getitem__, range(len(self)))

    def extend(self, pieces: Sequence[bytes]) -> None:
        self._file.seek(0, os.SEEK_END)
        self._file.write(b"".join(pieces))
        self._starts.extend(accumulate(map(len, pieces), initial=self._starts.pop()))

    def whole(self) -> bytes:
        """Return all the pieces, end to end."""
        self._file.seek(0)
        return self._file.read()

    def reordered(self, numbers: Iterable[int]) -> Iterator[bytes]:
        """Yield pieces in any order. They are all held in memory meanwhile."""
        whole, starts = self.whole(), self._starts
        return (whole[starts[number] : starts[number + 1]] for number in numbers)
