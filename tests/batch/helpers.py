"""Shared by the tests of files."""

import json
import subprocess
import sys
from pathlib import Path

SAMPLE = Path(__file__).parents[2] / "data" / "sample.jsonl"
REAL_FORMATS = Path(__file__).parents[3] / "shared" / "data" / "formats"
COMMAND = [sys.executable, "-m", "carmen2.cli"]


def tweet(number, profile="Baltimore, MD", **more):
    return {"id": number, "text": "hi", "user": {"id": 1, "location": profile}, **more}


def lines(*records):
    return b"".join(json.dumps(record).encode() + b"\n" for record in records)


def padded(count):
    """Tweets that make a chunk for every 200 or so."""
    return [tweet(number, padding=f"{number} " * 2000) for number in range(1000, 1000 + count)]


def records_of(data):
    return [json.loads(line) for line in data.splitlines()]


def ids_of(data):
    return [record["id"] for record in records_of(data)]


def start(*arguments, **options):
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **streams | options)
