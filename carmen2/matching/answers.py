"""The matcher's decisions for the names and addresses that users write most, stored in advance.

Only those are stored that no hint and no letter case can change.
"""

from __future__ import annotations

from array import array
from collections.abc import Mapping
from typing import Final

import marisa_trie

from carmen2.gazetteer.container import Bytes
from carmen2.gazetteer.hashing import bloom_filter, pack_filter
from carmen2.matching.terms import PROFILE_LIMIT, Decision

# A decision takes 32 bits: the row, the confidence in thousandths, and whether it is a metro area.
_ROW_SHIFT: Final = 11
_THOUSANDTHS: Final = 1023


def answer_key(text: str) -> str:
    """Return what is left of a string without its letter case and the marks that say nothing."""
    return text.strip(" .!\u3000").lower().replace(", ", ",")


def pack_answers(answers: Mapping[str, Decision]) -> dict[str, Bytes]:
    """Return the sections that hold decisions by their `answer_key`."""
    keys, packed = marisa_trie.Trie(answers), array("I", bytes(4 * len(answers)))
    for key, each in answers.items():
        thousandths = round(each.confidence * 1000)
        packed[keys[key]] = each.row << _ROW_SHIFT | thousandths << 1 | each.is_metro
    return {
        "answered": keys.tobytes(),
        "answered_filter": pack_filter(answers),
        "answers": packed.tobytes(),
    }


class Answers:
    """The stored decisions that reach a confidence."""

    def __init__(self, sections: Mapping[str, memoryview], threshold: float) -> None:
        self.keys = marisa_trie.Trie().map(sections["answered"])
        self._may_hold = bloom_filter(sections["answered_filter"])
        self._packed = sections["answers"].cast("I")
        self._threshold = threshold

    def get(self, text: str) -> Decision | None:
        key = answer_key(text)
        try:
            if not self._may_hold(key) or (number := self.keys.get(key)) is None:
                return None
        except UnicodeEncodeError:  # half of an emoji
            return None
        packed = self._packed[number]
        confidence = (packed >> 1 & _THOUSANDTHS) / 1000
        if confidence < self._threshold or len(text) == PROFILE_LIMIT:  # it may have been cut
            return None
        return Decision(packed >> _ROW_SHIFT, confidence, False, bool(packed & 1))
