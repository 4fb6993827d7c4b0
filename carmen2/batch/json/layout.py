"""Tells JSON lines from arrays and pretty-printed or concatenated objects."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import cast

from carmen2.batch.chunks import Chunk, Part
from carmen2.batch.json.lines import cut_file, cut_stream
from carmen2.batch.json.text import TruncatedError, value_end
from carmen2.batch.sniffing import HEAD_BYTES
from carmen2.batch.streams import Stream

_DOCUMENT_START = re.compile(rb'\[\s*(?:[{\[\]]|null|"\{|\Z)|\{\s*\n')
_LONGEST_USUAL_LINE = 4 << 20  # a full page of API v2
_LINE_END = re.compile(rb"[ \t\r]*(?:\n|\Z)")


def json_chunks(part: Part) -> Iterator[Chunk | None]:
    """Cut a part that holds JSON."""
    stream = cast(Stream, part.stream)
    start = len(stream.read(len(BOM_UTF8))) if part.head.startswith(BOM_UTF8) else 0
    if len(part.head) > start and not _is_lines(stream):
        from carmen2.batch.json.documents import Cutter

        return Cutter(stream).chunks()
    return cut_file(part.path, start) if part.path else cut_stream(stream)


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
