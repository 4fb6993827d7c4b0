"""The members of tar and zip archives, as far as they can be read."""

from __future__ import annotations

import struct
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from carmen2.batch.compression import drain
from carmen2.batch.streams import DamageError, Stream

#: A member's name and content. The content is good until the next member is asked for.
Member = tuple[str, Iterator[bytes]]

_STEP_BYTES = 1 << 16
_ZIP_HEADER = struct.Struct("<4s2xHH8xI4xHH")
_ZIP_MEMBER = b"PK\x03\x04"
_ZIP_ENCRYPTED = 1
_LONGEST_ZIP_DESCRIPTOR = 24


def tar_members(stream: Stream) -> Iterator[Member]:
    """Yield the regular files of a tar archive. Nothing is extracted to disk."""
    try:
        with tarfile.TarFile(fileobj=stream) as archive:
            while (member := archive.next()) is not None:
                archive.members.clear()  # type: ignore[attr-defined]
                if member.isreg() and not member.issparse():
                    yield member.name, _next_bytes(stream, member.size, "tar")
    except (tarfile.TarError, ValueError) as error:
        if isinstance(error, DamageError):
            raise
        raise DamageError(f"the tar archive is damaged ({error})") from error
    # tarfile takes a missing or corrupt header for the end; a true end is zeros alone.
    endings = {not block.strip(b"\0") for block in stream.blocks() if block}
    if endings != {True}:
        raise DamageError("the tar archive is damaged or cut short")


def zip_members(stream: Stream, path: str | None) -> Iterator[Member]:
    """Yield the files of a zip archive. Its directory comes last, so a pipe is saved first."""
    with Path(path).open("rb") if path else tempfile.TemporaryFile() as file:
        if not path:
            with suppress(DamageError):  # the zip then shows it too, after what it can give
                file.writelines(stream.blocks())
        yield from _zip_members(file)


def _zip_members(file: IO[bytes]) -> Iterator[Member]:
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        file.seek(0)
        yield from _salvage_zip(Stream(iter(lambda: file.read(_STEP_BYTES), b"")))
        raise DamageError("the zip archive is damaged or cut short") from error
    with archive:
        for member in archive.infolist():
            if not member.filename.endswith("/"):
                yield member.filename, _zip_content(archive, member)


def _zip_content(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    if member.flag_bits & _ZIP_ENCRYPTED:
        raise DamageError("this zip member is encrypted; unzip it first")
    try:
        with archive.open(member) as content:
            yield from iter(lambda: content.read(_STEP_BYTES), b"")
    except NotImplementedError as error:
        raise DamageError("this zip member's compression is not read; unzip it first") from error
    except Exception as error:  # each compression library has errors of its own
        raise DamageError(f"the zip data is corrupt ({error})") from error


def _salvage_zip(stream: Stream) -> Iterator[Member]:
    """Walk the members of a zip archive that has lost its directory."""
    from isal import igzip_lib

    while len(header := stream.read(_ZIP_HEADER.size)) == _ZIP_HEADER.size:
        magic, flags, method, size, name_size, extra_size = _ZIP_HEADER.unpack(header)
        name = stream.read(name_size + extra_size)[:name_size].decode(errors="replace")
        if magic != _ZIP_MEMBER or flags & _ZIP_ENCRYPTED:
            return
        if method == zipfile.ZIP_DEFLATED:
            content = drain(stream, igzip_lib.IgzipDecompressor(), "zip")
        elif method == zipfile.ZIP_STORED:
            content = _next_bytes(stream, size, "zip")
        else:
            return
        yield name, content
        for _ in content:
            pass
        gap = stream.peek(_LONGEST_ZIP_DESCRIPTOR + len(_ZIP_MEMBER)).find(_ZIP_MEMBER)
        stream.read(max(gap, 0))


def _next_bytes(stream: Stream, size: int, kind: str) -> Iterator[bytes]:
    while size > 0:
        block = stream.read(min(size, _STEP_BYTES))
        if not block:
            raise DamageError(f"the {kind} archive is cut short")
        size -= len(block)
        yield block
