"""Chunks of JSON, decoded as far as is needed and sorted into records, notices and broken lines."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

import msgspec

from carmen2.errors import InputError
from carmen2.files.accounts import Broken, Tally
from carmen2.files.chunks import Batch, Stored, TableOptions, is_misencoded
from carmen2.files.json_text import CUT_SHORT, TOO_DEEP, describe, gap_at, one_line, value_end
from carmen2.posts import Post, Wanted, values
from carmen2.posts.records import (
    EVIDENCE_KEY,
    RESULT_KEYS,
    V1,
    Format,
    Found,
    fields_read,
    format_of,
    has_location_field,
    is_notice,
    is_result,
    is_unknown_notice,
    marks_before,
    posts_within,
    read_entries,
)
from carmen2.posts.v1 import read_place, read_tweet
from carmen2.posts.values import Record

Decode = Callable[[bytes], dict[str, Any]]

OUR_KEYS = frozenset((*RESULT_KEYS, EVIDENCE_KEY))
#: Stands for any object that has some members and none of those keys.
PLAIN: dict[str, Any] = {}

# What a decoder raises for anything but one plain object.
_DECODE_ERRORS = (ValueError, msgspec.DecodeError, RecursionError)
_decode_whole: Decode = msgspec.json.Decoder(dict).decode
#: What is left of the commonest line of a stream, once its fields are picked.
_DELETION: dict[str, Any] = {"delete": {}}
_STRING_OR_LAST_COMMA = rb'("[^"\\]*(?:\\.[^"\\]*)*"?)|,(?=\s*[}\]])'
_NULL = msgspec.Raw(b"null")
_LINES_GLANCED_AT = 50
_BUFFER_BYTES = 1 << 16


class _Plan(NamedTuple):
    """How to decode no more than is read of the records of one format, wrapped in one way."""

    form: Format
    decode: Decode
    path: values.Path = ()
    #: Whether the wrapping holds no other object, so that its end is known from the line's.
    is_alone: bool = True


#: The plan of the chunk that this process read last.
_latest_plans: dict[Wanted, _Plan | None] = {}

#: For each layer of a wrapping: the key of what it holds, its other keys, and whether those are
#: all of plain values.
_Wrapping = tuple[tuple[str, tuple[str, ...], bool], ...]


def _plan_for(lines: list[bytes], details: Wanted) -> _Plan | None:
    """Expect the format of a chunk's first post. Lines of any other are decoded whole."""
    for line in lines[:_LINES_GLANCED_AT]:
        with suppress(*_DECODE_ERRORS):
            if is_notice(record := _decode_whole(line)):
                continue
            if (form := format_of(record)) is None:
                found = posts_within(record)
                if len(found) != 1 or (form := found[0][1]) is None:
                    return None
                return _wrapped_plan(record, found[0][0].path, form, details)
            paths = [entry.path for entry, _ in posts_within(record)[:1]] or [()]
            return _plan(form, details, above=tuple(key for key in paths[0] if type(key) is str))
    return _plan(V1, details)


def _wrapped_plan(record: Any, path: values.Path, form: Format, details: Wanted) -> _Plan | None:
    layers = []
    for key in path:
        if not isinstance(key, str) or format_of(record):
            return None
        others = tuple(each for each in record if each != key)
        layers.append((key, others, not any(type(record[each]) in (dict, list) for each in others)))
        record = record[key]
    return _plan(form, details, tuple(layers))


@lru_cache(maxsize=64)
def _plan(
    form: Format, details: Wanted, wrapping: _Wrapping = (), above: tuple[str, ...] = ()
) -> _Plan | None:
    if (fields := fields_read(form, details, above)) is None:
        return None
    kind = _projection([name.split(".") for name in [*fields, "delete._"]], not form.is_response)
    for key, others, are_plain in reversed(wrapping):
        # Any other key could make this another kind of record, so it is refused.
        other: Any = str | int | float | bool | None if are_plain else msgspec.Raw
        members: Any = [("held", kind), *((f"_{at}", other, None) for at in range(len(others)))]
        names = {"held": key, **{f"_{at}": name for at, name in enumerate(others)}}
        kind = msgspec.defstruct("Layer", members, rename=names, forbid_unknown_fields=True)
    path = tuple(layer[0] for layer in wrapping)
    return _Plan(form, msgspec.json.Decoder(kind).decode, path, all(each[2] for each in wrapping))


def _projection(fields: Iterable[list[str]], defers_places: bool) -> Any:
    """Return a type that decodes to a dict with only these fields.

    Leaves are untyped, so a record of an odd shape seldom needs decoding a second time.
    """
    below: dict[str, list[list[str]]] = {}
    for key, *rest in fields:
        below.setdefault(key, []).append(rest)
    kinds: dict[str, Any] = {}
    for key, rests in below.items():
        if all(rests):
            inner = _projection(rests, defers_places)
            kinds[key] = inner | list[inner] | None  # type: ignore[valid-type]
        else:
            kinds[key] = msgspec.Raw if key == "place" and defers_places else Any
    return TypedDict("Fields", kinds, total=False)  # type: ignore[operator]


@lru_cache(maxsize=1 << 14)
def _place_in(text: bytes) -> Any:
    """Three geotagged tweets in four have a Place that came before."""
    written = msgspec.json.decode(text)
    return (type(written) is dict and read_place(written)) or written


def decode_leniently(line: bytes) -> list[tuple[bytes, dict[str, Any]]]:
    """Return each record on an unusual line, as a line and whole. Raise ValueError if broken.

    A line may be blank, or hold several objects, an array of them, or one that Carmen quoted.
    Hand-made arrays and objects may end in a comma.
    """
    if line.lstrip().startswith(b'"{'):
        line = one_line(str(_load(line)).encode())
    try:
        pieces = _split(line)
    except ValueError:
        if (mended := re.sub(_STRING_OR_LAST_COMMA, rb"\1", line)) == line:
            raise
        pieces = _split(line := mended)
    if len(pieces) == 1 and pieces[0] == line.strip():
        return [(line, _load(line))]
    return [(one_line(value), _load(value)) for value in pieces]


def _split(line: bytes) -> list[bytes]:
    line = line.rstrip()
    pieces: list[bytes] = []
    depth = position = 0
    while True:
        gap = gap_at(line, position)
        depth += gap.count(b"[") - gap.count(b"]")
        start = position + len(gap)
        if start == len(line):
            break
        if line[start] != ord("{"):
            raise ValueError("more follows its JSON object" if pieces else "not a JSON object")
        position = value_end(line, start)
        pieces.append(line[start:position])
    if depth:
        raise ValueError(CUT_SHORT if pieces else "not a JSON object")
    return pieces


def _load(value: bytes) -> Any:
    try:
        loaded = json.loads(value.decode())
        # Half of an emoji, left by a cut in the text, could not be written out again.
        return json.loads(json.dumps(loaded, ensure_ascii=False).encode(errors="replace"))
    except UnicodeDecodeError as error:
        raise ValueError(f"byte {error.start + 1} is not UTF-8") from None
    except json.JSONDecodeError as error:
        raise ValueError(describe(error)) from None
    except RecursionError:
        raise ValueError(TOO_DEEP) from None


class Held(NamedTuple):
    """A post within a response or a wrapping."""

    path: values.Path
    own: Record  # its object, in which a result goes
    is_kept: bool = True


#: A record: the number of its line, its bytes, and the fields of its post with their path, or
#: else all the posts that it holds. A path is given here only if the line ends where it does.
Line = tuple[int, bytes, dict[str, Any] | list[Held], values.Path]


class JsonBatch(Batch):
    """Holds each record as its line of input and as a dict of the fields that matter."""

    def __init__(
        self,
        lines: list[bytes],
        numbers: Sequence[int],
        details: Wanted,
        raw: bool,
        options: TableOptions,
    ) -> None:
        super().__init__([], Tally())
        self.lines: list[Line] = []
        # Posts that were decoded whole are read together, since flat ones make a table.
        self._waiting: list[Found] = []
        self._has_strangers = self._has_field = False
        plan = None if raw else _latest_plans.get(details)
        # Planning decodes a record whole, and a chunk may hold only a few responses.
        is_begun = bool(plan and lines and self._take_response(plan, numbers[0], lines[0]))
        if not (raw or is_begun):
            plan = _latest_plans[details] = _plan_for(lines, details)
        if plan and not plan.form.is_response:
            self._read_planned(plan, lines, numbers, details, options)
        else:
            for number, line in islice(zip(numbers, lines, strict=True), is_begun, None):
                if not (plan and self._take_response(plan, number, line)):
                    self._sort(number, line)
        if self._waiting:
            self._read_waiting(details, raw, options)
        self.tally.records = len(self.lines)
        self.tally.notices = len(self.notices)
        is_judged = self.posts or self.broken or self._has_strangers
        self.has_location_field = self._has_field if is_judged else None

    def keep(self, mask: Sequence[bool]) -> None:
        super().keep(mask)
        marks = iter(mask)
        kept: list[Line] = []
        for number, line, held, path in self.lines:
            if isinstance(held, list):
                held = [each._replace(is_kept=each.is_kept and next(marks)) for each in held]
                if not held or any(each.is_kept for each in held):
                    kept.append((number, line, held, path))
            elif next(marks):
                kept.append((number, line, held, path))
        self.lines = kept

    def line_of(self, position: int) -> int:
        return next(islice(self._objects(), position, None))[0]

    def stored(self) -> list[Stored] | None:
        objects = [own for _, own in self._objects()]
        if objects and "location_countrycode" in objects[0]:  # an export of ids
            from carmen2.files.tables import stored_in_columns

            names = list(objects[0])
            return stored_in_columns(names, lambda at: [own.get(names[at]) for own in objects])
        found = [
            Stored(_answer_in(own), own.get(EVIDENCE_KEY) or None)
            if not OUR_KEYS.isdisjoint(own)
            else _NOT_STORED
            for own in objects
        ]
        return found if any(map(any, found)) else None

    def _objects(self) -> Iterator[tuple[int, Record]]:
        for number, _, held, _ in self.lines:
            if isinstance(held, list):
                yield from ((number, each.own) for each in held if each.is_kept)
            else:
                yield number, held

    def _read_planned(
        self,
        plan: _Plan,
        lines: list[bytes],
        numbers: Sequence[int],
        details: Wanted,
        options: TableOptions,
    ) -> None:
        """This loop runs for nearly every line that is ever read."""
        form, decode, path, is_alone = plan
        as_v1, fits = form.code().as_v1, form.fits
        rivals = {name.partition(".")[0] for name in marks_before(form)}
        add_line, add_post, add_notice = self.lines.append, self.posts.append, self.notices.append
        for number, line in zip(numbers, lines, strict=True):
            try:
                record: Any = decode(line)
            except _DECODE_ERRORS:
                record = None
            if record == _DELETION:
                add_notice(line)
                continue
            for _ in path:
                record = record and record.held
            if not (record and fits(record)) or (
                rivals and not rivals.isdisjoint(record) and format_of(record) is not form
            ):
                self._sort(number, line)
                continue
            tweet, user = as_v1(record, details)
            if type(place := tweet.get("place")) is msgspec.Raw:
                try:
                    tweet["place"] = None if place == _NULL else _place_in(bytes(place))
                except _DECODE_ERRORS:
                    self._sort(number, line)
                    continue
            add_post(read_tweet(tweet, user, details, None))
            # Letting go of the record at once keeps the next one in the processor's cache.
            own = PLAIN if OUR_KEYS.isdisjoint(record) else record
            add_line((number, line, own if is_alone else [Held(path, own)], path))
            if not self._has_field:
                is_described = options.descriptions_suffice and "description" in user
                self._has_field = is_described or has_location_field(tweet, user)

    def _take_response(self, plan: _Plan, number: int, line: bytes) -> bool:
        if not plan.form.is_response:
            return False
        try:
            record = plan.decode(line)
        except _DECODE_ERRORS:
            return False
        within = posts_within(record) if format_of(record) is plan.form else []
        if not within or not all(form and form.module == plan.form.module for _, form in within):
            return False
        if plan.form.code().count_in(line) not in (None, len(within)):
            return False
        self._take(number, line, within)
        return True

    def _take(self, number: int, line: bytes, within: list[Found]) -> None:
        held: Any = [Held(entry.path, entry.record) for entry, _ in within]
        if len(held) == 1 and not held[0].path:
            held = held[0].own
        self.lines.append((number, line, held, ()))
        self._waiting += within
        self.posts += [_WAITING] * len(within)

    def _sort(self, number: int, line: bytes) -> None:
        """Decode a line whole."""
        try:
            found = [(line, _decode_whole(line))]
        except _DECODE_ERRORS:
            try:
                found = decode_leniently(line)
            except ValueError as error:
                self.broken.append(Broken(number, str(error), line, is_misencoded(line)))
                return
        self.tally.blank += not found
        for value, record in found:
            if is_notice(record):
                self.notices.append(value)
                continue
            within = posts_within(record)
            is_plain = len(within) == 1 and not within[0][0].path
            if is_plain and within[0][1] is None and is_unknown_notice(record):
                self.notices.append(value)
                self._has_strangers = True
            else:
                self._take(number, value, within)

    def _read_waiting(self, details: Wanted, raw: bool, options: TableOptions) -> None:
        read = read_entries(self._waiting, details, raw, options.columns, options.coordinate_order)
        posts = iter(read.posts)
        self.posts = [next(posts) if post is _WAITING else post for post in self.posts]
        is_described = options.descriptions_suffice and read.has_description
        self._has_field = self._has_field or read.has_location or is_described


_WAITING = Post()
_NOT_STORED = Stored(None, None)


def _answer_in(own: Record) -> Record | None:
    """Carmen's own results have no level."""
    results: Iterator[Any] = (own.get(key) for key in RESULT_KEYS)
    return next((each for each in results if is_result(each) and "level" in each), None)


class Lines(NamedTuple):
    """Whole lines of JSON."""

    data: bytes
    options: TableOptions = TableOptions()
    #: Whether the start of the next chunk's first line follows. Cutting it off would copy the rest.
    has_tail: bool = False

    def read(self, details: Wanted, raw: bool) -> Batch:
        lines = io.BytesIO(self.data).readlines()  # several times as fast as split
        return _numbered(lines[:-1] if self.has_tail else lines, details, raw, self.options)


def _numbered(lines: list[bytes], details: Wanted, raw: bool, options: TableOptions) -> Batch:
    if not lines[-1].endswith(b"\n"):
        lines[-1] += b"\n"
    batch = JsonBatch(lines, range(1, len(lines) + 1), details, raw, options)
    batch.tally.lines = len(lines)
    return batch


class LinesOfFile(NamedTuple):
    """Whole lines that the worker fetches for itself."""

    path: str
    start: int
    size: int
    options: TableOptions

    @property
    def end(self) -> int:
        return self.start + self.size

    def read(self, details: Wanted, raw: bool) -> Batch:
        with Path(self.path).open("rb", buffering=_BUFFER_BYTES) as file:
            file.seek(self.start)
            lines = file.readlines(self.size - 1)  # it stops at the line that passes this many
            if file.tell() != self.end:
                raise InputError("the file changed while it was being read")
        return _numbered(lines, details, raw, self.options)


class Values(NamedTuple):
    """Values cut from an array or a pretty-printed file, and the lines on which they begin."""

    values: list[bytes]
    numbers: list[int]
    line_count: int
    options: TableOptions

    def read(self, details: Wanted, raw: bool) -> Batch:
        lines = list(map(one_line, self.values))
        batch = JsonBatch(lines, self.numbers, details, raw, self.options)
        batch.tally.lines = self.line_count
        return batch


class Refused(NamedTuple):
    """A piece of what cannot be a record. Only the first piece has a cause."""

    cause: str
    data: bytes
    line_count: int

    def read(self, details: Wanted, raw: bool) -> Batch:
        broken = [Broken(1, self.cause, self.data)]
        return Batch([], Tally(lines=self.line_count), broken, has_location_field=False)
