"""Opens an input, through any compression and archives, down to the files that hold posts."""

from __future__ import annotations

import codecs
import os
import stat
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import BinaryIO, cast

from carmen2.batch.accounts import Account
from carmen2.batch.chunks import Part
from carmen2.batch.compression import codec_of_content, decompress
from carmen2.batch.inputs import is_clutter, is_data_name
from carmen2.batch.sniffing import HEAD_BYTES, UnknownFormError, form_of
from carmen2.batch.streams import DamageError, Stream, file_blocks
from carmen2.errors import InputError

#: How many archives and compressions may lie inside one another. A .tar.gz of .bz2 files has 3.
MAX_LAYERS = 8


def parts_of(file: BinaryIO, path: str | None, account: Account) -> Iterator[Part]:
    """Yield the parts of an open input. Each must be read before the next is asked for."""
    is_regular = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    stream = Stream(file_blocks(file, is_live=not is_regular))
    return _unwrap(account.name, stream, path if is_regular else None, account, MAX_LAYERS)


def _unwrap(
    name: str, stream: Stream, path: str | None, account: Account, layers: int
) -> Iterator[Part]:
    if layers < 0:
        raise InputError(f"more than {MAX_LAYERS} archives or compressions lie inside one another")
    head = stream.peek(HEAD_BYTES)
    if codec := codec_of_content(head):
        yield from _unwrap(name, Stream(decompress(stream, codec)), None, account, layers - 1)
        return
    form = form_of(head)
    if form in ("tar", "zip"):
        yield from _members(name, form, stream, path, account, layers - 1)
    elif form == "utf-16" and form_of(_as_utf8(head)) == "json":
        text = codecs.iterdecode(stream.blocks(), "utf-16", "replace")
        yield from _unwrap(name, Stream(map(str.encode, text)), None, account, layers - 1)
    else:
        form = "table" if form == "utf-16" else form
        yield Part(name, form, cast(BinaryIO, stream), head, path)


def _as_utf8(utf16: bytes) -> bytes:
    return utf16.decode("utf-16", "ignore").encode()


def _members(
    name: str, form: str, stream: Stream, path: str | None, account: Account, layers: int
) -> Iterator[Part]:
    from carmen2.batch import archives  # tarfile and zipfile are slow to import

    members = archives.tar_members(stream) if form == "tar" else archives.zip_members(stream, path)
    for member, blocks in members:
        if any(map(is_clutter, PurePosixPath(member).parts)):
            continue
        label = f"{name}/{member.removeprefix('./')}"
        try:
            for part in _unwrap(label, Stream(blocks), None, account, layers):
                if part.form == "table" and not is_data_name(member):
                    account.passed_over.append(label)
                else:
                    yield part
        except (DamageError, UnknownFormError) as error:
            if isinstance(error, DamageError) or is_data_name(member):
                account.problems.append(f"{label}: {error}")
            else:
                account.passed_over.append(label)
