"""Output that appears whole or not at all, and never in place of an input."""

from __future__ import annotations

import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from carmen2.batch.settings import STANDARD_STREAM, PathLike
from carmen2.errors import OptionError

_STDIN, _STDOUT = 0, 1
_DEVICE_FOLDERS = ("/dev/std", "/dev/fd/", "/proc/")
# Leaves room for the rest of the temporary name within the usual 255 bytes.
_NAME_CHARACTERS = 50


@contextmanager
def atomic_output(target: PathLike, *, durable: bool = False) -> Iterator[BinaryIO]:
    """Write under a hidden name, and rename if the block ends well. "-" is standard output.

    With `durable`, the content is on disk before the name is, even if the power fails.
    """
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
    path = path.resolve()  # write through a link, not over it
    draft = path.with_name(f".{path.name[:_NAME_CHARACTERS]}.{os.urandom(4).hex()}.part")
    try:
        with _named_errors(name, str(draft)), draft.open("xb") as file:
            with suppress(FileNotFoundError):  # a private file stays private
                draft.chmod(stat.S_IMODE(path.stat().st_mode))
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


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
def _named_errors(name: str, alias: str | None = None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno and error.filename in (None, alias):
            error.filename = name
        raise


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
