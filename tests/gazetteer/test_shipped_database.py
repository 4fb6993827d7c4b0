"""What the matcher, the resolvers and users' joins rely on in the shipped data."""

import numpy as np
import pytest

import carmen2
from carmen2.builder import supplements
from carmen2.gazetteer.entry import AIRPORT, CITY, COUNTRY, POSTCODE, PRIMARY, TRANSLATED
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import KIND_BITS, NO_ROW
from carmen2.gazetteer.normalise import normalise

gazetteer = Gazetteer.open()
database = gazetteer.database
records = database.columns()


def largest(name, level=CITY, kinds=(PRIMARY, TRANSLATED)):
    rows = (row for row, kind in gazetteer.named(name) if kind in kinds)
    return next(row for row in rows if gazetteer.record(row).level == level)


def test_it_holds_the_whole_world():
    countries, states, counties, cities = np.bincount(records["level"])
    assert (countries, states > 3_800, counties > 47_000, cities > 230_000) == (250, *[True] * 3)
    assert (records["country"] != NO_ROW).all()
    assert ((records["latitude"] != 0) | (records["longitude"] != 0)).all()


def test_it_was_built_with_todays_supplements_spelling_and_city_index():
    assert database.metadata["supplements"] == supplements.hashes()
    assert "city_stamp" in database.sections
    for row in range(0, len(database), 11):
        postings = database.postings(normalise(database.label(row)[0]))
        assert row << KIND_BITS | PRIMARY in postings, database.label(row)


def test_every_county_of_the_census_vintage_is_there_once():
    rows = np.flatnonzero(records["level"] < CITY).tolist()
    codes = [fips for row in rows if len(fips := database.label(row)[2]) == 5]
    assert len(codes) == len(set(codes)) == 3_233
    assert {"09003", "11001", "02261", "72127", "66010"} <= set(codes)
    assert "09110" not in codes


@pytest.mark.parametrize(
    ("city", "fips"),
    [
        ("Queens", "36081"),
        ("Washington", "11001"),
        ("Hartford", "09003"),
        ("Bayamón", "72021"),
        ("New York City", None),
    ],
)
def test_the_county_of_a_city(city, fips):
    assert gazetteer.location(largest(city)).county_fips == fips


def test_us_counties_have_census_populations():
    kings = gazetteer.record(gazetteer.record(largest("Brooklyn")).county)
    assert 2_500_000 < kings.population < 2_700_000


def test_a_city_and_its_coordinates_have_the_same_county():
    is_american = (records["country"] == database.countries["US"]) & (records["level"] == CITY)
    cities = map(gazetteer.location, np.flatnonzero(is_american)[::7].tolist())
    agree = [
        (found := carmen2.reverse(city.latitude, city.longitude)) is not None
        and found.county_fips == city.county_fips
        for city in cities
    ]
    assert np.mean(agree) > 0.995


@pytest.mark.parametrize(
    ("name", "level", "code"),
    [
        ("Ontario", 1, "CA-ON"),
        ("大阪", 1, "JP-27"),
        ("الرياض", 1, "SA-01"),
        ("مازندران", 1, "IR-02"),
        ("Московская область", 1, "RU-MOS"),
        ("South Korea", COUNTRY, "KR"),
        ("Alemania", COUNTRY, "DE"),
        ("United States of America", COUNTRY, "US"),
    ],
)
def test_names_with_a_language(name, level, code):
    assert database.label(largest(name, level))[1] == code


@pytest.mark.parametrize(
    ("code", "kind", "city"),
    [("ORD", AIRPORT, "Chicago"), ("60614", POSTCODE, "Chicago"), ("LS1", POSTCODE, "Leeds")],
)
def test_codes_of_cities(code, kind, city):
    assert database.label(largest(code, kinds=[kind]))[0] == city


@pytest.mark.parametrize(
    ("district", "city"),
    [
        ("Brooklyn", "New York City"),
        ("Islington", "London"),
        ("Shinjuku", "Tokyo"),
        ("Iztapalapa", "Mexico City"),
        ("Üsküdar", "Istanbul"),
        ("Paris 15 Vaugirard", "Paris"),
        ("Guarulhos", None),
        ("Jersey City", None),
    ],
)
def test_districts(district, city):
    whole = gazetteer.record(largest(district)).part_of
    assert (None if whole == NO_ROW else database.label(whole)[0]) == city


def test_a_district_is_part_of_a_whole_city():
    wholes = records[records["part_of"][records["part_of"] != NO_ROW]]
    assert (wholes["level"] == CITY).all()
    assert (wholes["part_of"] == NO_ROW).all()
