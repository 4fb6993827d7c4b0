"""CSV whose text a spreadsheet shows and never runs."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable
from typing import TextIO

_FORMULA = re.compile(r"(?!-\d+(?:\.\d+)?\Z)(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def inert(value: object) -> object:
    """Put an apostrophe before text that would start a formula. Numbers stay as they are."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def write_csv(file: TextIO, rows: Iterable[Iterable[object]], separator: str = ",") -> None:
    """Write `rows` to a file opened with ``newline=""``. None becomes an empty cell."""
    csv.writer(file, delimiter=separator).writerows(map(inert, row) for row in rows)
