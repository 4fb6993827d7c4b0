"""Cuts CSV or TSV into runs of whole rows, without parsing them."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Iterator
from functools import partial

from carmen2.batch.settings import CHUNK_BYTES
from carmen2.errors import InputError

# A row can be a few bytes, and then takes a hundred times that in memory.
BLOCK_BYTES = CHUNK_BYTES // 4
#: The longest row. A tweet with all its annotations takes some tens of kilobytes.
MAX_ROW_BYTES = 4 << 20


def utf8_blocks(read: Callable[[int], bytes], encoding: str | None) -> Iterator[bytes]:
    """Yield a file's text as UTF-8. What `encoding` cannot read stays invalid."""
    blocks = iter(partial(read, BLOCK_BYTES), b"")
    if encoding is None:
        yield from blocks
        return
    try:
        for text in codecs.iterdecode(blocks, encoding, "surrogateescape"):
            yield text.encode(errors="surrogateescape")
    except UnicodeError as error:
        raise InputError(f"this is not {encoding} text: {error}") from error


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
            cut = _last_row_end(held, [cell.span() for cell in quoted.finditer(held)])
            if not cut and len(held) > MAX_ROW_BYTES:
                # No cell is this long, so its quote was left open.
                cut = _last_row_end(held, [])
                if not cut:
                    raise InputError(f"a row is longer than {MAX_ROW_BYTES >> 20} MB")
            if cut:
                yield held[:cut]
                held = held[cut:]
            # Searching a long row again after every block would take quadratic time.
            wanted = 0 if cut else min(2 * len(held), MAX_ROW_BYTES + 1)
    except InputError:
        # The last row before the damage may have lost the end of its last cell.
        if cut := _last_row_end(held, []):
            yield held[:cut]
        raise
    if held:
        yield held


def _last_row_end(data: bytes, cells: list[tuple[int, int]]) -> int:
    """Find the last line end outside `cells`. A final CR may be half of a CRLF."""
    end = len(data) - data.endswith(b"\r")
    for start, stop in reversed([(0, 0), *cells]):
        if cut := max(data.rfind(b"\n", stop, end), data.rfind(b"\r", stop, end)) + 1:
            return cut
        end = start
    return 0
