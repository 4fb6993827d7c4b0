"""Reads the curated tables that ship in the package."""

from __future__ import annotations

from collections.abc import Iterator

from carmen2.gazetteer.opening import DATA_FOLDER


def lines(pattern: str, *, skip_header: bool = False) -> Iterator[str]:
    """Yield the lines of the data files that match `pattern`, less comments and blanks."""
    for path in sorted(DATA_FOLDER.glob(pattern)):
        for line in path.read_text("utf-8").splitlines()[skip_header:]:
            if line and not line.startswith("#"):
                yield line


def rows(pattern: str) -> Iterator[list[str]]:
    """Yield the cells of each row of the tab-separated files that match `pattern`."""
    return (line.split("\t") for line in lines(pattern, skip_header=True))
