import csv
import io
import json

import pytest

from carmen2.batch.scan import posts_in, scan
from carmen2.batch.settings import Reading
from carmen2.errors import InputError
from carmen2.files import delimited, json_cutting


@pytest.fixture(params=["csv", "jsonl"])
def table(request, tmp_path, monkeypatch):
    """Write some columns as a file of several chunks, whose first row is on line 2."""
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 100)
    monkeypatch.setattr(json_cutting, "JSON_CHUNK_BYTES", 200)

    def write(**columns):
        cells = zip(*columns.values(), strict=True)
        rows = [{"location": "Ohio", **dict(zip(columns, row, strict=True))} for row in cells]
        text = io.StringIO()
        if request.param == "csv":
            csv.writer(text).writerows([rows[0], *map(dict.values, rows)])
        else:
            text.writelines(["\n", *(json.dumps(row) + "\n" for row in rows)])
        (path := tmp_path / "in").write_text(text.getvalue(), newline="")
        return path

    return write


def days_in(path, **reading):
    posts = posts_in(path, details=True, reading=Reading(1, **reading))
    return {post.details.created_at[:10] for post in posts}


@pytest.mark.parametrize(
    ("last", "days"),
    [("13/4/2021", {"2021-04-03", "2021-04-13"}), ("4/13/2021", {"2021-03-04", "2021-04-13"})],
)
def test_the_last_row_can_settle_the_order_of_the_first(table, last, days):
    assert days_in(table(date=["3/4/2021 14:05"] * 40 + [last])) == days


@pytest.mark.parametrize("dates", [["3/4/2021"] * 40, ["13/4/2021", "4/13/2021"]])
def test_an_open_order_stops_only_a_run_that_needs_dates(table, dates):
    path = table(date=dates)
    with pytest.raises(InputError, match=r"in: its dates.*--date-order"):
        days_in(path)
    assert sum(scan(path, len, reading=Reading(1))) == len(dates)
    assert sum(scan(path, len, details=True, needs_dates=False, reading=Reading(1))) == len(dates)
    assert "2021-04-03" in days_in(path, date_order="dmy") or len(dates) == 2


def test_what_is_unreadable_is_counted_with_its_first_line(table):
    lats = ["48.86"] * 20 + ["north", "", "95"]
    path = table(lat=lats, lon=[lat and "2.35" for lat in lats], date=["2021-03-01"] * 22 + ["?"])
    run = scan(path, len, details=True, reading=Reading(1))
    list(run)
    gaps = {k: (v.count, v.present, v.line) for k, v in run.accounts[0].unreadable.items()}
    assert gaps == {"coordinates": (2, 22, 22), "date": (1, 23, 24), "profile location": (0, 23, 0)}


def test_a_field_that_is_mostly_unreadable_fails_the_run(table):
    with pytest.raises(InputError, match=r"in:3: the date of 2 of 3 .* such as 2021-03-01"):
        days_in(table(date=["2021-03-01", "5h", "Mar 5"]))
