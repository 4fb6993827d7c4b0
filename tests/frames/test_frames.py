import json
import math
import random
import warnings
from pathlib import Path

import numpy as np
import pytest

import carmen2
from carmen2 import locate
from carmen2.errors import InputError, OptionError
from carmen2.location import RECORD_FIELDS
from carmen2.resolver import Resolver

DATA = Path(__file__).parents[2] / "data"
PROFILES = ["Baltimore, MD", "Paris", "Windhoek", "大阪", "the moon", "", None, "a\0b", "Ohio"]


def cells(frame, name):
    if hasattr(frame, "iloc"):
        return frame[name].astype(object).where(frame[name].notna(), None).tolist()
    return frame[name].to_list()


def records(frame):
    columns = (cells(frame, f"location_{field}") for field in RECORD_FIELDS)
    return [dict(zip(RECORD_FIELDS, row, strict=True)) for row in zip(*columns, strict=True)]


def expected(resolver, tweets, coarsen="city"):
    answers = map(resolver.resolve_tweet, tweets)
    nothing = dict.fromkeys(RECORD_FIELDS)
    return [a[1].coarsened(coarsen).to_record(a[0]) if a else nothing for a in answers]


@pytest.mark.parametrize(
    ("settings", "coarsen"),
    [
        ({}, None),
        ({}, "state"),
        ({"min_confidence": 0.9}, None),
        ({"min_confidence": 1.0}, None),
        ({"order": ["profile", "geocode"]}, None),
        ({"order": ["geocode", "place", "timezone"]}, None),
        ({"options": {"geocode": {"max_distance": 2}}}, None),
    ],
)
def test_the_answers_are_those_of_resolve_tweet(library, settings, coarsen):
    noise = random.Random(1)
    points = [(noise.uniform(20, 55), noise.uniform(-125, 30)) for _ in range(150)]
    points += [(0.0, 0.0), (math.nan, 2.0), (None, None), (95.0, 10.0), (48.86, 2.35)] * 4
    rows = [
        {
            "user_location": noise.choice(PROFILES),
            "lang": noise.choice(["en", "fr", None]),
            "user_time_zone": noise.choice(["Tokyo", None]),
            "lat": lat,
            "lon": lon,
            "place": noise.choice([None, None, None, "Paris, France"]),
        }
        for lat, lon in points
    ]
    tweets = [
        {
            "user": {"location": row["user_location"], "time_zone": row["user_time_zone"]},
            "lang": row["lang"],
            "geo": {"coordinates": [row["lat"], row["lon"]]},
            "place": row["place"] and {"full_name": row["place"], "name": "Paris"},
        }
        for row in rows
    ]
    resolver = carmen2.get_resolver(**settings)
    frame = library.DataFrame({name: [row[name] for row in rows] for name in rows[0]})
    with pytest.warns(UserWarning, match="the coordinates of 8 of 162 rows"):
        located = locate(frame, resolver=resolver, coarsen=coarsen)
    assert records(located) == expected(resolver, tweets, coarsen or "city")


def test_each_distinct_value_is_resolved_once_and_points_never_singly(library, monkeypatch):
    asked, resolve_posts = [], Resolver.resolve_posts
    monkeypatch.setattr(
        Resolver, "resolve_posts", lambda r, p: asked.extend(p) or resolve_posts(r, p)
    )
    columns = {"where": ["Ohio", "Utah", "Iowa"] * 50, "y": [None, 0.5, 48.86] * 50}
    frame = library.DataFrame(columns | {"x": [None, -30.0, 2.35] * 50})
    located = locate(frame, profile="where", lat="y", lon="x")
    assert cells(located, "location_countrycode") == ["US", "US", "FR"] * 50
    assert [(post.profile, post.point) for post in asked] == [("Ohio", None), ("Utah", None)]


def test_naming_a_column_hides_the_others(library):
    frame = library.DataFrame({"location": ["Ohio"], "lat": ["48.86"], "lon": ["2.35"]})
    assert cells(locate(frame), "location_countrycode") == ["FR"]
    assert cells(locate(frame, profile="location"), "location_countrycode") == ["US"]


def test_the_frame_is_unchanged_and_a_rerun_replaces_our_columns(library):
    frame = library.DataFrame({"location": ["Ohio"], "city": ["mine"], "location_id": [7]})
    once = locate(frame)
    assert list(frame.columns) == ["location", "city", "location_id"]
    assert [cells(once, name) for name in frame.columns] == [["Ohio"], ["mine"], [7]]
    assert cells(once, "carmen_location_state") == ["Ohio"]
    assert locate(once).equals(once)


@pytest.mark.parametrize("count", [0, 2])
def test_a_frame_with_no_answers_has_the_usual_types(library, count):
    full = locate(library.DataFrame({"location": ["Ohio"], "lat": [48.86], "lon": [2.35]}))
    nothing = [None] * count
    empty = locate(library.DataFrame({"location": nothing, "lat": nothing, "lon": nothing}))
    assert len(empty) == count
    assert list(empty.dtypes)[3:] == list(full.dtypes)[3:]


def test_whole_tweets(library):
    lines = (DATA / "sample.jsonl").read_text(encoding="utf-8").splitlines()
    tweets = [tweet for tweet in map(json.loads, lines) if "user" in tweet]
    options = {"infer_schema_length": None} if library.__name__ == "polars" else {}
    located = locate(library.DataFrame(tweets, **options))
    assert records(located) == expected(carmen2.get_resolver(), tweets)


def test_pairs_need_their_order(library):
    frame = library.DataFrame({"spot": [[48.86, 2.35], None]})
    with pytest.raises(InputError, match="coordinate_order="):
        locate(frame, coordinates="spot")
    located = locate(frame, coordinates="spot", coordinate_order="lat,lon")
    assert cells(located, "location_city") == ["Paris", None]


def test_mistakes_get_messages(library):
    frame = library.DataFrame({"a": ["Ohio"]})
    with pytest.raises(InputError, match="no location column among 'a'"):
        locate(frame)
    with pytest.raises(InputError, match="no column is named 'b'"):
        locate(frame, profile="b")
    with pytest.raises(OptionError, match="cannot coarsen"):
        locate(frame, profile="a", coarsen="town")
    with pytest.raises(OptionError, match="profile= names a column"):
        locate(frame["a"], profile="a")


def test_a_series_gives_our_columns_alone(library):
    for values, columns in [
        (PROFILES, {"location": PROFILES}),
        ([[48.86, 2.35], None], {"lat": [48.86, None], "lon": [2.35, None]}),
    ]:
        located = locate(library.Series(values))
        assert len(located.columns) == len(RECORD_FIELDS)
        assert records(located) == records(locate(library.DataFrame(columns)))


def test_a_series_keeps_its_index():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"home": ["Ohio", math.nan, "Utah"]}, index=[9, 4, 7])
    assert frame.join(locate(frame["home"])).equals(locate(frame, "home"))


@pytest.mark.parametrize("kind", [list, tuple, iter, np.array])
def test_a_list_gives_locations(kind):
    strings, points = ["Paris", "the moon", "Paris"], [(34.05, -118.24), (30, -40), (48.86, 2.35)]
    assert locate(kind(strings)) == list(map(carmen2.geocode, strings))
    expected = [carmen2.reverse(*point) for point in points]
    assert locate(kind(points)) == expected
    assert locate(kind([each[::-1] for each in points]), coordinate_order="lon,lat") == expected
    assert locate(kind([])) == []


def test_a_list_may_mix_strings_points_and_gaps():
    found = locate(
        ["Austin, TX", None, math.nan, (48.86, 2.35), ["34.05", "-118.24"]], coarsen="state"
    )
    assert [each and each.statecode for each in found] == ["US-TX", None, None, "FR-IDF", "US-CA"]
    assert {each.level for each in filter(None, found)} == {"state"}


@pytest.mark.parametrize(
    "given",
    ["Paris", 7, {"location": ["Ohio"]}, (48.86, 2.35), [{"user": {"id": 1}}], [(1, 2, 3, 4)]],
)
def test_what_is_neither_strings_nor_points_is_refused(given):
    with pytest.raises(TypeError, match=r"geocode|neither a string nor a pair"):
        locate(given)


def test_swapped_points_are_refused():
    with pytest.raises(InputError, match="swapped"):
        locate([(-118.24, 34.05)] * 5)


def test_a_pandas_index_and_odd_cells_are_kept():
    pd = pytest.importorskip("pandas")
    column = pd.Series(["Ohio", 5, pd.NA, "\ud83d", "Utah"], list("aabba"), object)
    frame = pd.DataFrame({0: column, "kind": pd.Categorical(["Iowa", None] * 2 + ["Iowa"])})
    frame.attrs["source"] = "survey"
    located = locate(frame, profile=0)
    assert located.iloc[:, :2].equals(frame)
    assert located.attrs == frame.attrs
    assert cells(located, "location_state") == ["Ohio", None, None, None, "Utah"]
    assert cells(locate(frame, "kind"), "location_state") == ["Iowa", None] * 2 + ["Iowa"]


def test_a_lazy_frame_stays_lazy():
    pl = pytest.importorskip("polars")
    lazy = locate(pl.scan_csv(DATA / "sample.csv"))
    chosen = lazy.filter(pl.col("location_countrycode") == "NA").select("user_id")
    assert chosen.collect().to_series().to_list() == [1005]


@pytest.mark.parametrize("order", [None, ["profile", "geocode"]])
@pytest.mark.parametrize(
    ("good", "empty", "bad"),
    [
        ((48.86, 2.35), [(None, None), (0.0, 0.0)], [(48.86, 235.0), (48.86, None)]),
        (("48.86", "2.35"), [("", "NA"), ("0", "0")], [("north", "east"), ("48.86", "")]),
    ],
)
def test_unreadable_coordinates_are_counted_and_named(library, order, good, empty, bad):
    def located(points):
        frame = library.DataFrame(dict(zip(("lat", "lon"), zip(*points, strict=True), strict=True)))
        return locate(frame, resolver=carmen2.get_resolver(order))

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        located([good, *empty])
    with pytest.warns(UserWarning, match="coordinates of 3 of 6 rows .* at position 3; expected"):
        found = located([good, *empty, *bad, good, good, bad[0]])
    assert cells(found, "location_city").count("Paris") == 3
    with pytest.raises(InputError, match="coordinates of 2 of 3 rows cannot be read"):
        located([good, *bad, *empty])


def test_a_piece_of_a_lazy_frame_is_never_refused():
    pl = pytest.importorskip("polars")
    lazy = locate(pl.LazyFrame({"lat": [48.86, 999.0, 999.0], "lon": [2.35] * 3}))
    with pytest.warns(UserWarning, match="coordinates of"):
        assert lazy.collect()["location_city"].to_list() == ["Paris", None, None]


def test_categorical_columns_hold_the_same_cells(library):
    frame = library.DataFrame(
        {
            "location": ["Ohio", None, "Paris"],
            "lat": [None, None, 34.05],
            "lon": [None, None, -118.24],
        }
    )
    located = locate(frame, categorical=True)
    assert "categor" in str(located["location_city"].dtype).lower()
    assert records(located) == records(locate(frame))


def test_a_large_frame_gives_the_answers_of_a_small_one(library):
    columns = {
        "location": ["Ohio", "a\0b", "a", None],
        "lat": [None, None, 34.05, 48.86],
        "lon": [None, None, -118.24, 2.35],
    }
    large = locate(library.DataFrame({name: each * 17_000 for name, each in columns.items()}))
    assert records(large[-8:]) == records(locate(library.DataFrame(columns))) * 2


@pytest.mark.parametrize("census", [None, 2019])
def test_every_way_to_fill_the_columns_gives_the_same_frame(library, census, monkeypatch):
    frame = library.DataFrame({"lat": [41.76, 48.86, 30.0, None], "lon": [-72.7, 2.3, -40.0, None]})
    resolver = carmen2.get_resolver(census=census)
    few = locate(frame, resolver=resolver)
    for threshold in ("_FEW_ROWS", "_ROWS_FOR_A_THREAD", "_ROWS_TO_MAKE_ROOM"):
        monkeypatch.setattr(f"carmen2.frames.finding.{threshold}", 0)
        many = locate(frame, resolver=resolver)
        assert list(many.dtypes) == list(few.dtypes)
        assert many.equals(few)
    assert locate(frame, resolver=resolver).equals(few)
