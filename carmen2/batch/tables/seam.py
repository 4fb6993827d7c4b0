"""Where the reading and writing of files turns to tables."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from carmen2.batch.chunks import Chunk, Part
from carmen2.batch.compression import PACKED_SUFFIX, codec_of_name
from carmen2.batch.forms import Form
from carmen2.batch.tables.delimited import text_chunks
from carmen2.batch.tables.delimited_form import DelimitedForm
from carmen2.batch.tables.options import FORMATS, TableOptions
from carmen2.batch.tables.sheets import Selection
from carmen2.errors import OptionError

_SUFFIX = re.compile(rf"\.(csv|tsv|parquet|pq|jsonl?|ndjson)(?:{PACKED_SUFFIX})?$")
_SYNONYMS = {"pq": "parquet", "json": "jsonl", "ndjson": "jsonl"}


def table_chunks(part: Part, options: TableOptions | None) -> Iterator[Chunk]:
    """Cut a CSV, TSV or Parquet file into chunks."""
    if part.form != "parquet":
        return text_chunks(part, options or TableOptions())
    from carmen2.batch.tables.parquet import parquet_chunks

    return parquet_chunks(part, options or TableOptions())


def table_form(
    output_name: str, input_form: str, options: TableOptions | None, resolvers: Sequence[str] = ()
) -> Form | None:
    """Return the form of an output, or None where JSON comes out as it came in.

    The own answers of `resolvers` are written beside the final one.
    """
    options = options or TableOptions()
    if options.ids_only and resolvers:
        raise OptionError("an export of ids holds one answer each: leave out --all-evidence")
    selection = Selection(input_form != "json", options.ids_only, tuple(resolvers))
    name = format_of(output_name, options.format)
    if name is None and not options.ids_only:
        name = {"json": "jsonl", "parquet": "parquet"}.get(input_form)
    if name == "jsonl":
        if not (selection.is_table_input or options.ids_only):
            return None
        from carmen2.batch.tables.json_form import JsonRowsForm

        return JsonRowsForm(selection)
    if name != "parquet":
        return DelimitedForm(selection, name)
    if codec_of_name(output_name):
        raise OptionError(f"{output_name}: Parquet is compressed within; end the name in .parquet")
    from carmen2.batch.tables.parquet import ParquetForm

    return ParquetForm(selection)


def format_of(output_name: str, asked: str | None) -> str | None:
    """Return the format that a name or an option calls for, if either does."""
    if asked not in (None, *FORMATS):
        raise OptionError(f"there is no format {asked!r}; choose from {', '.join(FORMATS)}")
    suffix = _SUFFIX.search(output_name.lower())
    named = _SYNONYMS.get(suffix[1], suffix[1]) if suffix else None
    if asked and named and asked != named:
        raise OptionError(
            f"{output_name} is no name for {asked}; with --out-dir, use --suffix .{asked}"
        )
    return asked or named
