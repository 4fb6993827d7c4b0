"""Rows as the bytes of a CSV file."""

from __future__ import annotations

import io
from collections.abc import Iterable

from carmen2.batch.tables.safe_csv import write_csv

SEPARATORS = {"csv": ",", "tsv": "\t"}


def csv_bytes(rows: Iterable[Iterable[object]], format_name: str) -> bytes:
    """Return whole lines of "csv" or "tsv", with no cell that a spreadsheet would run."""
    text = io.StringIO(newline="")
    write_csv(text, rows, SEPARATORS[format_name])
    return text.getvalue().encode()
