"""What an output form must offer, and the choice of one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, Protocol

from carmen2.batch.chunks import Batch, Chunk
from carmen2.location import Resolution

#: Each resolver's own answer for one post.
Evidence = dict[str, Resolution | None]

_TABLE_NAME = re.compile(r"(?i)\.(csv|tsv|parquet|pq)(\.\w+)?$")


class Form(Protocol):
    """A way to write posts with their answers. It is sent to the workers.

    A form that is not bytes also has ``writer(binary_file)``, which returns a context manager
    with ``write(piece)``.
    """

    @property
    def needs_details(self) -> bool:
        """Whether `Post.details` must be read."""

    @property
    def is_bytes(self) -> bool:
        """Whether the output is `head` and then the pieces, each compressed by its worker."""

    def head(self, first_chunk: Chunk) -> bytes:
        """Return what comes before the first piece."""

    def render(
        self,
        batch: Batch,
        answers: Sequence[Resolution | None],
        evidence: Sequence[Evidence] | None,
    ) -> Any:
        """Return the piece of output for one chunk."""


def choose_form(
    output_name: str, input_form: str, table_options: Any, resolvers: Sequence[str]
) -> Form:
    """Return JSON lines, unless the input, the output's name or the options call for a table.

    `resolvers` are those whose own answers are written too.
    """
    from carmen2.batch.json.splicing import JsonLines

    form = None
    if input_form != "json" or table_options is not None or _TABLE_NAME.search(output_name):
        from carmen2.batch.tables.seam import table_form

        form = table_form(output_name, input_form, table_options, resolvers)
    return form or JsonLines()
