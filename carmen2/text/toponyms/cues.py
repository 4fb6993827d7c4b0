"""Words that say how a writer stands to a place. They are listed in data/text/cues.tsv."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from carmen2.gazetteer.normalise import is_unspaced, normalise
from carmen2.matching import tables

_LONGEST_CUE = 5  # words
_PLACING = ("here", "greeting", "in", "perhaps_in", "site")


class Cues(NamedTuple):
    """The mark that each phrase gives, by where the phrase stands."""

    before: dict[str, str]
    after: dict[str, str]
    anywhere: dict[str, str]
    #: The phrases that a longer one in `before` ends with.
    endings: frozenset[str]
    #: The phrases of `anywhere` in scripts without spaces.
    unspaced: tuple[str, ...]
    #: The last words of the phrases that put someone at the name after them, and the like.
    placing: frozenset[str]

    def mark_before(self, keys: Sequence[str], index: int) -> str:
        """Return the mark of the longest phrase that ends before `keys[index]`."""
        mark = phrase = ""
        for key in reversed(keys[max(index - _LONGEST_CUE, 0) : index]):
            phrase = f"{key} {phrase}" if phrase else key
            mark = self.before.get(phrase, mark)
            if phrase not in self.endings:
                break
        return mark

    def mark_after(self, rest: str, is_run: bool) -> str:
        """Return the mark of a suffix, or of the longest phrase that begins an unspaced run."""
        if not is_run:
            return self.after.get(normalise(rest), "")
        beginnings = (rest[:length] for length in range(min(len(rest), 8), 0, -1))
        phrase = next(filter(self.after.__contains__, beginnings), "")
        mark = self.after.get(phrase, "")
        # "札幌駅なう": what follows the station is said of the town.
        return (mark == "site" and self.mark_after(rest[len(phrase) :], is_run)) or mark


@cache
def cues() -> Cues:
    marks: dict[str, dict[str, str]] = {"before": {}, "after": {}, "anywhere": {}}
    for position, mark, phrases in tables.rows("text/cues.tsv"):
        marks[position].update(dict.fromkeys(map(normalise, phrases.split("|")), mark))
    endings = frozenset(
        phrase.split(" ", cut)[-1]
        for phrase in marks["before"]
        for cut in range(1, phrase.count(" ") + 1)
    )
    unspaced = tuple(filter(is_unspaced, marks["anywhere"]))
    placing = frozenset(
        phrase.rpartition(" ")[2]
        for position in ("before", "after")
        for phrase, mark in marks[position].items()
        if mark in _PLACING
    )
    return Cues(marks["before"], marks["after"], marks["anywhere"], endings, unspaced, placing)
