"""Hash tables and Bloom filters of strings that are read in place, so that opening one is free.

A look-up touches memory once or twice, where one in a trie touches it for nearly every letter.
Python's own `hash` differs between processes, so these use CRC-32.
"""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import accumulate
from typing import Any, Final, Generic, TypeVar
from zlib import crc32

from msgspec import msgpack

T = TypeVar("T")

_KEYS_PER_BYTE: Final = 0.7
#: Each member of a filter sets two bits of one byte, which the top of its hash chooses.
_BITS: Final = bytes(1 << (top & 7) | 1 << (top >> 3) for top in range(64))


def _slots_for(count: float) -> int:
    return 1 << int(count).bit_length()


def pack_filter(keys: Collection[str]) -> bytearray:
    """Return the Bloom filter of some keys."""
    slots = bytearray(_slots_for(len(keys) / _KEYS_PER_BYTE))
    for code in map(crc32, map(str.encode, keys)):
        slots[code % len(slots)] |= _BITS[code >> 26]
    return slots


def bloom_filter(slots: memoryview) -> Callable[[str], bool]:
    """Return a test that passes every key of a packed filter, and up to a tenth of the rest."""
    mask = len(slots) - 1

    def may_hold(key: str) -> bool:
        code = crc32(key.encode())
        return not _BITS[code >> 26] & ~slots[code & mask]

    return may_hold


def pack_table(entries: Mapping[str, Any], keys_per_slot: float = 2) -> bytes:
    """Return the count of slots, where each begins, and each one's entries as MessagePack."""
    count = _slots_for(len(entries) / keys_per_slot)
    slots: defaultdict[int, dict[str, Any]] = defaultdict(dict)
    for key in sorted(entries):
        slots[crc32(key.encode()) % count][key] = entries[key]
    packed = [msgpack.encode(slots[at]) if at in slots else b"" for at in range(count)]
    starts = accumulate(map(len, packed), initial=4 * (count + 2))
    return array("I", [count, *starts]).tobytes() + b"".join(packed)


class HashTable(Generic[T]):
    """A packed table. Each look-up makes its value anew."""

    def __init__(self, packed: memoryview, value_type: type[T]) -> None:
        count = packed[:4].cast("I")[0]
        self._packed = packed
        self._mask = count - 1
        self._starts = packed[4 : 4 * (count + 2)].cast("I")
        self._decode: Callable[[memoryview], dict[str, T]] = msgpack.Decoder(
            dict[str, value_type]  # type: ignore[valid-type]
        ).decode

    def get(self, key: str) -> T | None:
        slot = crc32(key.encode()) & self._mask
        start, end = self._starts[slot], self._starts[slot + 1]
        return self._decode(self._packed[start:end]).get(key) if start < end else None

    def items(self) -> Iterator[tuple[str, T]]:
        for start, end in zip(self._starts, self._starts[1:], strict=False):
            if start < end:
                yield from self._decode(self._packed[start:end]).items()
