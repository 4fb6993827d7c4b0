"""The flags for reading and writing tables."""

from __future__ import annotations

import argparse

from carmen2.batch.tables.options import FORMATS, TableOptions
from carmen2.posts.column_names import LAT_FIRST, LON_FIRST, USUAL_NAMES

_SHORTCUTS = {"profile": "profile locations", "lat": "latitudes", "lon": "longitudes"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags for reading a table."""
    add = parser.add_argument_group("tables (usual column names need no flag)").add_argument
    for role, content in _SHORTCUTS.items():
        add(f"--{role}-column", metavar="NAME", help=f"the column of {content}")
    add(
        "--column",
        metavar="ROLE=NAME",
        type=_role_and_name,
        action="append",
        default=[],
        help=f"the column of any role, or none if NAME is empty: {', '.join(USUAL_NAMES)}",
    )
    add(
        "--coordinate-order",
        metavar="ORDER",
        choices=(LAT_FIRST, LON_FIRST),
        help=f"{LAT_FIRST} or {LON_FIRST}, where one column holds both",
    )
    add("--encoding", type=_encoding, help="of CSV and TSV input, such as cp1252 (default: UTF-8)")
    add(
        "--separator",
        metavar="CHAR",
        type=_separator,
        help='of CSV and TSV input; "tab" for a tab (default: the one in the header)',
    )


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags for writing a table."""
    add = parser.add_argument_group("table output").add_argument
    add("--format", choices=FORMATS, help="of standard output, or of a file without a suffix")
    add(
        "--ids-only",
        action="store_true",
        help="write ids and the codes of their countries and states, and nothing else",
    )


def from_args(args: argparse.Namespace) -> TableOptions | None:
    """Return what the flags describe, or None if none was given."""
    shortcuts = {role: getattr(args, f"{role}_column") for role in _SHORTCUTS}
    options = TableOptions(
        dict(args.column) | {role: name for role, name in shortcuts.items() if name is not None},
        args.coordinate_order,
        args.encoding,
        args.separator,
        # Other commands have no table output, and may have a --format of their own.
        *((args.format, args.ids_only) if hasattr(args, "ids_only") else ()),
    )
    return None if options == TableOptions() else options


def _role_and_name(text: str) -> tuple[str, str]:
    role, equals, name = text.partition("=")
    if not equals or role not in USUAL_NAMES:
        raise argparse.ArgumentTypeError(f"expected ROLE=NAME with one of {', '.join(USUAL_NAMES)}")
    return role, name


def _encoding(name: str) -> str:
    try:
        " ".encode(name)
    except LookupError as error:
        raise argparse.ArgumentTypeError(f"no text encoding is named {name!r}") from error
    return name


def _separator(text: str) -> str:
    return "\t" if text in ("tab", "\\t") else text
