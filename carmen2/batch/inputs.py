"""Lists the files that the user means."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from carmen2.batch.settings import STANDARD_STREAM
from carmen2.errors import InputError, OptionError
from carmen2.files import PathLike

_CLUTTER = ("__MACOSX", "_SUCCESS", "Thumbs.db", "desktop.ini")
_DOCUMENT = re.compile(r"(?i)(readme|licen[cs]e|checksums?|(md5|sha\d+)sums?)(\.(txt|md|rst))?")
_DATA_NAME = re.compile(r"(?i)\.((nd)?jsonl?|csv|tsv|parquet|bson|xlsx?)(\.\w{2,4})?$")


def list_files(paths: PathLike | Iterable[PathLike], leave_out: Iterable[Path] = ()) -> list[str]:
    """Return the files named and those under the folders named, each once and in a fixed order."""
    avoided = {path.resolve() for path in leave_out}
    files: dict[str, str] = {}
    for name in as_names(paths):
        if name == STANDARD_STREAM:
            files[name] = name
            continue
        path = Path(name)
        path.stat()  # a misspelt name fails before any work is done
        found = list(map(str, _under(path, avoided, frozenset()))) if path.is_dir() else [name]
        if not found:
            raise InputError(f"{name}: this folder holds no files")
        for file in found:
            files.setdefault(os.path.realpath(file), file)
    return list(files.values())


def as_names(paths: PathLike | Iterable[PathLike]) -> list[str]:
    """Take one path or many."""
    return [
        os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]


def absolute_names(files: list[str]) -> list[str]:
    """Name files so that another machine finds them."""
    if STANDARD_STREAM in files:
        raise OptionError("a cluster cannot read standard input; name the files")
    return [str(Path(name).absolute()) for name in files]


def is_clutter(name: str) -> bool:
    """Tell the hidden files and markers that systems leave among data."""
    return name in _CLUTTER or (name.startswith(".") and name not in (".", ".."))


def is_data_name(name: str) -> bool:
    """Tell whether a file's name says that it holds records."""
    return _DATA_NAME.search(name) is not None


def size_of(name: str) -> int:
    """Return a file's size, or 0 where none is known."""
    path = Path(name)
    return path.stat().st_size if name != STANDARD_STREAM and path.is_file() else 0


def _under(folder: Path, avoided: set[Path], above: frozenset[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:  # a link leads round in a circle
        return
    for path in sorted(folder.iterdir()):
        if is_clutter(path.name) or (avoided and path.resolve() in avoided):
            continue
        if path.is_dir():
            yield from _under(path, avoided, above | {real})
        elif not _DOCUMENT.fullmatch(path.name):
            yield path
