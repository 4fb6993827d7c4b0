"""Cuts arrays and concatenated or pretty-printed objects into chunks, in flat memory."""

from __future__ import annotations

import re
from collections.abc import Generator, Iterator

from carmen2.batch.chunks import Chunk
from carmen2.batch.json.batch import Refused, Values
from carmen2.batch.json.lines import TOO_LONG
from carmen2.batch.json.text import TruncatedError, gap_at, value_end
from carmen2.batch.settings import CHUNK_BYTES, MAX_RECORD_BYTES
from carmen2.batch.streams import DamageError, Stream

_OPENING = re.compile(rb'\{\s{0,200}"[^"]{0,200}"')
_NOTHING = re.compile(rb"(?!)")
# Kept unsearched at the end of the buffer, so that what marks a record is never cut in two.
_OVERLAP_BYTES = 1 << 10


class Cutter:
    """Finds the values at the top of a stream, with the arrays there opened up."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._data = b""
        self._position = 0
        self._has_ended = False
        self._open_arrays = 0
        self._values: list[bytes] = []
        self._numbers: list[int] = []
        self._line_breaks = 0  # since the last chunk
        self._indent: bytes | None = b""  # None unless the next value begins its line
        self._opening = b"{"  # how the last record began, to its first key

    def chunks(self) -> Iterator[Chunk]:
        """Yield the chunks, then raise DamageError if the stream did not end as it should."""
        is_whole = True
        while True:
            self._skip_gap()
            wants_more = len(self._data) - self._position < _OVERLAP_BYTES and not self._has_ended
            if not wants_more and self._position == len(self._data):
                break
            if not wants_more:
                try:
                    self._take_value()
                    continue
                except ValueError as error:
                    cause = self._cause(error)
                    is_last = self._has_ended and isinstance(error, TruncatedError)
                if cause:
                    yield from self._flush()
                    is_whole = yield from self._refuse(cause, is_last)
                    continue
            yield from self._flush()
            self._fill()
        self._line_breaks += not self._data.endswith(b"\n")
        yield from self._flush()
        self._stream.read(1)  # raises the damage that ended the stream, if any
        if self._open_arrays > 0 or not is_whole:
            raise DamageError("the JSON is cut short, or damaged up to its end")

    def _skip_gap(self) -> None:
        gap = gap_at(self._data, self._position)
        self._position += len(gap)
        self._open_arrays += gap.count(b"[") - gap.count(b"]")
        self._line_breaks += gap.count(b"\n")
        _, newline, last_line = gap.rpartition(b"\n")
        if last_line.strip():
            self._indent = None
        elif newline:
            self._indent = last_line

    def _take_value(self) -> None:
        end = value_end(self._data, self._position)
        if end - self._position > MAX_RECORD_BYTES:
            raise ValueError(TOO_LONG)
        value = self._data[self._position : end]
        self._values.append(value)
        self._numbers.append(self._line_breaks + 1)
        if b"\n" in value:
            self._line_breaks += value.count(b"\n")
        self._position, self._indent = end, None

    def _cause(self, error: ValueError) -> str | None:
        """Say why the next value is broken, or None if it may only need more data."""
        if self._has_ended or not isinstance(error, TruncatedError):
            return str(error)
        return TOO_LONG if len(self._data) - self._position > MAX_RECORD_BYTES else None

    def _refuse(self, cause: str, is_last: bool) -> Generator[Chunk, None, bool]:
        """Give up everything before the next record. Return whether there is one."""
        next_record = self._next_record_pattern(is_last)
        while True:
            found = next_record.search(self._data, self._position)
            keep = 0 if self._has_ended else _OVERLAP_BYTES
            end = found.end() if found else max(len(self._data) - keep, self._position)
            data = self._data[self._position : end]
            self._position = end
            if found or self._has_ended:
                yield Refused(cause, data.rstrip(b" \t\r\n,") + b"\n", data.count(b"\n"))
                return found is not None
            yield Refused(cause, data, data.count(b"\n"))
            cause = ""
            self._fill()

    def _next_record_pattern(self, is_last: bool) -> re.Pattern[bytes]:
        """The next record is indented like this one, or else opens with the same key."""
        if opening := _OPENING.match(self._data, self._position):
            self._opening = opening[0]
        if self._indent is not None:
            by_indent = re.compile(rb"\n%s(?=\{)" % re.escape(self._indent[:200]))
            if by_indent.search(self._data, self._position, self._position + CHUNK_BYTES):
                return by_indent
        if is_last:  # whatever opens alike is nested in it, and is no record
            return _NOTHING
        return re.compile(rb"(?:\}[\s,\[\]]{0,200}|\n)(?=%s)" % re.escape(self._opening))

    def _fill(self) -> None:
        rest = self._data[self._position :]
        try:
            # Growing by the size of an unfinished value keeps the time linear.
            more = self._stream.read(max(CHUNK_BYTES, min(len(rest), MAX_RECORD_BYTES // 4)))
        except DamageError:
            more = b""
        if more:
            self._data, self._position = rest + more, 0
        self._has_ended = not more

    def _flush(self) -> Iterator[Chunk]:
        if self._values or self._line_breaks:
            yield Values(self._values, self._numbers, self._line_breaks)
            self._values, self._numbers, self._line_breaks = [], [], 0
