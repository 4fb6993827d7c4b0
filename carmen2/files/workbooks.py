"""The sheets of Excel and OpenDocument workbooks, each as the CSV that it would be saved as."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import islice
from typing import Any, BinaryIO, cast

from carmen2.errors import InputError, import_extra
from carmen2.files import batched
from carmen2.files.chunks import Part, UnknownFormError
from carmen2.files.streams import DamageError, Stream
from carmen2.files.writing import csv_lines

#: A workbook is read into memory, where it takes some twenty times its size.
MAX_WORKBOOK_BYTES = 200 << 20

# A spreadsheet keeps 15 digits of a number.
_FIRST_ROUNDED = 1e15
_ROWS_AT_ONCE = 1000
_NODEXL_HEADER_ROW = 1

Cells = Iterable[list[Any]]


def sheets(name: str, stream: Stream, passed_over: list[str]) -> Iterator[Part]:
    """Yield each visible sheet that holds anything."""
    calamine = import_extra("python_calamine", "excel")
    content = stream.read(MAX_WORKBOOK_BYTES + 1)
    if len(content) > MAX_WORKBOOK_BYTES:
        cause = f"the workbook is larger than {MAX_WORKBOOK_BYTES >> 20} MiB; save it as CSV"
        raise InputError(cause, cause)
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = [
            each.name
            for each in book.sheets_metadata
            if each.visible == calamine.SheetVisibleEnum.Visible
            and each.typ == calamine.SheetTypeEnum.WorkSheet
        ]
    except calamine.CalamineError as error:
        raise UnknownFormError(f"this is no workbook that can be read ({error})") from error

    # Newer releases warn without this, and those for Python 3.10 do not know it.
    options = {"load_merged_cells": False} if hasattr(calamine, "MergedCellsNotLoaded") else {}

    def rows_of(title: str) -> Cells:
        try:
            sheet = book.get_sheet_by_name(title, **options)
        except calamine.CalamineError as error:
            raise DamageError(f"the sheet {title!r} cannot be read ({error})") from error
        if sheet.start is None:
            return []
        rows: Cells = sheet.iter_rows()
        return rows

    if {"Edges", "Vertices"} <= set(titles):
        yield _part(name, _nodexl_edges(rows_of("Edges"), rows_of("Vertices")), None)
    elif len(titles) == 1:
        yield _part(name, rows_of(titles[0]), None)
    else:
        for title in titles:
            if rows := rows_of(title):
                yield _part(f"{name}/{title}", rows, passed_over)


def _part(name: str, rows: Cells, passed_over: list[str] | None) -> Part:
    stream = cast(BinaryIO, Stream(_csv_blocks(iter(rows))))
    return Part(name, "sheet", stream, b"", None, is_decoded=True, passed_over=passed_over)


def _csv_blocks(rows: Iterator[list[Any]]) -> Iterator[bytes]:
    for some in batched(rows, _ROWS_AT_ONCE):
        yield b"\n".join([*csv_lines((map(_text, row) for row in some), ","), b""])


def _text(cell: Any) -> object:
    if type(cell) is float:
        if abs(cell) >= _FIRST_ROUNDED:  # written so that no one takes it for an id
            return f"{cell:.14E}"
        return int(cell) if cell.is_integer() else cell
    if type(cell) is int and abs(cell) >= _FIRST_ROUNDED:
        return f"{cell:.14E}"
    return cell.isoformat() if isinstance(cell, date) else cell


def _nodexl_edges(edges: Cells, vertices: Cells) -> Iterator[list[Any]]:
    """NodeXL lists tweets on one sheet and their authors on another, each under a row of titles."""
    names, *users = list(islice(vertices, _NODEXL_HEADER_ROW, None)) or [[]]
    wanted = [at for at, name in enumerate(names) if name in ("Location", "Description")]
    profiles = {row[0]: [row[at] for at in wanted] for row in users}
    for number, row in enumerate(edges):
        if number == _NODEXL_HEADER_ROW:
            yield [*row, *(f"User {names[at]}" for at in wanted)]
        else:
            yield row + profiles.get(row[0], [""] * len(wanted))
