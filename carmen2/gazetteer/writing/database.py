"""Entries -> the bytes of a database."""

from __future__ import annotations

import zlib
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress
from typing import Any

import marisa_trie
import msgspec
import numpy as np
from numpy.typing import NDArray

from carmen2.files import batched
from carmen2.files.spool import Spool
from carmen2.gazetteer import container
from carmen2.gazetteer.container import Bytes
from carmen2.gazetteer.entry import ABBREVIATION, CITY, COUNTRY, PRIMARY, TRANSLATED, Entry
from carmen2.gazetteer.layout import (
    KIND_BITS,
    KIND_MASK,
    NO_ROW,
    NO_SEAT,
    RECORD,
    ROWS_PER_BLOCK,
    as_columns,
)
from carmen2.gazetteer.normalise import normalise

_MAJOR_POPULATION = 50_000


def keys_of(entry: Entry) -> dict[str, int]:
    """Return each key of an entry with the strongest kind of name that gives it."""
    keys = {normalise(entry.name): PRIMARY}
    names = {(name.kind, name.text) for name in entry.names}
    if entry.code and (letters := entry.code.rpartition("-")[2]).isalpha():
        names.add((ABBREVIATION, letters))
    for kind, text in sorted(names):
        if text != entry.name:
            keys.setdefault(normalise(text), kind)
    keys.pop("", None)
    return keys


class NameIndexWriter:
    """Collects the keys of entries, which are numbered as they arrive."""

    def __init__(self) -> None:
        self._keys = Spool()
        self._postings = array("I")
        self._populations = array("I")

    def add(self, entries: Sequence[Entry]) -> None:
        keys = list(map(keys_of, entries))
        self._postings.extend(
            number << KIND_BITS | kind
            for number, kinds in enumerate(keys, len(self._populations))
            for kind in kinds.values()
        )
        self._populations.extend(entry.population for entry in entries)
        self._keys.extend(["\n".join(chain.from_iterable(keys)).encode()])

    def sections(self, arrivals: NDArray[Any]) -> dict[str, Bytes]:
        """Return the index, given the number that each row arrived with."""
        keys = marisa_trie.Trie(self._each_key())
        numbers = np.asarray(self._postings) >> KIND_BITS
        kinds = (np.asarray(self._postings) & KIND_MASK).astype(np.uint8)
        populations = np.asarray(self._populations)

        is_major = (kinds <= TRANSLATED) & (populations >= _MAJOR_POPULATION)[numbers]
        major_keys = marisa_trie.Trie(compress(self._each_key(), is_major.tobytes()))

        largest_first = np.argsort(-populations[arrivals].astype(np.int64), kind="stable")
        ranks = np.argsort(arrivals[largest_first]).astype(np.uint32)
        key_ids = np.fromiter(map(keys.key_id, self._each_key()), np.uint32, len(kinds))
        order = np.argsort(key_ids.astype(np.uint64) << 32 | ranks[numbers])
        rows = largest_first[ranks].astype(np.uint32)
        starts = np.concatenate([[0], np.cumsum(np.bincount(key_ids))])
        return {
            "keys": keys.tobytes(),
            "postings": (rows[numbers] << KIND_BITS | kinds)[order].astype("<u4").tobytes(),
            "posting_starts": starts.astype("<u4").tobytes(),
            "major_keys": major_keys.tobytes(),
        }

    def _each_key(self) -> Iterator[str]:
        return chain.from_iterable(piece.decode().split("\n") for piece in self._keys if piece)


_BATCH = 512
_LINEAGE = ("country", "state", "county")


def compile_database(
    entries: Iterable[Entry], metadata: Mapping[str, Any], *, index_cities: bool = True
) -> Iterator[Bytes]:
    """Return the pieces of a database file. Ids must be distinct and parents present.

    Entries may come in any order and are not held in memory. `metadata` is read after the
    last of them. Without `index_cities`, the first look-up of coordinates makes the index.
    """
    table, index = _Table(), NameIndexWriter()
    for batch in batched(entries, _BATCH):
        table.add(batch)
        index.add(batch)
    arrivals = np.argsort(table.ids)
    # The trie needs by far the most memory, so it is built while the rest is on disk.
    sections = index.sections(arrivals)
    sections |= table.sections(arrivals)
    zones, countries = sorted(table.zones), table.countries(arrivals)
    del table, index
    found = {
        "time_zones": zones,
        "countries": countries,
        "rows_digest": container.digest([sections["ids"], sections["records"]]),
        "digest": container.digest(sections.values()),
    }
    if index_cities:
        from carmen2.gazetteer.writing.city_index import build_sections

        sections |= build_sections(sections, countries)
    return container.pack({**metadata, **found}, sections)


class _Table:
    """The entries in the order of their arrival, until all are known and can be given rows."""

    def __init__(self) -> None:
        self.ids = array("i")
        self.zones = {"": 0}
        self._country_ids: dict[str, int] = {}
        # An entry's own id stands for none.
        self._parent_ids, self._whole_ids = array("i"), array("i")
        self._is_summed = bytearray()
        self._records, self._labels, self._names = Spool(), Spool(), Spool()

    def add(self, entries: Sequence[Entry]) -> None:
        self.ids.extend(e.id for e in entries)
        self._parent_ids.extend(e.id if e.parent_id is None else e.parent_id for e in entries)
        self._whole_ids.extend(e.id if e.part_of_id is None else e.part_of_id for e in entries)
        self._country_ids.update((e.code, e.id) for e in entries if e.level == COUNTRY and e.code)
        self._is_summed.extend(e.is_population_summed for e in entries)
        self._records.extend([b"".join(map(self._unlinked_record, entries))])
        self._labels.extend([f"{e.name}\t{e.code}\t{e.fips}".encode() for e in entries])
        self._names.extend([msgspec.json.encode(e.names) for e in entries])

    def countries(self, arrivals: NDArray[Any]) -> dict[str, int]:
        rows = np.searchsorted(np.asarray(self.ids)[arrivals], list(self._country_ids.values()))
        return dict(zip(self._country_ids, rows.tolist(), strict=True))

    def sections(self, arrivals: NDArray[Any]) -> dict[str, Bytes]:
        blocks = (
            zlib.compress(b"[%b]" % b",".join(names))
            for names in batched(self._names.reordered(arrivals.data), ROWS_PER_BLOCK)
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
            "summed": np.packbits(
                np.asarray(self._is_summed)[arrivals], bitorder="little"
            ).tobytes(),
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
