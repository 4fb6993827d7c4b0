"""What the matcher makes of the names and addresses that users write most, worked out in advance.

`python -m build_db.terms` asks the lexicon and the matcher themselves and stores what they answer,
so the file changes no answer. It is used only with the database, tables and weights that it was
made from, and a test fails if it no longer matches those or the code.
"""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import Final, NamedTuple

from msgspec import msgpack

from carmen2.gazetteer.container import DATA_FOLDER, Bytes, Container, pack
from carmen2.gazetteer.database import Database
from carmen2.gazetteer.hashing import HashTable, bloom_filter, pack_filter, pack_table
from carmen2.gazetteer.normalise import first_words, is_unspaced, opening_at
from carmen2.matching.answers import pack_answers
from carmen2.matching.tables import word_frequencies
from carmen2.matching.terms import Decision, Term
from carmen2.matching.weights import Weights

SHIPPED_TERMS: Final = DATA_FOLDER / "terms.c2db"
_SOURCES: Final = (
    "names/*.tsv",
    "non_places/*.txt",
    "regions/*.tsv",
    "words.tsv",
    "word_lists.tsv",
    "territories.tsv",
    "languages.tsv",
    "twitter_use.tsv",
)


class Curated(NamedTuple):
    """The keys of the curated tables, in the forms in which a search needs them."""

    roles: dict[str, str]
    #: The words that begin a longer key.
    beginnings: set[str]
    #: The keys in unspaced scripts, by their first two letters and longest first.
    unspaced: dict[str, list[str]]


class Precomputed:
    """The file, read in place. What a `may_` test refuses is certainly not so."""

    def __init__(self, container: Container) -> None:
        self.sections = sections = container.sections
        self.curated = msgpack.decode(sections["curated"], type=Curated)
        #: Every curated key has its term here.
        self.terms = HashTable(sections["terms"], Term)
        #: For each letter that begins keys in an unspaced script, those that follow it there.
        self.second_letters = msgpack.decode(sections["second_letters"], type=dict[str, str])
        self.may_be_key = bloom_filter(sections["keys"])
        #: Tests two or more words that begin a key, or the opening of one in an unspaced script.
        self.may_begin_key = bloom_filter(sections["beginnings"])


@lru_cache(maxsize=8)
def precomputed_for(database: Database, weights: Weights) -> Precomputed | None:
    """Return the shipped file if it was made from this database and these weights."""
    if "digest" not in database.metadata or not SHIPPED_TERMS.exists():
        return None
    container = Container.open(SHIPPED_TERMS)
    is_current = container.metadata["made_from"] == _stamp(database, weights)
    return Precomputed(container) if is_current else None


def compile_terms(
    terms: Iterable[Term],
    answers: dict[str, Decision],
    curated: Curated,
    keys: Collection[str],
    database: Database,
    weights: Weights,
) -> Iterator[Bytes]:
    """Return the pieces of the file. `keys` are all that the lexicon knows."""
    beginnings = {words for key in keys if " " in key for words in first_words(key)[1:]}
    unspaced = list(filter(is_unspaced, keys))
    beginnings.update(opening[0] for opening in map(opening_at, unspaced) if opening)
    second_letters: defaultdict[str, str] = defaultdict(str)
    for pair in sorted({key[:2] for key in unspaced}):
        second_letters[pair[0]] += pair[1:]
    sections: dict[str, Bytes] = {
        "curated": msgpack.encode(curated, order="sorted"),
        # A look-up decodes all the terms of its slot, so few may share one.
        "terms": pack_table({term.key: _given_fields(term) for term in terms}, keys_per_slot=0.25),
        "keys": pack_filter(keys),
        "beginnings": pack_filter(beginnings),
        "second_letters": msgpack.encode(second_letters),
        **pack_answers(answers),
    }
    return pack({"made_from": _stamp(database, weights)}, sections)


def _given_fields(term: Term) -> tuple[object, ...]:
    """Return the fields of a term, less those that it works out for itself."""
    facts = term.role, term.is_non_place, term.wordiness, term.is_personal_name
    return term.key, term.candidates, *facts


def _stamp(database: Database, weights: Weights) -> str:
    checksum = zlib.crc32(repr(weights).encode())
    for pattern in _SOURCES:
        for path in sorted(DATA_FOLDER.glob(pattern)):
            # Git may check a table out with Windows' line ends.
            checksum = zlib.crc32(path.read_bytes().replace(b"\r", b""), checksum)
    return f"{database.metadata['digest']} {word_frequencies().metadata['digest']} {checksum:08x}"
