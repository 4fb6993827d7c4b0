"""A progress bar over the bytes of the inputs, as they lie on disk."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

from carmen2.batch.chunks import Chunk, Part
from carmen2.batch.json.batch import LinesOfFile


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
        yield lambda done: bar.update(max(done - bar.n, 0))


def progress_in(file: BinaryIO, part: Part, chunk: Chunk) -> int:
    """Return how much of an input has been cut, up to this chunk."""
    if isinstance(chunk, LinesOfFile):
        return chunk.start + chunk.size
    return file.tell() if file.seekable() else part.stream.tell()
