import pickle
import sys

import pytest
from text.made_up import post

from carmen2.errors import OptionError
from carmen2.resolver import get_resolver
from carmen2.resolvers.text import TextResolver

TWEET = {"text": "I'm in Chicago", "lang": "en", "user": {"location": "the moon"}}


class Always:
    """Puts everyone in France, and notes what it was asked."""

    def __init__(self):
        self.batches = []

    def locate(self, users, gazetteer):
        self.batches.append(users)
        france = gazetteer.location(gazetteer.database.countries["FR"])
        return [france.found_by("mine", 0.6) for _ in users]


def with_model(model, **options):
    return get_resolver(["profile", "text"], {"text": {"model": model, **options}})


def test_text_runs_only_when_asked_for():
    assert get_resolver().resolve_tweet(TWEET) is None
    provisional, location = get_resolver(["profile", "text"]).resolve_tweet(TWEET)
    assert (provisional, location.city, location.resolution_method) == (True, "Chicago", "text")


def test_a_model_gets_one_batch_of_the_posts_that_nothing_else_placed():
    model = Always()
    placed = {**TWEET, "user": {"location": "Denver, CO"}}
    found = list(with_model(model).resolve_tweets([TWEET, placed, TWEET]))
    assert [location.resolution_method for _, location in found] == ["text", "profile", "text"]
    assert list(map(len, model.batches)) == [2]


def test_a_model_never_sees_the_geotag(gazetteer):
    model = Always()
    TextResolver(gazetteer, model=model).resolve_post(post("hi", point=(1.0, 2.0)))
    assert model.batches[0][0][0].point is None


def test_quoted_and_retweeted_tweets_are_not_the_users():
    resolver = get_resolver(["text"])
    assert resolver.resolve_tweet({**TWEET, "text": "wow", "quoted_status": TWEET}) is None
    assert resolver.resolve_tweet({**TWEET, "retweeted_status": TWEET}) is None


def test_users_are_located_from_all_their_posts(gazetteer):
    users = [[post("hello"), post("I'm in Chicago")], []]
    found, nothing = TextResolver(gazetteer).resolve_users(users)
    assert (found[1].city, nothing) == ("Chicago", None)


def test_min_confidence_holds_for_any_model():
    assert with_model(Always(), min_confidence=0.7).resolve_tweet(TWEET) is None
    assert with_model(None, min_confidence=1).resolve_tweet(TWEET) is None
    unsure = {**TWEET, "text": "I'm in Springfield"}
    assert with_model(None, min_confidence=0).resolve_tweet(unsure)[1].city == "Springfield"


def test_an_entry_point_names_a_model(tmp_path, monkeypatch):
    (tmp_path / "plugged.py").write_text("from carmen2.text import DefaultModel as Model\n")
    info = tmp_path / "plugged-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: plugged\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[carmen2.text_models]\nplugged = plugged:Model\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert with_model("plugged").resolve_tweet(TWEET)[1].city == "Chicago"
    assert "plugged" in sys.modules


@pytest.mark.parametrize("model", ["no-such.model", 3, Always])
def test_what_is_no_model_is_refused_at_once(model):
    with pytest.raises(OptionError, match="text model"):
        with_model(model)


@pytest.mark.parametrize("answers", [[], ["Paris"]])
def test_a_model_that_breaks_the_protocol_is_named(answers):
    model = Always()
    model.locate = lambda users, gazetteer: answers
    with pytest.raises(OptionError, match="text model"):
        with_model(model).resolve_tweet(TWEET)


def test_the_resolver_pickles_small():
    packed = pickle.dumps(get_resolver(["text"]))
    assert len(packed) < 1000
    assert pickle.loads(packed).resolve_tweet(TWEET)[1].city == "Chicago"
