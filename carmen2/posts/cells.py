"""Typed values out of a table's cells, which hold text in a CSV file and anything in a frame."""

from __future__ import annotations

import ast
import json
import math
import re
import unicodedata
from contextlib import suppress
from typing import Any

from carmen2.posts import values
from carmen2.posts.post import Box
from carmen2.posts.times import utc_time

_NULLS = frozenset({"", "na", "n/a", "nan", "none", "null", "<na>", "\\n", "[]", "{}"})
_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
_PAIR = re.compile(
    rf"(?:POINT ?|c|')?[\[(]?\s*({_NUMBER.pattern})[,;\s]+({_NUMBER.pattern})\s*[\])]?"
)
# 12.5°, 12.5 W, and the (12.5) and 12.5- of a spreadsheet's number formats.
_DEGREES = re.compile(rf"(\()?({_NUMBER.pattern}) ?°? ?(?:[NE]|([-SW)]))?")
_OBJECT = re.compile(r"\{|(?:Place|Coordinates|User)\(")
_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")
_LONGEST_GEOMETRY = 1000
_LONGEST_OBJECT = 1 << 16


def is_missing(cell: Any) -> bool:
    """Tell the ways in which a missing number or object is written. Not for names: NA is one."""
    if isinstance(cell, str):
        return cell.strip().lower() in _NULLS
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def word(cell: Any) -> str:
    """Return a code or a keyword."""
    return cell.strip() if isinstance(cell, str) else ""


def twarc_text(cell: Any) -> str:
    """Return what a user wrote. twarc-csv escapes its line breaks, or makes it a JSON string."""
    text = values.string(cell)
    if text[:1] == '"':
        with suppress(ValueError):
            return str(json.loads(text)).encode(errors="replace").decode()
    return text.replace("\\n", "\n")


def number(cell: Any) -> float:
    """Return a number, or NaN. Degrees are below 1,000, so a comma is a decimal one."""
    if not isinstance(cell, str):
        return values.number(cell)
    try:
        return float(cell) if cell else math.nan
    except ValueError:
        plain = unicodedata.normalize("NFKC", cell).strip()  # as typed on an East Asian keyboard
        match = _DEGREES.fullmatch(plain.replace(",", ".").replace("−", "-"))
    if not match:
        return math.nan
    return -abs(float(match[2])) if match[1] or match[3] else float(match[2])


def pair(cell: Any) -> tuple[float, float] | None:
    """Return two coordinates in the order written: ``1,2``, ``1 2``, ``[1, 2]`` or a list."""
    if isinstance(cell, str):
        match = _PAIR.fullmatch(cell.strip()) if 0 < len(cell) < _LONGEST_GEOMETRY else None
        return (float(match[1]), float(match[2])) if match else None
    numbers = values.items(cell)
    return (number(numbers[0]), number(numbers[1])) if len(numbers) == 2 else None


def is_point_pair(cell: Any) -> bool:
    """Whether a `pair` is a fix in at least one of its orders."""
    both = pair(cell)
    return bool(both and (values.lat_lon(both) or values.lon_lat(both)))


def box(cell: Any) -> Box | None:
    """Return a Place's box from its four edges, or from a GeoJSON ring."""
    if is_missing(cell):
        return None
    if isinstance(cell, str):
        numbers = list(map(float, _NUMBER.findall(cell[:_LONGEST_GEOMETRY])))
        corners = list(zip(numbers[::2], numbers[1::2], strict=False))
        cell = numbers if len(numbers) == 4 else [corners]
    return values.bbox(cell) or values.polygon_box({"coordinates": cell})


def identifier(cell: Any) -> str:
    """Return an id. One that a spreadsheet has rounded to 1.47E+18 is no id."""
    if not isinstance(cell, str):
        return values.identifier(cell)
    text = cell.strip()
    if text.isdigit():
        return text
    return "" if is_missing(text) or _ROUNDED_ID.fullmatch(text) else text.removesuffix(".0")


def time(cell: Any) -> str:
    """Return a time in UTC."""
    if isinstance(cell, str):
        return utc_time(float(cell) if cell.isdecimal() and len(cell) > 8 else cell)
    return utc_time(cell.isoformat() if hasattr(cell, "isoformat") else cell)


def marks_retweet(cell: Any) -> bool:
    """Read a flag, the id of the retweeted post, or twarc's ``tweet_type``."""
    if isinstance(cell, str) and cell.strip().lower() in ("true", "t", "yes", "retweet"):
        return True
    return cell is True or number(cell) > 0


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
