"""How to read and write tables."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

FORMATS = ("csv", "tsv", "parquet", "jsonl")


class TableOptions(NamedTuple):
    """What a table does not say itself. Give it as ``Reading(table=...)``."""

    columns: Mapping[str, str] = {}  # the column of a role; "" leaves the role out
    coordinate_order: str | None = None  # "lat,lon" or "lon,lat"
    encoding: str | None = None  # None: UTF-8
    separator: str | None = None  # None: the header's
    format: str | None = None  # of the output, one of FORMATS; None: by its name
    ids_only: bool = False  # write ids and the codes of countries and states, and nothing else
