"""Which columns an output table has, and their cells, whatever its format."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple, cast

import msgspec

from carmen2.batch.chunks import Batch, Chunk
from carmen2.batch.forms import Evidence
from carmen2.batch.tables.batch import TableBatch, TableChunk
from carmen2.batch.tables.result_columns import PREFIX, place_among, result_columns
from carmen2.errors import InputError
from carmen2.location import RECORD_FIELDS, Resolution

#: The columns that stand for a tweet, and where a post has them.
_TWEET_COLUMNS = {
    "id": attrgetter("details.id"),
    "user_id": attrgetter("details.user_id"),
    "created_at": attrgetter("details.created_at"),
    "lang": attrgetter("lang"),
}
_ID_COLUMNS = ["id", "user_id"]
#: What an export of ids keeps of a location: nothing finer than a state, and no names.
SHARED_FIELDS = ("countrycode", "statecode", "state_fips", "country_id", "state_id")
_NO_ANSWER = dict.fromkeys(RECORD_FIELDS)

#: Writes any cell as JSON.
as_json = msgspec.json.Encoder(enc_hook=str).encode


class Selection(NamedTuple):
    """What an output shows."""

    is_table_input: bool
    ids_only: bool = False
    resolvers: tuple[str, ...] = ()  # whose own answers stand beside the final one

    @property
    def needs_details(self) -> bool:
        return self.ids_only or not self.is_table_input

    def sheet(self, source: Chunk | Batch) -> Sheet:
        """Lay out the output for a piece of an input table, or of tweets."""
        layout = source.layout if isinstance(source, TableChunk | TableBatch) else None
        if self.ids_only:
            if layout and not (layout.whole_tweets or layout.roles.keys() & _ID_COLUMNS):
                raise InputError("there is no id column to export; name it with --column id=NAME")
            added = {PREFIX + field: RECORD_FIELDS[field] for field in SHARED_FIELDS}
            return Sheet(None, _ID_COLUMNS, added, SHARED_FIELDS, ())
        kept, prefix, names = None, PREFIX, list(_TWEET_COLUMNS)
        if layout:
            kept, prefix = place_among(layout.names)
            names = [layout.names[at] for at in kept]
        added = result_columns(prefix, self.resolvers)
        return Sheet(kept, names, added, tuple(RECORD_FIELDS), self.resolvers)


class Sheet(NamedTuple):
    """The columns of an output: the input's own, and then those that we add."""

    kept: list[int] | None  # the positions of the input's columns, unless tweets are flattened
    own_names: list[str]
    added: dict[str, type]
    fields: tuple[str, ...]
    resolvers: tuple[str, ...]

    def own_columns(self, batch: Batch) -> list[Sequence[Any]]:
        """Return the cells of the input's own columns."""
        if self.kept is not None:
            return list(map(cast(TableBatch, batch).rows.column, self.kept))
        getters = (_TWEET_COLUMNS[name] for name in self.own_names)
        return [[cell or None for cell in map(get, batch.posts)] for get in getters]

    def answer_lists(
        self, answers: Sequence[Resolution | None], evidence: Sequence[Evidence] | None
    ) -> list[Sequence[Resolution | None]]:
        """Return the answers behind each group of added columns."""
        return [answers, *([each[name] for each in evidence or ()] for name in self.resolvers)]

    def added_columns(
        self, answers: Sequence[Resolution | None], evidence: Sequence[Evidence] | None
    ) -> list[Sequence[Any]]:
        """Return the cells of the added columns."""
        groups = self.answer_lists(answers, evidence)
        return [column for group in groups for column in answer_columns(group, self.fields)]


def answer_cells(answer: Resolution | None, fields: Sequence[str]) -> tuple[Any, ...]:
    """Return some fields of an answer; of no answer, they are all None."""
    record = answer[1].to_record(answer[0]) if answer else _NO_ANSWER
    cells: tuple[Any, ...] = itemgetter(*fields)(record)
    return cells


def answer_columns(
    answers: Iterable[Resolution | None], fields: Sequence[str]
) -> list[Sequence[Any]]:
    """Return one column for each field."""
    records = [answer[1].to_record(answer[0]) if answer else _NO_ANSWER for answer in answers]
    return list(zip(*map(itemgetter(*fields), records), strict=True)) or [()] * len(fields)


def check_distinct(names: Sequence[str], format_name: str) -> None:
    """Refuse to write two columns of one name where one would hide the other."""
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}, which {format_name} cannot hold")
