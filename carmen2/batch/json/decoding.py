"""Decodes records, as little of each as is needed."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec

from carmen2.batch.json.text import CUT_SHORT, TOO_DEEP, describe, gap_at, one_line, value_end
from carmen2.posts import Wanted
from carmen2.posts.projection import projection

Decode = Callable[[bytes], dict[str, Any]]

#: What `quick_decoder` raises for anything but one plain object.
DECODE_ERRORS = (ValueError, msgspec.DecodeError, RecursionError)


@cache
def quick_decoder(details: Wanted, whole: bool) -> Decode:
    """Return a decoder of well-formed objects."""
    return msgspec.json.Decoder(dict if whole else projection(details)).decode


def decode_leniently(line: bytes) -> list[tuple[bytes, dict[str, Any]]]:
    """Return each record on an unusual line, as a line and whole. Raise ValueError if broken.

    A line may be blank, or hold several objects, an array of them, or one that Carmen quoted.
    """
    if line.lstrip().startswith(b'"{'):
        line = one_line(str(_load(line)).encode())
    values = _split(line)
    if len(values) == 1 and values[0] == line.strip():
        return [(line, _load(line))]
    return [(one_line(value), _load(value)) for value in values]


def _split(line: bytes) -> list[bytes]:
    line = line.rstrip()
    values: list[bytes] = []
    depth = position = 0
    while True:
        gap = gap_at(line, position)
        depth += gap.count(b"[") - gap.count(b"]")
        start = position + len(gap)
        if start == len(line):
            break
        if line[start] != ord("{"):
            raise ValueError("more follows its JSON object" if values else "not a JSON object")
        position = value_end(line, start)
        values.append(line[start:position])
    if depth:
        raise ValueError(CUT_SHORT if values else "not a JSON object")
    return values


def _load(value: bytes) -> Any:
    try:
        loaded = json.loads(value.decode())
        # Half of an emoji, left by a cut in the text, could not be written out again.
        return json.loads(json.dumps(loaded, ensure_ascii=False).encode(errors="replace"))
    except UnicodeDecodeError as error:
        raise ValueError(f"byte {error.start + 1} is not UTF-8; convert it with iconv") from None
    except json.JSONDecodeError as error:
        raise ValueError(describe(error)) from None
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
