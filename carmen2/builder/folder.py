"""Tells which files in a folder are which GeoNames dumps."""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import Enum
from pathlib import Path

from carmen2.builder.dump import Dump, Row
from carmen2.errors import InputError


class Kind(Enum):
    PLACES = "places (19 columns)"
    NAMES = "alternate names (8 or 10 columns)"
    COUNTRIES = "countries (19 columns)"
    STATES = "first-level divisions (4 columns)"
    COUNTIES = "second-level divisions (4 columns)"
    HIERARCHY = "parents and children (3 columns)"


_SHAPES = {
    Kind.PLACES: r"\d+(\t[^\t]*){3}(\t-?[\d.]+){2}(\t[^\t]*){13}",
    Kind.NAMES: r"\d+\t\d+\t[^\t]*\t[^\t]*(\t1?){4}((\t[^\t]*){2})?",
    Kind.COUNTRIES: r"[A-Z]{2}\t[A-Z]{3}(\t[^\t]*){15,17}",
    Kind.STATES: r"[A-Z]{2}\.[^.\t]+\t[^\t]*\t[^\t]*\t\d+",
    Kind.COUNTIES: r"[A-Z]{2}\.[^.\t]*\.[^\t]+\t[^\t]*\t[^\t]*\t\d+",
    Kind.HIERARCHY: r"\d+\t\d+(\t[^\t]*)?",
}
_WIDTHS = {Kind.PLACES: 19, Kind.NAMES: 10, Kind.COUNTRIES: 19}
_PUBLISHED_NAMES = {
    r"cities\d+|allCountries": (Kind.PLACES,),
    # A country's alternate names are published under the same name as its places.
    r"[A-Z]{2}": (Kind.PLACES, Kind.NAMES),
    r"alternateNames(V2)?": (Kind.NAMES,),
    r"countryInfo": (Kind.COUNTRIES,),
    r"admin1CodesASCII": (Kind.STATES,),
    r"admin2Codes": (Kind.COUNTIES,),
    r"hierarchy": (Kind.HIERARCHY,),
}
#: Published beside the dumps, and shaped like them, but only the changes of one day.
_DAILY_CHANGES = re.compile(r"(alternateNames)?(modifications|deletes)-", re.IGNORECASE)
_POSTAL_COLUMNS = 12

Dumps = dict[Kind, list[Dump]]


def files_in(folder: Path) -> list[Path]:
    """Return the files that may be dumps. An unzipped file stands in for its archive."""
    if not folder.is_dir():
        cause = "not a folder; name the folder that holds the dumps"
        raise InputError(f"{folder}: {cause if folder.exists() else 'no such folder'}")
    found: dict[Path, Path] = {}
    for pattern in ("*.zip", "*.txt", "alternatenames/*.zip", "alternatenames/*.txt"):
        found.update((path.with_suffix(""), path) for path in folder.glob(pattern))
    if folder / "alternateNamesV2" in found:
        found.pop(folder / "alternateNames", None)
    return [path for _, path in sorted(found.items()) if not path.name.startswith(".")]


def identify(paths: Iterable[Path], *, progress: bool) -> Dumps:
    """Sort files by kind. One with a name of GeoNames' must be what the name says."""
    dumps: Dumps = {kind: [] for kind in Kind}
    for path in paths:
        dump = Dump(path, progress=progress)
        if kind := _kind_of(dump):
            dumps[kind].append(dump)
    return dumps


def _kind_of(dump: Dump) -> Kind | None:
    for pattern, kinds in _PUBLISHED_NAMES.items():
        if re.fullmatch(pattern, dump.path.stem):
            row = dump.first_row()
            if row[0].startswith('"'):
                raise InputError(f"{dump.path}: its cells are quoted; save it without quotes")
            shape = _shaped_like(row, Kind)
            # Reading it will say what is wrong with a row that is only of the right width.
            if shape in kinds or (shape is None and len(row) == _WIDTHS.get(kinds[0])):
                return shape or kinds[0]
            expected = f"expected GeoNames' table of {kinds[0].value}"
            raise InputError(f"{dump.path}: {expected}, but {_describe(row)}")
    if _DAILY_CHANGES.match(dump.path.name):
        return None
    try:
        # Two numbers on a line could be anything, so the hierarchy is known by its name alone.
        return _shaped_like(dump.first_row(), [kind for kind in Kind if kind != Kind.HIERARCHY])
    except InputError:
        return None


def _shaped_like(row: Row, kinds: Iterable[Kind]) -> Kind | None:
    return next((kind for kind in kinds if re.fullmatch(_SHAPES[kind], "\t".join(row))), None)


def _describe(row: Row) -> str:
    if row == [""]:
        return "the file is empty"
    if len(row) == _POSTAL_COLUMNS and row[0].isalpha():
        return "this is its postal-code file of the same name; take the one under export/dump/"
    if kind := _shaped_like(row, Kind):
        return f"this is its table of {kind.value}"
    return f"its first row has {len(row)} tab-separated column(s) and begins {row[0][:30]!r}"
