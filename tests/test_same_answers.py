"""However tweets reach carmen2, they get the same answers and lose nothing."""

import json

import pandas
import polars
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import carmen2
from carmen2.files.chunks import JSON_CHUNK_BYTES
from carmen2.location import RECORD_FIELDS

seeded = settings(derandomize=True, deadline=None, max_examples=25, database=None)

# Namesakes that hints decide are here so that a cache keyed by the string alone would show.
PROFILES = "Córdoba|Valencia|Santiago|London|Perth|Paris, TX|大阪|Windhoek|NYC|the moon|".split("|")
BALTIMORE = {
    "place_type": "city",
    "name": "Baltimore",
    "full_name": "Baltimore, MD",
    "country_code": "US",
}
points = st.sampled_from([[-76.61, 39.29], [2.35, 48.86], [0.0, 0.0]]) | st.tuples(
    st.floats(-120, 120), st.floats(-40, 60)
).map(list)
tweets = st.fixed_dictionaries(
    {
        "text": st.text(max_size=20) | st.sampled_from(['}\n{"location":', "\\", "\u2028"]),
        "lang": st.sampled_from(["en", "es", "pt", "und"]),
        "user": st.fixed_dictionaries(
            {
                "location": st.sampled_from(PROFILES) | st.text(max_size=12),
                "time_zone": st.sampled_from([None, "Madrid", "Buenos Aires", "Perth"]),
            }
        ),
        "coordinates": st.none()
        | st.fixed_dictionaries({"type": st.just("Point"), "coordinates": points}),
        "place": st.sampled_from([None, None, BALTIMORE]),
    }
)
collections = st.lists(tweets, min_size=8, max_size=30)


def one_by_one(collection):
    found = map(carmen2.resolve_tweet, collection)
    return [each and each[1].to_record(each[0]) for each in found]


def lines_of(collection):
    return [json.dumps(tweet).encode() + b"\n" for tweet in collection]


def answers_in(lines):
    return [json.loads(line).get("location") for line in lines]


@pytest.fixture(scope="module")
def resolve(tmp_path_factory):
    folder = tmp_path_factory.mktemp("same")

    def run(lines, cores=1):
        (folder / "in").write_bytes(b"".join(lines))
        carmen2.resolve_file(folder / "in", folder / "out", reading=carmen2.Reading(cores))
        with (folder / "out").open("rb") as out:
            return out.readlines()

    return run


@settings(seeded, max_examples=10)
@given(collections, st.integers(2, 4))
def test_many_cores_write_what_one_does(resolve, collection, cores):
    # Only an input of several chunks is shared out.
    padding = "." * (4 * JSON_CHUNK_BYTES // len(collection))
    lines = lines_of({**tweet, "padding": padding} for tweet in collection)
    written = resolve(lines, cores)
    assert answers_in(written) == one_by_one(collection)
    assert written == resolve(lines)


@seeded
@given(collections, st.data())
def test_a_shuffled_file_gives_the_same_answers(resolve, collection, data):
    lines = lines_of(collection)
    order = data.draw(st.permutations(range(len(lines))))
    written = resolve(lines)
    assert answers_in(written) == one_by_one(collection)
    assert resolve([lines[index] for index in order]) == [written[index] for index in order]


def through_pandas(frame):
    located = carmen2.locate(frame).astype(object)
    return located.where(located.notna(), None).to_dict("records")


@pytest.mark.parametrize(
    "locate",
    [
        lambda rows: through_pandas(pandas.DataFrame(rows)),
        lambda rows: through_pandas(pandas.json_normalize(rows)),
        lambda rows: carmen2.locate(polars.DataFrame(rows)).to_dicts(),
    ],
    ids=["pandas", "flat pandas", "polars"],
)
@seeded
@given(collections)
def test_a_frame_gives_the_same_answers(locate, collection):
    rows = [{key: row[f"location_{key}"] for key in RECORD_FIELDS} for row in locate(collection)]
    assert rows == [found or dict.fromkeys(RECORD_FIELDS) for found in one_by_one(collection)]


@seeded
@given(collections, st.data())
def test_a_line_without_our_key_is_its_input(resolve, collection, data):
    def typed(tweet):
        text = json.dumps(
            dict(data.draw(st.permutations(list(tweet.items())))),
            ensure_ascii=data.draw(st.booleans()),
            separators=data.draw(st.sampled_from([(",", ":"), (", ", ": "), (" ,\t", " : ")])),
        )
        return (text[:-1] + data.draw(st.sampled_from(["}\n", "}\r\n", " } \n"]))).encode()

    lines = [typed(tweet) for tweet in collection]
    for line, written, found in zip(lines, resolve(lines), one_by_one(collection), strict=True):
        if found is None:
            assert written == line
            continue
        start = written.rindex(b',"location":{"country"')
        end = written.index(b"}", start) + 1
        assert written[:start] + written[end:] == line
