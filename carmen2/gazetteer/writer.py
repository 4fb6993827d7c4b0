"""Entries -> the bytes of a database."""

from __future__ import annotations

import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

import marisa_trie
import msgspec

from carmen2.gazetteer import container
from carmen2.gazetteer.entry import ABBREVIATION, CITY, COUNTRY, PRIMARY, TRANSLATED, Entry
from carmen2.gazetteer.layout import KIND_BITS, NO_ROW, NO_SEAT, RECORD, ROWS_PER_BLOCK
from carmen2.gazetteer.normalise import normalise

_MAJOR_POPULATION = 50_000


def compile_database(
    entries: Iterable[Entry], metadata: Mapping[str, Any]
) -> Iterator[container.Bytes]:
    """Yield the pieces of a database file. Ids must be distinct and parents present."""
    rows = sorted(entries, key=lambda entry: entry.id)
    zones = sorted({"", *(entry.time_zone for entry in rows)})
    countries = {e.code: row for row, e in enumerate(rows) if e.level == COUNTRY and e.code}
    labels = [f"{entry.name}\t{entry.code}\t{entry.fips}".encode() for entry in rows]
    blocks = [
        zlib.compress(msgspec.json.encode([e.names for e in rows[row : row + ROWS_PER_BLOCK]]))
        for row in range(0, len(rows), ROWS_PER_BLOCK)
    ]
    sections = {
        "ids": array("i", (entry.id for entry in rows)).tobytes(),
        "records": b"".join(_records(rows, zones)),
        "labels": b"".join(labels),
        "label_starts": _starts(map(len, labels)),
        "names": b"".join(blocks),
        "name_starts": _starts(map(len, blocks)),
        **_name_index(rows),
    }
    return container.pack({**metadata, "time_zones": zones, "countries": countries}, sections)


def _starts(lengths: Iterable[int]) -> bytes:
    return array("I", accumulate(lengths, initial=0)).tobytes()


def _records(rows: Sequence[Entry], zones: Sequence[str]) -> Iterator[bytes]:
    row_of = {entry.id: row for row, entry in enumerate(rows)}
    zone_index = {zone: index for index, zone in enumerate(zones)}
    for entry in rows:
        lineage = [NO_ROW] * (CITY + 1)
        place_id: int | None = entry.id
        while place_id is not None:
            row = row_of[place_id]
            lineage[rows[row].level] = row
            place_id = rows[row].parent_id
        yield RECORD.pack(
            entry.latitude,
            entry.longitude,
            entry.population,
            entry.metro_population,
            *lineage[:CITY],
            NO_ROW if entry.part_of_id is None else row_of[entry.part_of_id],
            zone_index[entry.time_zone],
            entry.level,
            NO_SEAT if entry.seat_of is None else entry.seat_of,
            entry.is_district,
            entry.borrowed_coordinates,
        )


def _keys_of(entry: Entry) -> dict[str, int]:
    """Return each key of an entry with the strongest kind of name that gives it."""
    names = [(PRIMARY, entry.name), *((name.kind, name.text) for name in entry.names)]
    code = entry.code.rpartition("-")[2]
    if code.isalpha():
        names.append((ABBREVIATION, code))
    keys = {normalise(text): kind for kind, text in sorted(names, reverse=True)}
    keys.pop("", None)
    return keys


def _name_index(rows: Sequence[Entry]) -> dict[str, bytes]:
    postings: defaultdict[str, list[int]] = defaultdict(list)
    major = set()
    for row in sorted(range(len(rows)), key=lambda row: -rows[row].population):
        entry = rows[row]
        for key, kind in _keys_of(entry).items():
            postings[key].append(row << KIND_BITS | kind)
            if kind <= TRANSLATED and entry.population >= _MAJOR_POPULATION:
                major.add(key)
    keys = marisa_trie.Trie(postings)
    in_order = [postings[keys.restore_key(index)] for index in range(len(keys))]
    return {
        "keys": keys.tobytes(),
        "postings": array("I", (posting for each in in_order for posting in each)).tobytes(),
        "posting_starts": _starts(map(len, in_order)),
        "major_keys": marisa_trie.Trie(sorted(major)).tobytes(),
    }
