"""The units in which input travels: parts of an input, chunks of a part, posts of a chunk."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, BinaryIO, NamedTuple, Protocol

from carmen2.errors import InputError
from carmen2.files.accounts import Broken, Tally, Unreadable
from carmen2.location import Resolution
from carmen2.posts import Post, Wanted
from carmen2.posts.times import DateOrder

#: How much input makes one task. It does not depend on the cores, so neither does the output.
CHUNK_BYTES = 1 << 20
#: A megabyte of JSON holds few posts, and new strings are read faster together.
JSON_CHUNK_BYTES = 2 * CHUNK_BYTES
#: The longest JSON record. The largest pages of API v2 are a quarter of this.
MAX_RECORD_BYTES = 16 << 20

_ESCAPED = re.compile("[\udc80-\udcff]")
_READABLE = re.compile("[^\0-\x7f\udc80-\udcff]")
# The first bytes of a long character, half of an emoji, or bytes that begin no character.
_STRAY = re.compile("[\udce2\udce3\udced\udcf0][\udc80-\udcbf]{1,2}|[\udcfe\udcff]")


class TableOptions(NamedTuple):
    """What a table, or JSON with a table's names, does not say itself; and what a run needs."""

    columns: Mapping[str, str] = {}  # the column of a role; "" leaves the role out
    coordinate_order: str | None = None  # "lat,lon" or "lon,lat"
    encoding: str | None = None  # None: UTF-8
    separator: str | None = None  # None: the header's
    date_order: DateOrder | None = None  # None: as the column shows
    needs_dates: bool = False  # so a date that cannot be read is counted, and an open order stops
    descriptions_suffice: bool = False  # an input needs no location field beside them
    results_suffice: bool = False  # nor beside our own earlier answers


class UnknownFormError(InputError):
    """A file is of a kind that carmen2 does not read."""

    kind = "it is a kind of file that is not read"


class Stored(NamedTuple):
    """What an earlier run wrote beside a post. A table's cells may be text."""

    answer: Mapping[str, Any] | None
    evidence: Mapping[str, Mapping[str, Any] | None] | None  # each resolver's own answer


class Part(NamedTuple):
    """A file, or one member of an archive."""

    name: str
    form: str  # "json", "table" (other text), "parquet" or "sheet" (of a workbook, as CSV)
    stream: BinaryIO  # decompressed, at its first byte, and not seekable
    head: bytes  # its first bytes
    path: str | None  # set if the stream is exactly this regular file
    is_decoded: bool = False  # the stream is UTF-8, whatever the file was
    #: For one of several sheets: the list to put its name on, if it turns out to hold no posts.
    passed_over: list[str] | None = None


class Batch:
    """A chunk once it has been read. Each format adds what it needs to write the chunk out."""

    form = "json"  # of the part that it comes from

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
        self.unreadable: dict[str, Unreadable] = {}  # by field
        self.answers: list[Resolution | None] | None = None  # once a job has resolved the posts

    def keep(self, mask: Sequence[bool]) -> None:
        """Leave out the posts that are not marked, and with them their records."""
        self.posts = list(compress(self.posts, mask))

    def line_of(self, position: int) -> int:
        """Return the line of the chunk on which a post began, before any was left out."""
        return position + 1

    def stored(self) -> list[Stored] | None:
        """Return our earlier answers, one for each post, or None if there is no sign of any."""
        return None


class Chunk(Protocol):
    """Up to some megabytes of whole records, cut in the main process and read in a worker."""

    def read(self, details: Wanted, raw: bool) -> Batch:
        """Parse the records. Lines are counted from the start of the chunk."""


#: Each resolver's own answer for one post.
Evidence = dict[str, Resolution | None]


class Form(Protocol):
    """A way to write posts with their answers. It is sent to the workers.

    A form that is not bytes also has ``writer(binary_file)``, which returns a context manager
    with ``write(piece)``.
    """

    @property
    def needs_details(self) -> bool:
        """Whether `Post.details` must be read."""

    @property
    def is_bytes(self) -> bool:
        """Whether the output is `head` and then the pieces, each compressed by its worker."""

    def head(self, batch: Batch) -> bytes:
        """Return what comes before the first piece. It is the same for pieces that fit together."""

    def render(
        self,
        batch: Batch,
        answers: Sequence[Resolution | None],
        evidence: Sequence[Evidence] | None,
    ) -> Any:
        """Return the piece of output for one chunk."""


def is_misencoded(line: bytes) -> bool:
    """Tell text in another encoding from UTF-8 with a cut character or a stray byte in it."""
    text = line.decode(errors="surrogateescape")
    foreign = len(_ESCAPED.findall(_STRAY.sub("", text)))
    return foreign > len(_READABLE.findall(text))
