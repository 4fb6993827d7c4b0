"""Reads and writes Parquet, a few rows at a time."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, BinaryIO

from carmen2.errors import InputError, import_extra
from carmen2.files.chunks import CHUNK_BYTES, Batch, Evidence, Part, TableOptions
from carmen2.files.streams import DamageError
from carmen2.files.table_output import Selection, check_distinct
from carmen2.files.tables import Rows, TableChunk, table_layout
from carmen2.location import Resolution
from carmen2.posts.columns import Layout

pa = import_extra("pyarrow", "parquet")
pq = import_extra("pyarrow.parquet", "parquet")
# The first array makes pyarrow import pandas, if that is installed: once here, not in each worker.
pa.array([])

_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
# A file's stated size is that of its encoded values, which can be far below their size in memory.
_MOST_ROWS = 8192
_ROW_GROUP_BYTES = 16 << 20


class ArrowRows(Rows):
    """The rows of a record batch."""

    def __init__(self, records: Any) -> None:
        super().__init__()
        self.records = records
        self.span = self.tally.lines = self.tally.records = len(records)

    def column(self, at: int) -> Sequence[Any]:
        try:
            cells: list[Any] = self.records.column(at).to_pylist()
        except (ValueError, OverflowError) as error:
            raise DamageError(f"column {at + 1} of the Parquet file is damaged") from error
        return cells

    def keep(self, mask: Sequence[bool]) -> None:
        self.records = self.records.filter(pa.array(mask, pa.bool_()))


class ArrowChunk(TableChunk):
    """Some rows of a Parquet file."""

    form = "parquet"

    def __init__(self, name: str, layout: Layout, records: Any) -> None:
        super().__init__(name, layout)
        self._records = records

    def parse(self) -> ArrowRows:
        return ArrowRows(self._records)


def cut(part: Part, options: TableOptions) -> Iterator[ArrowChunk]:
    """Yield at least one chunk, or raise InputError if there is no location column."""
    batches = _record_batches(part)
    first = next(batches)
    sample = ArrowRows(first).column
    layout = table_layout(first.schema.names, sample, options)
    yield ArrowChunk(part.name, layout, first)
    for records in batches:
        yield ArrowChunk(part.name, layout, records)


def _record_batches(part: Part) -> Iterator[Any]:
    with ExitStack() as stack:
        source: Any = part.path
        if source is None:  # Parquet's index is at its end.
            source = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(part.stream, source)
        done = 0
        try:
            file = pq.ParquetFile(source, buffer_size=CHUNK_BYTES, pre_buffer=False)
            stack.callback(file.close)
            for group in range(file.num_row_groups):
                facts = file.metadata.row_group(group)
                rows = facts.num_rows * CHUNK_BYTES // max(facts.total_byte_size, 1)
                # Threads do not survive the fork of a worker.
                for records in file.iter_batches(
                    min(rows + 1, _MOST_ROWS), [group], use_threads=False
                ):
                    yield records
                    done += len(records)
            if not done:
                yield pa.RecordBatch.from_pylist([], file.schema_arrow)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            cause = " ".join(str(error).split())
            raise DamageError(f"the Parquet file is damaged after {done} rows: {cause}") from error


class ParquetForm:
    """Writes Parquet. The columns of a Parquet input keep their types; those of CSV stay text."""

    is_bytes = False

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self.needs_details = selection.needs_details

    def head(self, batch: Batch) -> bytes:
        check_distinct(self._selection.sheet(batch).own_names, "Parquet")
        return b""

    def render(
        self,
        batch: Batch,
        answers: Sequence[Resolution | None],
        evidence: Sequence[Evidence] | None,
    ) -> Any:
        sheet = self._selection.sheet(batch)
        rows = getattr(batch, "rows", None)
        if isinstance(rows, ArrowRows) and sheet.kept is not None:
            table = pa.Table.from_batches([rows.records]).select(sheet.kept)
        else:
            own = (pa.array(cells, pa.string()) for cells in sheet.own_columns(batch))
            table = pa.table(list(own), sheet.own_names)
        added = sheet.added_columns(answers, evidence)
        for (name, kind), cells in zip(sheet.added.items(), added, strict=True):
            table = table.append_column(name, pa.array(cells, _TYPES[kind]))
        return table

    @contextmanager
    def writer(self, file: BinaryIO) -> Iterator[_RowGroups]:
        groups = _RowGroups(file)
        try:
            yield groups
            groups.close()
        except BaseException:
            groups.abandon()
            raise


class _RowGroups:
    """Gathers pieces into row groups, since readers are slow on small ones."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._writer: Any = None
        self._pieces: list[Any] = []
        self._size = 0
        self.schema: Any = None

    def write(self, piece: Any) -> None:
        if self.schema is None:
            self.schema = piece.schema
            self._writer = pq.ParquetWriter(self._file, self.schema, compression="zstd")
        elif not piece.schema.equals(self.schema):
            raise InputError("the members of the archive have different columns; unpack them")
        self._pieces.append(piece)
        self._size += piece.nbytes
        if self._size >= _ROW_GROUP_BYTES:
            self._flush()

    def close(self) -> None:
        self._flush()
        self._writer.close()

    def abandon(self) -> None:
        """Close now, or the writer would try to once the file is gone, and complain."""
        if self._writer is not None:
            self._writer.is_open = False
            with suppress(OSError, ValueError):
                self._writer.writer.close()

    def _flush(self) -> None:
        if self._pieces:
            self._writer.write_table(pa.concat_tables(self._pieces))
        self._pieces, self._size = [], 0
