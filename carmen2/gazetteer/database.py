"""A compiled database, read in place."""

from __future__ import annotations

import zlib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import marisa_trie
import msgspec

from carmen2.gazetteer.codes import LATEST_CENSUS
from carmen2.gazetteer.container import DATA_FOLDER, Container
from carmen2.gazetteer.entry import COUNTY, Entry, Name
from carmen2.gazetteer.layout import (
    KIND_BITS,
    KIND_MASK,
    NO_ROW,
    NO_SEAT,
    RECORD,
    ROWS_PER_BLOCK,
    Record,
    as_columns,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray

SHIPPED_DATABASE = DATA_FOLDER / "locations.c2db"
#: Kept apart from it, since git hosts object to files over 50 MB.
SHIPPED_CITY_INDEX = DATA_FOLDER / "city_index.c2db"


def parent_row(record: Record) -> int:
    """Return the row of the nearest division above an entry."""
    above = (record.country, record.state, record.county)[: record.level]
    return next((row for row in reversed(above) if row != NO_ROW), NO_ROW)


class Database:
    """The entries and name index of one file. It never changes, so threads may share it."""

    def __init__(self, container: Container, path: Path | None) -> None:
        #: None for the shipped database.
        self.path = path
        self.container = container
        self.metadata = container.metadata
        self.format_version = container.format_version
        #: The year whose US counties the entries lie in.
        self.census: int = self.metadata.get("census_vintage", LATEST_CENSUS)
        #: The ids of a location file of Carmen's may be its own.
        self.has_geonames_ids = not self.metadata.get("carmen_file")
        self.sections = sections = container.sections
        self.ids = sections["ids"].cast("i")
        self.time_zones: list[str] = self.metadata["time_zones"]
        #: The row of each country, by ISO code.
        self.countries: dict[str, int] = self.metadata["countries"]
        self.keys = marisa_trie.Trie().map(sections["keys"])
        self.major_keys = marisa_trie.Trie().map(sections["major_keys"])
        self._records = sections["records"]
        self._labels = sections["labels"]
        self._label_starts = sections["label_starts"].cast("I")
        self._postings = sections["postings"].cast("I")
        self._posting_starts = sections["posting_starts"].cast("I")
        self._name_block = lru_cache(maxsize=64)(self._read_name_block)

    def __len__(self) -> int:
        return len(self.ids)

    def row_of(self, location_id: int) -> int:
        """Return the row with this id, or `NO_ROW`."""
        row = bisect_left(self.ids, location_id)
        return row if row < len(self.ids) and self.ids[row] == location_id else NO_ROW

    def record(self, row: int) -> Record:
        return Record(*RECORD.unpack_from(self._records, row * RECORD.size))

    def columns(self) -> NDArray[Any]:
        """Return all records as a read-only array with the fields of `Record`."""
        return as_columns(self._records)

    def label(self, row: int) -> list[str]:
        """Return an entry's name, ISO code and FIPS code."""
        starts = self._label_starts
        return str(self._labels[starts[row] : starts[row + 1]], "utf-8").rsplit("\t", 2)

    def is_population_summed(self, row: int) -> bool:
        """Whether a division's population is only the sum of its cities."""
        if "summed" in self.sections:
            return bool(self.sections["summed"][row >> 3] >> (row & 7) & 1)
        # Older files list the states and US counties, and say nothing of other counties.
        if self.record(row).level == COUNTY and not self.label(row)[2]:
            return True
        return self.ids[row] in self.metadata.get("summed_populations", ())

    def names(self, row: int) -> tuple[Name, ...]:
        """Return an entry's alternate names."""
        block, index = divmod(row, ROWS_PER_BLOCK)
        return tuple(map(Name._make, msgspec.json.decode(self._name_block(block)[index])))

    def postings(self, key: str) -> Sequence[int]:
        """Return `row << KIND_BITS | kind` for each entry with this key, largest first."""
        index = self.keys.get(key)
        if index is None:
            return ()
        return self._postings[self._posting_starts[index] : self._posting_starts[index + 1]]

    def bearers(self, key: str) -> list[tuple[int, Record, int]]:
        """Return the row, record and kind of name of each entry with this key, largest first."""
        unpack, records, size = RECORD.unpack_from, self._records, RECORD.size
        return [
            (row := posting >> KIND_BITS, Record(*unpack(records, row * size)), posting & KIND_MASK)
            for posting in self.postings(key)
        ]

    def entries(self) -> Iterator[Entry]:
        """Yield every entry as it was given to the writer."""
        for row, location_id in enumerate(self.ids):
            record = self.record(row)
            name, code, fips = self.label(row)
            yield Entry(
                id=location_id,
                level=record.level,
                name=name,
                parent_id=self._id_of(parent_row(record)),
                latitude=record.latitude,
                longitude=record.longitude,
                population=record.population,
                code=code,
                fips=fips,
                time_zone=self.time_zones[record.zone],
                metro_population=record.metro_population,
                part_of_id=self._id_of(record.part_of),
                is_district=record.is_district,
                seat_of=None if record.seat_of == NO_SEAT else record.seat_of,
                borrowed_coordinates=record.borrowed_coordinates,
                names=self.names(row),
                is_population_summed=self.is_population_summed(row),
            )

    def _id_of(self, row: int) -> int | None:
        return None if row == NO_ROW else self.ids[row]

    def _read_name_block(self, block: int) -> list[msgspec.Raw]:
        """Rows stay encoded until they are asked for, since a country has hundreds of names."""
        starts = self.sections["name_starts"].cast("I")
        packed = self.sections["names"][starts[block] : starts[block + 1]]
        return msgspec.json.decode(zlib.decompress(packed), type=list[msgspec.Raw])


@cache
def shipped_database() -> Database:
    container = Container.open(SHIPPED_DATABASE)
    if SHIPPED_CITY_INDEX.exists():
        index = Container.open(SHIPPED_CITY_INDEX)
        if index.metadata["rows_digest"] == container.metadata.get("rows_digest"):
            container.sections |= index.sections
    return Database(container, None)
