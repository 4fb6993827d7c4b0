"""Entries -> the bytes of a database."""

from __future__ import annotations

import hashlib
import zlib
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from carmen2.gazetteer import container
from carmen2.gazetteer.container import Bytes
from carmen2.gazetteer.entry import CITY, COUNTRY, Entry
from carmen2.gazetteer.layout import NO_ROW, NO_SEAT, RECORD, ROWS_PER_BLOCK, as_columns
from carmen2.gazetteer.name_index import NameIndexWriter
from carmen2.gazetteer.spool import Spool

T = TypeVar("T")

_BATCH = 512
_LINEAGE = ("country", "state", "county")


def compile_database(
    entries: Iterable[Entry], metadata: Mapping[str, Any], *, index_cities: bool = True
) -> Iterator[Bytes]:
    """Return the pieces of a database file. Ids must be distinct and parents present.

    Entries may come in any order and are not held in memory. `metadata` is read after the
    last of them. Without `index_cities`, the first look-up of coordinates makes the index.
    """
    with ExitStack() as cleanup:
        table, index = _Table(cleanup), NameIndexWriter(cleanup)
        for batch in _batched(entries, _BATCH):
            table.add(batch)
            index.add(batch)
        arrivals = np.argsort(table.ids)
        # The trie needs by far the most memory, so it is built while the rest is on disk.
        sections = index.sections(arrivals)
        sections |= table.sections(arrivals)
        zones, countries = sorted(table.zones), table.countries(arrivals)
    del table, index
    if index_cities:
        from carmen2.gazetteer.city_writer import build_sections

        sections |= build_sections(sections, countries)
    digest = hashlib.sha256(sections["ids"])
    digest.update(sections["records"])
    found = {"time_zones": zones, "countries": countries, "rows_digest": digest.hexdigest()}
    return container.pack({**metadata, **found}, sections)


def _batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])


class _Table:
    """The entries in the order of their arrival, until all are known and can be given rows."""

    def __init__(self, cleanup: ExitStack) -> None:
        self.ids = array("i")
        self.zones = {"": 0}
        self._country_ids: dict[str, int] = {}
        # An entry's own id stands for none.
        self._parent_ids, self._whole_ids = array("i"), array("i")
        self._records, self._labels, self._names = Spool(cleanup), Spool(cleanup), Spool(cleanup)

    def add(self, entries: Sequence[Entry]) -> None:
        self.ids.extend(e.id for e in entries)
        self._parent_ids.extend(e.id if e.parent_id is None else e.parent_id for e in entries)
        self._whole_ids.extend(e.id if e.part_of_id is None else e.part_of_id for e in entries)
        self._country_ids.update((e.code, e.id) for e in entries if e.level == COUNTRY and e.code)
        self._records.extend([b"".join(map(self._unlinked_record, entries))])
        self._labels.extend([f"{e.name}\t{e.code}\t{e.fips}".encode() for e in entries])
        self._names.extend([msgspec.json.encode(e.names) for e in entries])

    def countries(self, arrivals: NDArray[Any]) -> dict[str, int]:
        rows = np.searchsorted(np.asarray(self.ids)[arrivals], list(self._country_ids.values()))
        return dict(zip(self._country_ids, rows.tolist(), strict=True))

    def sections(self, arrivals: NDArray[Any]) -> dict[str, Bytes]:
        blocks = (
            zlib.compress(b"[%b]" % b",".join(names))
            for names in _batched(self._names.reordered(arrivals.data), ROWS_PER_BLOCK)
        )
        names, name_starts = _joined(blocks)
        labels, label_starts = _joined(self._labels.reordered(arrivals.data))
        ids = np.asarray(self.ids)[arrivals]
        return {
            "ids": ids.astype("<i4").tobytes(),
            "records": self._linked_records(ids, arrivals),
            "labels": labels,
            "label_starts": label_starts,
            "names": names,
            "name_starts": name_starts,
        }

    def _unlinked_record(self, entry: Entry) -> bytes:
        return RECORD.pack(
            entry.latitude,
            entry.longitude,
            entry.population,
            entry.metro_population,
            NO_ROW,
            NO_ROW,
            NO_ROW,
            NO_ROW,
            self.zones.setdefault(entry.time_zone, len(self.zones)),
            entry.level,
            NO_SEAT if entry.seat_of is None else entry.seat_of,
            entry.is_district,
            entry.borrowed_coordinates,
        )

    def _linked_records(self, ids: NDArray[Any], arrivals: NDArray[Any]) -> Bytes:
        # Moved as plain bytes: a copy by field would leave the padding to chance.
        packed = np.frombuffer(self._records.whole(), f"V{RECORD.size}")[arrivals].view(np.uint8)
        records = as_columns(packed.data)
        records["zone"] = np.argsort(np.argsort(list(self.zones)))[records["zone"]]

        own = np.arange(len(ids))
        parents = _rows_of(np.asarray(self._parent_ids)[arrivals], ids)
        wholes = _rows_of(np.asarray(self._whole_ids)[arrivals], ids)
        records["part_of"] = np.where(wholes == own, NO_ROW, wholes)
        ancestors = own
        for _ in range(CITY + 1):
            levels = records["level"][ancestors]
            for level, field in enumerate(_LINEAGE):
                np.copyto(records[field], ancestors, where=levels == level)
            ancestors = parents[ancestors]
        return memoryview(packed.data)


def _rows_of(wanted: NDArray[Any], ids: NDArray[Any]) -> NDArray[Any]:
    rows = np.searchsorted(ids, wanted).clip(max=len(ids) - 1)
    if (ids[1:] == ids[:-1]).any() or (ids[rows] != wanted).any():
        raise ValueError("entries must have distinct ids, and refer only to each other")
    return rows


def _joined(pieces: Iterable[bytes]) -> tuple[bytearray, bytes]:
    """Return the pieces end to end, and where each starts."""
    whole, starts = bytearray(), array("I", [0])
    for piece in pieces:
        whole += piece
        starts.append(len(whole))
    return whole, starts.tobytes()
