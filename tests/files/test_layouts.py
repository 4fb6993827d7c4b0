import json
import tracemalloc

import pytest
from batch.helpers import ids_of, lines, padded, records_of, tweet
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from carmen2.batch.scan import scan
from carmen2.batch.settings import Reading
from carmen2.errors import InputError
from carmen2.files import json_cutting
from carmen2.files.chunks import MAX_RECORD_BYTES, TableOptions
from carmen2.files.json_text import TruncatedError, value_end

LAYOUTS = {
    "lines": lambda records: lines(*records).decode(),
    "no last newline": lambda records: lines(*records).decode().rstrip(),
    "CRLF": lambda records: "\r\n\r\n".join(map(json.dumps, records)),
    "CR": lambda records: "\r".join(map(json.dumps, records)),
    "trailing commas": lambda records: "".join(json.dumps(each) + ",\n" for each in records),
    "concatenated": lambda records: "".join(map(json.dumps, records)),
    "pretty": lambda records: "".join(json.dumps(each, indent=2) for each in records),
    "pretty lines": lambda records: "\n".join(json.dumps(each, indent=2) for each in records),
    "array": json.dumps,
    "pretty array": lambda records: json.dumps(records, indent="\t", ensure_ascii=False),
    "array that ends in a comma": lambda records: "[\n" + LAYOUTS["trailing commas"](records),
    "script": lambda records: f"window.YTD.tweets.part0 = {json.dumps(records, indent=2)};",
    "store": lambda records: (
        '{"total_rows":3,"rows":[\n%s\n],"bookmark":"]}"}\n'  # noqa: UP031
        % ",\n".join(map(json.dumps, records))
    ),
    "arrays": lambda records: "\n".join(json.dumps([each]) for each in records),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_layout_gives_the_same_records(resolve_json, layout, encoding):
    records = [tweet(1), tweet(2, "São Paulo", text='}{ "],\n['), tweet(3, "")]
    output, account = resolve_json(LAYOUTS[layout](records).encode(encoding))
    assert records_of(output) == records_of(resolve_json(lines(*records))[0])
    assert (account.problems, account.tally.broken, account.tally.records) == ([], 0, 3)


@pytest.mark.parametrize("layout", ["lines", "concatenated", "pretty array"])
def test_cores_change_nothing(resolve_json, layout):
    records = padded(900)
    data = LAYOUTS[layout](records).encode()
    output, account = resolve_json(data, cores=1)
    assert ids_of(output) == [record["id"] for record in records]
    assert account.tally.lines == len(data.splitlines())
    assert resolve_json(data, cores=3) == (output, account)


@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from([name for name in LAYOUTS if name != "store"]),
    st.lists(st.text(max_size=9) | st.floats() | st.lists(st.none()), min_size=1, max_size=9),
    st.integers(1, 90),
)
def test_values_may_be_cut_anywhere_between_reads(resolve_json, monkeypatch, layout, values, size):
    monkeypatch.setattr(json_cutting, "JSON_CHUNK_BYTES", size)
    monkeypatch.setattr(json_cutting, "_OVERLAP_BYTES", 3)
    records = [tweet(1, "", value=value) for value in values]
    output, _ = resolve_json(LAYOUTS[layout](records).encode())
    assert json.dumps(records_of(output)) == json.dumps(records)


def test_every_line_is_accounted_for(resolve_json, tmp_path):
    notices = lines({"delete": {"id": 1}}, {"brand_new": {"a": 1}}, {"errors": [], "meta": {}})
    broken = [b'{"id": 5, "user": {"loc\n', b"404\n", b'{"id": 6} oops\n', b"[" * 9999 + b"\n"]
    data = lines(*padded(300)) + notices + b"\r\n" + b"".join(broken) + lines(tweet(7, warning=1))
    kept = {name: tmp_path / name for name in ("notices", "rejects")}
    output, account = resolve_json(data, cores=2, **kept)
    tally = account.tally
    assert (tally.lines, tally.records, tally.notices, tally.blank) == (309, 301, 3, 1)
    assert [each.split(": ")[0] for each in account.broken_lines] == [
        f"{tmp_path / 'in'}:{number}" for number in range(305, 309)
    ]
    assert (tally.broken, account.problems, ids_of(output)[-1]) == (4, [], 7)
    assert kept["notices"].read_bytes() == notices
    assert kept["rejects"].read_bytes() == b"".join(broken)


def test_strict_stops_and_leaves_nothing(resolve_json, tmp_path):
    with pytest.raises(InputError, match=r"in:2: not valid JSON: it is cut short"):
        resolve_json(lines(tweet(1)) + b'{"id":\n', strict=True)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("victim", [0, 1])
def test_a_broken_record_costs_only_itself(resolve_json, layout, victim):
    records = [tweet(number, mark="X" * (number == victim)) for number in range(3)]
    text = LAYOUTS[layout](records).replace('"X"', "oops")
    output, account = resolve_json(text.encode())
    assert ids_of(output) == [number for number in range(3) if number != victim]
    assert (account.tally.broken, account.problems) == (1, [])


BAD_LINES = {
    "cut": b'{"id": 9, "user": {"location": "Oh',
    "cut after a key": b'{"id": 9, "user":',
    "cut in an array": b'{"data": [{"id": 9},',
    "no start": b'io"}}',
    "open brace": b"{",
    "open array of objects": b'[{"id": 9',
    "open store": b'{"rows": [{"id": 9',
    "log": b"ERROR 420: enhance your calm",
    "log in brackets": b"[ERROR] disconnected",
    "html": b"<html><body>Over capacity</body></html>",
    "comment": b"// collected on Monday",
    "number": b"1234",
    "zeros": bytes(100),
    "stray byte": b'{"id": 9, "user": {"location": "\xff"}}',
    "nested": b'{"a":' * 5000,
    "python": b"{'id': 9}",
}


@pytest.mark.parametrize("kind", BAD_LINES)
@pytest.mark.parametrize("position", range(4))
def test_one_bad_line_costs_one_line_wherever_it_stands(resolve_json, kind, position):
    rows = [lines(tweet(number)) for number in range(3)]
    rows.insert(position, BAD_LINES[kind] + b"\n")
    output, account = resolve_json(b"".join(rows))
    assert (ids_of(output), account.tally.broken, account.problems) == ([0, 1, 2], 1, [])
    assert f"in:{position + 1}: " in account.broken_lines[0]


@pytest.mark.parametrize("position", range(3))
def test_so_does_a_page_past_the_limit(resolve_json, position):
    page = {"data": [tweet(9, text="x" * (1 << 20))] * 17, "includes": {}}
    records = [tweet(0), tweet(1)]
    records.insert(position, page)
    output, account = resolve_json(lines(*records))
    assert (ids_of(output), account.tally.broken, account.problems) == ([0, 1], 1, [])


def test_a_document_past_the_limit_is_read_tweet_by_tweet(resolve_json):
    document = {"query": "x", "tweets": [tweet(9, text="x" * (1 << 20))] * 17, "meta": {"a": [1]}}
    output, account = resolve_json(json.dumps(document).encode())
    assert (ids_of(output), account.tally.broken, account.problems) == ([9] * 17, 0, [])


@pytest.mark.parametrize("place", ["profile", "place"])
@pytest.mark.parametrize("layout", ["lines", "array"])
@pytest.mark.parametrize(("name", "encoding"), [("São Paulo", "cp1252"), ("東京", "cp932")])
def test_another_encoding_stops_the_run_wherever_it_begins(
    resolve_json, place, layout, name, encoding
):
    last = tweet(2, "X") if place == "profile" else tweet(2, "", place={"full_name": "X"})
    data = LAYOUTS[layout]([*padded(300), last]).replace("X", name).encode(encoding)
    with pytest.raises(InputError, match="--encoding"):
        resolve_json(data)
    assert name in resolve_json(data, encoding=encoding)[0].decode()


def test_the_errors_of_msgspec_still_say_what_we_read_in_them(monkeypatch):
    """Otherwise all would still work, through the fallback, at a fifth of the speed."""
    monkeypatch.setattr("carmen2.files.json_text._lenient_value_end", None)
    assert value_end(b'..{"a": [1]}  , {', 2) == 12
    with pytest.raises(TruncatedError):
        value_end(b'{"a": [1', 0)


def test_a_comma_after_the_last_member_is_dropped(resolve_json):
    line = lines({"tweets": [tweet(1, text=",]")]})
    assert resolve_json(line.replace(b"}]}", b"},],}"))[0] == resolve_json(line)[0]


def test_a_broken_record_is_reported_at_the_line_where_it_begins(resolve_json):
    text = json.dumps([tweet(1), tweet(2, mark="X"), tweet(3)], indent=1).replace('"X"', "oops")
    assert ":10: not valid JSON" in resolve_json(text.encode())[1].broken_lines[0]


@pytest.mark.parametrize(("missing", "ids"), [(1, [1, 2]), (20, [1])])
def test_a_cut_array_yields_its_whole_records(resolve_json, missing, ids):
    output, account = resolve_json(json.dumps([tweet(1), tweet(2)]).encode()[:-missing])
    assert ids_of(output) == ids
    assert "cut short" in account.problems[0]


@pytest.mark.parametrize("separator", [", ", ",\n"])
def test_what_is_nested_in_a_cut_record_is_no_record(resolve_json, separator):
    records = [tweet(1), tweet(2, media=[{"id": 8}, {"id": 9}], last="field")]
    output, account = resolve_json(f"[{separator.join(map(json.dumps, records))}]".encode()[:-6])
    assert (ids_of(output), account.tally.broken) == ([1], 1)


def test_a_file_split_in_mid_line_is_still_json(resolve_json):
    output, account = resolve_json(lines(tweet(1), tweet(2))[12:])
    assert (ids_of(output), account.tally.broken) == ([2], 1)


@pytest.mark.parametrize("layout", ["lines", "array"])
def test_a_record_past_the_limit_is_refused_and_kept(resolve_json, tmp_path, layout):
    huge = tweet(2, text="x" * MAX_RECORD_BYTES)
    data = LAYOUTS[layout]([tweet(1), huge, tweet(3, text="x" * 3_000_000)]).encode()
    output, account = resolve_json(data, rejects=tmp_path / "rejects")
    assert (ids_of(output), account.tally.broken) == ([1, 3], 1)
    assert "longer than 16 MiB" in account.broken_lines[0]
    assert (tmp_path / "rejects").read_bytes() == lines(huge)


@pytest.mark.parametrize(("depth", "records"), [(500, 2), (4_000_000, 1)])
def test_nesting(resolve_json, depth, records):
    deep = b'{"user":{},"a":%s%s}\n' % (b"[" * (depth - 1), b"]" * (depth - 1))
    _, account = resolve_json(lines(tweet(1)) + deep)
    assert (account.tally.records, account.tally.broken) == (records, 2 - records)
    assert all("nested too deeply" in message for message in account.broken_lines)


@pytest.mark.parametrize("layout", ["lines", "array"])
def test_memory_is_flat(tmp_path, layout):
    peaks = []
    for count in (700, 7000):
        (tmp_path / "in").write_text(LAYOUTS[layout](padded(count)))
        tracemalloc.start()
        assert sum(scan(tmp_path / "in", len, reading=Reading(cores=1))) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


@pytest.mark.parametrize("record", [{"id": 1, "text": "hi"}, {"data": [{}]}])
def test_no_location_field_is_a_problem_and_loses_nothing(resolve_json, record):
    output, account = resolve_json(lines(record))
    assert output == lines(record)
    assert "expected user.location" in account.problems[0]


@pytest.mark.parametrize("data", [b"", b"\n", b"[]", lines({"limit": {"track": 1}})])
def test_no_records_at_all_is_no_problem(resolve_json, data):
    output, account = resolve_json(data)
    assert (output, account.problems) == (b"", [])


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b"7z\xbc\xaf\x27\x1c", "7-Zip"),
        (b"SQLite format 3\0", "SQLite"),
        (b"<?xml version='1.0'?>", "XML"),
        (repr(tweet(1)).encode(), "Python's printed form"),
        (b"1234567890123\n1234567890124\n", "tweet ids"),
        (b'{"id":{"0":1},"place":{"0":null}}', "pandas frame"),
    ],
)
def test_a_form_that_is_not_read_is_named_once(resolve_json, data, name):
    output, account = resolve_json(data)
    (problem,) = account.problems
    assert name in problem
    assert (output, account.broken_lines) == (None, [])


@pytest.mark.parametrize("size", [1, 40, 41, 42, 500])
def test_a_file_is_cut_at_line_ends_however_long_its_lines(resolve_json, monkeypatch, size):
    records = [tweet(number, padding="x" * (7 * number % 90) * 9) for number in range(40)]
    data = b"\n".join(lines(record) for record in records) + b"broken"
    whole, account = resolve_json(data)
    monkeypatch.setattr(json_cutting, "JSON_CHUNK_BYTES", size)
    assert resolve_json(data) == (whole, account)
    assert (account.tally.records, account.tally.blank, account.tally.broken) == (40, 39, 1)


def test_a_file_that_changes_under_a_worker_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(json_cutting, "JSON_CHUNK_BYTES", 100)
    source = tmp_path / "in"
    source.write_bytes(lines(*map(tweet, range(9))))
    chunk = next(json_cutting.cut_file(str(source), 0, TableOptions()))
    source.write_bytes(lines(tweet(1))[:50])
    with pytest.raises(InputError, match="changed while it was being read"):
        chunk.read(False, False)


def test_the_format_of_one_chunk_does_not_decide_the_next(resolve_json, monkeypatch):
    page = {
        "data": [{"id": "1", "text": "", "author_id": "7"}],
        "includes": {"users": [{"id": "7", "location": "Lyon"}]},
    }
    data = lines(page, page, tweet(2), {"errors": [], "meta": {}}, page, {"doc": page}, tweet(3))
    whole, account = resolve_json(data)
    monkeypatch.setattr(json_cutting, "JSON_CHUNK_BYTES", 1)
    assert resolve_json(data) == (whole, account)
    assert (account.tally.resolved, account.tally.notices) == (6, 1)
