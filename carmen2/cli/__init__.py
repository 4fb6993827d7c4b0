"""The ``carmen2`` command. Each subcommand is a module with `add_arguments` and `run`."""

from __future__ import annotations

import argparse
import gc
import importlib
import io
import os
import re
import signal
import sys
from collections.abc import Sequence
from types import FrameType
from typing import NoReturn

from carmen2.errors import CarmenError, OptionError
from carmen2.version import __version__

COMMANDS = {
    "resolve": "add locations to a file of tweets",
    "lookup": "find the place that one string means",
    "users": "give each user one home",
    "map": "count tweets or users by region, as a table or a map",
    "audit": "list the profile strings behind a result, to check and correct",
    "evaluate": "measure coverage and accuracy on geotagged tweets",
    "learn": "learn place names from geotagged tweets",
    "train": "train a text model on geotagged tweets",
    "build-db": "build a location database from GeoNames dumps",
}
_SIGNALLED = 128
_SIGPIPE = 13


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit code. Expected failures end in one line."""
    words = list(sys.argv[1:] if argv is None else argv)
    # A Windows pipe is cp1252, and cannot hold most places' names. Our files are UTF-8 too.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if not words or words[0] not in COMMANDS:
        _overview().parse_args(words[:1] or ["--help"])
    handler = signal.signal(signal.SIGTERM, _terminate)
    # The process is ours. By default the collector would pass over the caches after every chunk.
    thresholds = gc.get_threshold()
    gc.set_threshold(300_000, 20, 100)
    try:
        code = _run(words[0], words[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        _abandon_stdout()
        return _SIGNALLED + _SIGPIPE
    except KeyboardInterrupt:
        return _fail("interrupted", _SIGNALLED + signal.SIGINT)
    except OptionError as error:
        return _fail(str(error), 2)
    except CarmenError as error:
        return _fail(str(error), 1)
    except MemoryError:
        return _fail("out of memory", 1)
    except OSError as error:
        cause = error.strerror or str(error)
        return _fail(f"{error.filename}: {cause}" if error.filename else cause, 1)
    finally:
        signal.signal(signal.SIGTERM, handler)
        gc.set_threshold(*thresholds)
    return code


def _run(name: str, words: list[str]) -> int:
    # Only the chosen command is imported, so that none pays for another's libraries.
    command = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
    summary = COMMANDS[name]
    parser = _Parser(prog=f"carmen2 {name}", description=f"{summary[0].upper()}{summary[1:]}.")
    command.add_arguments(parser)
    args, unknown = parser.parse_known_intermixed_args(words)
    if unknown:
        parser.refuse(unknown)
    code: int = command.run(args)
    return code


class _Parser(argparse.ArgumentParser):
    """Names a mistake without the usage, whose dozens of flags would bury it."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\nSee {self.prog} --help.\n")

    def refuse(self, unknown: Sequence[str]) -> NoReturn:
        """Name the first word that fits no argument, and the flag that it may stand for."""
        import difflib

        flag = next((word.partition("=")[0] for word in unknown if word.startswith("-")), None)
        if flag is None:
            self.error(f"did not expect {unknown[0]!r}; put quotes around words that go together")
        flags = re.findall(r"--[a-z-]+", self.format_help())
        close = difflib.get_close_matches(flag, flags, n=1, cutoff=0.75)
        self.error(f"there is no flag {flag}" + (f"; did you mean {close[0]}?" if close else ""))


def _overview() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="carmen2", description="Tell where tweets came from.")
    parser.add_argument("--version", action="version", version=f"carmen2 {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def _terminate(number: int, frame: FrameType | None) -> None:
    # Unwinding removes unfinished output, which a scheduler's time limit would leave behind.
    raise SystemExit(_SIGNALLED + number)


def _fail(message: str, code: int) -> int:
    print(f"carmen2: {message}", file=sys.stderr)
    try:
        sys.stdout.flush()
    except OSError:
        _abandon_stdout()
    return code


def _abandon_stdout() -> None:
    # Python flushes it once more on exit, and would print the same error as a traceback.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
