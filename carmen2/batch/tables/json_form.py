"""Writes tables as JSON lines."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import repeat

from carmen2.batch.chunks import Batch, Chunk
from carmen2.batch.forms import Evidence
from carmen2.batch.json.splicing import with_finding
from carmen2.batch.tables.sheets import Selection, as_json, check_distinct
from carmen2.location import Resolution


class JsonRowsForm:
    """Writes each row as an object. Its location is nested, as in any other JSON output."""

    is_bytes = True

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self.needs_details = selection.needs_details

    def head(self, first_chunk: Chunk) -> bytes:
        check_distinct(self._selection.sheet(first_chunk).own_names, "JSON")
        return b""

    def render(
        self,
        batch: Batch,
        answers: Sequence[Resolution | None],
        evidence: Sequence[Evidence] | None,
    ) -> bytes:
        sheet = self._selection.sheet(batch)
        names, columns = sheet.own_names, sheet.own_columns(batch)
        if self._selection.ids_only:
            names, columns = [*names, *sheet.added], columns + sheet.added_columns(answers, None)
        records = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
        lines: Iterable[bytes] = (as_json(record) + b"\n" for record in records)
        if not self._selection.ids_only:
            lines = map(with_finding, lines, records, answers, evidence or repeat(None))
        return b"".join(lines)
