"""Lets a cache tell a file from the one that has replaced it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from carmen2.errors import DatabaseError
from carmen2.files import PathLike


class FileVersion(NamedTuple):
    path: Path
    inode: int
    size: int
    modified: int


def file_version(path: PathLike) -> FileVersion:
    resolved = Path(path).resolve()
    try:
        status = resolved.stat()
    except OSError as error:
        raise DatabaseError(f"{path}: {error.strerror}") from error
    return FileVersion(resolved, status.st_ino, status.st_size, status.st_mtime_ns)
