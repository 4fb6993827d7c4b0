"""Tells what a file holds from its first bytes."""

from __future__ import annotations

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE

from carmen2.errors import InputError

HEAD_BYTES = 1 << 16

_UNPACK = "unpack it first"
_EXPORT = "export it as JSON lines or CSV"
_FOREIGN_FORMS = (
    (rb"7z\xbc\xaf", "a 7-Zip archive", _UNPACK),
    (rb"Rar!\x1a", "a RAR archive", _UNPACK),
    (rb"\x04\x22\x4d\x18", "LZ4 data", _UNPACK),
    (rb"\x89LZO", "LZO data", _UNPACK),
    (rb"\xff\x06\0\0sNaPpY", "Snappy data", _UNPACK),
    (rb"\x1f\x9d", "data packed by Unix compress", _UNPACK),
    (rb"PK\x03\x04.{26}(?:\[Content_Types|_rels/|docProps/|xl/)", "an Excel workbook", _EXPORT),
    (rb"PK\x03\x04.{26}mimetype", "an OpenDocument file", _EXPORT),
    (rb"\xd0\xcf\x11\xe0", "an Excel workbook", _EXPORT),
    (rb"SQLite format 3", "an SQLite database", _EXPORT),
    (rb"\x80[\x02-\x05]", "a Python pickle", _EXPORT),
    (rb"RD[XA][23]\n|X\n\0\0\0[\x02\x03]", "R data", _EXPORT),
    (rb"ARROW1|FEA1", "an Arrow or Feather file", "save it as Parquet"),
    (rb"Obj\x01", "an Avro file", _EXPORT),
    (rb"ORC[\x00-\x1f]", "an ORC file", _EXPORT),
    (rb"\x89HDF", "an HDF5 file", _EXPORT),
    (rb"...\0[\x02\x03\x07\x10\x12]_id\0", "MongoDB's BSON", "convert it with bsondump"),
    (rb"%PDF-", "a PDF document", "it holds no tweets that can be read"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8", "an image", "it holds no tweets that can be read"),
    (rb"(?i)<(?:\?xml|!doctype|html|statuses)", "XML or HTML", _EXPORT),
    (rb"\[?\s*\{\s*u?'", "Python's printed form of dicts", "write them with json.dumps"),
    (rb"(?:```|//|#)[^\n]*\n\s*(?:\[\s*\{|\{\s*\n)", "JSON under a comment", "remove line 1"),
    (rb"window\.YTD\.|Grailbird\.", "a script of Twitter's account export", _EXPORT),
    (
        rb'\{\s*"[^"]{0,200}":\s*\{\s*"0":',
        "a pandas frame saved by column",
        'save it with to_json(orient="records", lines=True)',
    ),
    (rb"(?:\d{1,20}[ \t]*[\r\n]+){2,}\d*\Z", "a list of tweet ids", "hydrate them first"),
)
_JSON_START = re.compile(rb'(?:\{\s*["}]|\[[\s\[]*(?:[{\]]|null|"\{)|"\{\\"|[{\[]?\s*\Z)')
# A file that was split by size, or begins with a collector's log, has its first record later.
_LATER_JSON_LINE = re.compile(rb'(?m)^\{ ?"[^"\n]+": ?[^\n]*\}\r?$')
_USUAL_START = re.compile(rb'\{"\w+": ?["\d\[]')  # spares most runs the patterns above


class UnknownFormError(InputError):
    """A file is of a kind that carmen2 does not read."""


def form_of(head: bytes) -> str:
    """Return "json", "table", "parquet", "tar", "zip" or "utf-16", or say what else it is."""
    if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return "utf-16"
    if head[257:262] == b"ustar" and b"\0" in head[:257]:
        return "tar"
    head = head.removeprefix(BOM_UTF8).lstrip()
    if _USUAL_START.match(head):
        return "json"
    for pattern, name, advice in _FOREIGN_FORMS:
        if re.match(pattern, head, re.DOTALL):
            raise UnknownFormError(f"this is {name}, which carmen2 does not read; {advice}")
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return "zip"
    if head.startswith(b"PAR1"):
        return "parquet"
    if _JSON_START.match(head) or _LATER_JSON_LINE.search(head):
        return "json"
    return "table"
