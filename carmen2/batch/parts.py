"""Opens an input, through any compression and archives, down to the files that hold posts."""

from __future__ import annotations

import codecs
import os
import stat
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import BinaryIO, NamedTuple, cast

from carmen2.batch.accounts import Account
from carmen2.batch.chunks import Part
from carmen2.batch.compression import codec_of_content, decompress
from carmen2.batch.inputs import is_clutter, is_data_name
from carmen2.batch.sniffing import HEAD_BYTES, UnknownFormError, form_of
from carmen2.batch.streams import DamageError, Stream, file_blocks
from carmen2.errors import InputError

#: How many archives and compressions may lie inside one another. A .tar.gz of .bz2 files has 3.
MAX_LAYERS = 8


def parts_of(file: BinaryIO, path: str | None, account: Account, cores: int) -> Iterator[Part]:
    """Yield the parts of an open input. Each must be read before the next is asked for."""
    is_regular = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    stream = Stream(file_blocks(file, is_live=not is_regular))
    return _Layer(account, cores).parts(account.name, stream, path if is_regular else None)


class _Layer(NamedTuple):
    account: Account
    cores: int
    depth: int = 0

    def parts(self, name: str, stream: Stream, path: str | None = None) -> Iterator[Part]:
        if self.depth > MAX_LAYERS:
            raise InputError(f"more than {MAX_LAYERS} archives or compressions lie in one another")
        inner = self._replace(depth=self.depth + 1)
        head = stream.peek(HEAD_BYTES)
        if codec := codec_of_content(head):
            yield from inner.parts(name, Stream(decompress(stream, codec)))
            return
        form = form_of(head)
        if form in ("tar", "zip"):
            yield from inner.members(name, form, stream, path)
        elif form == "utf-16" and form_of(head.decode("utf-16", "ignore").encode()) == "json":
            text = codecs.iterdecode(stream.blocks(), "utf-16", "replace")
            yield from inner.parts(name, Stream(map(str.encode, text)))
        else:
            form = "table" if form == "utf-16" else form
            yield Part(name, form, cast(BinaryIO, stream), head, path)

    def members(self, name: str, form: str, stream: Stream, path: str | None) -> Iterator[Part]:
        # tarfile and zipfile are slow to import.
        from carmen2.batch.archives import tar_members, zip_members
        from carmen2.batch.unpacking import opened

        members = tar_members(stream) if form == "tar" else zip_members(stream, path)
        for member, content in opened(members, self.cores):
            if not any(map(is_clutter, PurePosixPath(member).parts)):
                yield from self._member(f"{name}/{member.removeprefix('./')}", content)

    def _member(self, name: str, content: Stream) -> Iterator[Part]:
        try:
            for part in self.parts(name, content):
                if part.form == "table" and not is_data_name(part.name):
                    self.account.passed_over.append(name)
                else:
                    yield part
        except (DamageError, UnknownFormError) as error:
            if isinstance(error, DamageError) or is_data_name(name):
                self.account.problems.append(f"{name}: {error}")
            else:
                self.account.passed_over.append(name)
