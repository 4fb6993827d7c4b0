"""The sections of a database, as the writer and the reader agree on them.

Entries are rows, in the order of their ids. Numbers are little-endian.

ids             int32 per row
records         one `RECORD` per row
labels          "name<TAB>code<TAB>fips" per row; label_starts (uint32) says where each begins
names           zlib blocks of `ROWS_PER_BLOCK` rows' alternate names, as a JSON list of lists
                of [text, language, flags]; name_starts (uint32) says where each begins
keys            a marisa-trie of normalised names
postings        uint32 `row << KIND_BITS | kind`, by key and then largest place first;
                posting_starts (uint32) says where each key's begin
summed          a bit per row, lowest first: `Entry.is_population_summed`. Older files lack it
major_keys      a marisa-trie of the keys that are worth a search for misspellings
"""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING, Any, Final

from msgspec import Struct

if TYPE_CHECKING:
    from numpy.typing import NDArray

NO_ROW: Final = -1
NO_SEAT: Final = -1
KIND_BITS: Final = 3
KIND_MASK: Final = (1 << KIND_BITS) - 1
ROWS_PER_BLOCK: Final = 32


class Record(Struct, frozen=True, gc=False, array_like=True):
    """The numbers of one entry. A division is its own `country`, `state` or `county`."""

    latitude: float
    longitude: float
    population: int
    metro_population: int
    country: int
    state: int
    county: int
    part_of: int
    zone: int  # an index into the metadata's "time_zones"
    level: int
    seat_of: int
    is_district: bool
    borrowed_coordinates: bool

    @property
    def point(self) -> tuple[float, float]:
        return self.latitude, self.longitude


RECORD_CODES: Final = "ddIIiiiiHBb??"
RECORD: Final = struct.Struct(f"<{RECORD_CODES}2x")


def as_columns(records: bytes | bytearray | memoryview) -> NDArray[Any]:
    """View packed records as an array with the fields of `Record`."""
    import numpy as np

    formats = [f"<{code}" for code in RECORD_CODES]
    dtype = np.dtype(
        {"names": Record.__struct_fields__, "formats": formats, "itemsize": RECORD.size}
    )
    return np.frombuffer(records, dtype)
