"""The one writer: which format a name asks for, whether a path may be replaced, and how.

A file appears whole or not at all, and never in place of an input. Text in a CSV cell stays text.
"""

from __future__ import annotations

import csv
import io
import os
import re
import stat
import sys
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO, Literal, TypeVar, overload

import msgspec

from carmen2.errors import OptionError, import_extra
from carmen2.files import STANDARD_STREAM, PathLike, batched
from carmen2.files.streams import codec_of_name, compressed_for

Format = TypeVar("Format", bound=str)

#: The formats that each suffix may mean. The first that a result offers is taken.
_FORMATS_BY_SUFFIX = {
    **{name: (name,) for name in ("csv", "tsv", "jsonl", "parquet", "geojson", "html")},
    **{name: (name,) for name in ("png", "svg", "pdf")},
    "json": ("json", "geojson", "jsonl"),
    "ndjson": ("jsonl",),
    "pq": ("parquet",),
    "htm": ("html",),
}
_NEVER_WRITTEN = ("zip", "tgz", "tar", "7z", "lz4", "xls", "xlsx")
#: What `write_table` writes.
TABLE_FORMATS = ("csv", "tsv", "jsonl", "json", "parquet")
SEPARATORS = {"csv": ",", "tsv": "\t"}

_STDIN, _STDOUT = 0, 1
_DEVICE_FOLDERS = ("/dev/std", "/dev/fd/", "/proc/")
# Leaves room for the rest of a draft's name within the usual 255 bytes.
_NAME_CHARACTERS = 50
_ROWS_AT_ONCE = 10_000
_FORMULA = re.compile(r"(?!-\d+(?:\.\d+)?\Z)(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


@overload
def format_of(path: PathLike, offered: Sequence[Format], asked: str | None = None) -> Format: ...
@overload
def format_of(
    path: PathLike, offered: Sequence[Format], asked: str | None, *, required: Literal[False]
) -> Format | None: ...
def format_of(
    path: PathLike, offered: Sequence[Format], asked: str | None = None, *, required: bool = True
) -> str | None:
    """Return which of the `offered` formats a name asks for, or else the one `asked`.

    Standard output takes the first. A name that says nothing is refused, if a format is `required`.
    """
    name = os.fspath(path)
    if asked is not None and asked not in offered:
        raise OptionError(f"there is no format {asked!r}; choose from {', '.join(offered)}")
    codec = codec_of_name(name)
    suffix = Path(name.rpartition(".")[0] if codec else name).suffix[1:].lower()
    named = next((each for each in _FORMATS_BY_SUFFIX.get(suffix, ()) if each in offered), None)
    if asked and named and asked != named:
        raise OptionError(f"{name} is no name for {asked}; with --out-dir, use --suffix .{asked}")
    chosen = asked or named or (offered[0] if required and name == STANDARD_STREAM else None)
    is_misleading = not named and (suffix in _FORMATS_BY_SUFFIX or suffix in _NEVER_WRITTEN)
    if is_misleading or (required and not chosen):
        *others, last = (f".{each}" for each in offered)
        endings = f"{', '.join(others)} or {last}" if others else last
        raise OptionError(f"{name}: this kind of file is not written; end the name in {endings}")
    if codec and chosen == "parquet":
        raise OptionError(f"{name}: Parquet is compressed within; end the name in .parquet")
    return chosen


def check_outputs(
    outputs: Iterable[PathLike | None],
    inputs: Iterable[PathLike | None] = (),
    *,
    new_folders: Iterable[PathLike | None] = (),
) -> None:
    """Raise OptionError for an output that is an input or another output, or cannot be written.

    Call it before the work, too. `new_folders` and all below them will be made in time.
    """
    names = [os.fspath(name) for name in outputs if name is not None]
    if names.count(STANDARD_STREAM) > 1:
        raise OptionError("only one output can go to standard output; name a file for the other")
    promised = [Path(folder).absolute() for folder in new_folders if folder is not None]
    taken = {_identity(name, _STDIN): "an input" for name in inputs if name is not None}
    for name in names:
        if (identity := _identity(name, _STDOUT)) is not None:
            if identity in taken:
                shown = "standard output" if name == STANDARD_STREAM else name
                raise OptionError(f"{shown} is also {taken[identity]}; write to another file")
            taken[identity] = "another output"
        path = Path(name)
        if name != STANDARD_STREAM and path.is_dir():
            raise OptionError(f"{path} is a folder; name a file to write")
        if not (path.parent.is_dir() or any(map(path.absolute().is_relative_to, promised))):
            raise OptionError(f"{path}: there is no folder {path.parent}")


def _identity(name: PathLike, descriptor: int) -> object:
    """Return what is equal for all names of one regular file, and None for anything else."""
    try:
        status = os.stat(descriptor if name == STANDARD_STREAM else name)  # noqa: PTH116
    except OSError:
        return None if name == STANDARD_STREAM else os.path.realpath(name)
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


@contextmanager
def replacing(path: PathLike, *, durable: bool = True) -> Iterator[Path]:
    """Give an empty hidden file, which takes the place of `path` only if the block ends well.

    Running processes keep the old file, which they may have mapped. With `durable`, the content
    is on disk before the name is, even if the power fails.
    """
    if Path(path).exists() and not Path(path).is_file():
        raise OptionError(f"{path}: not a file; name the file to write")
    target = Path(path).resolve()  # write through a link, not over it
    draft = target.with_name(f".{target.name[:_NAME_CHARACTERS]}.{os.urandom(4).hex()}.part")
    try:
        # A private file stays private, from the draft's first byte.
        draft.touch(0o600 if target.exists() else 0o666, exist_ok=False)
        yield draft
        if durable:
            with draft.open("rb+") as file:
                os.fsync(file)
        with suppress(FileNotFoundError):
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = os.fspath(path)
        raise
    finally:
        with suppress(OSError):  # which would hide why the draft could not be made
            draft.unlink()


@contextmanager
def open_output(
    target: PathLike, inputs: Iterable[PathLike | None] = (), *, durable: bool = False
) -> Iterator[BinaryIO]:
    """Open a file that appears if the block ends well, and is none of `inputs`. "-" is stdout."""
    check_outputs([target], inputs)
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


def write_output(
    target: PathLike,
    pieces: Iterable[bytes],
    inputs: Iterable[PathLike | None] = (),
    *,
    packed: bool = False,
) -> None:
    """Write a file, compressed if its name asks. `packed` pieces are compressed already."""
    name = os.fspath(target)
    with open_output(target, inputs) as file:
        is_empty = True
        for piece in filter(None, pieces):
            file.write(piece if packed else compressed_for(name, piece))
            is_empty = False
        if is_empty and (codec := codec_of_name(name)):  # it must still be a valid stream
            file.write(codec.compress(b""))


def write_table(
    target: PathLike,
    header: Sequence[str],
    rows: Iterable[Sequence[Any]],
    inputs: Iterable[PathLike | None] = (),
    *,
    format: str | None = None,
    for_excel: bool = False,
) -> None:
    """Write rows in whichever of the `TABLE_FORMATS` the name asks for. None is an empty cell.

    `for_excel` begins CSV and TSV with the byte-order mark, without which Excel misreads UTF-8.
    """
    chosen = format_of(target, TABLE_FORMATS, format)
    if chosen in SEPARATORS:
        pieces = (csv_bytes(run, chosen) for run in batched(chain([header], rows), _ROWS_AT_ONCE))
        write_output(target, chain([BOM_UTF8] if for_excel else [], pieces), inputs)
        return
    records = (dict(zip(header, row, strict=True)) for row in rows)
    if chosen == "jsonl":
        runs = batched(records, _ROWS_AT_ONCE)
        write_output(target, map(msgspec.json.Encoder().encode_lines, runs), inputs)
    elif chosen == "json":
        body = b",\n".join(map(msgspec.json.encode, records))
        write_output(target, [b"[\n%b\n]\n" % body], inputs)
    else:
        columns = list(zip(*rows, strict=True)) or [()] * len(header)
        table = import_extra("pyarrow", "parquet").table(list(map(list, columns)), list(header))
        with open_output(target, inputs) as file:
            import_extra("pyarrow.parquet", "parquet").write_table(table, file, compression="zstd")


def inert(value: object) -> object:
    """Put an apostrophe before text that would start a formula. Numbers stay as they are."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def csv_lines(rows: Iterable[Iterable[object]], separator: str) -> list[bytes]:
    """Return each row as a line without its end. The cells must be `inert`, or a user's own."""
    lines: list[str] = []
    # With no escape character, Python 3.10 takes NUL for it and fails. No text holds this one.
    sink = SimpleNamespace(write=lines.append)
    csv.writer(sink, delimiter=separator, escapechar="\udfff").writerows(rows)
    return [line[:-2].encode(errors="replace") for line in lines]


def csv_bytes(rows: Iterable[Iterable[object]], format_name: str = "csv") -> bytes:
    """Return whole lines of "csv" or "tsv", with no cell that a spreadsheet would run."""
    lines = csv_lines((map(inert, row) for row in rows), SEPARATORS[format_name])
    return b"\r\n".join([*lines, b""])
