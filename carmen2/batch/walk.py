"""One pass over some inputs: cuts them into chunks, has those worked on, and keeps the accounts."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import Any, BinaryIO, NamedTuple

from carmen2.batch.accounts import MAX_BROKEN_LISTED, Account, Broken, Tally
from carmen2.batch.chunks import Batch, Chunk, Part
from carmen2.batch.inputs import size_of
from carmen2.batch.json.layout import json_chunks
from carmen2.batch.parts import parts_of
from carmen2.batch.pool import ordered_map
from carmen2.batch.progress import progress_bar, progress_in
from carmen2.batch.settings import STANDARD_STREAM, Reading
from carmen2.errors import InputError
from carmen2.posts.records import EXPECTED_FIELDS


class Outcome(NamedTuple):
    """What a worker sends back for a chunk."""

    result: Any
    tally: Tally
    span: int
    broken: list[Broken]
    has_location_field: bool | None


def outcome_of(batch: Batch, result: Any) -> Outcome:
    """Close a batch's counts."""
    batch.tally.posts = len(batch.posts)
    batch.tally.broken = sum(bool(each.cause) for each in batch.broken)
    span = batch.tally.lines if batch.span is None else batch.span
    return Outcome(result, batch.tally, span, batch.broken, batch.has_location_field)


class _Origin:
    """The part from which chunks come, and how many of its lines are accounted for."""

    def __init__(self, name: str, account: Account) -> None:
        self.name = name
        self.account = account
        self.lines = 0


class Walk:
    """Use it once: pass `chunks`, or one task made from each of them, to `outcomes`."""

    def __init__(self, files: list[str], reading: Reading) -> None:
        self._files = files
        self._reading = reading
        self._cores = reading.core_count()
        self.accounts = [Account("standard input" if f == STANDARD_STREAM else f) for f in files]
        self._origins: deque[tuple[_Origin, int]] = deque()  # with the bytes read so far
        self._verdicts: dict[str, bool] = {}  # whether each input has a location field

    def chunks(
        self, admit: Callable[[Part, Chunk], None] | None = None
    ) -> Generator[Chunk | None, None, None]:
        """Cut the inputs. `admit` sees each part's first chunk, and may raise InputError."""
        passed = 0
        for name, account in zip(self._files, self.accounts, strict=True):
            try:
                with _open(name) as file:
                    path = None if name == STANDARD_STREAM else name
                    for part in parts_of(file, path, account, self._cores):
                        origin = _Origin(part.name, account)
                        for chunk in self._cut(part, account, admit):
                            if chunk is not None:
                                done = progress_in(file, part, chunk)
                                self._origins.append((origin, passed + done))
                            yield chunk
                        if account.problems and self._reading.strict:
                            return
            except InputError as error:
                _note(account, account.name, str(error))
            except OSError as error:
                _note(account, account.name, error.strerror or str(error))
            if account.problems and self._reading.strict:
                return
            passed += size_of(name)

    def _cut(
        self, part: Part, account: Account, admit: Callable[[Part, Chunk], None] | None
    ) -> Iterator[Chunk | None]:
        try:
            for chunk in _chunks_of(part, self._reading):
                if admit and chunk is not None:
                    admit(part, chunk)
                    admit = None
                yield chunk
        except InputError as error:
            _note(account, part.name, str(error))

    def outcomes(
        self, work: Callable[[Any], Outcome], tasks: Iterable[Any]
    ) -> Generator[tuple[Account, Outcome], None, None]:
        """Run `work` on each task, and yield the outcomes in order as they are accounted for."""
        size = sum(map(size_of, self._files))
        with (
            closing(ordered_map(work, tasks, self._cores)) as outcomes,
            progress_bar(self._reading.progress, size) as advance_to,
        ):
            for outcome in outcomes:
                origin, done = self._origins.popleft()
                self._enter(origin, outcome)
                advance_to(done)
                yield origin.account, outcome
        self._close_accounts()

    def _enter(self, origin: _Origin, outcome: Outcome) -> None:
        account = origin.account
        for broken in outcome.broken:
            if broken.cause and len(account.broken_lines) < MAX_BROKEN_LISTED:
                message = f"{origin.name}:{origin.lines + broken.line}: {broken.cause}"
                if self._reading.strict:
                    raise InputError(message)
                account.broken_lines.append(message)
        origin.lines += outcome.span
        account.tally.add(outcome.tally)
        if outcome.has_location_field is not None and not self._verdicts.get(account.name):
            self._verdicts[account.name] = outcome.has_location_field

    def _close_accounts(self) -> None:
        for account in self.accounts:
            # An archive of nothing but strange files is of no use either.
            is_usable = self._verdicts.get(account.name, not account.passed_over)
            if not (is_usable or account.problems):
                expected = f"no record has a location field; expected {EXPECTED_FIELDS}"
                _note(account, account.name, expected)
            if account.problems and self._reading.strict:
                raise InputError(account.problems[0])


def _chunks_of(part: Part, reading: Reading) -> Iterable[Chunk | None]:
    if part.form == "json":
        return json_chunks(part)
    from carmen2.batch.tables.seam import table_chunks

    return table_chunks(part, reading.table)


def _open(name: str) -> BinaryIO:
    if name == STANDARD_STREAM:
        return open(sys.stdin.fileno(), "rb", buffering=0, closefd=False)
    return open(name, "rb", buffering=0)  # noqa: PTH123


def _note(account: Account, name: str, problem: str) -> None:
    # Damage to an archive shows in the member where it lies, and again on the way out.
    if not any(noted.endswith(problem) for noted in account.problems[-1:] if name == account.name):
        account.problems.append(f"{name}: {problem}")
