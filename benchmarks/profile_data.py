"""The real profile strings that the matcher is fitted and measured on, in two halves."""

from __future__ import annotations

import csv
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from xopen import xopen

TWEET_FILES = ("world.jsonl.gz", "regional.jsonl.gz")


def is_held_out(name: object) -> bool:
    """Whether a labelled string, or a user id, is in the half that nothing is tuned on."""
    return zlib.crc32(str(name).encode()) % 2 == 1


def labelled_rows(data: Path, *, held_out: bool) -> list[dict[str, str]]:
    with (data / "tweets" / "profiles.tsv").open(encoding="utf-8") as lines:
        rows = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [row for row in rows if is_held_out(row["location"]) == held_out]


def tweets(data: Path, name: str, *, held_out: bool) -> Iterator[dict[str, Any]]:
    with xopen(data / "tweets" / name, "rb") as lines:
        for tweet in map(json.loads, lines):
            if is_held_out(tweet["user"].get("id", tweet.get("id"))) == held_out:
                yield tweet
