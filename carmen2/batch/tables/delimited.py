"""Reads the header of a CSV or TSV file, and cuts the rest into chunks."""

from __future__ import annotations

import csv
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from carmen2.batch.chunks import Part
from carmen2.batch.tables.batch import TableChunk
from carmen2.batch.tables.cutting import utf8_blocks, whole_rows
from carmen2.batch.tables.options import TableOptions
from carmen2.batch.tables.text_rows import NOT_DECODED, Dialect, TextRows
from carmen2.errors import InputError, OptionError
from carmen2.posts.column_names import EVIDENCE_ROLES, HINT_ROLES
from carmen2.posts.columns import Layout, find_layout

_SEPARATORS = ",\t;|"
# Excel's note of the separator, and blank lines, may come first.
_HEADER = re.compile(rb'(?:"?sep=(.)"?(?=[\r\n]))?(?:[ \t]*[\r\n])*([^\r\n]*(\r\n?|\n|))')


class Header(NamedTuple):
    """The start of a file."""

    text: bytes
    lines: int  # with those before it
    dialect: Dialect
    mark: bytes  # the byte-order mark, without which Excel misreads UTF-8


class TextChunk(TableChunk):
    """Whole rows of a CSV or TSV file, as UTF-8."""

    def __init__(self, name: str, layout: Layout, header: Header, data: bytes, first: bool) -> None:
        super().__init__(name, layout)
        self.header = header
        self._data = data
        self._is_first = first

    def parse(self) -> TextRows:
        names, roles = self.layout.names, self.layout.roles
        # Spreadsheets pad a table with empty rows, but in one of evidence alone they are data.
        is_bare = sum(role in roles for role in EVIDENCE_ROLES + HINT_ROLES) == len(names)
        rows = TextRows(self._data, self.header.dialect, len(names), keeps_empty=is_bare)
        if self._is_first:
            rows.skip_header(self.header.lines)
        return rows


def text_chunks(part: Part, options: TableOptions) -> Iterator[TextChunk]:
    """Yield at least one chunk, or raise InputError if the header names no location column."""
    is_utf16 = part.head.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    encoding = options.encoding or ("utf-16" if is_utf16 else None)
    blocks = utf8_blocks(part.stream.read, encoding)
    mark = BOM_UTF8 if encoding or part.head.startswith(BOM_UTF8) else b""
    header, names, rest = read_header(next(blocks, b""), options.separator, mark)
    runs = whole_rows(chain([rest], blocks), header.dialect.separator)
    first = next(runs, b"")

    sample = TextRows(first, header.dialect, len(names))
    _check_encoding(sample, header)
    if sample.unquoted and len(sample.texts) + sample.tally.blank == sample.span:
        header = header._replace(dialect=header.dialect._replace(is_quoted=False))
    layout = find_layout(names, sample.column, options.columns, options.coordinate_order)
    yield TextChunk(part.name, layout, header, first, first=True)
    for data in runs:
        yield TextChunk(part.name, layout, header, data, first=False)


def read_header(block: bytes, given: str | None, mark: bytes) -> tuple[Header, list[str], bytes]:
    """Return the header, its names and the rest of the block."""
    block = block.removeprefix(BOM_UTF8)
    match = _HEADER.match(block)
    assert match  # every part of the pattern is optional
    lines = len(match[0].splitlines())
    try:
        line = match[2].decode()
    except UnicodeDecodeError as error:
        raise InputError(f"line {lines}: {NOT_DECODED}") from error
    if "\0" in line:
        raise InputError(
            "this is neither JSON nor a table in UTF-8; if it is text, give --encoding"
        )
    if given and not (len(given) == 1 and given.isascii() and given not in '"\r\n'):
        raise OptionError(f"the separator must be one ASCII character, not {given!r}")
    separator = given or (match[1] or b"").decode("ascii", "ignore") or _separator_of(line)
    is_spaced = separator != " " and line.count(separator) == line.count(f"{separator} ") > 0
    dialect = Dialect(separator, is_spaced=is_spaced, line_end=match[3] or b"\n")
    try:
        names: list[str] = next(dialect.reader(iter([line])), [])
    except csv.Error as error:
        raise InputError(f"line {lines}: this is neither JSON nor a header ({error})") from error
    return Header(match[2], lines, dialect, mark), names, block[match.end() :]


def _separator_of(header: str) -> str:
    bare = re.sub(r'"[^"]*"', "", header)
    commonest = max(_SEPARATORS, key=bare.count)
    # In a table of one column, a comma is part of the cell whether it is quoted or not.
    return commonest if commonest in bare else "\t"


def _check_encoding(sample: TextRows, header: Header) -> None:
    """A few bad bytes break their rows. If no accent at all is readable, the encoding is wrong."""
    undecoded = [each.line for each in sample.broken if each.cause == NOT_DECODED]
    if undecoded and all(map(bytes.isascii, sample.texts)):
        raise InputError(f"line {header.lines + undecoded[0]}: {NOT_DECODED}")
