"""Proof that an output is whole and up to date, so that a rerun can skip its input."""

from __future__ import annotations

import json
from collections import Counter
from hashlib import sha256
from pathlib import Path
from typing import Any

from carmen2.batch.accounts import Account, Tally
from carmen2.batch.annotate import Annotation
from carmen2.batch.file_job import FileJob
from carmen2.batch.output import write_output
from carmen2.batch.settings import Reading

_FOLDER = ".carmen2"
_FORMAT = 1


class Receipts:
    """One small JSON file for each finished output, in a hidden folder beside the outputs."""

    def __init__(self, out_dir: Path, annotation: Annotation, reading: Reading) -> None:
        self._out_dir = out_dir
        self._is_strict = reading.strict
        self._is_observed = annotation.observer is not None
        settings = [
            annotation.resolver.fingerprint(),
            annotation.all_evidence,
            annotation.coarsen,
            reading.table,
        ]
        text = json.dumps(settings, sort_keys=True, default=repr)
        self._settings = sha256(text.encode()).hexdigest()

    def earlier_account(self, job: FileJob) -> Account | None:
        """Return the account of an earlier run whose output this run would only repeat."""
        try:
            receipt = json.loads(self._path(job).read_bytes())
            if receipt["proof"] != self._proof(job, _stamp(job.source)):
                return None
            account = Account(job.source, Tally.from_dict(receipt["tally"]), skipped=True)
            if self._is_observed:
                account.observed = Counter({_key(key): n for key, n in receipt["observed"]})
        except (OSError, ValueError, KeyError, TypeError):
            return None  # whatever is wrong with a receipt, the file is simply done again
        return None if self._is_strict and account.tally.broken else account

    def withdraw(self, job: FileJob) -> list[int] | None:
        """Void a job's receipt, and return the state of its input before it is read."""
        self._path(job).unlink(missing_ok=True)
        return _stamp(job.source)

    def issue(self, job: FileJob, source_stamp: list[int] | None, account: Account) -> None:
        """Record that a job has finished whole."""
        receipt = {"proof": self._proof(job, source_stamp), "tally": account.tally.as_dict()}
        if self._is_observed:
            receipt["observed"] = list(account.observed.items())
        path = self._path(job)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_output(path, [json.dumps(receipt).encode()])

    def _proof(self, job: FileJob, source_stamp: list[int] | None) -> Any:
        # Outputs are known by size and time alone, so that they may be moved as a folder.
        outputs = [name and (_stamp(name) or [-1])[:2] for name in job[1:]]
        return {
            "format": _FORMAT,
            "settings": self._settings,
            "input": source_stamp,
            "outputs": outputs,
        }

    def _path(self, job: FileJob) -> Path:
        return self._out_dir / _FOLDER / f"{Path(job.target).relative_to(self._out_dir)}.json"


def _stamp(name: str) -> list[int] | None:
    """Size and times. A program can set the time of modification back, but not that of change."""
    try:
        status = Path(name).stat()
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _key(stored: Any) -> Any:
    return tuple(map(_key, stored)) if isinstance(stored, list) else stored
