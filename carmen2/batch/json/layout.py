"""Tells JSON lines from arrays and pretty-printed or concatenated objects."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import cast

from carmen2.batch.chunks import Chunk, Part
from carmen2.batch.json.lines import cut_file, cut_stream
from carmen2.batch.json.text import TruncatedError, value_end
from carmen2.batch.streams import Stream

_DOCUMENT_START = re.compile(rb'\[\s*(?:[{\[\]]|null|"\{|\Z)|\{\s*\n')
_LINE_END = re.compile(rb"[ \t\r]*(?:\n|\Z)")


def json_chunks(part: Part) -> Iterator[Chunk | None]:
    """Cut a part that holds JSON."""
    stream = cast(Stream, part.stream)
    start = len(stream.read(len(BOM_UTF8))) if part.head.startswith(BOM_UTF8) else 0
    if not _is_lines(part.head[start:].lstrip()):
        from carmen2.batch.json.documents import Cutter

        return Cutter(stream).chunks()
    return cut_file(part.path, start) if part.path else cut_stream(stream)


def _is_lines(head: bytes) -> bool:
    if _DOCUMENT_START.match(head):
        return False
    if not head.startswith(b"{"):
        return True
    try:
        end = value_end(head, 0)
    except TruncatedError:
        # The first value outruns the head. Cutting by value is right for lines too, only slower.
        return False
    except ValueError:
        return b"\n" in head
    return b"\n" not in head[:end] and _LINE_END.match(head, end) is not None
