"""A file that we resolved is counted as it stands."""

import json
from pathlib import Path

import pytest
from study.made_up import AUSTIN, BROOKLYN, LAS_VEGAS, crowd, read_csv, run, tweet, write

import carmen2
from carmen2.batch import stored
from carmen2.errors import InputError

SAMPLE = Path(__file__).parents[2] / "data" / "sample.jsonl"


def resolved(folder, tweets, *flags, name="done.jsonl"):
    source = tweets if isinstance(tweets, Path) else write(folder / "t.jsonl", tweets)
    assert run("resolve", source, "--out", folder / name, "-q", *flags) == 0
    return folder / name


def shown(counts):
    return {
        row["location_countrycode"] or row["kind"]: row["count"] for row in counts if row["count"]
    }


@pytest.mark.parametrize("name", ["done.jsonl", "done.csv.gz", "done.parquet"])
def test_stored_answers_give_the_table_that_their_flags_give(tmp_path, name):
    if name.endswith("parquet"):
        pytest.importorskip("pyarrow")
    done = resolved(tmp_path, SAMPLE, "--min-confidence", 0.97, name=name)
    resolver = carmen2.get_resolver(min_confidence=0.97)
    for level in ("country", "county", "city", "metro"):
        counts = carmen2.count_by_region(done, level=level, by="year")
        assert list(counts) == list(
            carmen2.count_by_region(SAMPLE, resolver, level=level, by="year")
        )
        assert counts.stored == [str(done)]
    assert list(counts) != list(carmen2.count_by_region(SAMPLE, level="metro", by="year"))


def test_all_evidence_gives_the_homes_of_a_fresh_run(tmp_path):
    done = resolved(tmp_path, SAMPLE, "--all-evidence", "--hints", "none")
    assert run("users", done, "-o", tmp_path / "stored.csv") == 0
    assert run("users", SAMPLE, "--hints", "none", "-o", tmp_path / "fresh.csv") == 0
    assert read_csv(tmp_path / "stored.csv") == read_csv(tmp_path / "fresh.csv")


def test_a_correction_sticks_until_a_resolver_flag_asks_for_a_fresh_run(tmp_path, capsys):
    (tmp_path / "fix.csv").write_text('text,means\nParis,"Paris, TX"\nOslo,none\n')
    done = resolved(
        tmp_path, [tweet(1, "Paris"), tweet(2, "Oslo")], "--corrections", tmp_path / "fix.csv"
    )
    for flags, expected in (
        ([], {"1": "US", "2": ""}),
        (["--hints", "all"], {"1": "FR", "2": "NO"}),
    ):
        assert run("users", done, "-o", tmp_path / "homes.csv", *flags) == 0
        rows = read_csv(tmp_path / "homes.csv")
        assert {row["user_id"]: row["location_countrycode"] for row in rows} == expected
        assert ("as it stands" in capsys.readouterr().err) == (not flags)


@pytest.mark.parametrize("unit", ["tweets", "users"])
def test_gaps_stay_gaps_however_far_from_an_answer(tmp_path, unit):
    padding = crowd("Oslo", 150, text="x" * 20_000)
    tweets = [*padding, tweet(1, at=AUSTIN), *crowd("Oslo", 150, text="x" * 20_000)]
    done = resolved(tmp_path, tweets, "--order", "geocode")
    fresh = write(tmp_path / "fresh.jsonl", crowd("Tokyo", 2))
    counts = carmen2.count_by_region([done, fresh], unit=unit, report=tmp_path / "run.json")
    assert shown(counts) == {"JP": 2, "US": 1, "unresolved": 300}
    report = json.loads((tmp_path / "run.json").read_text())
    assert report["coverage"]["all"]["gaps"]["no stored answer"] == 300
    assert report["counted_as_stored"] == [str(done)]
    assert shown(carmen2.count_by_region(done, unit=unit, within=["NO", "US"])) == {"US": 1}


def test_answers_that_begin_too_late_stop_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "_MOST_WAITING", 10)
    tweets = [*crowd("Oslo", 150, text="x" * 20_000), tweet(1, at=AUSTIN)]
    with pytest.raises(InputError, match="none in its first 10 posts"):
        carmen2.count_by_region(resolved(tmp_path, tweets, "--order", "geocode"))


def test_a_home_that_depends_on_an_unstored_profile_stops_the_run(tmp_path):
    visit = tweet(1, "Baltimore, MD", LAS_VEGAS)
    with pytest.raises(InputError, match=r"--all-evidence.*--order place,geocode,profile"):
        carmen2.find_homes(resolved(tmp_path, [visit]))
    tweets = [visit, tweet(1, "Baltimore, MD"), tweet(2, "Texas", AUSTIN)]
    homes = {
        home.user_id: home.location.city for home in carmen2.find_homes(resolved(tmp_path, tweets))
    }
    assert homes == {"1": "Baltimore", "2": "Austin"}


@pytest.mark.parametrize("flags", [["--coarsen", "state"], ["--ids-only"]])
def test_coarse_answers_count_only_at_their_own_level(tmp_path, flags):
    done = resolved(tmp_path, [tweet(1, at=BROOKLYN), tweet(2)], *flags, name="done.csv")
    assert shown(carmen2.count_by_region(done, level="state")) == {"US": 1, "unresolved": 1}
    with pytest.raises(InputError, match="name no county"):
        carmen2.count_by_region(done, level="county")


def edited(done, **changes):
    record = json.loads(done.read_text())
    record["location"] |= changes
    return write(done, [record])


def test_a_county_of_another_list_stops_the_run(tmp_path):
    done = edited(resolved(tmp_path, [tweet(1, at=AUSTIN)]), county_fips="48999")
    with pytest.raises(InputError, match="--census"):
        carmen2.count_by_region(done, level="county")


@pytest.mark.parametrize("changes", [{"latitude": "north"}, {"city": ["a"]}, {"state_id": 1.5}])
def test_a_damaged_answer_is_refused(tmp_path, changes):
    with pytest.raises(InputError, match="stored answer"):
        carmen2.count_by_region(edited(resolved(tmp_path, [tweet(1, at=AUSTIN)]), **changes))


def test_an_earlier_releases_answers_gain_the_keys_that_they_lack(tmp_path):
    done = resolved(tmp_path, [tweet(1, "Brooklyn, NY")])
    record = json.loads(done.read_text())
    for key in ("county_code", "whole_city", "whole_city_id", "metro", "metro_code"):
        del record["location"][key]
    (row,) = (r for r in carmen2.count_by_region(write(done, [record]), level="city") if r["count"])
    assert row["location_whole_city_id"] == 5128581


def test_a_located_frame_stands_too():
    frame = pytest.importorskip("pandas").DataFrame({"location": ["Oslo", "Leeds / Tokyo", None]})
    located = carmen2.locate(frame, resolver=carmen2.get_resolver(min_confidence=0.9))
    assert shown(carmen2.count_by_region(located)) == {"NO": 1, "unresolved": 2}
