"""How to read inputs, and which of their posts to keep."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from carmen2.errors import OptionError
from carmen2.location import LEVELS
from carmen2.posts import Details

#: The name of standard input and of standard output.
STANDARD_STREAM = "-"
#: How much input makes one task. It does not depend on the cores, so neither does the output.
CHUNK_BYTES = 1 << 20
EXCLUDED_SOURCES = "excluded sources"
#: The longest JSON record. The largest pages of API v2 are a quarter of this.
MAX_RECORD_BYTES = 16 << 20


def check_coarsening(level: str | None) -> None:
    """Refuse a level that does not exist."""
    if level not in (None, *LEVELS):
        raise OptionError(f"cannot coarsen to {level!r}; choose from {', '.join(LEVELS)}")


class Reading(NamedTuple):
    """How to read, whatever is done with the posts."""

    cores: int | None = None  # None: all that this process may use
    scheduler: str | None = None  # a Dask scheduler's address; its workers get a file each
    strict: bool = False  # raise InputError at the first broken line or damaged input
    progress: bool = False  # show a bar on standard error
    table: Any = None  # the TableOptions of `carmen2.batch.tables`

    def core_count(self) -> int:
        """Return how many processes to use."""
        if self.cores is None:
            # A job scheduler grants some of a machine's cores by setting the affinity.
            has_affinity = hasattr(os, "sched_getaffinity")
            return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
        if self.cores < 1:
            raise OptionError(f"the number of cores must be at least 1, not {self.cores}")
        return self.cores

    def within_task(self) -> Reading:
        """Return the settings for one file that is itself the task of a worker."""
        return self._replace(cores=1, scheduler=None, progress=False)


class Filters(NamedTuple):
    """Which posts a study keeps. By default, all."""

    retweets: bool = True
    exclude_sources: tuple[str, ...] = ()  # names of apps, in any letter case
    duplicates: bool = True  # False keeps the first post with each id, and all that have none

    @property
    def needs_details(self) -> bool:
        """Whether `rejection` has anything to test."""
        return not self.retweets or bool(self.exclude_sources)

    def rejection(self, details: Details | None) -> str | None:
        """Name the filter that a post fails by itself, if any."""
        if details is None:
            return None
        if details.is_retweet and not self.retweets:
            return "retweets"
        source = details.source.casefold()
        if any(source == name.casefold() for name in self.exclude_sources):
            return EXCLUDED_SOURCES
        return None
