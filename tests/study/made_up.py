"""Tweets for the tests of studies."""

import csv
import json
from datetime import date, timedelta
from itertools import count

from carmen2.cli import main

AUSTIN = (30.27, -97.74)
BALTIMORE = (39.29, -76.61)
BROOKLYN = (40.68, -73.94)
DALLAS = (32.78, -96.80)
EVANSTON = (42.05, -87.69)
HOUSTON = (29.76, -95.37)
LAS_VEGAS = (36.17, -115.14)
PARIS = (48.86, 2.35)
RENO = (39.53, -119.81)
SAN_JUAN = (18.42, -66.06)

_MONDAY = date(2020, 1, 6)
_ids = count(1)


def tweet(user_id, profile="", at=None, day=0, **fields):
    """`day` counts from a Monday in January 2020; None leaves the tweet undated."""
    return {
        "id_str": str(next(_ids)),
        "created_at": None if day is None else f"{_MONDAY + timedelta(day)}T12:00:00Z",
        "lang": "en",
        "text": "hello",
        "user": {"id_str": str(user_id), "location": profile, **fields.pop("user", {})},
        "coordinates": at and {"type": "Point", "coordinates": at[::-1]},
        **fields,
    }


def weekly(user, at, weeks, profile="", start=0):
    return [tweet(user, profile, at, 7 * (start + week)) for week in range(weeks)]


def crowd(profile, size, **fields):
    """One tweet by each of `size` new users."""
    return [tweet(f"u{next(_ids)}", profile, **fields) for _ in range(size)]


def write(path, tweets):
    path.write_text("".join(json.dumps(each) + "\n" for each in tweets))
    return path


def run(*words):
    return main(list(map(str, words)))


def read_csv(path, separator=","):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter=separator))
