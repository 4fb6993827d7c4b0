"""A progress bar over the bytes of the inputs, as they lie on disk."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

from carmen2.batch.chunks import Part
from carmen2.batch.settings import CHUNK_BYTES


@contextmanager
def progress_bar(is_shown: bool, size: int) -> Iterator[Callable[[int], object]]:
    """Yield a function that moves the bar to a number of bytes. A size of 0 is unknown."""
    if not is_shown:
        yield lambda done: None
        return
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0  # no thread, since workers are forked

    with Bar(total=size or None, unit="B", unit_scale=True, leave=False, delay=0.3) as bar:
        yield lambda done: bar.update(min(done, size or done) - bar.n)


def progress_in(file: BinaryIO, part: Part, chunk_count: int) -> int:
    """Estimate how much of an input has been cut. Pipes and plain files go by their chunks."""
    return file.tell() if part.path is None and file.seekable() else chunk_count * CHUNK_BYTES
