"""The many ways in which collectors write a time, as one."""

from __future__ import annotations

import re
from datetime import datetime, timezone
from typing import Any

from carmen2.posts.values import number

_MONTHS = {
    name: f"{index:02}"
    for index, name in enumerate("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(), 1)
}
_TWITTER_UTC = re.compile(r"\w{3} (\w{3}) (\d\d) (\d\d:\d\d:\d\d) \+0000 (\d{4})", re.ASCII)
# Before Python 3.11, fromisoformat reads neither Z, nor +0100, nor most fractions.
_ISO_TAIL = re.compile(r"(?<=:\d\d)(?:\.\d+)? ?(?:Z|UTC|([+-]\d\d):?(\d\d))?$")
_LONGEST = 40
# As seconds this is in the year 5138, and as milliseconds in 1973.
_FIRST_MILLISECOND = 1e11


def utc_time(value: Any) -> str:
    """Return ``YYYY-MM-DDTHH:MM:SSZ``, or "" for what is not a time. No zone means UTC."""
    if isinstance(value, str):
        if (match := _TWITTER_UTC.fullmatch(value)) and match[1] in _MONTHS:
            month, day, clock, year = match.groups()
            return f"{year}-{_MONTHS[month]}-{day}T{clock}Z"
    elif value is None:
        return ""
    elif isinstance(value, dict) and "$date" in value:
        value = value["$date"]
    try:
        moment = _parse(value)
        if moment.tzinfo:
            moment = moment.astimezone(timezone.utc)
        return moment.isoformat()[:19] + "Z" if moment.year > 0 else ""
    except (ValueError, OverflowError, OSError):
        return ""


def _parse(value: Any) -> datetime:
    if isinstance(value, datetime):
        return value
    if not isinstance(value, str):
        count = number(value)
        seconds = count / 1000 if count >= _FIRST_MILLISECOND else count
        return datetime.fromtimestamp(seconds, timezone.utc)
    value = value.strip()[:_LONGEST]
    if value[:1].isdigit():
        return datetime.fromisoformat(_ISO_TAIL.sub(_plain_offset, value))
    from email.utils import parsedate_to_datetime  # slow to import, and seldom needed

    return parsedate_to_datetime(value)


def _plain_offset(tail: re.Match[str]) -> str:
    return f"{tail[1]}:{tail[2]}" if tail[1] else ""
