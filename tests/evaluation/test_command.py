import csv
import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from evaluation.made_up import MIXED, by_group, tweet, write

import carmen2
from carmen2.batch.settings import Reading
from carmen2.cli import main
from carmen2.errors import InputError, OptionError

KEYS = "database by group n coverage mr_country mr_admin mr_city mean_miles median_miles acc_10 acc_100 acc_1000"  # noqa: E501
SHARED = Path(__file__).parents[3] / "shared"


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Run the command beside in.jsonl. Return its exit code, output and messages."""
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "in.jsonl", MIXED)
    return lambda line: (main(["evaluate", *line.split()]), *capfd.readouterr())


def test_the_table_the_files_and_python_agree(run):
    code, table, messages = run("in.jsonl --by language --by year --json a.json --csv a.csv")
    rows = json.loads(Path("a.json").read_text())
    assert (code, rows) == (0, carmen2.evaluate("in.jsonl", by="language,year").rows)
    assert list(rows[0])[:13] == KEYS.split()
    cells = [{k: "" if v is None else str(v) for k, v in row.items()} for row in rows]
    assert list(csv.DictReader(Path("a.csv").read_text().splitlines())) == cells
    assert "Coverage 71.4% 35.9-91.8 5 of 7" in " ".join(table.split())
    assert "By year" in table and "By country" not in table
    assert "Read 7 lines" in messages


def test_json_on_standard_output_stands_alone(run):
    _, output, _ = run("in.jsonl --json - --order profile --order timezone")
    assert [row["order"] for row in json.loads(output)[:2]] == ["profile", "timezone"]


def test_a_text_model_goes_where_an_order_puts_it_or_else_last(run):
    def orders(flags):
        rows = json.loads(run(f"in.jsonl --json - --text-model default {flags}")[1])
        return [row["order"] for row in rows if row["by"] == "all"]

    assert orders("") == ["profile,text"]
    assert orders("--order profile --order profile,text") == ["profile", "profile,text"]


def test_filters(run):
    bot = '<a href="https://example.org">Jobs</a>'
    records = [tweet("", id=1), tweet("", id=1), tweet("", text="RT @a: b"), tweet("", source=bot)]
    write(Path("some.jsonl"), records)
    _, table, _ = run("some.jsonl --no-retweets --exclude-source jobs --drop-duplicates")
    summary = " ".join(table.split())
    assert "scored 1 tweet." in summary
    assert all(f"1 {each}" in summary for each in ("duplicates", "retweets", "excluded sources"))


def test_a_table_is_read_like_tweets(run):
    Path("in.csv").write_text('user_location,lat,lon,lang\n"Baltimore, MD",39.29,-76.61,=1+1\n')
    _, output, _ = run("in.csv --by language --csv -")
    rows = list(csv.DictReader(output.splitlines()))
    assert (rows[0]["mr_city"], rows[-1]["group"]) == ("1.0", "'=1+1")


def test_data_cannot_steer_the_terminal(run):
    write(Path("odd.jsonl"), [tweet("", lang="\x1b[2J")])
    table = run("odd.jsonl --by language")[1]
    assert "\x1b" not in table and "\\x1b" in table


def test_a_cut_archive_is_scored_as_far_as_it_goes_and_fails_the_run(run):
    Path("cut.gz").write_bytes(gzip.compress(Path("in.jsonl").read_bytes())[:-8])
    code, table, messages = run("cut.gz")
    assert code == 1 and "scored 7 tweets" in table and "cut.gz" in messages
    with pytest.raises(InputError, match=r"cut\.gz"):
        carmen2.evaluate("cut.gz")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--json in.jsonl", "is also an input"),
        ("--json a --csv a", "is also another output"),
        ("--json - --csv -", "standard output"),
        ("--html absent/a.html", "no folder absent"),
        ("--csv .", "is a folder"),
        ("--out a.docx", "end the name in"),
        ("--chart years", "for a figure"),
        ("--by month", "cannot group by 'month'"),
    ],
)
def test_a_mistake_is_refused_before_any_work(run, flags, message):
    before = Path("in.jsonl").read_bytes()
    code, table, messages = run(f"in.jsonl {flags}")
    assert (code, table, Path("in.jsonl").read_bytes()) == (2, "", before)
    assert message in messages


@pytest.fixture
def large(tmp_path):
    """Several chunks in each of two files, with users who span them."""
    records = [
        {**each, "user": {**each["user"], "id_str": str(number % 490)}, "padding": "x" * 9999}
        for number, each in enumerate(MIXED * 130)
    ]
    return [write(tmp_path / "a.jsonl", records[:450]), write(tmp_path / "b.jsonl", records[450:])]


@pytest.mark.parametrize(("per_user", "n"), [(False, 910), (True, 490)])
def test_cores_do_not_change_the_result(large, per_user, n):
    one, two = (carmen2.evaluate(large, per_user=per_user, reading=Reading(c)).rows for c in (1, 2))
    assert one == two and one[0]["n"] == n


def test_batches_do_not_change_the_result(large, monkeypatch):
    whole = carmen2.evaluate(large, per_user=True, by="country")
    monkeypatch.setattr("carmen2.evaluation.totals._POSTS_AT_ONCE", 1)
    parts = carmen2.evaluate(large, per_user=True, by="country")
    assert parts.rows == [pytest.approx(row) for row in whole.rows]


def test_a_cluster_gives_the_same_result(large):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options, scheduler_kwargs={"dashboard": False}) as cluster:
        reading = Reading(scheduler=cluster.scheduler_address)
        remote = carmen2.evaluate(large, per_user=True, reading=reading)
    assert remote.rows == carmen2.evaluate(large, per_user=True).rows


@pytest.mark.skipif(not SHARED.exists(), reason="needs real tweets")
def test_coverage_agrees_with_an_independent_scorer(tmp_path):
    with gzip.open(SHARED / "data/tweets/world.jsonl.gz") as lines:
        tweets = [json.loads(next(lines)) for _ in range(1500)]
    # Rows that both count: a city's Place, with no point that could contradict it.
    towns = [t | {"coordinates": None, "geo": None} for t in tweets if t.get("place")]
    towns = [t for t in towns if t["place"]["place_type"] == "city" and t["place"]["country_code"]]
    path = tmp_path / "towns.gz"
    path.write_bytes(gzip.compress(write(tmp_path / "towns", towns).read_bytes(), 1))
    command = [sys.executable, SHARED / "bench/accuracy.py", "--tweets", path, "--tasks", "profile"]
    theirs = json.loads(subprocess.check_output([*command, "--json"]))["profile: coverage"]
    ours = by_group(carmen2.evaluate(path).rows, "evidence")["with a profile"]
    assert 100 * ours["coverage"] == pytest.approx(theirs, abs=0.1)


def test_an_output_is_compressed_if_its_name_says_so(tmp_path):
    evaluation = carmen2.evaluate(Path(__file__).parents[2] / "data" / "sample.jsonl")
    plain, packed = tmp_path / "rows.csv", tmp_path / "rows.csv.gz"
    evaluation.write_csv(plain)
    evaluation.write_csv(packed)
    assert gzip.decompress(packed.read_bytes()) == plain.read_bytes()


def test_out_picks_the_format_by_suffix(run):
    pytest.importorskip("matplotlib")
    starts = {"tsv": b"database\t", "jsonl": b"{", "json": b"[", "html": b"<!DOCTYPE"}
    starts |= {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF"}
    assert run("in.jsonl --chart years " + " ".join(f"-o a.{each}" for each in starts))[0] == 0
    assert all(Path(f"a.{each}").read_bytes().startswith(start) for each, start in starts.items())


def test_a_figure_has_the_charts_asked_for_and_quotes_nobody(score, tmp_path):
    pytest.importorskip("matplotlib")
    result = score(MIXED, orders=["profile", "timezone"])

    def text(**options):
        result.write(tmp_path / "a.svg", **options)
        return " ".join(re.findall("<!-- (.*?) -->", (tmp_path / "a.svg").read_text()))

    whole = text()
    expected = "(f) Acc@161 km by country", "(miles)", "Coverage (%)", "timezone", "GeoNames"
    assert all(each in whole for each in expected) and "xqzzy" not in whole
    maps = text(chart="error-map")
    assert "Error map: timezone" in maps and "Natural Earth" in maps and "by year" not in maps


def test_a_result_never_replaces_its_input(score, tmp_path):
    with pytest.raises(OptionError, match="also an input"):
        score(MIXED).write(tmp_path / "in.jsonl")


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frame_goes_in_and_comes_out(library):
    columns = {"user_location": ["Baltimore, MD", None], "lat": [39.29] * 2, "lon": [-76.61] * 2}
    result = carmen2.evaluate(pytest.importorskip(library).DataFrame(columns))
    frame = getattr(result, f"to_{library}")()
    assert (frame["coverage"][0], frame["n"][0], len(frame)) == (0.5, 2, len(result.rows))


def test_a_resolver_and_its_keywords_give_the_same_rows(run):
    Path("fixes.csv").write_text('text,means\nxqzzy,"Jakarta, Indonesia"\n')
    write(Path("some.jsonl"), [*MIXED, tweet("Victoria")])
    keywords = {"prefer": "AU", "corrections": "fixes.csv", "census": 2020}
    flags = " ".join(f"--{name} {value}" for name, value in keywords.items())
    rows = json.loads(run(f"some.jsonl --json - {flags}")[1])
    assert rows == carmen2.evaluate(Path().glob("some.*"), order="profile", **keywords).rows
    assert rows == carmen2.evaluate("some.jsonl", carmen2.get_resolver("profile", **keywords)).rows
    assert by_group(rows, "us")["non-US"]["coverage_hits"] == 3
