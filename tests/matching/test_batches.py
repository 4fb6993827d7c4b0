"""A string has one answer, whether it comes alone, in a batch or after the cache has filled."""

import csv
import random
from pathlib import Path

import pytest

import carmen2
from carmen2.resolvers import profile


@pytest.fixture(scope="module")
def tweets():
    with (Path(__file__).parent / "cases.tsv").open(encoding="utf-8") as lines:
        texts = [row[0] for row in csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)]
    texts += ["", "ÜT: 48.8566,2.3522", "Paris " * 60]
    pick = random.Random(0)
    return [
        {"user": {"location": text}, "lang": pick.choice(["en", "es", "ja"])}
        for text in pick.choices(texts, k=3000)
    ]


def answers(found):
    return [each and (each[1], each[1].provenance) for each in found]


def fresh_resolver(number):
    """Resolvers share a cache unless their settings differ, here by too little to matter."""
    return carmen2.get_resolver(min_confidence=number / 1000)


def test_a_batch_has_the_answers_of_its_strings(tweets):
    alone = answers(map(fresh_resolver(1).resolve_tweet, tweets))
    assert 1000 < sum(map(bool, alone)) < len(tweets)
    assert answers(fresh_resolver(2).resolve_tweets(tweets)) == alone


def test_a_full_cache_stays_bounded_and_changes_no_answer(tweets, monkeypatch):
    expected = answers(map(carmen2.resolve_tweet, tweets))
    monkeypatch.setattr(profile, "_CACHED_STRINGS", 50)
    resolver = fresh_resolver(3)
    assert answers(map(resolver.resolve_tweet, tweets)) == expected
    assert len(resolver.profile._loaded) <= 50
    runs = [tweets[at : at + 70] for at in range(0, len(tweets), 70)]
    assert answers(each for run in runs for each in resolver.resolve_tweets(run)) == expected


def test_a_live_source_is_not_read_ahead():
    source = iter([{"user": {"location": "Lyon"}}, {"user": {"location": "Oslo"}}])
    assert next(carmen2.resolve_tweets(source))[1].city == "Lyon"
    assert len(list(source)) == 1


@pytest.mark.parametrize("text", ["Lyon, France \ud83d", "Lyon \ud83d", "\ude00Lyon, France"])
def test_half_of_an_emoji_is_only_a_mark(text):
    assert carmen2.geocode(text).city == "Lyon"
