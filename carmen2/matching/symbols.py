"""Flags, arrows and typed coordinates: what a string says without words."""

from __future__ import annotations

import re

from carmen2.posts.post import Point

_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}|\U0001f3f4[\U000e0061-\U000e007a]{5}")
_ARROWS = "→⇒⇨⇢⇾➔➙-➿⟶⟹⤑✈🛫🛬👉»▶▷►"
_ARROW = re.compile(f"[-=~>]>| > |[{_ARROWS}]")
_DIALLING_CODE = re.compile(r"\+ ?(?=\d{1,3}(?![\d.]))")

#: Tells whether `flags` and `spell_out` may have anything to do.
has_any = re.compile(f"[>+\U0001f1e6-\U0001f1ff\U0001f3f4{_ARROWS}]").search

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
_MAY_HOLD_POINT = re.compile(r"\d[.,]\d\d|\d[°º]").search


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


def typed_point(text: str) -> Point | None:
    """Return the latitude and longitude in a string such as "ÜT: -6.2146,106.8451"."""
    pair = _MAY_HOLD_POINT(text) and re.search(_PAIR, text, re.VERBOSE)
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
