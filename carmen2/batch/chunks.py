"""The units in which input travels: parts of an input, chunks of a part, posts of a chunk."""

from __future__ import annotations

from typing import BinaryIO, NamedTuple, Protocol

from carmen2.batch.accounts import Broken, Tally
from carmen2.posts import Post, Wanted


class Part(NamedTuple):
    """A file, or one member of an archive."""

    name: str
    form: str  # "json", "table" (other text) or "parquet"
    stream: BinaryIO  # decompressed, at its first byte, and not seekable
    head: bytes  # its first bytes
    path: str | None  # set if the stream is exactly this regular file


class Batch:
    """A chunk once it has been read. Each format adds what it needs to write the chunk out."""

    def __init__(
        self,
        posts: list[Post],
        tally: Tally,
        broken: list[Broken] | None = None,
        notices: list[bytes] | None = None,
        has_location_field: bool | None = True,
    ) -> None:
        self.posts = posts
        self.tally = tally  # its `posts` and `broken` are filled in from the lists
        self.broken = broken or []
        self.notices = notices or []
        self.has_location_field = has_location_field  # None: only blanks and known notices
        self.span: int | None = None  # lines of the file, where `tally.lines` counts rows


class Chunk(Protocol):
    """About a megabyte of whole records. It is cut in the main process and read in a worker."""

    def read(self, details: Wanted, raw: bool) -> Batch:
        """Parse the records. Lines are counted from the start of the chunk."""
