"""Runs a function over the posts of any inputs, on all cores or a cluster, in flat memory."""

from __future__ import annotations

import functools
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import repeat
from typing import Any, Generic, NamedTuple, TypeVar

from carmen2.batch.accounts import Account, Tally, problems_of, require_whole, total
from carmen2.batch.chunks import Chunk
from carmen2.batch.inputs import absolute_names, list_files
from carmen2.batch.pool import ordered_map
from carmen2.batch.settings import Filters, Reading
from carmen2.batch.walk import Outcome, Walk, outcome_of
from carmen2.errors import OptionError
from carmen2.files import PathLike
from carmen2.posts import WHO_AND_WHEN, Post, Wanted

Result = TypeVar("Result")

#: A chunk, and the positions of its posts whose ids came before.
_Task = tuple[Chunk, frozenset[int]]


class _Work(NamedTuple):
    job: Callable[[list[Post]], Any]
    details: Wanted
    raw: bool
    filters: Filters

    def do(self, task: _Task) -> Outcome:
        chunk, repeats = task
        batch = chunk.read(self.filters.needs_details or self.details, self.raw)
        posts = batch.posts
        if repeats or self.filters.needs_details:
            posts = []
            for position, post in enumerate(batch.posts):
                reason = "duplicates" if position in repeats else None
                if reason := reason or self.filters.rejection(post.details):
                    batch.tally.filtered[reason] += 1
                else:
                    posts.append(post)
        return outcome_of(batch, [self.job(posts)] if posts else [])


class Scan(Generic[Result]):
    """Iterate over it once for the job's results, in the order of the input."""

    def __init__(self, files: list[str], work: _Work, reading: Reading, partial: bool) -> None:
        self._files = files
        self._work = work
        self._reading = reading
        self._partial = partial
        #: One for each input, complete when the iteration ends.
        self.accounts: list[Account] = []

    @property
    def total(self) -> Tally:
        """The counts of all inputs together."""
        return total(self.accounts)

    @property
    def ok(self) -> bool:
        """Whether every input was read whole and had location fields."""
        return not problems_of(self.accounts)

    def __iter__(self) -> Iterator[Result]:
        return (result for _, result in self.by_input())

    def by_input(self) -> Iterator[tuple[Account, Result]]:
        """Yield each result with the account of the input that it comes from."""
        yield from self._here() if self._reading.scheduler is None else self._on_cluster()
        require_whole(self.accounts, partial=self._partial)

    def _here(self) -> Iterator[tuple[Account, Result]]:
        walk = Walk(self._files, self._reading)
        self.accounts = walk.accounts
        with closing(walk.chunks()) as chunks:
            if self._work.filters.duplicates:
                tasks = _with_no_repeats(chunks)
            else:
                tasks = _with_repeats(chunks, self._reading.core_count())
            with closing(tasks), closing(walk.outcomes(self._work.do, tasks)) as outcomes:
                for account, outcome in outcomes:
                    yield from zip(repeat(account), outcome.result)

    def _on_cluster(self) -> Iterator[tuple[Account, Result]]:
        from carmen2.batch.dask import map_on_cluster

        if not self._work.filters.duplicates:
            raise OptionError("dropping duplicates needs every id in one place: use no scheduler")
        task = functools.partial(_scan_file, self._work, self._reading.within_task())
        self.accounts = []
        address = str(self._reading.scheduler)
        for results, account in map_on_cluster(address, task, absolute_names(self._files)):
            self.accounts.append(account)
            yield from zip(repeat(account), results)


def scan(
    paths: PathLike | Iterable[PathLike],
    job: Callable[[list[Post]], Result],
    *,
    details: Wanted = False,
    raw: bool = False,
    reading: Reading = Reading(),
    filters: Filters = Filters(),
    partial: bool = False,
) -> Scan[Result]:
    """Call `job` on the posts of files and folders, about a megabyte of input at a time.

    The job and its results must pickle. After the last result, a damaged input raises InputError,
    unless `partial` accepts what was readable: then see `Scan.ok` and `Scan.accounts`.
    """
    return Scan(list_files(paths), _Work(job, details, raw, filters), reading, partial)


def posts_in(paths: PathLike | Iterable[PathLike], **options: Any) -> Iterator[Post]:
    """Yield each post, given the options of `scan`."""
    for posts in scan(paths, list, **options):
        yield from posts


def _scan_file(work: _Work, reading: Reading, name: str) -> tuple[list[Any], Account]:
    run: Scan[Any] = Scan([name], work, reading, partial=True)
    return list(run), run.accounts[0]


def _with_no_repeats(chunks: Iterator[Chunk | None]) -> Generator[_Task | None, None, None]:
    return (None if chunk is None else (chunk, frozenset()) for chunk in chunks)


def _with_repeats(
    chunks: Iterator[Chunk | None], cores: int
) -> Generator[_Task | None, None, None]:
    """Read the ids a little ahead of the job, so that the first of two posts always stays."""
    from carmen2.batch.duplicates import SeenIds

    seen = SeenIds()
    waiting: deque[Chunk] = deque()

    def noted() -> Iterator[Chunk]:
        for chunk in chunks:
            if chunk is not None:
                waiting.append(chunk)
                yield chunk

    with closing(ordered_map(_id_keys, noted(), cores)) as keys_by_chunk:
        for keys in keys_by_chunk:
            yield waiting.popleft(), seen.repeats(keys)


def _id_keys(chunk: Chunk) -> Any:
    from carmen2.batch.duplicates import keys_of

    posts = chunk.read(WHO_AND_WHEN, False).posts
    return keys_of(post.details.id if post.details else "" for post in posts)
