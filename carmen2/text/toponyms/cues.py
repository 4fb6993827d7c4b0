"""Words that say how a writer stands to a place. They are listed in data/text/cues.tsv."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from carmen2.gazetteer.normalise import is_unspaced, normalise
from carmen2.matching import tables

_LONGEST_CUE = 5  # words
_LONGEST_UNSPACED_CUE = 8  # letters
_PLACING = ("here", "in", "greeting", "perhaps_in", "site")


class Cues:
    """The mark that each phrase gives, by where the phrase stands."""

    def __init__(self, rows: Iterable[Sequence[str]]) -> None:
        marks: dict[str, dict[str, str]] = defaultdict(dict)
        for position, mark, phrases in rows:
            marks[position].update(dict.fromkeys(map(normalise, phrases.split("|")), mark))
        self.before, self.after, self.anywhere = marks["before"], marks["after"], marks["anywhere"]
        self.inside, self.everyday_codes = marks["inside"], marks["code"]
        #: The phrases of `anywhere` in scripts without spaces.
        self.unspaced = list(filter(is_unspaced, self.anywhere))
        #: The last words of the phrases that put someone at the name after them.
        self.placing = {p.rpartition(" ")[2] for p, m in self.before.items() if m in _PLACING}
        following = [re.escape(p) for p, m in self.after.items() if m == "here" and is_unspaced(p)]
        #: Finds what may put someone at the name before it. An apostrophe may begin a suffix.
        self.may_follow = re.compile("|".join([*following, "['’][dtDT][aeAE]|में"])).search
        self._endings = {
            phrase.split(" ", cut)[-1]
            for phrase in self.before
            for cut in range(1, phrase.count(" ") + 1)
        }

    def mark_before(self, keys: Sequence[str], index: int) -> str:
        """Return the mark of the longest phrase that ends before `keys[index]`."""
        mark = phrase = ""
        for key in reversed(keys[max(index - _LONGEST_CUE, 0) : index]):
            phrase = f"{key} {phrase}" if phrase else key
            mark = self.before.get(phrase, mark)
            if phrase not in self._endings:
                break
        return mark

    def mark_after(self, rest: str, is_run: bool) -> str:
        """Return the mark of a suffix, or of the longest phrase that begins an unspaced run."""
        if not is_run:
            return self.after.get(normalise(rest), "")
        beginnings = (rest[:length] for length in range(_LONGEST_UNSPACED_CUE, 0, -1))
        phrase = next(filter(self.after.__contains__, beginnings), "")
        mark = self.after.get(phrase, "")
        # "札幌駅なう": what follows the station is said of the town.
        return (mark == "site" and self.mark_after(rest[len(phrase) :][:16], is_run)) or mark


@cache
def cues() -> Cues:
    return Cues(tables.rows("text/cues.tsv"))
