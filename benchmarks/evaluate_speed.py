"""Time `carmen2 evaluate` on a million geotagged tweets, and extrapolate to Twitter-Global.

    python -m benchmarks.evaluate_speed TWEETS... [--count 1000000] [--locations shipped]

The tweets are repeated until there are enough, in a gzipped scratch file. Each repeat has other
users and points, and profiles and Places that no cache has seen, so that repeating gains nothing.
"""

from __future__ import annotations

import argparse
import gzip
import json
import random
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

from benchmarks.timing import time_python

TWITTER_GLOBAL = 15_300_000
_JITTER_DEGREES = 0.005


def varied_tweets(paths: list[str]) -> Iterator[dict[str, Any]]:
    chance = random.Random(0)
    for repeat in count():
        for path in paths:
            with gzip.open(path) as lines:
                for tweet in map(json.loads, lines):
                    user = tweet["user"]
                    user["id_str"] = f"{user.get('id_str')}{repeat}"
                    if user.get("location"):
                        user["location"] += " " + "." * repeat + "!"
                    if tweet.get("place"):
                        tweet["place"]["id"] = f"{tweet['place'].get('id')}{repeat}"
                    if point := (tweet.get("coordinates") or {}).get("coordinates"):
                        point[1] += chance.uniform(-_JITTER_DEGREES, _JITTER_DEGREES)
                    yield tweet


def write_input(paths: list[str], tweets: int, target: Path) -> None:
    with gzip.open(target, "wb", compresslevel=1) as file:
        for tweet in islice(varied_tweets(paths), tweets):
            file.write(json.dumps(tweet, separators=(",", ":")).encode() + b"\n")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time carmen2 evaluate.")
    parser.add_argument("tweets", nargs="+", help="gzipped v1.1 tweets with geotags")
    parser.add_argument("--count", type=int, default=1_000_000)
    parser.add_argument("--input", type=Path, help="keep the scratch file here, and reuse it")
    args, passed_on = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        path = args.input or Path(folder, "tweets.jsonl.gz")
        if not path.exists():
            write_input(args.tweets, args.count, path)
        outputs = ["--by", "language,country,year", "--html", str(Path(folder, "page.html"))]
        command = "-m", "carmen2", "evaluate", "--quiet", path, *outputs, *passed_on
        seconds, cpu, megabytes = time_python(*command, stdout=subprocess.DEVNULL)
    minutes = seconds * TWITTER_GLOBAL / args.count / 60
    print(f"{args.count:,} tweets: {seconds:.1f} s, {cpu:.1f} CPU s, {megabytes:.0f} MB")
    print(f"{TWITTER_GLOBAL:,} tweets: {minutes:.1f} minutes")


if __name__ == "__main__":
    main()
