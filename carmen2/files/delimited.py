"""Cuts CSV and TSV into runs of whole rows, and reads each row's bytes and cells."""

from __future__ import annotations

import importlib.util
import re
from collections.abc import Iterator, Sequence
from itertools import compress, repeat
from operator import itemgetter
from typing import Any, NamedTuple

from carmen2.errors import InputError
from carmen2.files.accounts import Broken
from carmen2.files.chunks import CHUNK_BYTES, is_misencoded
from carmen2.files.tables import Rows

# A row can be a few bytes, and then takes a hundred times that in memory.
BLOCK_BYTES = CHUNK_BYTES // 4
#: The longest row. A tweet with all its annotations takes some tens of kilobytes.
MAX_ROW_BYTES = 4 << 20


def whole_rows(blocks: Iterator[bytes], separator: str) -> Iterator[bytes]:
    """Join and cut blocks so that each ends where a row does."""
    edge = re.escape(separator).encode() + rb"\r\n"
    # A quoted cell, or the start of one. A quotation mark anywhere else is a plain character.
    opening = rb'"(?:(?<![^%s]")|(?<=[%s] "))' % (edge, edge)
    quoted = re.compile(opening + rb'[^"]*(?:""[^"]*)*(?:"(?=[%s])|"?\Z)' % edge)
    held, wanted = b"", 0
    try:
        for block in blocks:
            held += block
            if len(held) < wanted:
                continue
            end = _last_row_end(held, [cell.span() for cell in quoted.finditer(held)])
            if not end and len(held) > MAX_ROW_BYTES:
                # No cell is this long, so its quote was left open.
                end = _last_row_end(held, [])
                if not end:
                    raise InputError(f"a row is longer than {MAX_ROW_BYTES >> 20} MB")
            if end:
                yield held[:end]
                held = held[end:]
            # Searching a long row again after every block would take quadratic time.
            wanted = 0 if end else min(2 * len(held), MAX_ROW_BYTES + 1)
    except InputError:
        # The last row before the damage may have lost the end of its last cell.
        if end := _last_row_end(held, []):
            yield held[:end]
        raise
    if held:
        yield held


def _last_row_end(data: bytes, cells: list[tuple[int, int]]) -> int:
    """Find the last line end outside `cells`. A final CR may be half of a CRLF."""
    end = len(data) - data.endswith(b"\r")
    for start, stop in reversed([(0, 0), *cells]):
        if found := max(data.rfind(b"\n", stop, end), data.rfind(b"\r", stop, end)) + 1:
            return found
        end = start
    return 0


NOT_DECODED = "these bytes are not text in the expected encoding; give the file's with --encoding"


def _own_csv() -> Any:
    """Load the parser behind `csv` once more, so that our limit on a cell is not the host's."""
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_ROW_BYTES)
    return module


_csv = _own_csv()
CsvError: type[Exception] = _csv.Error

#: How an id, a coordinate or a date begins.
NUMERIC = re.compile(r"\W{0,2}x?\d|.{0,20}\d:\d\d")
# A row with less than this part of its cells is a fragment.
_MOST_PADDING = 25
_TOTALS = frozenset(("Total", "TOTAL", "total", "Totals", "Grand Total", "Sum"))


class Dialect(NamedTuple):
    """How a file writes its rows."""

    separator: str = ","
    is_quoted: bool = True  # if not, a quotation mark is a character like any other
    is_spaced: bool = False  # a space follows each separator
    line_end: bytes = b"\n"
    #: The cells of the header and of the lines about it, which come again where files were joined.
    headings: tuple[tuple[str, ...], ...] = ()
    numeric: tuple[int, ...] = ()  # the columns that show whether a row's cells are in place
    #: By how many empty cells most rows are longer than the header; -1 if most are shorter.
    surplus: int = 0

    def reader(self, lines: Iterator[str]) -> Any:
        """Return a `csv.reader`."""
        return _csv.reader(
            lines,
            delimiter=self.separator,
            quoting=_csv.QUOTE_MINIMAL if self.is_quoted else _csv.QUOTE_NONE,
            skipinitialspace=self.is_spaced,
            strict=True,
        )


class TextRows(Rows):
    """The rows in some lines of UTF-8, each with `width` cells.

    A row may lack its last cells or have empty ones to spare, if the rest are in place.
    A row whose cells are all empty is a blank line, unless `keeps_empty`.
    """

    def __init__(self, data: bytes, dialect: Dialect, width: int, keeps_empty: bool = True) -> None:
        super().__init__()
        self.dialect = dialect
        #: The bytes and the cells of each whole row.
        self.texts: list[bytes] = []
        self.cells: list[list[str]] = []
        #: The line on which each began, from 0.
        self.starts: list[int] = []
        #: How many rows had a quotation mark that is no quoting.
        self.unquoted = 0
        self.width = width
        self._keeps_empty = keeps_empty
        self._raw = data.splitlines(keepends=True)
        self._undecoded: set[int] = set()
        self._lines = self._decode()
        self._is_clean = not self._undecoded and b"\xef\xbb\xbf" not in data
        self._reread_to = 0
        self._lines_before = 0
        self._padded = (0, 0, 0)  # the lines and the width of the last row that was too short
        # A row with one of these at its edge needs a closer look.
        self._watched = _TOTALS.union(*dialect.headings)
        start = 0
        while start < len(self._lines):
            start = self._read_from(start)
        self.span = len(self._lines)
        self.tally.records = len(self.cells)
        self.tally.notices = len(self.notices)
        others = self.tally.blank + self.tally.headers + self.tally.notices + len(self.broken)
        self.tally.lines = self.tally.records + others

    def column(self, at: int) -> Sequence[str]:
        return list(map(itemgetter(at), self.cells))

    def keep(self, mask: Sequence[bool]) -> None:
        self.texts, self.cells = list(compress(self.texts, mask)), list(compress(self.cells, mask))

    def line_of(self, position: int) -> int:
        return self._lines_before + self.starts[position] + 1

    def skip_header(self, lines: int, blank: int) -> None:
        """Account for the lines that came before these."""
        self.broken = [each._replace(line=each.line + lines) for each in self.broken]
        self._lines_before = lines
        self.span += lines
        self.tally.headers += lines - blank
        self.tally.blank += blank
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
        texts, cells, starts = self.texts, self.cells, self.starts
        watched, is_clean = self._watched, self._is_clean
        reader = self.dialect.reader(
            map(lines.__getitem__, range(first, len(lines))) if first else iter(lines)
        )
        start = first
        try:
            for row in reader:
                end = first + reader.line_num
                is_plain = end == start + 1 and len(row) == width and (row[0] or any(row))
                if is_plain and (row[0] or row[-1]) not in watched and is_clean:
                    texts.append(raw[start])
                    cells.append(row)
                    starts.append(start)
                elif (end > start + 1 or len(row) != width) and self._are_unquoted(start, end):
                    for line in range(start, end):
                        self._take_unquoted(line)
                else:
                    self._take(start, end, row)
                start = end
        except _csv.Error as error:
            return self._recover(start, first + reader.line_num, error)
        return start

    def _recover(self, start: int, end: int, error: Exception) -> int:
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
        return self.dialect.separator == "\t" and all(
            line.count("\t") == self.width - 1 for line in self._lines[start:end]
        )

    def _take_unquoted(self, line: int) -> None:
        self.unquoted += '"' in self._lines[line]
        self._take(line, line + 1, self._lines[line].rstrip("\r\n").split("\t"))

    def _take(self, start: int, end: int, row: list[str]) -> None:
        text = b"".join(self._raw[start:end])
        is_row = len(row) == self.width
        is_empty = not any(map(str.strip, row))
        if is_empty and not (is_row and self._keeps_empty and text.strip(b" \r\n")):
            self.tally.blank += 1
        elif self._undecoded and not self._undecoded.isdisjoint(range(start, end)):
            self._reject(start, end, NOT_DECODED)
        elif self._is_heading(row):
            self.tally.headers += 1
        elif row[0] in _TOTALS and self._is_total(row):
            self.notices.append(text)
        elif is_row or (text := self._fitted(start, end, text, row)):
            self.texts.append(text)
            self.cells.append((row + [""] * self.width)[: self.width] if not is_row else row)
            self.starts.append(start)
        else:
            self._reject(start, end, f"the row has {len(row)} cells and the header {self.width}")

    def _is_heading(self, row: list[str]) -> bool:
        if not self.dialect.headings or self._watched.isdisjoint(filled(row[:2])):
            return False
        cells = filled(row)
        if cells in self.dialect.headings:
            return True
        names = self.dialect.headings[0]
        if len(cells) > 1 and 2 * len(set(names).intersection(cells)) > max(len(cells), 2):
            cause = "it was joined from tables whose columns differ; give them one by one"
            raise InputError(cause, cause)
        return False

    def _is_total(self, row: list[str]) -> bool:
        """Its sums of latitudes and longitudes would pass for a point."""
        sums = filled(row[1:])
        return bool(sums) and all(re.fullmatch(r"[-+\d.,eE ]+", cell) for cell in sums)

    def _fitted(self, start: int, end: int, text: bytes, row: list[str]) -> bytes:
        """Return a row's text with as many cells as the header, or nothing if it is damaged."""
        dialect, surplus = self.dialect, len(row) - self.width
        mark, text = dialect.separator.encode(), text.rstrip(b"\r\n")
        numbers = (row[at] for at in dialect.numeric if at < len(row))
        is_in_place = all(NUMERIC.match(cell) or cell in ("", "NA") for cell in numbers)
        if surplus > 0:
            # A comma that was not quoted also makes a row longer, and has a space after it.
            is_split = not is_in_place or any(cell.startswith(" ") for cell in row[1 : self.width])
            if filled(row[self.width :]) or (is_split and surplus != dialect.surplus):
                return b""
            return text.rsplit(mark, surplus)[0] + b"\n"
        # A line break that was not quoted makes two short rows, and the second is out of place.
        first, after, width = self._padded
        follows = after == start and width > 0
        if follows and not dialect.numeric and dialect.surplus >= 0:
            is_in_place = width + len(row) - 1 != self.width
        is_comment = len(row) == 1 and text.startswith((b"#", b"```"))
        if is_in_place and not is_comment and len(row) * _MOST_PADDING >= self.width:
            self._padded = start, end, len(row)
            return text + mark * -surplus + b"\n"
        if follows and not is_in_place and width + len(row) - 1 <= self.width:
            del self.texts[-1], self.cells[-1], self.starts[-1]
            self._reject(first, after, f"the row has {width} cells and the header {self.width}")
        return b""

    def _reject(self, start: int, end: int, cause: str) -> None:
        text = b"".join(self._raw[start:end])
        ending = b"" if text.endswith((b"\n", b"\r")) else b"\n"
        self.broken.append(Broken(start + 1, cause, text + ending, is_misencoded(text)))


def filled(row: Sequence[str]) -> tuple[str, ...]:
    """Return the cells that hold anything. A byte-order mark keeps the quotes of the first."""
    return tuple(filter(None, map(str.strip, row, repeat('\ufeff" '))))
