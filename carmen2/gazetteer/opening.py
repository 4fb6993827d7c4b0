"""Opens each database once in a process."""

from __future__ import annotations

import os
from functools import cache, lru_cache
from pathlib import Path

from carmen2.errors import DatabaseError
from carmen2.gazetteer.container import MAGIC, Container
from carmen2.gazetteer.database import Database

DATA_FOLDER = Path(__file__).parent.parent / "data"
SHIPPED_DATABASE = DATA_FOLDER / "locations.c2db"

PathLike = str | os.PathLike[str]


def open_database(path: PathLike | None = None) -> Database:
    """Open the shipped database, a compiled one or a location file of Carmen's."""
    if path is None:
        return _open_shipped()
    resolved = Path(path).resolve()
    try:
        status = resolved.stat()
        return _open(resolved, (status.st_ino, status.st_size, status.st_mtime_ns))
    except OSError as error:
        raise DatabaseError(f"{path}: {error.strerror or error}") from error


@cache
def _open_shipped() -> Database:
    return Database(Container.open(SHIPPED_DATABASE), None)


@lru_cache(maxsize=8)
def _open(path: Path, stamp: tuple[int, ...]) -> Database:
    """`stamp` changes when the file is rebuilt, so that the new one is opened."""
    with path.open("rb") as file:
        if file.read(len(MAGIC)) == MAGIC:
            return _open_compiled(path)

    from carmen2.gazetteer.carmen_file import read_entries
    from carmen2.gazetteer.writer import compile_database

    pieces = compile_database(read_entries(path), {"carmen_file": True}, index_cities=False)
    return Database(Container(b"".join(pieces), str(path)), path)


def _open_compiled(path: Path) -> Database:
    container = Container.open(path)
    try:
        return Database(container, path)
    except (KeyError, TypeError, RuntimeError) as error:
        raise DatabaseError(f"{path}: not a database of locations, or a damaged one") from error
