import gzip
import json

import pytest
from study.made_up import AUSTIN, LAS_VEGAS, crowd, read_csv, run, tweet, weekly, write

import carmen2
from carmen2.batch.settings import Reading
from carmen2.errors import InputError
from carmen2.files import spool
from carmen2.location import RECORD_FIELDS
from carmen2.study.homes import find_homes


@pytest.fixture
def tweets(tmp_path):
    return write(
        tmp_path / "tweets.jsonl",
        [tweet(1, "Los Angeles, CA", LAS_VEGAS), *weekly(2, AUSTIN, 2), tweet(3, "in my head")],
    )


def test_a_table_has_one_row_for_each_user(tweets, tmp_path, capsys):
    assert run("users", tweets, "--out", tmp_path / "homes.csv") == 0
    rows = {row["user_id"]: row for row in read_csv(tmp_path / "homes.csv")}
    assert list(rows["1"])[5:] == [f"location_{field}" for field in RECORD_FIELDS]
    assert (rows["1"]["location_county_fips"], rows["1"]["contrary"]) == ("06037", "geotags")
    assert (rows["2"]["tweets"], rows["2"]["evidence"]) == ("2", "geotags")
    assert (rows["3"]["tweets"], rows["3"]["location_id"]) == ("1", "")
    assert "Found homes for 2 of 3 users." in capsys.readouterr().err


def test_json_lines_hold_the_usual_location(tweets, tmp_path):
    assert run("users", tweets, "-o", tmp_path / "homes.jsonl.gz") == 0
    lines = gzip.decompress((tmp_path / "homes.jsonl.gz").read_bytes()).splitlines()
    homes = {home["user_id"]: home for home in map(json.loads, lines)}
    assert list(homes["2"]["location"]) == list(RECORD_FIELDS)
    assert (homes["2"]["location"]["city"], homes["2"]["geotag_weeks"]) == ("Austin", 2)
    assert homes["3"]["location"] is None


def test_a_user_is_pooled_across_files_and_formats(tmp_path):
    write(tmp_path / "a.jsonl", [tweet(7, at=LAS_VEGAS), tweet(7, at=AUSTIN, day=7)])
    (tmp_path / "b.csv").write_text("user_id,created_at,lat,lon\n7,2020-03-01,30.27,-97.74\n")
    (home,) = find_homes(tmp_path)
    assert (home.user_id, home.tweets, home.location.city) == ("7", 3, "Austin")


@pytest.mark.parametrize("name", ["homes.csv", "homes.jsonl"])
@pytest.mark.parametrize("flags", [["--coarsen", "state"], ["--ids-only"]])
def test_shared_files_hold_nothing_finer_than_a_state(tweets, tmp_path, name, flags):
    assert run("users", tweets, "-o", tmp_path / name, *flags) == 0
    text = (tmp_path / name).read_text()
    assert "US-TX" in text
    for finer in ("Austin", "Travis", "48453", "4671654", "30.26", "Los Angeles", "06037"):
        assert finer not in text


def test_an_export_of_ids_can_be_coarsened_to_countries(tweets, tmp_path):
    run("users", tweets, "-o", tmp_path / "ids.tsv", "--ids-only", "--coarsen", "country")
    row = next(row for row in read_csv(tmp_path / "ids.tsv", "\t") if row["user_id"] == "1")
    assert list(filter(None, row.values())) == ["1", "US", "6252001"]


@pytest.mark.parametrize("name", ["ids.csv", "ids.jsonl", "ids.parquet"])
def test_an_export_of_ids_never_holds_a_handle(tmp_path, capsys, name):
    if name.endswith("parquet"):
        pytest.importorskip("pyarrow")
    source, out = tmp_path / "t.csv", tmp_path / name
    source.write_text("screen_name,location\nkiko_san,Tokyo\n")
    assert run("users", source, "--ids-only", "-o", out) == 1
    assert "no user id to export" in capsys.readouterr().err
    assert not out.exists()
    source.write_text("user_id,screen_name,location\n,kiko_san,Tokyo\n7654321,ann_b,Oslo\n")
    assert run("users", source, "--ids-only", "-o", out) == 0
    written = out.read_bytes()
    assert b"7654321" in written and b"JP" in written
    assert b"kiko" not in written and b"ann_b" not in written


def test_within_tests_the_home_before_it_is_coarsened(tweets, tmp_path, capsys):
    flags = "--within", "Los Angeles, CA", "--coarsen", "country"
    assert run("users", tweets, *flags, "-o", tmp_path / "homes.csv") == 0
    (row,) = read_csv(tmp_path / "homes.csv")
    assert (row["user_id"], row["location_level"]) == ("1", "country")
    assert "by their home: 1 located elsewhere, 1 not located" in capsys.readouterr().err


def test_odd_ids_stay_text(tmp_path):
    names = ["=1+1", 'a,"b"\nc', "名前", "007"]
    source = write(tmp_path / "t.jsonl", [tweet(name, "Tokyo") for name in names])
    run("users", source, "-o", tmp_path / "homes.csv")
    rows = read_csv(tmp_path / "homes.csv")
    assert {row["user_id"] for row in rows} == {"'=1+1", *names[1:]}
    assert {row["location_countrycode"] for row in rows} == {"JP"}


def test_records_without_a_user_are_counted_and_never_merged(tmp_path, capsys):
    nameless = [{"user": {"location": place}} for place in ("Tokyo", "Paris")]
    named = [{"user": {"screen_name": name, "location": "Tokyo"}} for name in ("Kiko", "kiko")]
    assert run("users", write(tmp_path / "t.jsonl", nameless + named)) == 0
    printed = capsys.readouterr()
    assert [line[:7] for line in printed.out.splitlines()[1:]] == ["kiko,2,"]
    assert "left out: 2 with no user id" in printed.err
    assert run("users", write(tmp_path / "t.jsonl", nameless)) == 1
    assert "no record names its user" in capsys.readouterr().err


def test_spilling_to_disk_and_more_cores_change_nothing(tmp_path, monkeypatch):
    padded = [
        tweet(n % 900, at=(AUSTIN, LAS_VEGAS)[n % 7 > 3], day=n // 20, text="x" * 1800)
        for n in range(3000)
    ]
    source = write(tmp_path / "t.jsonl", padded)
    monkeypatch.setattr(spool, "_BLOCK_BYTES", 20_000)
    find_homes(source, reading=Reading(cores=1)).write(tmp_path / "held.csv")
    monkeypatch.setattr(spool, "_HELD_BYTES", 1)
    homes = find_homes(source, reading=Reading(cores=2))
    assert homes.write(tmp_path / "spilled.csv") == (900, 900)
    assert (tmp_path / "spilled.csv").read_bytes() == (tmp_path / "held.csv").read_bytes()
    assert sum(home.tweets for home in homes) == 3000


def test_places_outside_the_database_survive(tmp_path):
    resolver = carmen2.get_resolver()
    camp = carmen2.Location(
        city="Camp Zorblax",
        state="Nevada",
        country="United States",
        countrycode="US",
        latitude=40,
        longitude=-119,
    )
    resolver.add_location(camp)
    source = write(tmp_path / "t.jsonl", [tweet(1, "Camp Zorblax"), tweet(2, "New England")])
    homes = {home.user_id: home.location for home in find_homes(source, resolver)}
    assert homes["1"] == camp
    assert (homes["2"].state, homes["2"].parent().countrycode) == ("New England", "US")


class Remembering:
    """Puts anyone with three posts in Paris."""

    def __init__(self):
        self.timelines = []

    def locate(self, users, gazetteer):
        self.timelines += [[post.details.text for post in posts] for posts in users]
        paris = carmen2.geocode("Paris, France").found_by("text", 0.8)
        return [paris if len(posts) == 3 else None for posts in users]


def test_the_text_model_sees_all_posts_of_those_who_have_no_other_evidence(tmp_path):
    model = Remembering()
    resolver = carmen2.get_resolver(["geocode", "profile", "text"], {"text": {"model": model}})
    write(tmp_path / "a.jsonl", [tweet(1, text="one"), tweet(2), tweet(1, day=2, text="three")])
    write(
        tmp_path / "b.jsonl", [tweet(1, day=1, text="two"), tweet(2, at=AUSTIN), tweet(3, "Tokyo")]
    )
    found = find_homes(tmp_path, resolver, coarsen="country", reading=Reading(cores=1))
    homes = {home.user_id: home for home in found}
    assert model.timelines == [["one", "two", "three"]]
    assert (homes["1"].evidence, homes["1"].provisional) == ("text", True)
    assert homes["1"].location.name() == ("France", "", "", "")
    assert homes["2"].evidence == "geotags"


@pytest.mark.parametrize(("order", "country"), [("text,timezone", "FR"), ("timezone,text", "JP")])
def test_the_order_chooses_between_text_and_time_zone(tmp_path, order, country):
    resolver = carmen2.get_resolver(order, {"text": {"model": Remembering()}})
    source = write(tmp_path / "t.jsonl", [tweet(1, user={"time_zone": "Tokyo"})] * 3)
    (home,) = find_homes(source, resolver)
    assert home.location.countrycode == country


def test_a_damaged_input_is_never_passed_off_as_whole(tmp_path, capsys):
    whole = gzip.compress(write(tmp_path / "t.jsonl", crowd("Tokyo", 500)).read_bytes())
    cut = tmp_path / "cut.jsonl.gz"
    cut.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError, match=r"cut\.jsonl\.gz"):
        find_homes(cut)
    assert run("users", cut, "-o", tmp_path / "homes.csv") == 1
    assert "cut.jsonl.gz" in capsys.readouterr().err
    assert 0 < len(read_csv(tmp_path / "homes.csv")) < 500


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-o", "tweets.jsonl"], "is also an input"),
        (["--report", "tweets.jsonl"], "is also an input"),
        (["-o", "homes.xlsx"], "end the name"),
        (["-o", "absent/homes.csv"], "there is no folder"),
        (["--report", "-"], "standard output"),
    ],
)
def test_bad_outputs_are_refused(tweets, monkeypatch, capsys, flags, cause):
    monkeypatch.chdir(tweets.parent)
    before = tweets.read_bytes()
    assert run("users", tweets, *flags) == 2
    assert cause in capsys.readouterr().err
    assert tweets.read_bytes() == before
