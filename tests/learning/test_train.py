import json
import zipfile
import zlib

import pytest
from text.made_up import post, tweets, users

import carmen2
from carmen2.cli import main
from carmen2.errors import OptionError
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.posts.post import Details
from carmen2.text.kinds import load_model
from carmen2.text.tokens import handle_of

pytest.importorskip("sklearn")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(each) + "\n" for each in tweets()))
    return tmp_path


def test_a_trained_model_serves_resolve_on_several_cores(folder, capsys):
    assert main(["train", "in.jsonl", "-o", "m"]) == 0
    assert "5 held-out users" in capsys.readouterr().err
    tweet = {
        "id_str": "1",
        "text": "wicked good chowder",
        "user": {"location": ""},
        "pad": "x" * 19999,
    }
    (folder / "new.jsonl").write_text((json.dumps(tweet) + "\n") * 250)
    assert main(["resolve", "new.jsonl", "out.jsonl", "--text-model", "m", "--cores", "2"]) == 0
    found = [json.loads(line)["location"] for line in (folder / "out.jsonl").open()]
    assert [(each["city"], each["provisional"]) for each in found] == [("Boston", True)] * 250


def test_the_seed_decides_the_file(folder):
    for name, seed in (("a", "1"), ("b", "1"), ("c", "2")):
        main(["train", "in.jsonl", "-o", name, "--seed", seed, "-q"])
    a, b, c = ((folder / name).read_bytes() for name in "abc")
    assert a == b != c


def test_a_table_trains_too(folder):
    rows = [(u.name, *u.home, p.details.text) for u in users(12) for p in u.posts]
    lines = [("user", "lat", "lon", "text"), *rows]
    (folder / "in.tsv").write_text("".join("\t".join(map(str, row)) + "\n" for row in lines))
    assert main(["train", "in.tsv", "-o", "m", "--test-share", "0"]) == 0
    [found] = load_model("m").locate([[post("good day @leeds1 @leeds2")]], Gazetteer.open())
    assert found.city == "Leeds"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-o", "in.jsonl"], "also an input"),
        (["-o", "-"], "plain file"),
        (["-o", "missing/m"], "missing/m"),
        (["-o", "m", "--set", "depth=3"], "no setting 'depth'"),
        (["-o", "m", "--set", "mentions"], "NAME=VALUE"),
        (["-o", "m", "--test-share", "1"], "test share"),
        (["-o", "m", "--seed", "-1"], "seed"),
    ],
)
def test_mistakes_are_named_and_leave_nothing_behind(folder, capsys, words, message):
    assert main(["train", "in.jsonl", *words])
    assert message in capsys.readouterr().err
    assert [path.name for path in folder.iterdir()] == ["in.jsonl"]


def test_too_few_users_keep_the_old_model(folder, capsys):
    (folder / "few.jsonl").write_text(json.dumps(next(tweets())))
    (folder / "m").write_text("old")
    assert main(["train", "few.jsonl", "-o", "m"]) == 1
    assert "at least 10 users" in capsys.readouterr().err
    assert (folder / "m").read_text() == "old"


def numbered(tweet):
    """The same tweet from a user who has a number and no screen name."""
    return tweet | {"user": {"id_str": str(zlib.crc32(tweet["user"]["id_str"].encode()))}}


def write(path, records):
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    return path


def test_a_model_knows_its_users_but_holds_no_id_or_plain_hash_of_one(folder):
    records = list(map(numbered, tweets()))
    done = carmen2.train(write(folder / "in.jsonl", records), test_share=0.25)
    done.write("m")
    ids = {each["user"]["id_str"] for each in records}
    roster = load_model("m").roster
    assert sum(roster.holds(Details(user_id=each)) for each in ids) == len(ids) - done.tested == 36
    facts = zipfile.ZipFile("m").read("model.json").decode()
    assert not any(each in facts or handle_of(each) in facts for each in ids)
    with pytest.raises(OptionError, match="also an input"):
        done.write("in.jsonl")


def test_ids_stay_handles_where_the_texts_mention_them(folder):
    records = list(map(numbered, tweets()))
    first = records[0]["user"]["id_str"]
    records[-1]["text"] += f" @{first}"
    done = carmen2.train(write(folder / "in.jsonl", records))
    assert first in {user.name for user in done.users.writers}


def test_the_result_is_the_same_on_any_number_of_cores(folder, monkeypatch):
    monkeypatch.setattr("carmen2.text.protocol._ITEMS_AT_ONCE", 8)
    for cores in (1, 3):
        carmen2.train("in.jsonl", f"m{cores}", reading=carmen2.Reading(cores=cores))
    assert (folder / "m1").read_bytes() == (folder / "m3").read_bytes()


def test_within_keeps_the_users_who_live_there(folder, capsys):
    assert main(["train", "in.jsonl", "-o", "m", "--within", "US-TX"]) == 0
    said = capsys.readouterr().err
    assert "24 users left out: located elsewhere" in said and "24 users have a text" in said


@pytest.mark.parametrize(
    ("rule", "home"), [("weeks", (39.29, -76.61)), ("medoid", (36.17, -115.14))]
)
def test_a_busy_week_away_moves_only_the_medoid(folder, rule, home):
    days = [(f"2020-0{month}-01", -76.6123, 39.2904) for month in range(1, 7)]
    days += [("2020-07-01", -115.1398, 36.1699)] * 600
    traveller = [
        {
            "text": "hi",
            "created_at": f"{day}T12:00:00Z",
            "coordinates": {"type": "Point", "coordinates": point},
            "user": {"id_str": "1", "screen_name": "away"},
        }
        for day, *point in days
    ]
    found = carmen2.train(write(folder / "in.jsonl", [*tweets(), *traveller]), home=rule).users
    [user] = [each for each in found.writers if each.name == "away"]
    assert (user.home, len(user.posts), found.passed_over) == (home, 500, 106)
    assert not any(each.point for each in user.posts)


def test_the_roster_holds_a_user_whose_geotag_gave_no_home(folder):
    state = {
        "place_type": "admin",
        "name": "Texas",
        "full_name": "Texas, USA",
        "country_code": "US",
    }
    vague = {"text": "hi", "place": state, "user": {"id_str": "7", "location": ""}}
    path = write(folder / "in.jsonl", [*tweets(), vague])
    assert carmen2.train(path, test_share=0).model.roster.holds(Details(user_id="7"))
