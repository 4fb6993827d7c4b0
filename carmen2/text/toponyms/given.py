"""Resolves names that someone else has marked."""

from __future__ import annotations

from functools import cache

from carmen2.gazetteer.normalise import normalise
from carmen2.matching import tables
from carmen2.matching.languages import Language
from carmen2.matching.lexicon import Term
from carmen2.text.toponyms.cues import cues
from carmen2.text.toponyms.focus import resolve_together
from carmen2.text.toponyms.names import Name, group
from carmen2.text.toponyms.reader import Reader
from carmen2.text.toponyms.spotting import Spot
from carmen2.text.toponyms.words import HASHTAG, Text


@cache
def _peoples() -> dict[str, str]:
    return {
        normalise(word): country
        for country, words in tables.rows("text/peoples.tsv")
        for word in words.split("|")
    }


def given_names(text: Text, reader: Reader, language: Language | None) -> list[Name]:
    """Return the names of a text whose words are the marked spans."""
    terms = (_term(text, index, reader) for index in range(len(text.keys)))
    spots = [Spot(term, index, index) for index, term in enumerate(terms) if term]
    names = group(text, spots, reader.chooser, language, None, keep_all=True)
    resolve_together(names, [1.0] * len(names))
    return names


def _term(text: Text, index: int, reader: Reader) -> Term | None:
    key, lexicon = text.keys[index], reader.lexicon
    if text.shapes[index] is HASHTAG and (found := reader.spotter.in_hashtag(text.written[index])):
        return found[0]
    singular = key.removesuffix("s")
    country = _peoples().get(key) or _peoples().get(singular)
    if country in lexicon.places.database.countries:
        row = lexicon.places.database.countries[country]
        key = normalise(lexicon.places.location(row).country or key)
    for spelling in (key, singular):
        if (term := lexicon.term(spelling)).senses:
            return term
    # "north Texas" and "Denver Airport" are placed by the name inside them.
    words = key.split(" ")
    while len(words) > 1:
        if lexicon.qualifier(words[0]):
            del words[0]
        elif lexicon.qualifier(words[-1]) or cues().after.get(words[-1]) == "site":
            del words[-1]
        else:
            break
        if (term := lexicon.term(" ".join(words))).senses and not term.role:
            return term
    return None
