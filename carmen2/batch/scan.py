"""The one pass over inputs: open, cut, work and hand back, on cores or a cluster."""

from __future__ import annotations

import functools
import sys
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import accumulate, compress
from typing import TYPE_CHECKING, Any, BinaryIO, Generic, NamedTuple, Protocol, TypeVar, cast

import msgspec

from carmen2.batch.report import observe
from carmen2.batch.settings import Filters, Reading
from carmen2.errors import InputError, OptionError
from carmen2.files import STANDARD_STREAM, PathLike
from carmen2.files.accounts import (
    MAX_BROKEN_LISTED,
    Account,
    Accounts,
    Broken,
    Tally,
    Unreadable,
    problems_of,
    require_whole,
    total,
)
from carmen2.files.chunks import Batch, Chunk, Part
from carmen2.files.formats import chunks_of
from carmen2.files.gaps import checked
from carmen2.files.opening import absolute_names, list_files, parts_of, size_of
from carmen2.posts import EXPECTED_FIELDS, WHO_AND_WHEN, Post, Wanted
from carmen2.resolver import Resolver
from carmen2.workers import collector_paused, ordered_map

if TYPE_CHECKING:
    from carmen2.within import Area

Result = TypeVar("Result")
Paths = PathLike | Iterable[PathLike]


class Frame(Protocol):
    """A DataFrame of pandas or Polars."""

    @property
    def columns(self) -> Any: ...


Inputs = Paths | Frame

NO_USER = "with no user id"

#: A chunk, and the positions of its posts whose ids came before.
_Task = tuple[Chunk, frozenset[int]]


class _Outcome(NamedTuple):
    """What a worker sends back for a chunk."""

    result: Any
    tally: Tally
    span: int
    broken: list[Broken]
    unreadable: dict[str, Unreadable]
    has_location_field: bool | None
    observed: Counter[Any]


class Work(NamedTuple):
    """What is done with each chunk. The same serves one core, a pool and a cluster."""

    job: Callable[[Batch], tuple[Any] | None]  # gives one result, or none
    details: Wanted = False
    raw: bool = False
    filters: Filters = Filters()
    #: Whose answers are counted with `has_report`, and must lie in the `area`.
    resolver: Resolver | None = None
    has_report: bool = False
    needs_author: bool = False
    area: Area | None = None
    #: Whether a table with our answers needs no column of evidence.
    results_suffice: bool = False
    #: Whether a date that cannot be read matters. By default it does if `details` are asked for.
    needs_dates: bool | None = None
    #: Whether the job turns JSON into rows, and so needs who wrote each such post, and when.
    flattens: bool = False
    #: Whether the job runs no code of the caller's.
    is_all_ours: bool = False

    def do(self, task: _Task) -> _Outcome:
        # A chunk's records would set off passes over all of the resolvers' caches.
        with collector_paused(self.is_all_ours):
            return self._do(*task)

    def _do(self, chunk: Chunk, repeats: frozenset[int]) -> _Outcome:
        batch = chunk.read(*self._wanted())
        tally = batch.tally
        tally.posts = len(batch.posts)
        tally.broken = sum(bool(each.cause) for each in batch.broken)
        if repeats or self.filters.needs_details or self.needs_author:
            _leave_out(
                batch,
                [
                    "duplicates" if position in repeats else self._rejection(post)
                    for position, post in enumerate(batch.posts)
                ],
            )
        if self.resolver and self.area:
            batch.answers = self.resolver.resolve_posts(batch.posts)
            _leave_out(batch, self.area.rejections(batch.answers))
        result = self.job(batch)
        observed: Counter[Any] = Counter()
        if self.resolver and self.has_report:
            answers = batch.answers or self.resolver.resolve_posts(batch.posts)
            observed = observe(self.resolver, batch.posts, answers)
        span = tally.lines if batch.span is None else batch.span
        return _Outcome(
            result, tally, span, batch.broken, batch.unreadable, batch.has_location_field, observed
        )

    def _wanted(self) -> tuple[Wanted, bool]:
        resolver = self.resolver
        if self.filters.needs_details or (resolver and resolver.needs_details):
            details: Wanted = True
        else:
            details = self.details or (
                WHO_AND_WHEN if self.has_report or self.needs_author else False
            )
        return details, self.raw or bool(resolver and resolver.needs_raw)

    def _rejection(self, post: Post) -> str | None:
        is_nameless = self.needs_author and not (post.details and post.details.author)
        return self.filters.rejection(post.details) or (NO_USER if is_nameless else None)


def _leave_out(batch: Batch, reasons: list[str | None]) -> None:
    if any(reasons):
        batch.tally.filtered.update(filter(None, reasons))
        mask = [not reason for reason in reasons]
        batch.keep(mask)
        batch.answers = batch.answers and list(compress(batch.answers, mask))


class _Flattened(NamedTuple):
    chunk: Chunk
    end: int

    def read(self, details: Wanted, raw: bool) -> Batch:
        return self.chunk.read(details or WHO_AND_WHEN, raw)


class _Origin(msgspec.Struct):
    """The part from which chunks come, and how many of its lines are accounted for."""

    name: str
    account: Account
    lines: int = 0


class Scan(Generic[Result]):
    """Iterate over it once for the job's results, in the order of the input."""

    def __init__(self, inputs: Inputs, work: Work, reading: Reading, partial: bool) -> None:
        self._frame = inputs if _is_frame(inputs) else None
        self._files = files = files_of(inputs)
        self._work = work
        self._reading = reading
        self._partial = partial
        self._table = reading.table._replace(
            needs_dates=bool(work.details) if work.needs_dates is None else work.needs_dates,
            descriptions_suffice=work.details is True,
            results_suffice=work.results_suffice,
        )
        #: One for each input, complete when the iteration ends.
        self.accounts = Accounts(
            Account("standard input" if name == STANDARD_STREAM else name) for name in files
        )
        if self._frame is not None:
            self.accounts.append(Account("the frame"))
        #: The file or member, and the input, from which the latest result came.
        self.current = ("", Account(""))
        self._origins: deque[tuple[_Origin, int]] = deque()  # with the bytes read so far
        self._is_usable: dict[str, bool] = {}  # whether each input has a location field

    @property
    def total(self) -> Tally:
        """The counts of all inputs together."""
        return total(self.accounts)

    @property
    def ok(self) -> bool:
        """Whether every input was read whole and had location fields."""
        return not problems_of(self.accounts)

    def __iter__(self) -> Generator[Result, None, None]:
        yield from self._here() if self._reading.scheduler is None else self._on_cluster()
        require_whole(self.accounts, partial=self._partial)
        tally = self.total
        if tally.filtered[NO_USER] and tally.filtered.total() == tally.posts:
            raise InputError(
                f"{self.accounts[0].name}: no record names its user; "
                "in a table, give the column with --column user_id=NAME"
            )

    def _here(self) -> Iterator[Result]:
        cores = self._reading.core_count()
        with closing(self._chunks(cores)) as chunks:
            if self._work.filters.duplicates:
                tasks = _with_no_repeats(chunks)
            else:
                tasks = _with_repeats(chunks, cores)
            with (
                closing(tasks),
                closing(ordered_map(self._work.do, tasks, cores)) as outcomes,
                _progress_bar(self._reading, sum(map(size_of, self._files))) as advance_to,
            ):
                for outcome in outcomes:
                    origin, done = self._origins.popleft()
                    self._enter(origin, outcome)
                    self.current = origin.name, origin.account
                    advance_to(done)
                    if outcome.result is not None:
                        yield outcome.result[0]
        for account in self.accounts:
            self._close(account)

    def _on_cluster(self) -> Iterator[Result]:
        if self._frame is not None:
            raise OptionError("a cluster reads files, not a frame: use no scheduler")
        self._work.filters.check_separable("use no scheduler")
        task = functools.partial(_scan_file, self._work)
        for number, (results, account) in enumerate(map_files(task, self._files, self._reading)):
            self.accounts[number] = account
            self.current = account.name, account
            yield from results

    def _chunks(self, cores: int) -> Generator[Chunk | None, None, None]:
        if self._frame is not None:
            from carmen2.frames import frame_chunks

            origin = _Origin(self.accounts[0].name, self.accounts[0])
            for rows in checked(frame_chunks(self._frame, self._table), origin.name, self._table):
                self._origins.append((origin, 0))
                yield rows
            return
        passed = 0
        for name, account in zip(self._files, self.accounts, strict=True):
            try:
                with _open(name) as file:
                    path = None if name == STANDARD_STREAM else name
                    for part in parts_of(file, path, account, cores):
                        origin = _Origin(part.name, account)
                        try:
                            for chunk in self._cut(part):
                                if chunk is not None:
                                    done = getattr(chunk, "end", 0) or _position(file, part.stream)
                                    self._origins.append((origin, passed + done))
                                yield chunk
                        except InputError as error:
                            account.note(part.name, error)
                        if account.problems and self._reading.strict:
                            return
            except (InputError, OSError) as error:
                account.note(account.name, error)
            if account.problems and self._reading.strict:
                return
            passed += size_of(name)

    def _cut(self, part: Part) -> Iterable[Chunk | None]:
        if not (self._work.flattens and part.form == "json"):
            return chunks_of(part, self._table)
        chunks = chunks_of(part, self._table._replace(needs_dates=True))
        return (chunk and _Flattened(chunk, getattr(chunk, "end", 0)) for chunk in chunks)

    def _enter(self, origin: _Origin, outcome: _Outcome) -> None:
        account = origin.account
        for broken in outcome.broken:
            where = f"{origin.name}:{origin.lines + broken.line}"
            if broken.is_misencoded and not self._reading.encoding:
                # Going on would lose every place with an accent, and keep all the others.
                raise InputError(
                    f"{where}: this line is not UTF-8; give the file's encoding with --encoding, "
                    "such as cp1252, or utf-8 to count such lines as broken"
                )
            if broken.cause and len(account.broken_lines) < MAX_BROKEN_LISTED:
                if self._reading.strict:
                    raise InputError(f"{where}: {broken.cause}")
                account.broken_lines.append(f"{where}: {broken.cause}")
        for field, found in outcome.unreadable.items():
            held = account.unreadable.setdefault(field, Unreadable(found.expected))
            if found.count and not held.count:
                held.file, held.line = origin.name, origin.lines + found.line
            held.count += found.count
            held.present += found.present
        origin.lines += outcome.span
        account.tally.add(outcome.tally)
        account.observed.update(outcome.observed)
        if outcome.has_location_field is not None and not self._is_usable.get(account.name):
            self._is_usable[account.name] = outcome.has_location_field

    def _close(self, account: Account) -> None:
        # An archive of nothing but strange files is of no use either.
        if not (self._is_usable.get(account.name, not account.passed_over) or account.problems):
            cause = f"no record has a location field; expected {EXPECTED_FIELDS}"
            account.note(account.name, InputError(cause, cause))
        for field, gap in account.unreadable.items():
            if 2 * gap.count > gap.present:
                cause = (
                    f"the {field} of {gap.count} of {gap.present} posts cannot be read; "
                    f"expected {gap.expected}"
                )
                account.note(f"{gap.file}:{gap.line}", InputError(cause, cause))
        if account.problems and self._reading.strict:
            raise InputError(account.problems[0])


def _is_frame(inputs: object) -> bool:
    return hasattr(type(inputs), "columns")


def files_of(inputs: Inputs) -> list[str]:
    """Return the files that will be read, which no output may replace."""
    return [] if _is_frame(inputs) else list_files(cast(Paths, inputs))


def scan(
    paths: Inputs,
    job: Callable[[list[Post]], Result],
    *,
    details: Wanted = False,
    raw: bool = False,
    reading: Reading = Reading(),
    filters: Filters = Filters(),
    partial: bool = False,
    coverage: Resolver | None = None,
    needs_author: bool = False,
    needs_dates: bool | None = None,
    is_all_ours: bool = False,
    within: tuple[Resolver, Area] | None = None,
) -> Scan[Result]:
    """Call `job` on the posts of files, folders or a frame, a megabyte or two at a time.

    The job and its results must pickle. After the last result, a damaged input raises InputError,
    unless `partial` accepts what was readable: then see `Scan.ok` and `Scan.accounts`.
    The answers of the resolver `coverage` are counted for a report, in `Account.observed`.
    With `needs_author`, posts that name no user are left out, and counted. So are those that the
    resolver of `within` does not put in its area. A job that asks for `details` is taken to need
    dates, so that unreadable ones count against the input, unless `needs_dates` says otherwise.
    """
    resolver, area = within if within and within[1] else (coverage, None)
    on_posts = functools.partial(_on_posts, job)
    work = Work(on_posts, details, raw, filters, resolver, bool(coverage), needs_author, area)
    return Scan(
        paths, work._replace(needs_dates=needs_dates, is_all_ours=is_all_ours), reading, partial
    )


def posts_in(paths: Inputs, **options: Any) -> Iterator[Post]:
    """Yield each post, given the options of `scan`."""
    for posts in scan(paths, list, **options):
        yield from posts


def map_files(
    task: Callable[[Reading, str], Result], files: Sequence[str], reading: Reading
) -> Iterator[Result]:
    """Yield ``task(reading, file)`` for each file, with a file to each worker where that pays."""
    sizes = [size_of(name) for name in files]
    cores = reading.core_count()
    alone = functools.partial(task, reading.within_task())
    if reading.scheduler is not None:
        from carmen2.batch.dask import map_on_cluster

        results = map_on_cluster(reading.scheduler, alone, absolute_names(list(files)))
    elif max(sizes, default=0) * cores <= sum(sizes):
        # This also shares out the decompression.
        results = ordered_map(alone, files, cores, coarse=True)
    else:
        yield from (task(reading, name) for name in files)
        return
    with closing(results), _progress_bar(reading, sum(sizes)) as advance_to:
        for done, result in zip(accumulate(sizes), results, strict=True):
            advance_to(done)
            yield result


def _on_posts(job: Callable[[list[Post]], Result], batch: Batch) -> tuple[Result] | None:
    return (job(batch.posts),) if batch.posts else None


def _scan_file(work: Work, reading: Reading, name: str) -> tuple[list[Any], Account]:
    run: Scan[Any] = Scan([name], work, reading, partial=True)
    return list(run._here()), run.accounts[0]


def _open(name: str) -> BinaryIO:
    if name == STANDARD_STREAM:
        return open(sys.stdin.fileno(), "rb", buffering=0, closefd=False)
    return open(name, "rb", buffering=0)  # noqa: PTH123


def _position(file: BinaryIO, stream: BinaryIO) -> int:
    return file.tell() if file.seekable() else stream.tell()


@contextmanager
def _progress_bar(reading: Reading, size: int) -> Iterator[Callable[[int], object]]:
    """Yield a function that moves the bar to a number of bytes. A size of 0 is unknown."""
    if not reading.progress:
        yield lambda done: None
        return
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0  # no thread, so that workers can be forked

    with Bar(total=size or None, unit="B", unit_scale=True, leave=False, delay=0.3) as bar:
        yield lambda done: bar.update(max(done - bar.n, 0))


def _with_no_repeats(chunks: Iterator[Chunk | None]) -> Generator[_Task | None, None, None]:
    return (None if chunk is None else (chunk, frozenset()) for chunk in chunks)


def _with_repeats(
    chunks: Iterator[Chunk | None], cores: int
) -> Generator[_Task | None, None, None]:
    """Read the ids a little ahead of the job, so that the first of two posts always stays."""
    from carmen2.batch.duplicates import SeenIds, keys_in

    seen = SeenIds()
    waiting: deque[Chunk] = deque()

    def noted() -> Iterator[Chunk]:
        for chunk in chunks:
            if chunk is not None:
                waiting.append(chunk)
                yield chunk

    with closing(ordered_map(keys_in, noted(), cores)) as keys_by_chunk:
        for keys in keys_by_chunk:
            yield waiting.popleft(), seen.repeats(keys)
