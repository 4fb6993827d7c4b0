"""A byte stream that can be looked into, and that gives up all its bytes before its damage."""

from __future__ import annotations

import io
import os
import select
from collections.abc import Iterator
from typing import Any, BinaryIO

from carmen2.errors import InputError

_BLOCK_BYTES = 1 << 17
_IDLE_SECONDS = 0.2


class DamageError(InputError):
    """An archive or a compressed file ends early, or is corrupt from some point on."""


class Stream(io.RawIOBase):
    """Reads a series of blocks. An empty block says that a live source has paused."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._held = b""
        self._start = 0
        self._position = 0
        self._is_idle = False
        self._damage: DamageError | None = None
        #: Whether the last `read_ready` came back short because the source paused.
        self.is_paused = False

    @property
    def is_damaged(self) -> bool:
        """Whether damage has been met, perhaps beyond what has been read."""
        return self._damage is not None

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        """Skip forward, which is all that tarfile needs."""
        if whence != os.SEEK_SET or offset < self._position:
            raise io.UnsupportedOperation("this stream cannot go back")
        while self._position < offset and self.read(min(offset - self._position, _BLOCK_BYTES)):
            pass
        return self._position

    def read(self, size: int = -1) -> bytes:
        """Read `size` bytes, or all before the end or the damage. The next read raises that."""
        return self.readall() if size < 0 else self._take(size, wait=True)

    def read_ready(self, size: int) -> bytes:
        """Like `read`, but do not hold lines back while a live source pauses."""
        return self._take(size, wait=False)

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def peek(self, size: int) -> bytes:
        """Return the next bytes and leave them unread."""
        data = self._held[self._start : self._start + size]
        if len(data) < size:
            data = self.read_ready(size)
            self.unread(data)
        return data

    def unread(self, data: bytes) -> None:
        """Put back the bytes that were read last."""
        if len(data) <= self._start:
            self._start -= len(data)
        else:
            self._held, self._start = data + self._held[self._start :], 0
        self._position -= len(data)

    def blocks(self) -> Iterator[bytes]:
        """Yield the rest of the stream."""
        while block := self.read_ready(_BLOCK_BYTES):
            yield block
            if self.is_paused:
                yield b""

    def _take(self, size: int, wait: bool) -> bytes:
        pieces: list[bytes] = []
        missing = size
        self.is_paused = False
        while missing:
            if piece := self._held[self._start : self._start + missing]:
                pieces.append(piece)
                self._start += len(piece)
                missing -= len(piece)
            elif self._is_idle and not wait and pieces and pieces[-1].endswith(b"\n"):
                self.is_paused = True
                break
            elif not self._advance():
                break
        if self._damage and size and not pieces:
            raise self._damage
        self._position += size - missing
        return b"".join(pieces)

    def _advance(self) -> bool:
        try:
            self._held, self._start = next(self._blocks), 0
        except StopIteration:
            return False
        except DamageError as damage:
            self._damage = damage
            return False
        self._is_idle = not self._held
        return True


def file_blocks(file: BinaryIO, is_live: bool = False) -> Iterator[bytes]:
    """Read an unbuffered file. A live one, such as a pipe, also tells when it pauses."""
    can_tell = is_live and os.name == "posix"
    while block := file.read(_BLOCK_BYTES):
        yield block
        if can_tell and not select.select([file], [], [], _IDLE_SECONDS)[0]:
            yield b""
