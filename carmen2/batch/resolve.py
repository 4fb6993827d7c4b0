"""Adds locations to a file."""

from __future__ import annotations

import os

from carmen2.batch.accounts import Account, require_whole
from carmen2.batch.annotate import Annotation, Observer
from carmen2.batch.file_job import FileJob, check_outputs, run_job
from carmen2.batch.inputs import list_files
from carmen2.batch.settings import Reading
from carmen2.errors import OptionError
from carmen2.files import PathLike
from carmen2.resolver import Resolver, get_resolver


def resolve_file(
    source: PathLike,
    target: PathLike,
    resolver: Resolver | None = None,
    *,
    reading: Reading = Reading(),
    all_evidence: bool = False,
    coarsen: str | None = None,
    notices: PathLike | None = None,
    rejects: PathLike | None = None,
    observer: Observer | None = None,
    partial: bool = False,
) -> Account:
    """Write the records of `source` to `target` with their locations, and account for them.

    "-" is standard input or output. `notices` and `rejects` name files for stream notices and
    broken lines. A damaged source raises InputError once all that was readable has been written,
    unless `partial` accepts that much: then see `Account.problems`.
    """
    if reading.scheduler is not None:
        raise OptionError("a cluster works on many files: give --out-dir with --scheduler")
    annotation = Annotation(resolver or get_resolver(), all_evidence, coarsen, observer)
    names = (None if name is None else os.fspath(name) for name in (notices, rejects))
    job = FileJob(os.fspath(source), os.fspath(target), *names)
    if list_files(source) != [job.source]:
        raise OptionError(f"{source} is a folder; give --out-dir to resolve the files in it")
    annotation.check()
    check_outputs([job], annotation)
    account = run_job(job, annotation, reading)
    require_whole([account], partial=partial)
    return account
