"""What a string says without words: flags, arrows, dates, coordinates and damaged letters."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress

from carmen2.gazetteer.normalise import normalise
from carmen2.posts.post import Point

_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}|\U0001f3f4[\U000e0061-\U000e007a]{5}")
_ARROWS = "→⇒⇨⇢⇾➔➙-➿⟶⟹⤑✈🛫🛬👉»▶▷►"
_ARROW = re.compile(f"[-=~>]>| > |[{_ARROWS}]")
_DIALLING_CODE = re.compile(r"\+ ?(?=\d{1,3}(?![\d.]))")

# A day and a month in either order, but not "24/7" or a fan's "4/5".
_DATE = re.compile(r"(?<![\d.,/])(?:[0-3]\d/[01]\d|[01]\d/[0-3]\d|[0-3]\d\.[01]\d)(?![\d°])")
_MISREAD = re.compile("[ÃÂÅÄ][\x80-\xbf\u0152-\u2122]").search
_LOST_LETTER = "\ufffd"
_WITH_LOST_LETTER = re.compile(f"\\w*{_LOST_LETTER}[\\w{_LOST_LETTER}]*")
_ACCENTED_LETTERS = "aeiouncs"

#: Tells whether the functions below, but for `typed_point`, may have anything to do.
has_any = re.compile(
    # A sign, or the start of a date. One set of first characters is sought faster than two.
    f"[0-9>+;ÃÂÅÄ{_LOST_LETTER}\U0001f1e6-\U0001f1ff\U0001f3f4{_ARROWS}](?:(?<![0-9])|[0-9][./][0-3])"
).search

_DEGREES = r"""
    (?P<{0}>[-−+]?\d{{1,3}}(?:[.,]\d+)?) \s?
    (?: [°º] \s? (?: (?P<{0}_minutes>\d{{1,2}}(?:\.\d+)?) ['′’] \s?
        (?: (?P<{0}_seconds>\d{{1,2}}(?:\.\d+)?) (?:["″”]|'') \s? )? )? )?
    (?P<{0}_side>[{1}]\b)?
"""
_PAIR = (
    rf"(?<![\w.:/-]) {_DEGREES.format('lat', 'NS')} [\s,;/]{{1,3}}"
    rf"{_DEGREES.format('lon', 'EW')} (?![\w.]*\d)"
)
# The whole string, or all after a label such as "ÜT:".
_PLAIN_PAIR = r"(?:[^\d:]{1,12}:)?[\s(\[]*-?\d+\.\d+, ?-?\d+\.\d+[\s)\]]*"
#: Tells whether `typed_point` may find anything: a digit before decimals or a degree sign.
may_hold_point = re.compile(r"[.,°º](?<=\d.)(?:(?<=[°º])|\d\d)").search


def flags(text: str) -> list[str]:
    """Return the distinct ISO codes of the flag emoji in `text`, such as "BR" or "GB-SCT"."""
    codes = []
    for flag in _FLAG.findall(text):
        if len(flag) == 2:
            codes.append("".join(chr(ord(letter) - 0x1F1E6 + ord("A")) for letter in flag))
        else:
            code = "".join(chr(ord(tag) - 0xE0000) for tag in flag[1:]).upper()
            codes.append(f"{code[:2]}-{code[2:]}")
    return list(dict.fromkeys(codes))


def spell_out(text: str) -> str:
    """Write as words the arrow of "A → B", and the sign that tells "+62" from an age."""
    return _DIALLING_CODE.sub(" plus", _ARROW.sub(", moved to ", text))


def is_tour(text: str) -> bool:
    """Whether a string lists dates, so that its towns are where concerts were."""
    return len(_DATE.findall(text)) > 1


def repaired(text: str, knows: Callable[[str], bool]) -> str:
    """Undo HTML's escapes and a wrong decoding. A lost letter is one that makes a known name."""
    if "&" in text:
        from html import unescape

        text = unescape(text)
    if _MISREAD(text):
        with suppress(UnicodeError):
            text = text.encode("cp1252").decode()

    def restored(word: re.Match[str]) -> str:
        guesses = (word[0].replace(_LOST_LETTER, letter) for letter in _ACCENTED_LETTERS)
        fallback = word[0].replace(_LOST_LETTER, "x")
        return next((guess for guess in guesses if knows(normalise(guess))), fallback)

    return _WITH_LOST_LETTER.sub(restored, text) if _LOST_LETTER in text else text


def typed_point(text: str) -> Point | None:
    """Return the latitude and longitude in a string such as "ÜT: -6.2146,106.8451"."""
    pair = may_hold_point(text) and re.search(_PAIR, text, re.VERBOSE)
    if not pair:
        return None
    # Two bare numbers with few decimals are more often dates, times or heights.
    is_marked = pair["lat_side"] and pair["lon_side"]
    decimals = min(len(pair[axis].replace(",", ".").partition(".")[2]) for axis in ("lat", "lon"))
    if not is_marked and decimals < (2 if re.fullmatch(_PLAIN_PAIR, text) else 3):
        return None
    return _degrees(pair, "lat"), _degrees(pair, "lon")


def _degrees(pair: re.Match[str], axis: str) -> float:
    written = pair[axis].replace(",", ".").replace("−", "-")
    minutes, seconds = (float(pair[f"{axis}_{part}"] or 0) for part in ("minutes", "seconds"))
    degrees = abs(float(written)) + minutes / 60 + seconds / 3600
    return -degrees if written[0] == "-" or pair[f"{axis}_side"] in ("S", "W") else degrees
