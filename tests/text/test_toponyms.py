import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from carmen2.errors import OptionError
from carmen2.text import find_places, scope, scopes
from carmen2.text.quoting import own_words

WORDS = "in Paris TX , . #SanJose New York's 東京都 渋谷区 ｻｯﾎﾟﾛ İzmir'de St. Louis U.S. - \n".split(
    " "
)


def spans_of(document, *names):
    return [(document.index(name), document.index(name) + len(name)) for name in names]


def test_names_come_with_their_spans():
    document = "We drove from Portland, Maine to New York's harbor."
    found = find_places(document, lang="en")
    assert [(m.text, m.location.statecode) for m in found] == [
        ("Portland", "US-ME"),
        ("Maine", "US-ME"),
        ("New York", "US-NY"),
    ]


@pytest.mark.parametrize("tag", ["#SanDiego", "#sandiego", "#SANDIEGO"])
def test_hashtags(tag):
    [found] = find_places(f"Lovely day in {tag}", lang="en")
    assert (found.location.city, found.is_hashtag) == ("San Diego", True)


def test_names_are_found_without_spaces():
    found = find_places("昨日は大阪府堺市に行った", lang="ja")
    assert [m.text for m in found] == ["大阪府", "堺市"]


def test_everyday_words_links_and_handles_are_no_places():
    assert find_places("I hope reading is nice, @London https://example.org/Paris") == []


@pytest.mark.parametrize(
    ("others", "state"), [(["Shreveport", "Baton Rouge"], "US-LA"), (["Cairo", "Giza"], "EG-ALX")]
)
def test_names_are_resolved_together(others, state):
    document = " and ".join(["Alexandria", *others])
    found = find_places(document, spans=spans_of(document, "Alexandria", *others))
    assert found[0].location.statecode == state


def test_a_name_means_one_place_throughout():
    found = find_places("A fair opened in Paris, Texas. Roads in Paris are closed.", lang="en")
    assert [m.location.statecode for m in found if m.text == "Paris"] == ["US-TX", "US-TX"]


def test_given_spans_may_be_peoples_or_unknown():
    document = "Norwegians visit Xqzzy and north Texas"
    found = find_places(document, spans=spans_of(document, "Norwegians", "Xqzzy", "north Texas"))
    assert [m.location.countrycode for m in found] == ["NO", "US"]


@pytest.mark.parametrize("spans", [[(0, 99)], [(2, 2)], [(-1, 3)], [(0, 3), (2, 5)]])
def test_bad_spans_are_refused(spans):
    with pytest.raises(OptionError, match="span"):
        find_places("Paris", spans=spans)


def test_scope_is_the_place_or_the_region_around_several():
    assert scope(find_places("Snow fell in Denver.", lang="en")).city == "Denver"
    several = find_places("Storms in Houston, then in Dallas, in Austin and in El Paso.", lang="en")
    assert (scope(several).level, scope(several).statecode) == ("state", "US-TX")
    assert [each.score for each in scopes(several)] == sorted(
        (each.score for each in scopes(several)), reverse=True
    )
    assert scope([]) is None


def test_a_long_document_does_not_overflow():
    towns = ["Houston", "Dallas", "Austin", "Waco", "Lubbock", "Laredo", "Amarillo", "Plano"]
    found = find_places(" ".join(f"It rained in {town}." for town in towns * 200), lang="en")
    assert len(found) == 1600
    assert {m.location.statecode for m in found} == {"US-TX"}


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=10), st.sampled_from(" ,"))
def test_mentions_are_in_order_and_inside_the_document(words, gap):
    document = gap.join(words)
    found = find_places(document)
    assert all(m.text == document[m.start : m.end] and m.text for m in found)
    assert all(0 <= m.confidence <= 1 for m in found)
    assert [m.start for m in found] == sorted(m.start for m in found)


def test_own_words_keep_titles_and_words_that_end_in_rt():
    assert own_words('Saw "Cats" at the art @gallery') == 'Saw "Cats" at the art @gallery'
    assert own_words("so true RT @a: words") == "so true "
