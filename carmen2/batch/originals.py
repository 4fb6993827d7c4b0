"""Tells a user's own tweets from an earlier output of ours."""

from __future__ import annotations

from contextlib import closing, suppress
from pathlib import Path

from carmen2.batch.accounts import Account
from carmen2.batch.parts import parts_of
from carmen2.batch.settings import CHUNK_BYTES, Reading
from carmen2.batch.walk import Walk
from carmen2.errors import CarmenError
from carmen2.resolver import Resolver

_OUR_MARK = b"resolution_method"


def is_original(path: Path, resolver: Resolver, reading: Reading) -> bool:
    """Whether a file begins with tweets that could be located and have not been."""
    if not path.is_file():
        return False
    with suppress(CarmenError, OSError), closing(Walk([str(path)], reading).chunks()) as chunks:
        chunk = next(filter(None, chunks), None)
        posts = chunk.read(resolver.needs_details, resolver.needs_raw).posts if chunk else []
        return any(map(resolver.resolve_post, posts)) and not _has_our_mark(path)
    return False


def _has_our_mark(path: Path) -> bool:
    with path.open("rb") as file:
        part = next(parts_of(file, str(path), Account(str(path)), cores=1))
        if _OUR_MARK in part.stream.read(2 * CHUNK_BYTES):
            return True
        file.seek(max(0, path.stat().st_size - CHUNK_BYTES))  # Parquet names its columns last
        return _OUR_MARK in file.read()
