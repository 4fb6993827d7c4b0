"""Answers as short strings, which cost little to send between processes, keep and compare."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import msgspec

from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import NO_ROW
from carmen2.location import EARTH, Facts, Handmade, Location, Resolution, assemble

_CACHED = 1 << 16


class Codes:
    """Get one with `gazetteer.derived(Codes)`. Any process with that gazetteer reads a code."""

    def __init__(self, gazetteer: Gazetteer) -> None:
        self._gazetteer = gazetteer
        self._known: dict[tuple[Any, ...], str] = {}
        self.answer = lru_cache(_CACHED)(self._answer)

    def code(self, answer: Resolution) -> str:
        """Return the string from which `answer` gives this answer back."""
        provisional, location = answer
        how = provisional, *location.provenance
        key = location.facts, how
        if (code := self._known.get(key)) is None:
            if len(self._known) == _CACHED:
                self._known.clear()
            code = msgspec.json.encode([self._packed(location), *how]).decode()
            self._known[key] = code
        return code

    def _answer(self, code: str) -> Resolution:
        packed, provisional, *how = msgspec.json.decode(code)
        return provisional, self._unpacked(packed).found_by(*how)

    def _packed(self, location: Location) -> Any:
        """An id stands for a place just as the gazetteer has it. Any other is spelled out."""
        if location.level is None:
            return None
        row = self._gazetteer.row_of(location.id)
        if row != NO_ROW and self._gazetteer.location(row) == location:
            return location.id
        return location.facts, self._packed(location.parent())

    def _unpacked(self, packed: Any) -> Location:
        if packed is None:
            return EARTH
        if isinstance(packed, int):
            return self._gazetteer.location(self._gazetteer.row_of(packed))
        facts, parent = packed
        return assemble(Facts(*facts), Handmade((), self._unpacked(parent)))
