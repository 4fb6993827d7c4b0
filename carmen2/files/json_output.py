"""Adds locations to JSON lines, leaving every other byte as it was."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import repeat
from json.encoder import encode_basestring_ascii
from typing import Any

import msgspec

from carmen2.errors import InputError
from carmen2.files.chunks import Batch, Evidence
from carmen2.files.json_records import OUR_KEYS, PLAIN, Held, JsonBatch
from carmen2.files.json_text import members, spans
from carmen2.location import Resolution
from carmen2.posts.records import EVIDENCE_KEY, RESULT_KEYS, is_result
from carmen2.posts.values import Path, Record

_Finding = tuple[Resolution | None, Evidence | None]

_CACHED_MEMBERS = 12_000
_COMMA = re.compile(rb"\s*,")
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")

_encode = msgspec.json.Encoder().encode
# Facts are slow to hash, so each is known by its address and held to keep that its own.
_members: dict[object, tuple[bytes, object]] = {}


class JsonLines:
    """The form in which JSON comes out."""

    needs_details = False
    is_bytes = True

    def head(self, batch: Batch) -> bytes:
        return b""

    def render(
        self,
        batch: Batch,
        answers: Sequence[Resolution | None],
        evidence: Sequence[Evidence] | None,
    ) -> bytes:
        if not isinstance(batch, JsonBatch):
            return b""
        rest = iter(answers)
        findings = zip(rest, evidence or repeat(None), strict=False)
        pieces: list[bytes | memoryview] = []
        for _, line, held, path in batch.lines:
            if held is PLAIN and evidence is None:  # as nearly every line is
                answer = next(rest)
                ending = b"}" * len(path) + b"}\n" if path else b"}\n"
                if answer is None:
                    pieces.append(line)
                elif line.endswith(ending):
                    start = memoryview(line)[: -len(ending)]
                    pieces += start, _member(RESULT_KEYS[0], answer), ending
                else:
                    pieces.append(_with_findings(line, [Held(path, held)], iter([(answer, None)])))
            else:
                posts = held if isinstance(held, list) else [Held(path, held)]
                pieces.append(_with_findings(line, posts, findings))
        return b"".join(pieces)


def _with_findings(line: bytes, posts: list[Held], findings: Iterator[_Finding]) -> bytes:
    """Put a result into each post of a line, and take out those that a filter left out."""
    if len(posts) == 1 and not posts[0].path:
        return with_finding(line, posts[0].own, *next(findings))
    edits: dict[Path, tuple[Record, _Finding] | None] = {}
    for path, own, is_kept in posts:
        if not is_kept:
            edits[_element_holding(path)] = None
        elif (finding := next(findings)) != (None, None) or not OUR_KEYS.isdisjoint(own):
            edits[path] = own, finding
    if not edits:
        return line
    found = spans(line, edits)
    pieces, done = [], 0
    for (key_start, start, end), path in sorted((found[path], path) for path in edits):
        if start < done:  # it went with the element that held it
            continue
        if edit := edits[path]:
            pieces.append(line[done:start])
            text = line[start:end]
            pieces.append(with_finding(text, edit[0], *edit[1]) if text[:1] == b"{" else text)
        elif comma := _COMMA.match(line, end):
            pieces.append(line[done:key_start])
            end = comma.end()
        else:  # the last of its array takes the comma before it
            pieces = [b"".join((*pieces, line[done:key_start])).rstrip(b" \t,")]
        done = end
    return b"".join((*pieces, line[done:]))


def _element_holding(path: Path) -> Path:
    """Return the nearest element of an array, or member of an object of ids, above a post."""
    listed = (at for at, step in enumerate(path, 1) if str(step).isdigit())
    return path[: max(listed, default=len(path))]


def with_finding(
    text: bytes, record: Record, answer: Resolution | None, evidence: Evidence | None
) -> bytes:
    """Return the text of an object with this result in place of any earlier one."""
    key = RESULT_KEYS[0]
    if not OUR_KEYS.isdisjoint(record):
        earlier = {name for name in RESULT_KEYS if is_result(record.get(name))}
        if record.get(RESULT_KEYS[-1], "") is None:  # a frame saved a row without a result
            earlier.add(RESULT_KEYS[-1])
        text = _without(text, earlier | (record.keys() & {EVIDENCE_KEY}))
        free = (name for name in RESULT_KEYS if name in earlier or name not in record)
        key = next(free, "")
        if answer and not key:
            raise InputError(f"a record has both {' and '.join(RESULT_KEYS)} of its own")
    added = _member(key, answer) if answer else b""
    if evidence is not None:
        side_by_side = {name: _as_record(each) for name, each in evidence.items()}
        added += b',"%s":%s' % (EVIDENCE_KEY.encode(), _ascii_json(side_by_side))
    if not added:
        return text
    end = text.rfind(b"}")
    if b'"' not in text:  # an empty object takes no comma
        added = added[1:]
    return b"".join((text[:end], added, text[end:]))


def _member(key: str, answer: Resolution) -> bytes:
    provisional, place = answer
    identity = key, provisional, id(place.facts), place.provenance
    if (known := _members.get(identity)) is None:
        if len(_members) >= _CACHED_MEMBERS:
            _members.clear()
        member = b',"%s":%s' % (key.encode(), _ascii_json(place.to_record(provisional)))
        known = _members[identity] = member, place.facts
    return known[0]


def _without(text: bytes, keys: set[str]) -> bytes:
    """Remove members of an object, each with the comma before it."""
    if not keys:
        return text
    found = members(text)
    pieces: list[bytes] = []
    done = found[0].start
    for member in found:
        if member.key not in keys:
            pieces.append(text[done if pieces else member.start : member.end])
        done = member.end
    return b"".join((text[: found[0].start], *pieces, text[done:]))


def _as_record(answer: Resolution | None) -> dict[str, Any] | None:
    return answer[1].to_record(answer[0]) if answer else None


def _ascii_json(value: Any) -> bytes:
    # Twitter's files are pure ASCII, and many programs open them in the system's encoding.
    text = _encode(value)
    if text.isascii():
        return text
    return _NOT_ASCII.sub(lambda run: encode_basestring_ascii(run[0])[1:-1], text.decode()).encode()
