"""Chunks of JSON, and the sorting of their lines into records, notices and broken lines."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from carmen2.batch.accounts import Broken, Tally
from carmen2.batch.chunks import Batch
from carmen2.batch.json.decoding import DECODE_ERRORS, decode_leniently, quick_decoder
from carmen2.batch.json.text import one_line
from carmen2.errors import InputError
from carmen2.posts import Wanted, read_posts
from carmen2.posts.records import has_location_field, is_notice, is_unknown_notice


class JsonBatch(Batch):
    """Holds each record as its line of input and as a dict of the fields that matter."""

    def __init__(
        self, lines: list[bytes], numbers: Sequence[int], details: Wanted, raw: bool
    ) -> None:
        super().__init__([], Tally())
        self.lines: list[bytes] = []
        self.records: list[dict[str, Any]] = []
        self._has_strangers = False
        self._sort(lines, numbers, details, raw)
        for record in self.records:
            self.posts += read_posts(record, details=details, raw=raw)
        self.tally.records = len(self.records)
        self.tally.notices = len(self.notices)
        is_judged = self.records or self.broken or self._has_strangers
        self.has_location_field = any(map(has_location_field, self.records)) if is_judged else None

    def _sort(self, lines: list[bytes], numbers: Sequence[int], details: Wanted, raw: bool) -> None:
        decode = quick_decoder(details, raw)
        for number, line in zip(numbers, lines, strict=True):
            try:
                record = decode(line)
            except DECODE_ERRORS:
                self._sort_unusual(number, line)
                continue
            if is_notice(record):
                self.notices.append(line)
            elif record and not (raw and is_unknown_notice(record)):
                self.lines.append(line)
                self.records.append(record)
            else:  # an unknown notice shows only when it is decoded whole
                self._sort_unusual(number, line)

    def _sort_unusual(self, number: int, line: bytes) -> None:
        try:
            found = decode_leniently(line)
        except ValueError as error:
            self.broken.append(Broken(number, str(error), line))
            return
        self.tally.blank += not found
        for value, record in found:
            if is_notice(record):
                self.notices.append(value)
            elif is_unknown_notice(record):
                self.notices.append(value)
                self._has_strangers = True
            else:
                self.lines.append(value)
                self.records.append(record)


class Lines(NamedTuple):
    """Whole lines of JSON."""

    data: bytes

    def read(self, details: Wanted, raw: bool) -> Batch:
        lines = io.BytesIO(self.data).readlines()  # several times as fast as split
        if not self.data.endswith(b"\n"):
            lines[-1] += b"\n"
        batch = JsonBatch(lines, range(1, len(lines) + 1), details, raw)
        batch.tally.lines = len(lines)
        return batch


class LinesOfFile(NamedTuple):
    """Whole lines that the worker fetches for itself."""

    path: str
    start: int
    size: int

    def read(self, details: Wanted, raw: bool) -> Batch:
        with Path(self.path).open("rb") as file:
            file.seek(self.start)
            data = file.read(self.size)
        if len(data) != self.size:
            raise InputError(f"{self.path}: the file shrank while it was being read")
        return Lines(data).read(details, raw)


class Values(NamedTuple):
    """Values cut from an array or a pretty-printed file, and the lines on which they begin."""

    values: list[bytes]
    numbers: list[int]
    line_count: int

    def read(self, details: Wanted, raw: bool) -> Batch:
        batch = JsonBatch(list(map(one_line, self.values)), self.numbers, details, raw)
        batch.tally.lines = self.line_count
        return batch


class Refused(NamedTuple):
    """A piece of what cannot be a record. Only the first piece has a cause."""

    cause: str
    data: bytes
    line_count: int

    def read(self, details: Wanted, raw: bool) -> Batch:
        broken = [Broken(1, self.cause, self.data)]
        return Batch([], Tally(lines=self.line_count), broken, has_location_field=False)
