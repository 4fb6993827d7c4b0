"""gzip, bzip2, xz and zstd: read by content, written by name.

The libraries' file classes drop the last buffer of a cut file, and some ignore a corrupt second
stream, so their decompressors are driven from here.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, NamedTuple

from carmen2.batch.streams import DamageError, Stream

# Output is lost with the step in which corruption shows, so steps are small.
_STEP_BYTES = 1 << 14
_MAX_OUTPUT_BYTES = 1 << 20
_CHECKSUM_BYTES = 8
_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"


class Codec(NamedTuple):
    """One kind of compression. Streams of each kind may follow one another in a file."""

    name: str
    suffixes: tuple[str, ...]
    magics: tuple[bytes, ...]
    module: str
    new_decompressor: Callable[[Any], Any]
    compress_with: Callable[[Any, bytes], bytes]

    def library(self) -> ModuleType:
        """Import the library."""
        return importlib.import_module(self.module)

    def compress(self, data: bytes) -> bytes:
        """Make one whole stream. The same data always gives the same bytes."""
        return self.compress_with(self.library(), data)


def _zstd_window(zstd: Any) -> dict[int, int]:
    # Big archives are made with --long=31.
    limit = zstd.DecompressionParameter.window_log_max
    return {limit: limit.bounds()[1]}


CODECS = (
    Codec(
        "gzip",
        (".gz", ".gzip"),
        (b"\x1f\x8b",),
        "isal.igzip_lib",
        lambda isal: isal.IgzipDecompressor(flag=isal.DECOMP_GZIP),
        lambda isal, data: isal.compress(data, level=1, flag=isal.COMP_GZIP),
    ),
    Codec(
        "bzip2",
        (".bz2",),
        tuple(b"BZh%d" % level for level in range(1, 10)),
        "bz2",
        lambda bz2: bz2.BZ2Decompressor(),
        lambda bz2, data: bz2.compress(data),
    ),
    Codec(
        "xz",
        (".xz",),
        (b"\xfd7zXZ\x00",),
        "lzma",
        lambda lzma: lzma.LZMADecompressor(),
        lambda lzma, data: lzma.compress(data, preset=2),
    ),
    Codec(
        "zstd",
        (".zst", ".zstd"),
        (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"),  # pzstd begins with a skippable frame
        _ZSTD,
        lambda zstd: zstd.ZstdDecompressor(options=_zstd_window(zstd)),
        lambda zstd, data: zstd.compress(data),
    ),
)

#: A pattern for the end of a compressed file's name.
PACKED_SUFFIX = rf"\.(?:{'|'.join(end[1:] for codec in CODECS for end in codec.suffixes)})"


def codec_of_content(head: bytes) -> Codec | None:
    """Return the compression that these first bytes show."""
    return next((codec for codec in CODECS if head.startswith(codec.magics)), None)


def codec_of_name(name: str) -> Codec | None:
    """Return the compression that a file's name asks for."""
    return next((codec for codec in CODECS if name.lower().endswith(codec.suffixes)), None)


def compressed_for(name: str | None, data: bytes) -> bytes:
    """Compress one piece of the file with this name, if the name asks for it."""
    codec = codec_of_name(name) if name and data else None
    return codec.compress(data) if codec else data


def decompress(source: Stream, codec: Codec) -> Iterator[bytes]:
    """Yield the content of every stream in the source."""
    library = codec.library()
    while _skip_padding(source):
        yield from drain(source, codec.new_decompressor(library), codec.name)


def drain(source: Stream, decompressor: Any, name: str) -> Iterator[bytes]:
    """Yield the content of one compressed stream, and leave the source just after it."""
    while not decompressor.eof:
        is_hungry = decompressor.needs_input
        step = _next_step(source) if is_hungry else b""
        try:
            block = decompressor.decompress(step, _MAX_OUTPUT_BYTES)
        except Exception as error:  # each library has errors of its own
            raise DamageError(f"the {name} data is corrupt ({error})") from error
        if block:
            yield block
        elif is_hungry and not step and not decompressor.eof:
            raise DamageError(f"the {name} data is cut short")
    source.unread(decompressor.unused_data)


def _next_step(source: Stream) -> bytes:
    step = source.read(_STEP_BYTES)
    if _CHECKSUM_BYTES < len(step) < _STEP_BYTES:
        # The file's end goes alone, so that a wrong checksum takes no content with it.
        source.unread(step[-_CHECKSUM_BYTES:])
        return step[:-_CHECKSUM_BYTES]
    return step


def _skip_padding(source: Stream) -> bool:
    while step := source.read(_STEP_BYTES):
        if rest := step.lstrip(b"\0"):
            source.unread(rest)
            return True
    return False
