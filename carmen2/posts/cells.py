"""Typed values out of a table's cells, which hold text in a CSV file and anything in a frame."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from carmen2.posts import values
from carmen2.posts.post import Box
from carmen2.posts.values import DECIMAL, number

LAT_FIRST, LON_FIRST = "lat,lon", "lon,lat"

_NUMBER = re.compile(DECIMAL)
_PAIR = re.compile(
    rf"(?:POINT ?|loc: ?|c|')?[\[(]*\s*'?({DECIMAL})'?[,;|\s]+'?({DECIMAL})'?\s*[\])]*"
)
# 48,86; 2,35 and 48°51′N 2°21′E
_TYPED_PAIR = re.compile(r"(.+?[NS])[,; ]+(.+[EW])|([^;]+);([^;]+)|(\S+,\d+),? (\S+,\d+)")
# R's "NA NA" and "c(NA, NA)", and Python's "[nan, nan]".
_NULL_LIST = re.compile(r"(?i)(?:loc:|c\(|na|nan|none|null|[\s,|\[\]()])*")
_OBJECT = re.compile(r"\{|(?:Place|Coordinates|User)\(")
_BYTE_ESCAPE = re.compile(rb"\\(?:x([0-9a-f]{2})|(.))")
_R_ESCAPE = re.compile(r"<U\+((?!(?:0000)?D[89A-F])(?:000[0-9A-F])?[0-9A-F]{4})>")
_LONGEST_GEOMETRY = 1000
_LONGEST_OBJECT = 1 << 16
_SPREADSHEET_DIGITS = 15


def is_missing(cell: Any) -> bool:
    """Tell the ways in which a missing number, list or object is written."""
    if isinstance(cell, str) and len(cell) < 80 and _NULL_LIST.fullmatch(cell):
        return True
    return values.is_missing(cell)


def word(cell: Any) -> str:
    """Return a code or a keyword."""
    return cell.strip() if isinstance(cell, str) else ""


def words(column: Sequence[Any]) -> list[str]:
    """Return the `word` of each cell."""
    try:
        return list(map(str.strip, column))
    except TypeError:
        return list(map(word, column))


def prose(cell: Any) -> str:
    """Return what a user wrote, as it was before Python or R printed it."""
    if not isinstance(cell, str) or cell in ("", "nan", "NaN"):  # Nan is a town in Thailand
        return ""
    if cell[0] == "b" and cell.startswith(("b'", 'b"')) and len(cell) > 2 and cell[-1] == cell[1]:
        return _BYTE_ESCAPE.sub(_byte, cell[2:-1].encode(errors="replace")).decode(errors="replace")
    if "<U+" in cell:  # R on Windows
        return _R_ESCAPE.sub(lambda code: chr(int(code[1], 16)), cell)
    return cell


def _byte(escape: re.Match[bytes]) -> bytes:
    if escape[1]:
        return bytes.fromhex(escape[1].decode())
    return {b"n": b"\n", b"r": b"\r", b"t": b"\t"}.get(escape[2], escape[2])


def twarc_prose(cell: Any) -> str:
    """twarc-csv escapes the line breaks in a text, or makes it a JSON string."""
    text = prose(cell)
    if text[:1] == '"':
        with suppress(ValueError):
            return str(json.loads(text)).encode(errors="replace").decode()
    return text.replace("\\n", "\n")


def pair(cell: Any) -> tuple[float, float] | None:
    """Return two coordinates in the order written: ``1,2``, ``1 2``, ``[1, 2]`` or a list."""
    if not isinstance(cell, str):
        numbers = values.items(cell)
    elif not 0 < len(cell) < 100:
        return None
    else:
        if match := _PAIR.fullmatch(cell := cell.strip()):
            return float(match[1]), float(match[2])
        match = _TYPED_PAIR.fullmatch(cell)
        numbers = list(filter(None, match.groups())) if match else []
    return (number(numbers[0]), number(numbers[1])) if len(numbers) == 2 else None


def order_written(cell: Any) -> str | None:
    """Return the order of a pair, if its notation shows it."""
    if not isinstance(cell, str):
        return None
    if cell.startswith("POINT"):
        return LON_FIRST
    return LAT_FIRST if cell.startswith("loc:") or cell.endswith(("E", "W")) else None


def is_point_pair(cell: Any) -> bool:
    """Whether a `pair` is a fix in at least one of its orders."""
    both = pair(cell)
    return bool(both and (values.lat_lon(both) or values.lon_lat(both)))


def box(cell: Any) -> Box | None:
    """Return a Place's box from its four edges, or from a GeoJSON ring."""
    if isinstance(cell, str):
        numbers = _numbers(cell)
        if len(numbers) not in (2, 4, 8, 10):  # as where commas are also the decimal marks
            return None
        cell = (
            numbers if len(numbers) == 4 else [list(zip(numbers[::2], numbers[1::2], strict=True))]
        )
    if cell is None:
        return None
    return values.bbox(cell) or values.polygon_box(
        cell if values.is_object(cell) else {"coordinates": cell}
    )


def rtweet_box(cell: Any) -> Box | None:
    """Return a box from four longitudes and then four latitudes."""
    numbers = _numbers(cell) if isinstance(cell, str) else values.items(cell)
    return box([list(zip(numbers[:4], numbers[4:], strict=True))]) if len(numbers) == 8 else None


def _numbers(text: str) -> list[float]:
    return list(map(float, _NUMBER.findall(text[:_LONGEST_GEOMETRY]))) if text else []


def identifiers(column: Iterable[Any]) -> list[str]:
    """Return ids. A spreadsheet that shows them in full has still kept only 15 digits of each."""
    ids = list(map(values.identifier, column))
    long = [each for each in ids if len(each) > _SPREADSHEET_DIGITS]
    rounded = [each for each in long if not each[_SPREADSHEET_DIGITS:].strip("0")]
    # One true id in ten of 16 digits ends in a zero, so there must be more zeros than chance gives.
    zeros = sum(len(each) - _SPREADSHEET_DIGITS for each in set(rounded))
    if 2 * len(rounded) > len(long) and zeros >= 3:
        lost = set(rounded)
        return ["" if each in lost else each for each in ids]
    return ids


def marks_retweet(cell: Any) -> bool:
    """Read a flag, the retweeted post or its id, twarc's ``tweet_type``, or v2's references."""
    if isinstance(cell, str):
        mark = cell.strip().lower()
        if mark.startswith("[{"):
            return "retweeted" in mark or "reposted" in mark
        is_id = mark.removeprefix("x")[:1].isdigit() and number(mark.removeprefix("x")) > 0
        return is_id or mark in ("true", "t", "yes", "retweet")
    references = values.strings(cell, "type")
    is_marked = cell is True or not {"retweeted", "reposted"}.isdisjoint(references)
    return is_marked or bool(values.mapping(cell)) or number(cell) > 0


def is_object(cell: Any) -> bool:
    """Tell an object such as a Place, be it a mapping or written out, from a plain value."""
    return bool(_OBJECT.match(cell)) if isinstance(cell, str) else hasattr(cell, "keys")


def nested(cell: Any) -> Any:
    """Return the object that a cell spells in JSON or as Python prints it, or else the cell."""
    if not (isinstance(cell, str) and _OBJECT.match(cell)):
        return cell
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        return (len(cell) < _LONGEST_OBJECT and _printed_object(cell)) or cell


def _printed_object(text: str) -> Any:
    try:
        return _literal(ast.parse(text, mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None


def _literal(node: ast.expr | None) -> Any:
    """Read data without running any: ``Place(name='x')`` is a mapping, and ``nan`` is None."""
    if isinstance(node, ast.Call):
        return {keyword.arg: _literal(keyword.value) for keyword in node.keywords}
    if isinstance(node, ast.Dict):
        return dict(zip(map(_literal, node.keys), map(_literal, node.values), strict=True))
    if isinstance(node, ast.List | ast.Tuple):
        return list(map(_literal, node.elts))
    return ast.literal_eval(node) if isinstance(node, ast.Constant | ast.UnaryOp) else None
