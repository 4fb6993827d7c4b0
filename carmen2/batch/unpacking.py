"""Decompresses the members of an archive side by side.

The Internet Archive's stream is a tar of one small bzip2 file a minute, and bzip2 takes longer
than resolving: in the main process alone it would keep every other core waiting.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby

from carmen2.batch.archives import Member
from carmen2.batch.compression import codec_of_content, decompress
from carmen2.batch.pool import ordered_map
from carmen2.batch.streams import DamageError, Stream

_SLOW_CODECS = ("bzip2", "xz")
_MAGIC_BYTES = 8
# Together these bound what the main process holds. Larger members are read as streams.
_MAX_PACKED_BYTES = 4 << 20
_MAX_UNPACKED_BYTES = 32 << 20
_MAX_AT_ONCE = 4

_Opened = tuple[str, Stream]


def opened(members: Iterator[Member], cores: int) -> Iterator[_Opened]:
    """Yield each member's name and content, which may be decompressed already."""
    damage: list[DamageError] = []

    def streams() -> Iterator[_Opened]:
        try:
            yield from ((name, Stream(blocks)) for name, blocks in members)
        except DamageError as error:  # it must wait for the members before it
            damage.append(error)

    for is_worthwhile, run in groupby(streams(), _is_small_and_slow):
        if is_worthwhile:
            yield from _side_by_side(run, min(cores, _MAX_AT_ONCE))
        else:
            yield from run
    if damage:
        raise damage[0]


def _is_small_and_slow(member: _Opened) -> bool:
    try:
        codec = codec_of_content(member[1].peek(_MAGIC_BYTES))
    except DamageError:  # it is raised again when the member is read
        return False
    is_slow = codec is not None and codec.name in _SLOW_CODECS
    return is_slow and len(member[1].peek(_MAX_PACKED_BYTES)) < _MAX_PACKED_BYTES


def _side_by_side(members: Iterator[_Opened], cores: int) -> Iterator[_Opened]:
    waiting: deque[_Opened] = deque()

    def tasks() -> Iterator[bytes | None]:
        for count, member in enumerate(members, 1):
            waiting.append(member)
            yield member[1].peek(_MAX_PACKED_BYTES)
            if count % cores == 0:
                yield None

    with closing(ordered_map(_unpack, tasks(), cores)) as contents:
        for content in contents:
            name, packed = waiting.popleft()
            yield name, Stream(iter([content])) if content and not packed.is_damaged else packed


def _unpack(packed: bytes) -> bytes:
    """Return the content, or nothing if it is too large or damaged: a stream deals with those."""
    codec = codec_of_content(packed)
    assert codec
    stream = Stream(decompress(Stream(iter([packed])), codec))
    try:
        content = stream.read(_MAX_UNPACKED_BYTES)
        return b"" if stream.read(1) else content
    except DamageError:
        return b""
