"""What a time zone says of a user: a UTC offset, and rarely more."""

from __future__ import annotations

from functools import cache, lru_cache

from carmen2.matching import tables

# A winter and a summer day from the years in which Twitter reported zones.
_SEASONS = ((2015, 1, 15), (2015, 7, 15))


@cache
def twitter_zones() -> dict[str, tuple[str, str]]:
    """Return the IANA name and the likely country of each of Twitter's zone names."""
    return {name: (iana, country) for name, iana, country in tables.rows("time_zones.tsv")}


@lru_cache(maxsize=1024)
def offsets(zone: str) -> tuple[float, ...]:
    """Return a Twitter or IANA zone's winter and summer offsets in seconds; none if unknown."""
    from datetime import datetime
    from zoneinfo import ZoneInfo

    try:
        rules = ZoneInfo(twitter_zones().get(zone, (zone,))[0])
    except (KeyError, ValueError, OSError):
        return ()
    found = (datetime(*day, tzinfo=rules).utcoffset() for day in _SEASONS)
    return tuple(offset.total_seconds() for offset in found if offset is not None)
