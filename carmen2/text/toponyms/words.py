"""Cuts a text into words, and lists the cues among them that say how a writer stands to a place."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, chain, pairwise

from carmen2.gazetteer.normalise import UNSPACED, is_unspaced, join_words, normalise
from carmen2.matching import tables

# \w leaves out combining accents and the vowel signs of Indic scripts.
_LETTERS = rf"(?:[^\W_{UNSPACED}]+|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0966-\u0dff]+)+"
# "U.S.", "U.S" and the word "&".
_INITIALS = r"&(?<= &)(?= )|(?:[A-Za-z]\.){2,}(?:[A-Z]\b)?|[A-Z]\.[A-Z]\b"
# The commonest case comes first only for speed.
_split = re.compile(
    rf"(?! )([A-Za-z]+(?= )|https?://\S+|@\w+|{_INITIALS}"
    rf"|#?{_LETTERS}(?:['’]{_LETTERS})*|#?[{UNSPACED}]+)"
).split
_split_ascii = re.compile(
    rf"(?! )(https?://\S+|@\w+|{_INITIALS}|#?[A-Za-z0-9]+(?:'[A-Za-z0-9]+)*)"
).split

_is_folded = re.compile("[\u3041-\u3096\u30a1-\u30f4\u30fc\u4e00-\u9fa5]+").fullmatch

_CACHED_WORDS = 1 << 17

# The shapes of words. Links and handles have an empty key.
LINK, HANDLE, NUMBER, HASHTAG = "link", "handle", "number", "hashtag"
LOWER, TITLE, UPPER, CASELESS = "lower", "title", "upper", "caseless"
RUN = "run"  # of letters in a script without spaces


def _shape(written: str, key: str) -> str:
    if written[0] == "#":
        return RUN if is_unspaced(key) else HASHTAG
    if written.islower() or written == "&":
        return LOWER
    if written.isupper():
        return UPPER if len(key) > 1 else TITLE
    if written.lower() != written:
        return TITLE
    return NUMBER if key.isdigit() else RUN if is_unspaced(key) else CASELESS


class _Words(dict[str, tuple[str, str]]):
    """The key and shape of each word as written. A plain dict is twice as fast as `lru_cache`."""

    def __missing__(self, written: str) -> tuple[str, str]:
        if written[0] == "@":
            return "", HANDLE
        if "://" in written:
            return "", LINK
        if len(self) >= _CACHED_WORDS:
            self.clear()
        bare = written.lstrip("#")
        # Most words have nothing to fold, and most runs of Han and kana are seen only once.
        is_plain = (bare.isascii() and bare.isalnum()) or _is_folded(bare)
        key = join_words([bare]) if is_plain else normalise(bare)
        word = self[written] = key, _shape(written, key)
        return word


_word = _Words().__getitem__


def key_of(written: str) -> str:
    """Return the key of one word or hashtag."""
    return _word(written)[0]


class Text:
    """The words of a text. `gaps[i]` comes before word i, and the last gap ends the text."""

    __slots__ = (
        "_offsets",
        "_pieces",
        "gaps",
        "keys",
        "may_inflect",
        "shapes",
        "string",
        "written",
    )

    def __init__(self, string: str, spans: Sequence[tuple[int, int]] | None = None) -> None:
        """With `spans`, in order and apart, those are the only words."""
        self.string = string
        if spans is None:
            pieces = (_split_ascii if string.isascii() else _split)(string)
        else:
            edges = [0, *chain.from_iterable(spans), len(string)]
            pieces = [string[start:end] for start, end in pairwise(edges)]
        self._pieces = pieces
        #: Whether a name in it may carry an ending.
        self.may_inflect = "'" in string or "’" in string or "в " in string or "В " in string
        self._offsets: Sequence[int] = ()
        self.gaps: list[str] = pieces[::2]
        self.written: list[str] = pieces[1::2]
        self.keys: tuple[str, ...]
        self.shapes: tuple[str, ...]
        words = zip(*map(_word, self.written), strict=True)
        self.keys, self.shapes = words if self.written else ((), ())

    def offset(self, index: int) -> int:
        """Return where a word starts in the string."""
        if not self._offsets:
            self._offsets = list(accumulate(map(len, self._pieces)))
        return self._offsets[2 * index]


_LONGEST_CUE = 5  # words
_LONGEST_UNSPACED_CUE = 8  # letters
_PLACING = ("here", "in", "greeting", "perhaps_in", "site")


class Cues:
    """The mark that each phrase gives, by where the phrase stands."""

    def __init__(self, rows: Iterable[Sequence[str]]) -> None:
        marks: dict[str, dict[str, str]] = defaultdict(dict)
        #: The last words of the phrases that put someone at the next name, as people write them.
        self.written_placing: set[str] = set()
        for position, mark, phrases in rows:
            if position == "before" and mark in _PLACING:
                for word in (phrase.rpartition(" ")[2] for phrase in phrases.split("|")):
                    self.written_placing.update((word, normalise(word), word.title(), word.upper()))
            marks[position].update(dict.fromkeys(map(normalise, phrases.split("|")), mark))
        self.before, self.after, self.anywhere = marks["before"], marks["after"], marks["anywhere"]
        self.inside, self.everyday_codes = marks["inside"], marks["code"]
        #: Words that make a name a street's or a site's, and words of local news.
        self.features, self.local = marks["feature"], marks["local"].keys()
        self.clubs = marks["club"]
        #: The phrases of `anywhere` in scripts without spaces.
        self.unspaced = list(filter(is_unspaced, self.anywhere))
        #: The keys of the same words.
        self.placing = {p.rpartition(" ")[2] for p, m in self.before.items() if m in _PLACING}
        following = [re.escape(p) for p, m in self.after.items() if m == "here" and is_unspaced(p)]
        #: Find what may put someone at the name before it, such as "なう" and "'dayım".
        self.may_follow = re.compile("|".join([*following, "’[dtDT][aeAE]|में"])).search
        self.may_have_suffix = re.compile("'[dtDT][aeAE]").search
        self.vacancies = [word for word, mark in self.anywhere.items() if mark == "vacancy"]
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

    def mark_ending(self, run: str) -> str:
        """Return the mark of the longest phrase that ends an unspaced run."""
        endings = (run[-length:] for length in range(_LONGEST_UNSPACED_CUE, 0, -1))
        return next(filter(None, map(self.before.get, endings)), "")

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
def cues(table: str = "text/cues.tsv") -> Cues:
    return Cues(tables.rows(table))
