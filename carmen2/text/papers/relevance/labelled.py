"""Reads a table of documents that are labelled local or global."""

from __future__ import annotations

import os

from xopen import xopen

from carmen2.batch.tables.delimited import read_header
from carmen2.batch.tables.text_rows import TextRows
from carmen2.errors import InputError
from carmen2.text.papers.relevance.features import Document

_IS_LOCAL = {"local": True, "global": False}


def read_labelled(path: str | os.PathLike[str]) -> tuple[list[Document], list[bool]]:
    """Read CSV or TSV with the columns `label`, `text` or `url` or both, and perhaps `lang`."""
    try:
        with xopen(os.fspath(path), "rb") as file:
            return _parse(file.read())
    except (InputError, OSError, EOFError) as error:
        raise InputError(f"{path}: {error}") from error


def _parse(content: bytes) -> tuple[list[Document], list[bool]]:
    header, names, rest = read_header(content, None, b"")
    names = [name.strip().lower() for name in names]
    if "label" not in names or not {"text", "url"} & set(names):
        raise InputError(
            f"line {header.lines}: the header needs the columns label, and text or url; "
            f"it has {', '.join(names)[:200]}"
        )
    rows = TextRows(rest, header.dialect, len(names), keeps_empty=False)
    rows.skip_header(header.lines)
    if rows.broken:
        raise InputError(f"line {rows.broken[0].line}: {rows.broken[0].cause}")
    documents, labels = [], []
    for number, cells in enumerate(rows.cells, 1):
        row = dict(zip(names, map(str.strip, cells), strict=True))
        if row["label"].lower() not in _IS_LOCAL:
            raise InputError(
                f"row {number} under the header: the label must be local or global, "
                f"not {row['label'][:50]!r}"
            )
        documents.append(Document(*(row.get(name, "") for name in Document._fields)))
        labels.append(_IS_LOCAL[row["label"].lower()])
    return documents, labels
