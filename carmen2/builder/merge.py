"""Adds a location file of Carmen's to a database, as the paper's combined variant does."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import count

from carmen2.gazetteer.database import Database, parent_row
from carmen2.gazetteer.entry import Entry, Name
from carmen2.gazetteer.layout import NO_ROW
from carmen2.gazetteer.twins import find_twins


def merge(
    database: Database, extra: Sequence[Entry], countries: Collection[str]
) -> Iterator[Entry]:
    """Yield a database's entries with the names of their twins in `extra`, then the other extras.

    If `countries` is not empty, extras in any other country are left out.
    """
    twins = find_twins(extra, database)
    aliases = defaultdict(set)
    for entry in extra:
        if entry.id in twins:
            aliases[twins[entry.id]].update([entry.name, *(name.text for name in entry.names)])
    for row, entry in enumerate(database.entries()):
        if row in aliases:
            new = aliases[row] - {entry.name, *(name.text for name in entry.names)}
            entry = entry._replace(names=(*entry.names, *map(Name, sorted(new))))
        yield entry
    yield from _without_twins(database, extra, twins, countries)


def _without_twins(
    database: Database, extra: Sequence[Entry], twins: dict[int, int], countries: Collection[str]
) -> Iterator[Entry]:
    spare_ids = count(min(-1, *(entry.id for entry in extra)) - 1, -1)
    new_ids: dict[int | None, int | None] = {None: None}
    for entry in sorted(extra, key=lambda entry: entry.level):
        if entry.id in twins:
            continue
        if entry.parent_id in twins:
            row = twins[entry.parent_id]
            # The twin of a state may be a county.
            while database.record(row).level >= entry.level:
                row = parent_row(database.record(row))
            parent_id: int | None = database.ids[row]
        elif entry.parent_id in new_ids:
            parent_id = new_ids[entry.parent_id]
        else:
            continue
        if parent_id is None and countries and entry.code not in countries:
            continue
        new_id = entry.id if database.row_of(entry.id) == NO_ROW else next(spare_ids)
        new_ids[entry.id] = new_id
        yield entry._replace(id=new_id, parent_id=parent_id)
