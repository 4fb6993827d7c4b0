"""Opening, cutting and reading input, and the one writer of output."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

PathLike = str | os.PathLike[str]

#: The name of standard input and of standard output.
STANDARD_STREAM = "-"


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Yield lists of `size` items, and then the rest. Python has this only from 3.12."""
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])
