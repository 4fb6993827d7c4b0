"""Adds locations to many files, into a folder that mirrors them."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import accumulate
from pathlib import Path

from carmen2.batch.accounts import Account, require_whole
from carmen2.batch.annotate import Annotation, Observer
from carmen2.batch.compression import PACKED_SUFFIX
from carmen2.batch.file_job import FileJob, check_outputs, run_job
from carmen2.batch.inputs import absolute_names, as_names, list_files, size_of
from carmen2.batch.pool import ordered_map
from carmen2.batch.progress import progress_bar
from carmen2.batch.receipts import Receipts
from carmen2.batch.settings import STANDARD_STREAM, Reading
from carmen2.errors import OptionError
from carmen2.files import PathLike
from carmen2.resolver import Resolver, get_resolver

_FORMAT = r"\.(?:(?:nd)?jsonl?|txt|csv|tsv|parquet|tar|zip|tgz)"
_SUFFIXES = re.compile(rf"(?i)(?:{_FORMAT})?(?:{PACKED_SUFFIX})?$")
_ARCHIVE = re.compile(rf"(?i)(?P<inner>{_FORMAT})?\.(?:zip|tgz|tar(?P<packing>\.\w+)?)$")


def resolve_files(
    sources: PathLike | Iterable[PathLike],
    out_dir: PathLike,
    resolver: Resolver | None = None,
    *,
    reading: Reading = Reading(),
    shard: tuple[int, int] = (0, 1),
    suffix: str | None = None,
    all_evidence: bool = False,
    coarsen: str | None = None,
    notices: PathLike | None = None,
    rejects: PathLike | None = None,
    observer: Observer | None = None,
    partial: bool = False,
) -> list[Account]:
    """Resolve files and folders into `out_dir`, skipping what an earlier run finished.

    `shard` (i, n) takes every n-th file. `suffix`, such as ".parquet", replaces the outputs' own.
    `notices` and `rejects` are folders here; the other options are those of `resolve_file`.
    A damaged file does not stop the others: its InputError comes when all are done.
    """
    annotation = Annotation(resolver or get_resolver(), all_evidence, coarsen, observer)
    annotation.check()
    folders = [None if f is None else Path(f).absolute() for f in (out_dir, notices, rejects)]
    jobs = _plan(as_names(sources), folders, suffix)
    check_outputs(jobs, annotation)
    index, count = shard
    if not 0 <= index <= count or count < 1:
        raise OptionError(f"there is no shard {index} of {count}")
    jobs = jobs[(index - 1) % count :: count]

    receipts = Receipts(Path(out_dir).absolute(), annotation, reading)
    accounts = {job: receipts.earlier_account(job) for job in jobs}
    waiting = [job for job in jobs if accounts[job] is None]
    accounts.update(_run(waiting, annotation, reading, receipts))
    done = [account for account in accounts.values() if account]
    require_whole(done, partial=partial)
    return done


def _plan(sources: list[str], folders: list[Path | None], suffix: str | None) -> list[FileJob]:
    if not sources or STANDARD_STREAM in sources:
        raise OptionError("--out-dir needs the names of files or folders to read")
    files = sorted(list_files(sources, leave_out=filter(None, folders)))
    paths = map(Path, map(os.path.abspath, sources))
    root = os.path.commonpath([path if path.is_dir() else path.parent for path in paths])
    jobs = []
    for name in files:
        relative = os.path.relpath(name, root)
        names = _output_name(relative, suffix), f"{relative}.notices", f"{relative}.rejects"
        target, notices, rejects = (
            str(folder / each) if folder else None
            for folder, each in zip(folders, names, strict=True)
        )
        jobs.append(FileJob(name, str(target), notices, rejects))
    return jobs


def _output_name(name: str, suffix: str | None) -> str:
    if suffix:
        return _SUFFIXES.sub("", name, count=1) + "." + suffix.lstrip(".")
    if archive := _ARCHIVE.search(name):  # its members come out as one file
        packing = archive["packing"] or ("" if name.lower().endswith(".tar") else ".gz")
        return name[: archive.start()] + (archive["inner"] or ".jsonl") + packing
    return name


def _run(
    jobs: list[FileJob], annotation: Annotation, reading: Reading, receipts: Receipts
) -> Iterator[tuple[FileJob, Account]]:
    sizes = [size_of(job.source) for job in jobs]
    cores = reading.core_count()
    task = functools.partial(_finish, annotation, reading.within_task(), receipts)
    if reading.scheduler is not None:
        from carmen2.batch.dask import map_on_cluster

        names = absolute_names([job.source for job in jobs])
        sent = [job._replace(source=name) for job, name in zip(jobs, names, strict=True)]
        accounts = (account for account in map_on_cluster(reading.scheduler, task, sent))
    elif max(sizes, default=0) * cores <= sum(sizes):
        # A file to each core also shares out the decompression.
        accounts = ordered_map(task, jobs, cores, coarse=True)
    else:
        yield from ((job, _finish(annotation, reading, receipts, job)) for job in jobs)
        return
    with closing(accounts), progress_bar(reading.progress, sum(sizes)) as advance_to:
        for job, done, account in zip(jobs, accumulate(sizes), accounts, strict=True):
            advance_to(done)
            yield job, account


def _finish(annotation: Annotation, reading: Reading, receipts: Receipts, job: FileJob) -> Account:
    for name in filter(None, job[1:]):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
    before = receipts.withdraw(job)
    account = run_job(job, annotation, reading, durable=True)
    if not account.problems:
        receipts.issue(job, before, account)
    return account
