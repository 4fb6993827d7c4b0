"""Writes tables as CSV or TSV."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, repeat
from types import SimpleNamespace
from typing import Any

from carmen2.batch.chunks import Batch, Chunk
from carmen2.batch.forms import Evidence
from carmen2.batch.tables.delimited import TextChunk
from carmen2.batch.tables.safe_csv import inert
from carmen2.batch.tables.sheets import Selection, Sheet, answer_cells, as_json
from carmen2.batch.tables.text_rows import Dialect, TextRows
from carmen2.location import Resolution


class DelimitedForm:
    """Writes UTF-8. Where it can, it appends our cells to a row's own bytes."""

    is_bytes = True

    def __init__(self, selection: Selection, format_name: str | None) -> None:
        self._selection = selection
        self._format = format_name
        self.needs_details = selection.needs_details

    def head(self, first_chunk: Chunk) -> bytes:
        sheet = self._selection.sheet(first_chunk)
        if not isinstance(first_chunk, TextChunk) or sheet.kept is None:
            names = map(inert, [*sheet.own_names, *sheet.added])
            return _joined([names], self._separator(None))[0] + b"\n"
        header, width = first_chunk.header, len(first_chunk.layout.names)
        separator = self._separator(header.dialect, width)
        rows = TextRows(header.text, header.dialect, width)
        (own,), (added,) = _own_text(rows, sheet, separator), _joined([sheet.added], separator)
        return header.mark + own + separator.encode() + added + header.dialect.line_end

    def render(
        self,
        batch: Batch,
        answers: Sequence[Resolution | None],
        evidence: Sequence[Evidence] | None,
    ) -> bytes:
        sheet = self._selection.sheet(batch)
        rows = getattr(batch, "rows", None)
        if isinstance(rows, TextRows) and sheet.kept is not None:
            separator, line_end = self._separator(rows.dialect, rows.width), rows.dialect.line_end
            own = _own_text(rows, sheet, separator)
        else:
            separator, line_end = self._separator(None), b"\n"
            columns = (map(_as_cell, column) for column in sheet.own_columns(batch))
            own = _joined(zip(*columns, strict=True), separator)
        fields = sheet.fields
        added = [
            [_answer_text(each, each and each[1].provenance, fields, separator) for each in group]
            for group in sheet.answer_lists(answers, evidence)
        ]
        return line_end.join([*map(separator.encode().join, zip(own, *added, strict=True)), b""])

    def _separator(self, dialect: Dialect | None, width: int = 0) -> str:
        if self._format == "tsv":
            return "\t"
        if dialect is None or width == 1 or (self._format == "csv" and dialect.separator == "\t"):
            return ","
        return dialect.separator


def _own_text(rows: TextRows, sheet: Sheet, separator: str) -> list[bytes]:
    """Return the user's cells as they were, without our earlier ones."""
    kept = sheet.kept or []
    if separator != rows.dialect.separator:
        return _joined(([row[at] for at in kept] for row in rows.cells), separator)
    texts = [text.rstrip(b"\r\n") for text in rows.texts]
    if len(kept) == rows.width:
        return texts
    return list(map(_only, repeat(kept), texts, rows.cells, repeat(separator)))


def _only(kept: list[int], text: bytes, row: list[str], separator: str) -> bytes:
    mark = separator.encode()
    pieces = text.split(mark)
    if len(pieces) > len(row):  # some separators are within quotes
        ends = list(accumulate(cell.count(separator) + 1 for cell in row))
        pieces = [mark.join(pieces[a:b]) for a, b in zip([0, *ends], ends, strict=False)]
    return mark.join([pieces[at] for at in kept])


def _joined(rows: Iterable[Iterable[Any]], separator: str) -> list[bytes]:
    """Return each row as a line without its end."""
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append), delimiter=separator).writerows(rows)
    return [line[:-2].encode(errors="replace") for line in lines]


def _as_cell(value: Any) -> object:
    return as_json(value).decode() if isinstance(value, dict | list) else inert(value)


@lru_cache(maxsize=1 << 14)
def _answer_text(
    answer: Resolution | None, provenance: object, fields: tuple[str, ...], separator: str
) -> bytes:
    return _joined([map(inert, answer_cells(answer, fields))], separator)[0]
