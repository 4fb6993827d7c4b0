"""The precomputed terms are current, and change no answer."""

import csv
import random
import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.matching.candidates import name_languages
from carmen2.matching.lexicon import Lexicon, curated_keys
from carmen2.matching.matcher import Matcher
from carmen2.matching.terms import PROFILE_LIMIT
from carmen2.matching.weights import WEIGHTS

STALE = "carmen2/data/terms.c2db is out of date: run `python -m build_db.terms`"


@pytest.fixture(scope="module")
def matchers():
    stored, live = (Matcher(Lexicon(Gazetteer.open(), use_precomputed=on)) for on in (True, False))
    assert stored.lexicon.precomputed, STALE
    return stored, live


def test_every_stored_term_is_what_the_lexicon_would_make(matchers):
    stored, live = (matcher.lexicon for matcher in matchers)
    keys, database = dict(stored.precomputed.terms.items()).keys(), stored.places.database
    common = {key for row in database.countries.values() for key in name_languages(database, row)}
    assert keys >= curated_keys(with_names=True) | set(filter(live.knows, common)), STALE
    assert stored.curated == live.curated, STALE
    assert [key for key in keys if stored.whole(key) != live.whole(key)] == [], STALE


def test_no_filter_refuses_a_key(matchers):
    lexicon = matchers[0].lexicon
    keys = [*curated_keys(with_names=True), *lexicon.places.database.keys]
    assert all(map(lexicon.precomputed.may_be_key, keys)), STALE
    assert all(lexicon.may_begin(key) for key in keys if " " in key), STALE


def test_stored_answers_are_what_the_matcher_decides_however_they_are_typed(matchers):
    stored, live = matchers
    keys, pick = stored.answers.keys, random.Random(0)
    cases = [str.lower, str.upper, str.title]
    found = 0
    for key in map(keys.restore_key, pick.sample(range(len(keys)), 12_000)):
        text = re.sub(r"\w+", lambda word: pick.choice(cases)(word[0]), key)
        text = pick.choice(["", " "]) + text.replace(",", pick.choice([",", ", "]))
        text += pick.choice(["", ".", " ", "!!"])
        if decision := stored.answers.get(text):
            found += 1
            assert decision == live.match_alone(text).decision, f"{text!r}: {STALE}"
    assert found > 10_000


def test_a_stored_answer_is_withheld_below_the_threshold_and_at_the_length_limit(matchers):
    stored = matchers[0]
    assert stored.answers.get("Austin, TX").confidence == 0.99
    assert Matcher(stored.lexicon, min_confidence=0.995).answers.get("Austin, TX") is None
    assert stored.answers.get("Austin, TX".rjust(PROFILE_LIMIT)) is None


def test_the_shortcuts_find_the_same_names(matchers):
    stored, live = matchers
    with (Path(__file__).parent / "cases.tsv").open(encoding="utf-8") as lines:
        texts = [row[0] for row in csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)]
    database, pick = stored.lexicon.places.database, random.Random(1)
    keys = [database.keys.restore_key(pick.randrange(len(database.keys))) for _ in range(4000)]
    texts += [
        f"{pick.choice(['just ', 'あの', ''])}{key}{pick.choice([' now', '側'])}" for key in keys
    ]
    for text in texts:
        assert stored.match_alone(text) == live.match_alone(text), text


def test_other_weights_do_not_use_the_file():
    assert Lexicon(Gazetteer.open(), weights=replace(WEIGHTS, city=0.0)).precomputed is None
