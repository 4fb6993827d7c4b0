"""The work on one input: from its chunks to its output, notices and rejects."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from typing import Any, NamedTuple

from carmen2.batch.accounts import Account, require_whole
from carmen2.batch.annotate import Annotate, Annotation, Piece
from carmen2.batch.chunks import Chunk, Part
from carmen2.batch.compression import codec_of_name, compressed_for
from carmen2.batch.forms import Form, choose_form
from carmen2.batch.json.batch import Values
from carmen2.batch.output import atomic_output, refuse_overwrite
from carmen2.batch.settings import Reading
from carmen2.batch.walk import Walk
from carmen2.errors import InputError, OptionError

_UNWRITTEN_NAME = re.compile(r"(?i)\.(zip|tgz|tar(\.\w+)?|7z|lz4|xlsx?)$")


class FileJob(NamedTuple):
    """One input, and where its lines go."""

    source: str
    target: str
    notices: str | None = None
    rejects: str | None = None

    def __str__(self) -> str:
        return self.source


def check_outputs(jobs: Sequence[FileJob], annotation: Annotation) -> None:
    """Refuse outputs that would replace an input or each other, or belie their names."""
    outputs = [name for job in jobs for name in job[1:] if name]
    for name in filter(_UNWRITTEN_NAME.search, outputs):
        raise OptionError(f"{name}: this kind of file is not written; try a name like out.jsonl.gz")
    database = annotation.resolver.gazetteer.database.path
    refuse_overwrite(outputs, [database, *(job.source for job in jobs)])


def run_job(
    job: FileJob, annotation: Annotation, reading: Reading, durable: bool = False
) -> Account:
    """Resolve one input."""
    walk = Walk([job.source], reading)
    (account,) = walk.accounts
    shape = _Shape(job.target, reading, annotation)
    with closing(walk.chunks(shape.admit)) as chunks, ExitStack() as outputs:
        first = next(chunks, None)
        if first is None and account.problems:
            # Nothing was readable, so an earlier output is left as it is.
            require_whole([account], partial=not reading.strict)
            return account
        form = shape.form or shape.start("json", Values([], [], 0))
        write = outputs.enter_context(_writer(job.target, form, shape.head, durable))
        write_notices = outputs.enter_context(_byte_writer(job.notices))
        write_rejects = outputs.enter_context(_byte_writer(job.rejects))
        work = Annotate(annotation, form, job.target, job.notices).do
        outcomes = outputs.enter_context(closing(walk.outcomes(work, chain([first], chunks))))
        for _, outcome in outcomes:
            piece: Piece = outcome.result
            write(piece.output)
            write_notices(piece.notices)
            if job.rejects:
                rejected = b"".join(broken.data for broken in outcome.broken)
                write_rejects(compressed_for(job.rejects, rejected))
            account.observed.update(piece.observed)
    return account


class _Shape:
    """The form of an output, which its first part sets and the others must fit."""

    def __init__(self, target: str, reading: Reading, annotation: Annotation) -> None:
        self._target = target
        self._table = reading.table
        self._resolvers = annotation.resolver.order if annotation.all_evidence else ()
        self._input_form = ""
        self.form: Form | None = None
        self.head = b""

    def start(self, input_form: str, first_chunk: Chunk) -> Form:
        form = choose_form(self._target, input_form, self._table, self._resolvers)
        self.head = form.head(first_chunk) if form.is_bytes else b""
        self.form, self._input_form = form, input_form
        return form

    def admit(self, part: Part, first_chunk: Chunk) -> None:
        if self.form is None:
            self.start(part.form, first_chunk)
        elif part.form != self._input_form or (
            self.form.is_bytes and self.form.head(first_chunk) != self.head
        ):
            raise InputError("its format or columns differ from earlier members'; unpack them")


@contextmanager
def _writer(name: str, form: Any, head: bytes, durable: bool) -> Iterator[Callable[[Any], Any]]:
    if form.is_bytes:
        with _byte_writer(name, head, durable) as write:
            yield write
    else:
        with atomic_output(name, durable=durable) as file, form.writer(file) as writer:
            yield writer.write


@contextmanager
def _byte_writer(
    name: str | None, head: bytes = b"", durable: bool = False
) -> Iterator[Callable[[bytes], None]]:
    """Write pieces that are already compressed as the name asks."""
    if name is None:
        yield lambda piece: None
        return
    with atomic_output(name, durable=durable) as file:

        def write(piece: bytes) -> None:
            file.write(piece)
            file.flush()  # a reader of a live stream is waiting

        # Even a file with no content must be a valid compressed file.
        codec = codec_of_name(name)
        write(codec.compress(head) if codec else head)
        yield write
