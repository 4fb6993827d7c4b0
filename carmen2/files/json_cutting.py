"""Cuts JSON into chunks in flat memory: lines, arrays, and joined or pretty-printed objects."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import cast

from carmen2.files.chunks import JSON_CHUNK_BYTES, MAX_RECORD_BYTES, Chunk, Part, TableOptions
from carmen2.files.json_records import Lines, LinesOfFile, Refused, Values
from carmen2.files.json_text import PLAIN_MEMBERS, TruncatedError, gap_at, value_end
from carmen2.files.opening import ASSIGNMENT, HEAD_BYTES
from carmen2.files.streams import DamageError, Stream, file_blocks, utf8_blocks

_DOCUMENT_START = re.compile(rb'\[\s*(?:[{\[\]]|null|"\{|\Z)|\{\s*\n')
# A store's answer is one array of any length, within an object that says nothing about the posts.
_ENVELOPE = rb'\s*\{%b[\s,]*"(%b)"\s*:\s*(?=\[)'
_STORE_KEYS = b"rows|docs"
_LIST_KEYS = b"tweets|statuses|results|users|items|posts"
_LIST_START = re.compile(rb'"(?:%b|%b)"\s*:\s*\[' % (_STORE_KEYS, _LIST_KEYS))
_LONGEST_USUAL_LINE = 4 << 20  # a full page of API v2
_LINE_END = re.compile(rb"[ \t\r]*(?:\n|\Z)")


def cut(part: Part, options: TableOptions) -> Iterator[Chunk | None]:
    """Cut a part that holds JSON."""
    stream = cast(Stream, part.stream)
    if options.encoding and not part.is_decoded:
        stream = Stream(utf8_blocks(stream.blocks(), options.encoding))
        part = part._replace(path=None)
    start = len(stream.read(len(BOM_UTF8))) if part.head.startswith(BOM_UTF8) else 0
    head = stream.peek(HEAD_BYTES)
    envelope = _envelope(stream, head)
    if before := envelope or (head[:1] != b"{" and re.match(ASSIGNMENT, head)):
        lines = stream.read(before.end()).count(b"\n")
        return Cutter(stream, options, lines, is_enveloped=bool(envelope)).chunks()
    if head and not _is_lines(stream):
        return Cutter(stream, options).chunks()
    return cut_file(part.path, start, options) if part.path else cut_stream(stream, options)


def _envelope(stream: Stream, head: bytes) -> re.Match[bytes] | None:
    """Match what comes before the posts, if they are to be read one by one."""
    if not _LIST_START.search(head, 0, 1000):
        return None
    match = re.match(_ENVELOPE % (PLAIN_MEMBERS, _STORE_KEYS + b"|" + _LIST_KEYS), head[:1000])
    if match is None or re.fullmatch(_STORE_KEYS, match[1]):
        return match
    # Any other list stays whole, unless it is too long for that.
    document = stream.peek(MAX_RECORD_BYTES)
    try:
        value_end(document, document.index(b"{"))
    except ValueError as error:
        if isinstance(error, TruncatedError) and len(document) == MAX_RECORD_BYTES:
            return match
    return None


def _is_lines(stream: Stream) -> bool:
    """Tell whether the first value has its line to itself, or that line is a broken one."""
    head = stream.peek(HEAD_BYTES).lstrip()
    if _DOCUMENT_START.match(head):
        return False
    if not head.startswith(b"{"):
        return True
    if b"\n" not in head:
        head = stream.peek(_LONGEST_USUAL_LINE).lstrip()
    try:
        end = value_end(head, 0)
    except TruncatedError:
        # Cutting by value is right for lines too, only slower.
        return b"\n" not in head.rstrip() and head.endswith(b"\n")
    except ValueError:
        return b"\n" in head
    return b"\n" not in head[:end] and _LINE_END.match(head, end) is not None


TOO_LONG = f"longer than {MAX_RECORD_BYTES >> 20} MiB, the limit for one record"


def cut_file(path: str, start: int, options: TableOptions) -> Iterator[Chunk | None]:
    """Cut a plain file, reading only the ends of the chunks."""
    with Path(path).open("rb") as file:
        while True:
            file.seek(start + JSON_CHUNK_BYTES)
            rest = file.readline(MAX_RECORD_BYTES - JSON_CHUNK_BYTES)
            if not rest.endswith(b"\n"):  # the end of the file, or a line that may be too long
                break
            yield LinesOfFile(path, start, JSON_CHUNK_BYTES + len(rest), options)
            start += JSON_CHUNK_BYTES + len(rest)
        file.seek(start)
        yield from cut_stream(Stream(file_blocks(file)), options)


def cut_stream(stream: Stream, options: TableOptions) -> Iterator[Chunk | None]:
    """Cut a stream. None says that it has paused, so that results should not be held back."""
    while block := stream.read_ready(JSON_CHUNK_BYTES):
        if end := block.rfind(b"\n") + 1:
            stream.unread(block[end:])
            yield Lines(block, options, has_tail=end < len(block))
        else:
            yield from _cut_long_line(stream, block, options)
        if stream.is_paused:
            yield None


def _cut_long_line(stream: Stream, start: bytes, options: TableOptions) -> Iterator[Chunk]:
    pieces, size = [start], len(start)
    rest = _rest_of_line(stream)
    for piece in rest:
        pieces.append(piece)
        size += len(piece)
        if size > MAX_RECORD_BYTES:
            yield Refused(TOO_LONG, pieces[0], 1)
            yield from (Refused("", piece, 0) for piece in chain(pieces[1:], rest))
            return
    yield Lines(b"".join(pieces), options)


def _rest_of_line(stream: Stream) -> Iterator[bytes]:
    with suppress(DamageError):  # the next read raises it again
        while block := stream.read_ready(JSON_CHUNK_BYTES):
            piece, newline, after = block.partition(b"\n")
            stream.unread(after)
            yield piece + newline
            if newline:
                return
    yield b"\n"


_OPENING = re.compile(rb'\{\s{0,200}"[^"]{0,200}"')
_NOTHING = re.compile(rb"(?!)")
# Kept unsearched at the end of the buffer, so that what marks a record is never cut in two.
_OVERLAP_BYTES = 1 << 10


def _envelope_ends(data: bytes, start: int) -> bytes:
    """Return what follows the array in an envelope, and what precedes it in the next one."""
    end = start
    if data[end : end + 1] in (b'"', b"}"):
        prefix = b'{"":0,' if data[end] == ord('"') else b"{"
        with suppress(ValueError):
            end += value_end(prefix + data[end : end + HEAD_BYTES], 0) - len(prefix)
            if opening := re.compile(_ENVELOPE % (PLAIN_MEMBERS, _STORE_KEYS)).match(data, end):
                end = opening.end()
    return data[start:end]


class Cutter:
    """Finds the values at the top of a stream, with the arrays there opened up."""

    def __init__(
        self,
        stream: Stream,
        options: TableOptions,
        lines_before: int = 0,
        is_enveloped: bool = False,
    ) -> None:
        self._stream = stream
        self._options = options
        self._is_enveloped = is_enveloped
        self._last_mark = b""  # the last comma or bracket, or "}" after a record
        self._data = b""
        self._position = 0
        self._has_ended = False
        self._open_arrays = 0
        self._values: list[bytes] = []
        self._numbers: list[int] = []
        self._line_breaks = lines_before  # since the last chunk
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
        # Those who write an array by hand, a record and a comma at a time, often never close it.
        if (self._open_arrays > 0 and self._last_mark != b",") or not is_whole:
            raise DamageError("the JSON is cut short, or damaged up to its end")

    def _skip_gap(self) -> None:
        gap = gap_at(self._data, self._position)
        self._open_arrays += gap.count(b"[") - gap.count(b"]")
        if self._is_enveloped and b"]" in gap and not self._open_arrays:
            self._pass(gap)
            self._pass(_envelope_ends(self._data, self._position))
            self._last_mark = b"]"
            self._skip_gap()
            return
        if gap.strip():
            self._last_mark = gap.rstrip()[-1:]
        self._pass(gap)

    def _pass(self, gap: bytes) -> None:
        self._position += len(gap)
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
        if self._last_mark == b"}":  # an array has commas, so its bracket was a broken line
            self._open_arrays = 0
        self._position, self._indent, self._last_mark = end, None, b"}"

    def _cause(self, error: ValueError) -> str | None:
        """Say why the next value is broken, or None if it may only need more data."""
        if self._has_ended or not isinstance(error, TruncatedError):
            return str(error)
        return TOO_LONG if len(self._data) - self._position > MAX_RECORD_BYTES else None

    def _refuse(self, cause: str, is_last: bool) -> Generator[Chunk, None, bool]:
        """Give up everything before the next record. Return whether there is one."""
        next_record = self._next_record_pattern(cause, is_last)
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

    def _next_record_pattern(self, cause: str, is_last: bool) -> re.Pattern[bytes]:
        """The next record is indented like this one, or else opens with the same key."""
        if opening := _OPENING.match(self._data, self._position):
            self._opening = opening[0]
        if self._indent is not None:
            by_indent = re.compile(rb"\n%s(?=\{)" % re.escape(self._indent[:200]))
            if by_indent.search(self._data, self._position, self._position + JSON_CHUNK_BYTES):
                return by_indent
            # A line that is too long may hold anything, so nothing in it is taken for a record.
            if cause == TOO_LONG and self._indent == b"" and not self._open_arrays:
                return by_indent
        if is_last:  # whatever opens alike is nested in it, and is no record
            return _NOTHING
        alike = rb"(?:\}[\s,\[\]]{0,200}|\n)(?=%s)" % re.escape(self._opening)
        return re.compile(alike if self._open_arrays else alike + rb"|\n(?=\{)")

    def _fill(self) -> None:
        rest = self._data[self._position :]
        try:
            # Growing by the size of an unfinished value keeps the time linear.
            more = self._stream.read(max(JSON_CHUNK_BYTES, min(len(rest), MAX_RECORD_BYTES // 4)))
        except DamageError:
            more = b""
        if more:
            self._data, self._position = rest + more, 0
        self._has_ended = not more

    def _flush(self) -> Iterator[Chunk]:
        if self._values or self._line_breaks:
            yield Values(self._values, self._numbers, self._line_breaks, self._options)
            self._values, self._numbers, self._line_breaks = [], [], 0
