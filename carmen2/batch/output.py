"""Output that appears whole or not at all, and never in place of an input."""

from __future__ import annotations

import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from carmen2.batch.compression import compressed_for
from carmen2.batch.settings import STANDARD_STREAM
from carmen2.errors import OptionError
from carmen2.files import PathLike, replacing

_STDIN, _STDOUT = 0, 1
_DEVICE_FOLDERS = ("/dev/std", "/dev/fd/", "/proc/")


@contextmanager
def atomic_output(target: PathLike, *, durable: bool = False) -> Iterator[BinaryIO]:
    """Write under a hidden name, and rename if the block ends well. "-" is standard output."""
    name = os.fspath(target)
    if name == STANDARD_STREAM:
        sys.stdout.flush()
        with _named_errors("standard output"), _standard_output() as file:
            yield file
        return
    path = Path(name)
    if name.startswith(_DEVICE_FOLDERS) or (path.exists() and not path.is_file()):
        with _named_errors(name), path.open("ab") as file:  # a pipe or device cannot be renamed
            yield file
        return
    # Appending, since ext4 writes a truncated file out as soon as it is closed.
    with _named_errors(name), replacing(name, durable=durable) as draft, draft.open("ab") as file:
        yield file


def write_output(target: PathLike, pieces: Iterable[bytes]) -> None:
    """Write an `atomic_output` at once, compressed if its name asks for it."""
    with atomic_output(target) as file:
        file.writelines(compressed_for(os.fspath(target), piece) for piece in pieces)


@contextmanager
def _standard_output() -> Iterator[BinaryIO]:
    stream = sys.stdout.buffer
    if isinstance(stream, io.RawIOBase):  # under python -u a write may be partial
        with open(stream.fileno(), "wb", closefd=False) as buffered:
            yield buffered
    else:
        yield stream
        stream.flush()


@contextmanager
def _named_errors(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno and error.filename is None:
            error.filename = name
        raise


def check_destinations(outputs: Iterable[PathLike | None]) -> None:
    """Raise OptionError now for outputs that would otherwise fail after all the work."""
    names = [os.fspath(name) for name in outputs if name is not None]
    if names.count(STANDARD_STREAM) > 1:
        raise OptionError("only one output can go to standard output; name a file for the other")
    for path in (Path(name) for name in names if name != STANDARD_STREAM):
        if path.is_dir():
            raise OptionError(f"{path} is a folder; name a file to write")
        if not path.parent.is_dir():
            raise OptionError(f"{path}: there is no folder {path.parent}")


def refuse_overwrite(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None]) -> None:
    """Raise OptionError if an output is an input or another output, under whatever name."""
    taken = {_identity(name, _STDIN): "an input" for name in inputs if name is not None}
    for name in outputs:
        if name is None or (identity := _identity(name, _STDOUT)) is None:
            continue
        if identity in taken:
            shown = "standard output" if name == STANDARD_STREAM else name
            raise OptionError(f"{shown} is also {taken[identity]}; write to another file")
        taken[identity] = "another output"


def _identity(name: PathLike, descriptor: int) -> object:
    """Return what is equal for all names of one regular file, and None for anything else."""
    try:
        status = os.stat(descriptor if name == STANDARD_STREAM else name)  # noqa: PTH116
    except OSError:
        return None if name == STANDARD_STREAM else os.path.realpath(name)
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
