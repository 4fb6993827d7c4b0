"""Parses CSV or TSV, keeping each row's bytes and going on after a broken one."""

from __future__ import annotations

import csv
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from carmen2.batch.accounts import Broken
from carmen2.batch.tables.batch import Rows
from carmen2.batch.tables.cutting import MAX_ROW_BYTES

NOT_DECODED = "these bytes are not text in the expected encoding; give the file's with --encoding"


class Dialect(NamedTuple):
    """How a file writes its rows."""

    separator: str = ","
    is_quoted: bool = True  # if not, a quotation mark is a character like any other
    is_spaced: bool = False  # a space follows each separator
    line_end: bytes = b"\n"

    def reader(self, lines: Iterator[str]) -> Any:
        """Return a `csv.reader`."""
        if csv.field_size_limit() < MAX_ROW_BYTES:
            csv.field_size_limit(MAX_ROW_BYTES)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.is_quoted else csv.QUOTE_NONE,
            skipinitialspace=self.is_spaced,
            strict=True,
        )


class TextRows(Rows):
    """The rows in some lines of UTF-8, each with `width` cells.

    A row whose cells are all empty is a blank line, unless `keeps_empty`.
    """

    def __init__(self, data: bytes, dialect: Dialect, width: int, keeps_empty: bool = True) -> None:
        super().__init__()
        self.dialect = dialect
        #: The bytes and the cells of each whole row.
        self.texts: list[bytes] = []
        self.cells: list[list[str]] = []
        #: How many rows had a quotation mark that is no quoting.
        self.unquoted = 0
        self.width = width
        self._keeps_empty = keeps_empty
        self._raw = data.splitlines(keepends=True)
        self._undecoded: set[int] = set()
        self._lines = self._decode()
        self._reread_to = 0
        start = 0
        while start < len(self._lines):
            start = self._read_from(start)
        self.span = len(self._lines)
        self.tally.records = len(self.cells)
        self.tally.lines = self.tally.records + self.tally.blank + len(self.broken)

    def column(self, at: int) -> Sequence[str]:
        return list(map(itemgetter(at), self.cells))

    def skip_header(self, lines: int) -> None:
        """Account for the lines that came before these."""
        self.broken = [each._replace(line=each.line + lines) for each in self.broken]
        self.span += lines
        self.tally.headers = 1
        self.tally.blank += lines - 1
        self.tally.lines += lines

    def _decode(self) -> list[str]:
        try:
            return list(map(bytes.decode, self._raw))
        except UnicodeDecodeError:
            lines = [line.decode(errors="replace") for line in self._raw]
            self._undecoded = {n for n, line in enumerate(lines) if line.encode() != self._raw[n]}
            return lines

    def _read_from(self, first: int) -> int:
        """Read until the quoting goes wrong, and return the line at which to start afresh."""
        lines, raw, width = self._lines, self._raw, self.width
        reader = self.dialect.reader(map(lines.__getitem__, range(first, len(lines))))
        start = first
        try:
            for row in reader:
                end = first + reader.line_num
                if end == start + 1 and len(row) == width and any(row) and not self._undecoded:
                    self.texts.append(raw[start])
                    self.cells.append(row)
                elif (end > start + 1 or len(row) != width) and self._are_unquoted(start, end):
                    for line in range(start, end):
                        self._take_unquoted(line)
                else:
                    self._take(start, end, row)
                start = end
        except csv.Error as error:
            return self._recover(start, first + reader.line_num, error)
        return start

    def _recover(self, start: int, end: int, error: csv.Error) -> int:
        # An open quote has swallowed the rows after it. They are read again, but only once,
        # so that the time stays linear.
        is_reread = start + 1 < self._reread_to
        self._reread_to = max(end, self._reread_to)
        resume = end if is_reread else start + 1
        if self._are_unquoted(start, resume):
            for line in range(start, resume):
                self._take_unquoted(line)
        else:
            self._reject(start, resume, f"a quoted cell is not closed properly ({error})")
        return resume

    def _are_unquoted(self, start: int, end: int) -> bool:
        """TSV is written both with and without quoting. Without, each line is a whole row."""
        lines = self._lines[start:end]
        return self.dialect.separator == "\t" and all(
            line.count("\t") == self.width - 1 for line in lines
        )

    def _take_unquoted(self, line: int) -> None:
        self.unquoted += '"' in self._lines[line]
        self._take(line, line + 1, self._lines[line].rstrip("\r\n").split("\t"))

    def _take(self, start: int, end: int, row: list[str]) -> None:
        text = b"".join(self._raw[start:end])
        is_row = len(row) == self.width
        if not "".join(row).strip() and not (is_row and self._keeps_empty and text.strip(b" \r\n")):
            self.tally.blank += 1
        elif not self._undecoded.isdisjoint(range(start, end)):
            self._reject(start, end, NOT_DECODED)
        elif not is_row:
            self._reject(start, end, f"the row has {len(row)} cells and the header {self.width}")
        else:
            self.texts.append(text)
            self.cells.append(row)

    def _reject(self, start: int, end: int, cause: str) -> None:
        text = b"".join(self._raw[start:end])
        ending = b"" if text.endswith((b"\n", b"\r")) else b"\n"
        self.broken.append(Broken(start + 1, cause, text + ending))
