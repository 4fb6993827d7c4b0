"""Arrays of points must give the answers of single points, whatever the options."""

import math

import numpy as np
import pytest

import carmen2
from carmen2.frames import points as arrays
from carmen2.gazetteer.arrays import ROUNDING, lengths, positions, primary_names
from carmen2.gazetteer.atlas import SURE
from carmen2.gazetteer.entry import CITY
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import NO_ROW
from carmen2.location import RECORD_FIELDS, Location

CAMPUS = Location(
    country="United States", state="Maryland", city="Campus", latitude=39.33, longitude=-76.62
)
RIG = Location(country="Norway", city="Rig", latitude=56.5, longitude=3.2)


def geocoder(*added, **options):
    resolver = carmen2.get_resolver(options={"geocode": options})
    for location in added:
        resolver.add_location(location)
    return resolver.steps["geocode"]


def scattered(count):
    """Points near cities, anywhere at all, and on the edges of what is valid."""
    random = np.random.default_rng(0)
    records = Gazetteer.open().database.columns()
    cities = random.choice(records[records["level"] == CITY], count)
    near = np.column_stack([cities["latitude"], cities["longitude"]])
    return np.vstack(
        [
            near + random.normal(0, 0.1, near.shape),
            near[:200],
            random.uniform((-90, -180), (90, 180), near.shape),
            [(0, 0), (90, 180), (-90, -180), (91, 0), (math.nan, 1), (1, math.inf), (-16.8, 180)],
            [(24, -100), (50, -100), (45, -66), (49, -125), (39.33, -76.62), (56.5, 3.2)],
        ]
    )


def check(resolver, points, coarsen=None):
    singly = [resolver.reverse(*point) for point in points.tolist()]
    nothing = dict.fromkeys(RECORD_FIELDS)
    expected = [f.coarsened(coarsen or "city").to_record() if f else nothing for f in singly]

    decisions = arrays.decide_many(resolver, *points.T, arrays.are_fixes(*points.T))
    places, codes = decisions.locations(resolver)
    assert [places[code] for code in codes] == singly
    columns = arrays.record_columns(resolver.gazetteer, decisions, coarsen)
    assert list(columns) == list(RECORD_FIELDS)
    for name, (values, codes) in columns.items():
        assert [values[code] for code in codes.tolist()] == [each[name] for each in expected], name


@pytest.mark.parametrize(
    ("added", "options", "coarsen"),
    [
        ((), {}, None),
        ((), {}, "county"),
        ((), {"max_distance": 3}, None),
        ((), {"max_distance": 80, "cell_size": 2}, "city"),
        ((), {"min_confidence": 0.8}, None),
        ((CAMPUS, RIG), {}, None),
        ((CAMPUS, RIG), {}, "state"),
    ],
)
def test_arrays_give_the_answers_of_single_points(added, options, coarsen, monkeypatch):
    monkeypatch.setattr(arrays, "_BATCH", 1000)
    check(geocoder(*added, **options), scattered(1500), coarsen)


def test_cities_that_are_odd_in_their_divisions():
    records = Gazetteer.open().database.columns()
    cities = records[records["level"] == CITY]
    us = Gazetteer.open().database.countries["US"]
    is_spanning = (cities["country"] == us) & (cities["county"] < 0)
    is_own_part = (cities["part_of"] >= 0) & ~cities["is_district"]
    odd = cities[is_spanning | is_own_part | (cities["state"] < 0)]
    check(geocoder(), np.column_stack([odd["latitude"], odd["longitude"]]))


def test_points_within_a_metre_of_a_change_in_the_answer():
    resolver, random = geocoder(), np.random.default_rng(3)
    ends = scattered(600)[:600, None] + random.normal(0, 0.2, (600, 2, 2))
    close = []
    for one, other in ends.clip((-90, -180), (90, 180)):
        first = resolver.decide(*one)
        for _ in range(17):
            middle = (one + other) / 2
            one, other = (middle, other) if resolver.decide(*middle) == first else (one, middle)
        close += one, other
    check(resolver, np.array(close))


def test_single_precision_is_as_exact_as_we_assume():
    north, east = np.random.default_rng(4).uniform((-90, -180), (90, 180), (500_000, 2)).T
    rough = positions(north.astype(np.float32), east.astype(np.float32))
    assert rough.dtype == np.float32
    assert lengths(rough - positions(north, east)).max() < ROUNDING * 0.75


@pytest.mark.parametrize("latitudes", [[], [math.nan], [30.0]])
def test_arrays_without_an_answer(latitudes):
    check(geocoder(), np.column_stack([latitudes, [-40.0] * len(latitudes)]))


@pytest.mark.parametrize(("census", "coarsen"), [(None, None), (2019, None), (None, "state")])
def test_every_division_has_the_record_of_its_location(census, coarsen):
    gazetteer = Gazetteer.open(census=census)
    rows = np.flatnonzero(gazetteer.database.columns()["level"] < CITY)[:: 20 if coarsen else 1]
    sure = np.full(len(rows), arrays.CONFIDENCES.index(SURE))
    decisions = arrays.Decisions(rows, np.full(len(rows), NO_ROW), sure)
    columns = arrays.record_columns(gazetteer, decisions, coarsen).values()
    places = (gazetteer.location(row).found_by("geocode", SURE) for row in rows.tolist())
    expected = [tuple(place.coarsened(coarsen or "city").to_record().values()) for place in places]
    assert list(zip(*(column.cells(slice(None)) for column in columns), strict=True)) == expected


def test_names_are_cut_from_labels_that_have_codes():
    database = Gazetteer.open().database
    rows = np.append(np.flatnonzero(database.columns()["level"] < CITY), [len(database) - 1, 0])
    assert primary_names(database, rows) == [database.label(row)[0] for row in rows.tolist()]


@pytest.mark.parametrize("count", [0, 1, 50])
def test_threads_take_each_item_once_and_keep_the_order(count, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 4)
    seen = []
    found = arrays.in_threads(lambda item: seen.append(item) or -item, range(count))
    assert found == [-item for item in range(count)]
    assert sorted(seen) == list(range(count))


@pytest.mark.parametrize("bad", [0, 9])
def test_an_error_in_any_thread_is_raised(bad):
    with pytest.raises(ZeroDivisionError):
        arrays.in_threads(lambda item: 1 / (item - bad), range(10))
