"""Runs a function over tasks in several processes, and yields the results in order."""

from __future__ import annotations

import gc
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import chain
from typing import Any, TypeVar

from carmen2.batch.forked import WorkerError, map_forked

Task = TypeVar("Task")
Result = TypeVar("Result")

_FEWEST_TASKS = 2
_function: Callable[[Any], Any]


def ordered_map(
    function: Callable[[Task], Result],
    tasks: Iterable[Task | None],
    cores: int,
    *,
    coarse: bool = False,
) -> Generator[Result, None, None]:
    """Yield ``function(task)`` for each task, reading only a few tasks ahead.

    None among the tasks asks for all results so far before the next task is fetched.
    `coarse` suits long, uneven tasks with small results: no worker waits for a slow one.
    """
    thresholds = gc.get_threshold()
    _tune_memory()
    try:
        yield from _map(function, iter(tasks), cores, coarse)
    finally:
        gc.set_threshold(*thresholds)


def _tune_memory() -> None:
    # By default each chunk's records would set off passes over all of the resolvers' caches.
    gc.set_threshold(100_000, 20, 100)
    # Once it has freed a block this large, glibc stops handing each chunk's memory back to the
    # system and faulting it in again.
    bytes(16 << 20)


def _map(
    function: Callable[[Task], Result], tasks: Iterator[Task | None], cores: int, coarse: bool
) -> Iterator[Result]:
    first: list[Task] = []
    for task in tasks:
        if task is not None:
            first.append(task)
        if task is None or cores == 1:
            yield from map(function, first)
            first.clear()
        elif len(first) == _FEWEST_TASKS:
            # Forking takes milliseconds and shares what is loaded, but is safe only on Linux.
            run = map_forked if sys.platform == "linux" else map_spawned
            yield from run(function, chain(first, tasks), cores, coarse)
            return
    yield from map(function, first)


def map_spawned(
    function: Callable[[Task], Result], tasks: Iterator[Task | None], cores: int, coarse: bool
) -> Iterator[Result]:
    """Do the work of `ordered_map` in fresh interpreters."""
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
    from multiprocessing import get_context

    pending: deque[Future[Result]] = deque()
    pool = ProcessPoolExecutor(cores, get_context("spawn"), _adopt, (function,))
    try:
        for task in chain(tasks, [None]):
            if task is not None:
                pending.append(pool.submit(_call, task))
            while pending and (task is None or (len(pending) > 2 * cores and not coarse)):
                yield pending.popleft().result()
    except BrokenExecutor as error:
        raise WorkerError from error
    finally:
        pool.shutdown(cancel_futures=True)


def _adopt(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    _tune_memory()
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _call(task: Any) -> Any:
    return _function(task)
