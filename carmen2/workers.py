"""Runs a function over tasks in several processes, and yields the results in order.

Workers are forked where that is safe. The standard pools push every megabyte through a pipe and two
threads, which costs as much as resolving it, so here tasks and results pass through files in
memory, and pipes only say when. Elsewhere the workers are fresh interpreters.
"""

from __future__ import annotations

import gc
import os
import pickle
import select
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain, cycle
from types import FrameType
from typing import Any, BinaryIO, TypeVar

from carmen2.errors import CarmenError

Task = TypeVar("Task")
Result = TypeVar("Result")

# How many tasks repay the start of a forked worker, and of a fresh interpreter.
_FEWEST_TO_FORK, _FEWEST_TO_SPAWN = 2, 24
# A worker has its next task at hand while the main process writes or decompresses.
_BOXES = 3
# Each worker takes five of the usual 1,024 file descriptors, and two pools may run at once.
_MOST_WORKERS = 96


class WorkerError(CarmenError, RuntimeError):
    """A worker process ended before its work did."""

    def __str__(self) -> str:
        return "a worker process died, perhaps for lack of memory; try fewer --cores"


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
    tasks = iter(tasks)
    first: list[Task] = []
    for number, task in enumerate(tasks):
        if task is not None:
            first.append(task)
        if task is None or cores == 1 or not (coarse or _can_fork() or number >= _FEWEST_TO_SPAWN):
            yield from map(function, first)
            first.clear()
        elif len(first) == _FEWEST_TO_FORK:
            run = map_forked if _can_fork() else map_spawned
            yield from run(function, chain(first, tasks), cores, coarse)
            return
    yield from map(function, first)


def _can_fork() -> bool:
    # A child would wait for ever on any lock that another thread held, such as an import's.
    return sys.platform == "linux" and threading.active_count() == 1


@contextmanager
def collector_paused(is_all_ours: bool = True) -> Iterator[None]:
    """Keep the cycle collector out of a block that makes many objects and never yields.

    It is a setting of the whole process, so nothing changes if a caller's code may run meanwhile:
    in another thread, or in the block unless it `is_all_ours`.
    """
    is_paused = is_all_ours and gc.isenabled() and threading.active_count() == 1
    try:
        if is_paused:
            gc.disable()
        yield
    finally:
        if is_paused:
            gc.enable()


def map_spawned(
    function: Callable[[Any], Any], tasks: Iterator[Any], cores: int, coarse: bool
) -> Iterator[Any]:
    """Do the work of `ordered_map` in fresh interpreters, which never rerun the user's script."""
    from concurrent.futures import BrokenExecutor

    import cloudpickle
    from loky import ProcessPoolExecutor

    try:
        pickled = cloudpickle.dumps(function)
    except (TypeError, pickle.PicklingError):  # a plug-in may hold a lock or a connection
        yield from (function(task) for task in tasks if task is not None)
        return
    pending: deque[Any] = deque()
    pool = ProcessPoolExecutor(cores, initializer=_adopt, initargs=(pickled,))
    try:
        for task in chain(tasks, [None]):
            if task is not None:
                pending.append(pool.submit(_call, task))
            while pending and (task is None or (len(pending) > 2 * cores and not coarse)):
                yield pending.popleft().result()
    except BrokenExecutor as error:
        raise WorkerError from error
    finally:
        for future in pending:
            future.cancel()
        pool.shutdown()


_function: Callable[[Any], Any]


def _adopt(pickled: bytes) -> None:
    global _function
    _function = pickle.loads(pickled)
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _call(task: Any) -> Any:
    return _function(task)


def map_forked(
    function: Callable[[Any], Any], tasks: Iterator[Any], cores: int, coarse: bool
) -> Iterator[Any]:
    """Do the work of `ordered_map` in forked processes."""
    cores = min(cores, _MOST_WORKERS)
    with closing(_Pool(function, cores, 1 if coarse else _BOXES)) as pool:
        most_ahead = sys.maxsize if coarse else 2 * _BOXES * cores
        for task in tasks:
            if task is not None:
                pool.submit(task)
            yield from pool.results(leave=0 if task is None else most_ahead)
        yield from pool.results(leave=0)


class _Pool:
    def __init__(self, function: Callable[[Any], Any], cores: int, depth: int) -> None:
        self._function = function
        self._cores = cores
        self._depth = depth
        self._workers: dict[int, _Worker] = {}  # by the pipe on which each reports
        self._poll = select.poll()
        self._done: dict[int, tuple[bool, Any]] = {}
        self._submitted = self._yielded = 0

    def submit(self, task: Any) -> None:
        """Give a task to the least busy worker, starting one if all are busy."""
        if len(self._workers) < self._cores and all(w.tickets for w in self._workers.values()):
            worker = _Worker(self._function, self._depth)
            self._workers[worker.reports] = worker
            self._poll.register(worker.reports, select.POLLIN)
        min(self._workers.values(), key=lambda each: len(each.tickets)).send(self._submitted, task)
        self._submitted += 1

    def results(self, leave: int) -> Iterator[Any]:
        """Yield results in order until a worker has room and at most `leave` tasks are open."""
        self._collect(timeout=0)
        while True:
            while self._yielded in self._done:
                has_failed, result = self._done.pop(self._yielded)
                if has_failed:
                    raise result
                self._yielded += 1
                yield result
            running = self._submitted - self._yielded - len(self._done)
            if running < self._cores * self._depth and self._submitted - self._yielded <= leave:
                return
            self._collect(timeout=None)

    def close(self) -> None:
        """Stop the workers. All are told first, since each takes a while to give up its memory."""
        with ExitStack() as cleanup:
            for worker in self._workers.values():
                cleanup.callback(worker.join)
            for worker in self._workers.values():
                cleanup.callback(worker.stop)

    def _collect(self, timeout: int | None) -> None:
        for pipe, _ in self._poll.poll(timeout):
            self._done.update(self._workers[pipe].receive())


class _Worker:
    def __init__(self, function: Callable[[Any], Any], depth: int) -> None:
        self.tickets: deque[tuple[int, BinaryIO]] = deque()
        self._boxes = [_new_box() for _ in range(depth)]
        self._turns = cycle(self._boxes)
        orders, self._orders = os.pipe()
        self.reports, reports = os.pipe()
        # Held back until the child has its own handlers: it must never unwind the parent's stack.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
        try:
            self._pid = os.fork()
            if not self._pid:
                try:
                    self.close_pipes()
                    _serve(function, self._turns, orders, reports, mask)
                finally:
                    os._exit(0)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            os.close(orders)
            os.close(reports)

    def send(self, number: int, task: Any) -> None:
        box = next(self._turns)
        _put(box, task)
        self.tickets.append((number, box))
        try:
            os.write(self._orders, b".")
        except BrokenPipeError:
            raise WorkerError from None

    def receive(self) -> Iterator[tuple[int, Any]]:
        finished = os.read(self.reports, len(self._boxes))
        if not finished:
            raise WorkerError
        for _ in finished:
            number, box = self.tickets.popleft()
            yield number, _get(box)

    def close_pipes(self) -> None:
        os.close(self._orders)
        os.close(self.reports)

    def stop(self) -> None:
        # Where SIGCHLD is ignored, a dead worker is gone without being waited for.
        with suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGTERM)
        self.close_pipes()

    def join(self) -> None:
        with suppress(ChildProcessError):
            os.waitpid(self._pid, 0)
        for box in self._boxes:
            box.close()


def _serve(
    function: Callable[[Any], Any],
    boxes: Iterator[BinaryIO],
    orders: int,
    reports: int,
    mask: Any,
) -> None:
    """Work until the main process closes the pipe, dies or says stop."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _unwind)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    gc.freeze()  # collecting would copy the pages shared with the main process
    for box in boxes:
        if not os.read(orders, 1):
            break
        try:
            _put(box, (False, function(_get(box))))
        except Exception as error:
            _put(box, (True, _portable(error)))
        os.write(reports, b".")
    signal.signal(signal.SIGTERM, signal.SIG_IGN)


def _unwind(number: int, frame: FrameType | None) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise SystemExit  # so that unfinished output is removed


def _portable(error: Exception) -> Exception:
    """Keep the traceback of an unexpected error, such as a plug-in's, which pickling drops."""
    if isinstance(error, CarmenError | OSError | MemoryError):
        return error
    import traceback

    return RuntimeError(f"in a worker process:\n{''.join(traceback.format_exception(error))}")


def _new_box() -> BinaryIO:
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("carmen2"), "r+b", 0)
    import tempfile  # conda's builds of Python lack that call

    return tempfile.TemporaryFile(buffering=0)


def _put(box: BinaryIO, value: Any) -> None:
    box.seek(0)
    # A buffered file never writes short in silence, as a raw one does on a full disk.
    with open(box.fileno(), "wb", closefd=False) as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)


def _get(box: BinaryIO) -> Any:
    box.seek(0)
    return pickle.load(box)
