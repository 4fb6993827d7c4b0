"""Numbers the divisions that the map shows."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from carmen2.gazetteer.borders import Region
from carmen2.gazetteer.database import Database
from carmen2.gazetteer.layout import NO_ROW


class Regions:
    """The sea, the painted rows of a database and the divisions above them."""

    def __init__(self, database: Database, painted: Iterable[int]) -> None:
        self._database = database
        #: The database row of each region.
        self.rows = [NO_ROW, *sorted({above for row in painted for above in self.lineage(row)})]
        #: The region of each database row. The last element is that of `NO_ROW`.
        self.numbers = np.zeros(len(database) + 1, np.int64)
        self.numbers[self.rows] = np.arange(len(self.rows))

    def lineage(self, row: int) -> list[int]:
        """Return the rows of a division and those above it, largest first."""
        record = self._database.record(row)
        return [above for above in (record.country, record.state, record.county) if above != NO_ROW]

    def areas(self) -> NDArray[Any]:
        """Return the state of each region or, if it has none, its country."""
        records = map(self._database.record, self.rows[1:])
        rows = [record.country if record.state == NO_ROW else record.state for record in records]
        return self.numbers[[NO_ROW, *rows]]

    def described(self) -> list[Region]:
        return [Region(), *map(self._describe, self.rows[1:])]

    def _describe(self, row: int) -> Region:
        record = self._database.record(row)
        fields: list[Any] = []
        for above in (record.country, record.state, record.county):
            if above == NO_ROW:
                fields += [0, "", ""]
            else:
                name, code, fips = self._database.label(above)
                fields += [
                    self._database.ids[above],
                    fips if above == record.county else code,
                    name,
                ]
        return Region(*fields)
