"""Reads the lines of a location file of Carmen's."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec
from xopen import xopen

from carmen2.errors import DatabaseError
from carmen2.location import LEVELS

#: Carmen's longest line, which holds a country's outline, has under a million characters.
_LONGEST_LINE = 1 << 26
_EXPECTED = "expected a carmen2 database, or a location file with one JSON object on each line"

# Python and pandas write a missing number as NaN, and Carmen reads that.
_decode = json.JSONDecoder(parse_constant=lambda _: None).decode

_Id = Annotated[int, msgspec.Meta(gt=-(2**31), lt=2**31)]


class _Fields(msgspec.Struct, omit_defaults=True):
    id: _Id | None = None
    parent_id: _Id | None = None
    country: str | None = None
    state: str | None = None
    county: str | None = None
    city: str | None = None
    countrycode: str | None = None
    latitude: Annotated[float, msgspec.Meta(ge=-90, le=90)] | None = None
    longitude: Annotated[float, msgspec.Meta(ge=-180, le=180)] | None = None
    population: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] | None = None
    time_zone: str | None = None
    aliases: list[str | None] | str | None = None


def read_rows(path: Path) -> Iterator[dict[str, Any]]:
    """Yield each location as keywords for `Location`, with numbers parsed and blanks left out."""
    number, is_empty = 0, True
    try:
        with xopen(path, "rt", encoding="utf-8-sig", threads=0) as file:
            while line := file.readline(_LONGEST_LINE):
                number += 1
                if not line.isspace():
                    is_empty = False
                    yield _parse(line)
    except msgspec.ValidationError as error:
        raise DatabaseError(f"{path}, line {number}: {error}") from error
    except UnicodeError as error:
        raise DatabaseError(f"{path}: not UTF-8 text; {_EXPECTED}") from error
    except (ValueError, RecursionError) as error:
        raise DatabaseError(f"{path}, line {number}: not valid JSON; {_EXPECTED}") from error
    except (OSError, EOFError, zlib.error) as error:
        raise DatabaseError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    if is_empty:
        raise DatabaseError(f"{path}: the file is empty")


def _parse(line: str) -> dict[str, Any]:
    given = _decode(line)
    if not isinstance(given, dict):
        raise msgspec.ValidationError(_EXPECTED)
    if not any(str(given.get(level) or "").strip() for level in LEVELS):
        raise msgspec.ValidationError(f"no country, state, county or city; {_EXPECTED}")
    trimmed = {key: v.strip() if isinstance(v, str) else v for key, v in given.items()}
    filled = {key: value for key, value in trimmed.items() if value != ""}
    row: dict[str, Any] = msgspec.to_builtins(msgspec.convert(filled, _Fields, strict=False))
    if ("latitude" in row) != ("longitude" in row):  # half a point is none, not one on an axis
        del row["latitude" if "latitude" in row else "longitude"]
    aliases = row.get("aliases", ())
    row["aliases"] = [aliases] if isinstance(aliases, str) else list(filter(None, aliases))
    msgspec.json.encode(row)  # refuses half of a surrogate pair, which no database can hold
    return row
