import csv
import io

import pytest

from carmen2.errors import InputError, OptionError
from carmen2.posts import Box, Details, Place, read_post, read_rows
from carmen2.posts.columns import assign_roles

PARIS = (48.86, 2.35)
HYDRATOR = {"tweet_url": "", "user_screen_name": "a", "user_default_profile_image": "false"}


def table(*rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    "row",
    [
        {"Latitude": "48.86", "Longitude": "2.35"},
        {"lat": " 48,86", "lng": "+2,35"},
        {"coordinates": "2.35,48.86", **HYDRATOR},
        {"coordinates": "2.350000 48.860000", **HYDRATOR},
        {"tweet_coord": "[48.86, 2.35]"},
        {"geo.coordinates.coordinates": "[2.35, 48.86]"},
        {"geo.coordinates": "[48.86, 2.35]", "coordinates.coordinates": "[2.35, 48.86]"},
        {"lon_lat": "(2.35, 48.86)"},
        {"coordinates": "POINT (2.35 48.86)"},
        {"coordinates": "{'type': 'Point', 'coordinates': [2.35, 48.86]}"},
        {"geo": '{"type": "Point", "coordinates": [48.86, 2.35]}'},
        {
            "geo.coordinates": "{'type': 'Point', 'coordinates': [48.86, 2.35]}",
            "lat": "48.86",
            "lon": "2.35",
        },
        {"coordinates": "Coordinates(longitude=2.35, latitude=48.86)"},
    ],
    ids=lambda row: " ".join(row)[:30],
)
def test_each_collectors_point(posts_of, row):
    assert posts_of(table({"id": "1", **row}))[0].point == PARIS


@pytest.mark.parametrize("cell", ["", "NA", "nan", "[0.0, 0.0]", "NA NA", "c(NA, NA)", "None"])
def test_an_empty_point_is_no_evidence(posts_of, cell):
    assert posts_of(table({"id": "1", "coordinates": cell}))[0].point is None


@pytest.mark.parametrize(
    "cell",
    ["−118.24", "118.24° W", "(118.24)", "118.24-", "-1.1824E+02", "－１１８．２４", "118°14′24″W"],
)
def test_ways_to_write_a_western_longitude(posts_of, cell):
    assert posts_of(table({"lat": "34.05 N", "lon": cell}))[0].point == pytest.approx(
        (34.05, -118.24)
    )


def test_an_ambiguous_order_gets_a_message(posts_of):
    text = table({"id": "1", "coordinates": "48.86,2.35"})
    with pytest.raises(InputError, match=r"posts\.csv: column 'coordinates'.*--coordinate-order"):
        posts_of(text)
    assert posts_of(text, coordinate_order="lat,lon")[0].point == PARIS
    assert posts_of(text, coordinate_order="lon,lat")[0].point == PARIS[::-1]


def test_an_ambiguous_order_far_into_a_file_gets_it_too(posts_of):
    text = "note,coordinates\n" + ("x" * 2000 + ",\n") * 600 + 'y,"48.86,2.35"\n'
    with pytest.raises(InputError, match=r"posts\.csv: column 'coordinates'"):
        posts_of(text)


def test_longitudes_beyond_90_degrees_settle_the_order_if_they_agree(posts_of):
    rows = [{"id": "1", "coords": "2.35 48.86"}, {"id": "2", "coords": "139.7 35.7"}]
    assert posts_of(table(*rows))[0].point == PARIS
    with pytest.raises(InputError, match="--coordinate-order"):
        posts_of(table(*rows, {"id": "3", "coords": "35.7 139.7"}))


def test_swapped_columns_and_other_notations_get_a_message(posts_of):
    with pytest.raises(InputError, match="seem swapped"):
        posts_of("lat,lon\n" + "-118.24,34.05\n-74.0,40.7\n" * 5)
    with pytest.raises(InputError, match=r"posts\.csv:2: the coordinates of 1 of 1 .* in degrees"):
        posts_of("lat,lon\n31U 452000,5412000\n")
    points = [post.point for post in posts_of("lat,lon\n95,10\nabc,1" + "\n48.86,2.35" * 2)]
    assert points == [None, None, PARIS, PARIS]


def test_twarc_csv_reads_as_its_json_does(posts_of):
    place = {"full_name": "Paris, TX", "name": "Paris", "country_code": "US", "place_type": "city"}
    tweet = {
        "id": "12",
        "created_at": "2021-03-01T14:05:00.000Z",
        "text": "Fish &amp; chips",
        "lang": "en",
        "author_id": "7",
        "author": {"location": "Łódź", "username": "ann", "name": "Ann", "description": "Hi"},
        "geo": {**place, "geo": {"bbox": [-95.6, 33.6, -95.4, 33.7]}},
    }
    row = {key: value for key, value in tweet.items() if isinstance(value, str)}
    row |= {f"author.{key}": value for key, value in tweet["author"].items()}
    row |= {f"geo.{key}": value for key, value in place.items()}
    row |= {
        "geo.geo.bbox": "[-95.6, 33.6, -95.4, 33.7]",
        "author.location": '"\\u0141\\u00f3d\\u017a"',
    }
    assert posts_of(table(row)) == [read_post(tweet, details=True)]


def test_tweets_saved_by_pandas_read_as_tweets(posts_of):
    ring = [[[-95.6, 33.6], [-95.6, 33.7], [-95.4, 33.7], [-95.4, 33.6]]]
    place = {"full_name": "Paris, TX", "place_type": "city", "bounding_box": {"coordinates": ring}}
    tweet = {"id": "1", "text": "hi", "user": {"id": 7, "location": "Ohio"}, "place": place}
    assert posts_of(table(tweet)) == [read_post(tweet, details=True)]
    (post,) = posts_of(table({"user_location": "Ohio", "place": place}))
    assert post.place.box == Box(33.6, -95.6, 33.7, -95.4)


@pytest.mark.parametrize(
    "row",
    [
        {
            "coordinates": "Coordinates(longitude=-124.5, latitude=32.5)",
            "place": "Place(fullName='California, USA', name='California', type='admin')",
        },
        {"coordinates": "Coordinates(longitude=-124.5, latitude=32.5)", "place": "California, USA"},
        {
            "coordinates.longitude": "-124.5",
            "coordinates.latitude": "32.5",
            "place.fullName": "California, USA",
        },
    ],
)
def test_the_corner_that_snscrape_gives_is_no_fix(posts_of, row):
    (post,) = posts_of(table(row))
    assert (post.point, post.place.full_name) == (None, "California, USA")


def test_na_is_namibia_only_beside_a_place(posts_of):
    rows = "id,place_full_name,country_code\n1,NA,NA\n2,Windhoek,NA\n"
    posts = posts_of(rows, columns={"place_countrycode": "country_code"})
    assert [post.place for post in posts] == [None, Place("", "Windhoek", "Windhoek", "NA")]


def test_details(posts_of):
    row = {
        "tweet_id": "1900000000000000001",
        "user": "USER_1",
        "date": "2015-02-24 11:35:52 -0800",
        "text": "Hi @USER_2, mail a@b.org https://example.org/x",
        "user_description": "Baker",
        "user_location": "",
        "is_retweet": "False",
    }
    own, retweet = posts_of(table(row, row | {"is_retweet": "True", "tweet_id": "1.9E+18"}))
    assert own.details == Details(
        id="1900000000000000001",
        created_at="2015-02-24T19:35:52Z",
        text=row["text"],
        screen_name="USER_1",
        description="Baker",
        mentions=("USER_2",),
        urls=("https://example.org/x",),
    )
    assert (retweet.details.is_retweet, retweet.details.text, retweet.details.id) == (True, "", "")


def test_the_ids_of_a_table_of_users_are_user_ids(posts_of):
    (post,) = posts_of("id,created_at,username,location\n7,2010-01-01,ann,Ohio\n")
    assert (post.details.id, post.details.user_id, post.details.created_at) == ("", "7", "")


def test_chosen_columns_overrule_the_usual_ones(posts_of):
    text = "user_location,Home Town,y,x,tweet_coord,lang\nOhio,Utah,48.86,2.35,1 1,fr\n"
    (post,) = posts_of(text, columns={"profile": "home town", "lat": "y", "lon": "x", "lang": ""})
    assert (post.profile, post.point, post.lang) == ("Utah", PARIS, "")


def test_a_table_of_texts_is_read_once_its_column_is_named(posts_of):
    with pytest.raises(InputError, match="no location column among 'id', 'text'; expected"):
        posts_of("id,text\n1,hi\n")
    assert posts_of("id,text\n1,hi\n", columns={"text": "text"})[0].details.text == "hi"


@pytest.mark.parametrize(
    ("header", "columns", "error", "message"),
    [
        ("a,b", {"profile": "c"}, InputError, "no column is named 'c'; the columns are 'a', 'b'"),
        ("location,Location", {}, InputError, "several columns"),
        ("a,b", {"lat": "a"}, OptionError, "needed together"),
        ("a,b", {"town": "a"}, OptionError, "roles are profile"),
    ],
)
def test_columns_that_cannot_be_found(posts_of, header, columns, error, message):
    with pytest.raises(error, match=message):
        posts_of(header + "\n1,2\n", columns=columns)


PORTLAND = Place("", "Portland", "Portland, ME")
RING = Box(43.62, -70.35, 43.73, -70.16)
COLLECTED = {
    "rtweet": (
        {
            "user_id": "x7",
            "status_id": "x11",
            "created_at": "2020-03-05 12:00:00",
            "screen_name": "ann",
            "text": "hi",
            "place_name": "Portland",
            "place_full_name": "Portland, ME",
            "country_code": "US",
            "geo_coords": "NA NA",
            "coords_coords": "NA NA",
            "bbox_coords": "-70.35 -70.16 -70.16 -70.35 43.62 43.62 43.73 43.73",
            "lat": "43.675",
            "lng": "-70.255",
        },
        None,
        PORTLAND._replace(countrycode="US", box=RING),
    ),
    "4CAT, from Zeeschuimer": (
        {
            "id": "11",
            "timestamp": "2020-03-05 13:00:00",
            "unix_timestamp": "1583409600",
            "body": "hi",
            "author": "ann",
            "author_id": "7",
            "long_lat": "-70.35,43.675",
            "place_name": "Portland, ME",
        },
        None,
        PORTLAND,
    ),
    "minet": (
        {
            "id": "11",
            "timestamp_utc": "1583409600",
            "user_screen_name": "ann",
            "text": "hi",
            "user_id": "7",
            "place_name": "Portland, ME",
            "place_coordinates": "-70.35|43.62|-70.16|43.73",
        },
        None,
        PORTLAND._replace(box=RING),
    ),
    "twint": (
        {
            "id": "11",
            "created_at": "2020-03-05 17:30:00 India Standard Time",
            "timezone": "530",
            "user_id": "7",
            "username": "ann",
            "place": "{'type': 'Point', 'coordinates': [48.86, 2.35]}",
            "tweet": "hi",
            "near": "London",
            "geo": "51.5,0.1,10km",
        },
        PARIS,
        None,
    ),
    "TAGS": (
        {
            "id_str": "11",
            "from_user": "ann",
            "text": "hi",
            "created_at": "Thu Mar 05 12:00:00 +0000 2020",
            "geo_coordinates": "loc: 48.86,2.35",
            "from_user_id_str": "7",
        },
        PARIS,
        None,
    ),
    "DMI-TCAT": (
        {
            "id": "11",
            "created_at": "2020-03-05 12:00:00",
            "from_user_name": "ann",
            "text": "hi",
            "location": "",
            "lat": "48.86",
            "lng": "2.35",
            "from_user_id": "7",
        },
        PARIS,
        None,
    ),
    "NodeXL": (
        {
            "Vertex 1": "ann",
            "Vertex 2": "bo",
            "ID": "3",
            "Tweet": "hi",
            "Tweet Date (UTC)": "5 Mar 2020 12:00",
            "Imported ID": "11",
            "Author ID": "7",
            "Place Full Name": "Portland, ME",
            "Place Bounding Box": "-70.35,43.62 -70.16,43.62 -70.16,43.73 -70.35,43.73",
        },
        None,
        PORTLAND._replace(box=RING),
    ),
}


@pytest.mark.parametrize("name", COLLECTED)
def test_each_collectors_table(posts_of, name):
    row, fix, place = COLLECTED[name]
    (post,) = posts_of(table(row))
    assert (post.point, post.place) == (fix, place)
    assert post.details == Details("11", "7", "2020-03-05T12:00:00Z", "hi", screen_name="ann")
    assert read_post(row, details=True) == post


def test_4cats_point_is_a_fix_in_its_api_export(posts_of):
    row = COLLECTED["4CAT, from Zeeschuimer"][0] | {"long_lat": "-70.25, 43.66"}
    assert posts_of(table(row))[0].point == (43.66, -70.25)


def test_a_country_column_is_no_place_by_itself(posts_of):
    assert posts_of("location,place_full_name,country\nOhio,,France\n")[0].place is None


def test_pythons_nan_is_not_the_town_in_thailand(posts_of):
    assert [post.profile for post in posts_of("id,location\n1,nan\n2,Nan\n")] == ["", "Nan"]


@pytest.mark.parametrize("cell", [repr("Łódź 🏠".encode()), "<U+0141>ód<U+017A> <U+0001F3E0>"])
def test_text_as_python_and_r_print_it(posts_of, cell):
    assert posts_of(table({"id": "1", "location": cell}))[0].profile == "Łódź 🏠"


def test_points_without_texts_are_tweets_and_not_users(posts_of):
    (post,) = posts_of("id,screen_name,date,lat,lon\n1,ann,2021-03-01,48.86,2.35\n")
    assert post.details[:3] == ("1", "", "2021-03-01T00:00:00Z")


def test_a_column_of_mixed_cells_reads_as_each_row_does_alone():
    names = ("lang", "lat", "lon", "place_full_name", "place_bounding_box")
    rows = [
        (" en ", 0, 32.5, "Kampala, Uganda", [32, 0, 33, 1]),
        (None, "", None, "", None),
        (float("nan"), "north", "", "Kampala, Uganda", "32,0,33,1"),
        ("pt", "1.5", 0.0, None, "round"),
    ]
    for some in (rows, [tuple(map(str, row)) for row in rows] * 2):
        columns = list(zip(*some, strict=True)).__getitem__
        together = read_rows(assign_roles(names, columns, {}), columns, len(some))
        assert together == [read_post(dict(zip(names, row, strict=True))) for row in some]
        assert together[0].point == (0, 32.5) and together[0].lang == "en"
        assert [len(post.unreadable) for post in together[:4]] == [0, 0, 1, 1]
