"""Cuts JSON lines into chunks."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from carmen2.batch.chunks import Chunk
from carmen2.batch.json.batch import Lines, LinesOfFile, Refused
from carmen2.batch.settings import CHUNK_BYTES, MAX_RECORD_BYTES
from carmen2.batch.streams import DamageError, Stream, file_blocks

TOO_LONG = f"longer than {MAX_RECORD_BYTES >> 20} MiB, the limit for one record"

_GLANCE_BYTES = 1 << 14


def cut_file(path: str, start: int) -> Iterator[Chunk | None]:
    """Cut a plain file, reading only the ends of the chunks."""
    with Path(path).open("rb", buffering=0) as file:
        while True:
            file.seek(start + CHUNK_BYTES - _GLANCE_BYTES)
            end = file.read(_GLANCE_BYTES).rfind(b"\n") + 1
            if not end:  # the end of the file, or long lines
                break
            size = CHUNK_BYTES - _GLANCE_BYTES + end
            yield LinesOfFile(path, start, size)
            start += size
        file.seek(start)
        yield from cut_stream(Stream(file_blocks(file)))


def cut_stream(stream: Stream) -> Iterator[Chunk | None]:
    """Cut a stream. None says that it has paused, so that results should not be held back."""
    while block := stream.read_ready(CHUNK_BYTES):
        if end := block.rfind(b"\n") + 1:
            stream.unread(block[end:])
            yield Lines(block[:end])
        else:
            yield from _cut_long_line(stream, block)
        if stream.is_paused:
            yield None


def _cut_long_line(stream: Stream, start: bytes) -> Iterator[Chunk]:
    pieces, size = [start], len(start)
    rest = _rest_of_line(stream)
    for piece in rest:
        pieces.append(piece)
        size += len(piece)
        if size > MAX_RECORD_BYTES:
            yield Refused(TOO_LONG, pieces[0], 1)
            yield from (Refused("", piece, 0) for piece in chain(pieces[1:], rest))
            return
    yield Lines(b"".join(pieces))


def _rest_of_line(stream: Stream) -> Iterator[bytes]:
    with suppress(DamageError):  # the next read raises it again
        while block := stream.read_ready(CHUNK_BYTES):
            piece, newline, after = block.partition(b"\n")
            stream.unread(after)
            yield piece + newline
            if newline:
                return
    yield b"\n"
