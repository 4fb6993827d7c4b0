import json
from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st
from study.made_up import crowd, read_csv, run, write

from carmen2.study.hiding import shown_cells


def test_small_counts_are_blank_and_the_table_still_sums(tmp_path):
    source = write(tmp_path / "t.jsonl", crowd("Tokyo, Japan", 5) + crowd("Paris, France", 4))
    outputs = "-o", tmp_path / "map.csv", "-o", tmp_path / "map.geojson"
    assert run("map", source, "--min-count", 5, *outputs) == 0
    rows = read_csv(tmp_path / "map.csv")
    shown = {
        row["location_countrycode"] or row["kind"]: row["count"] for row in rows if row["count"]
    }
    assert shown == {"JP": "5", "hidden": "4"}
    assert [row["location_countrycode"] for row in rows if row["per_100k_residents"]] == ["JP"]
    features = json.loads((tmp_path / "map.geojson").read_bytes())["features"]
    assert [f["properties"]["count"] for f in features if f["properties"]["count"] is not None] == [
        5,
        4,
    ]


def test_a_state_total_does_not_give_away_its_one_small_county(tmp_path):
    delaware = {"Dover, DE": 2, "Wilmington, DE": 9, "Lewes, DE": 6, "Delaware, USA": 7}
    tweets = [each for profile, size in delaware.items() for each in crowd(profile, size)]
    source = write(tmp_path / "t.jsonl", tweets)
    run("map", source, "--level", "county", "--min-count", 5, "-o", tmp_path / "map.csv")
    rows = [row for row in read_csv(tmp_path / "map.csv") if row["location_state_fips"] == "10"]
    assert {row["location_county_fips"]: row["count"] for row in rows} == {
        "10001": "",
        "10003": "9",
        "10005": "",
        "": "7",
    }


def test_a_total_over_time_does_not_give_away_one_small_period():
    counts = {("2019", 0): 1, ("2020", 0): 8, ("2021", 0): 20}
    assert shown_cells(counts, [None] * 9, 5) == {("2021", 0): 20}


def test_blanks_that_must_all_be_as_large_as_they_can_get_cover():
    assert shown_cells({("", 0): 4, ("", 1): 4, ("", 2): 9, ("", 3): 30}, [None] * 4, 5) == {
        ("", 3): 30
    }


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.integers(0, 7), min_size=12, max_size=12), st.integers(2, 4))
def test_no_sum_of_blanks_tells_a_small_count(values, min_count):
    groups, parents = "ab", ["x", "x", "x", "y", "y", None]
    table = dict(zip(product(groups, range(6)), values, strict=True))
    table["a", 5] += 1
    table["b", 5] += 1
    shown = shown_cells({cell: n for cell, n in table.items() if n}, parents, min_count)
    assert all(table[cell] == count >= min_count for cell, count in shown.items())
    sums = [
        [(group, row) for row in rows] for group in groups for rows in (range(6), (0, 1, 2), (3, 4))
    ]
    sums += [[(group, row) for group in groups] for row in range(6)]
    for cells in sums:
        blanks = [table[cell] for cell in cells if cell not in shown]
        if any(blanks) and len(blanks) < len(cells):
            # A reader who takes the blanks for small counts must find two ways to fill them.
            assert len(blanks) > 1
            assert set(blanks) != {min_count - 1}
