"""Writes the precomputed terms. Run it after any change to the database, a table or the matcher.

python -m build_db.terms
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain, product

from carmen2.gazetteer.container import Bytes, save
from carmen2.gazetteer.entry import COUNTRY, IS_SHORT, STATE
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import NO_ROW
from carmen2.gazetteer.normalise import fold, is_han, normalise
from carmen2.matching import tables
from carmen2.matching.answers import answer_key
from carmen2.matching.candidates import name_languages
from carmen2.matching.languages import language_of, twitter_use
from carmen2.matching.lexicon import Lexicon, curated_keys
from carmen2.matching.matcher import Matcher
from carmen2.matching.precomputed import SHIPPED_TERMS, compile_terms
from carmen2.matching.terms import Decision

# A place with this many Twitter users has its plain addresses stored, with the second the other
# ways to write them, and with the third its term.
_USERS_FOR_ADDRESS = 400
_USERS_FOR_VARIANTS = 5000
_USERS_FOR_TERM = 8000
_COMMON_WORD = 3.0  # zipf
_WRITE_CODES = ("US", "CA", "AU", "BR")
_SHORT_FORMS = {"US": ["USA"], "GB": ["UK"]}
_OTHER_MARKS = (" ", "-", " - ")
# Such a name has several parts, or may be read as coordinates.
_is_odd = re.compile(r"[\d,(/]").search

#: Some names, and the mark between them.
Address = tuple[tuple[str, ...], str]


class Likely:
    """The names and addresses that users are likely to write, as the database suggests them."""

    def __init__(self, gazetteer: Gazetteer) -> None:
        self._database = database = gazetteer.database
        self._codes = {row: code for code, row in database.countries.items()}
        self._users = {
            row: users
            for row in range(len(database))
            for record in [database.record(row)]
            for users in [record.population * twitter_use(self._codes.get(record.country, ""))]
            if users >= _USERS_FOR_ADDRESS or record.level <= STATE
        }
        self._names = {row: self._local_names(row) for row in self._users}

    def keys(self) -> Iterator[str]:
        for word in tables.frequent_words():
            if word in self._database.keys and tables.zipf(word) >= _COMMON_WORD:
                yield word
        for row, users in self._users.items():
            if users >= _USERS_FOR_TERM or row in self._codes:
                yield from map(normalise, self._names[row])
        for row in self._codes:
            yield from name_languages(self._database, row)

    def addresses(self) -> Iterator[Address]:
        """Yield each place's names alone, and with those of its holders."""
        for row, names in self._names.items():
            record = self._database.record(row)
            yield from (((name,), "") for name in names)
            if record.level == COUNTRY or record.country == NO_ROW:
                continue
            code = self._codes.get(record.country, "")
            states = self._holder_names(record.state, code) if record.level > STATE else []
            countries = self._holder_names(record.country, code)
            holders = states if states and code == "US" else states + countries
            if self._users[row] < _USERS_FOR_VARIANTS and record.level > STATE:
                yield from (((names[0], holder), ", ") for holder in holders)
                continue
            for name in dict.fromkeys([*names[:2], fold(names[0])]):
                yield from (((name, holder), ", ") for holder in states + countries)
            yield from product(product(names[:1], holders), _OTHER_MARKS)
            yield from ((each, ", ") for each in product(names[:1], states, countries[:2]))
            if code == "JP" and record.level > STATE:
                in_han = (filter(is_han, each) for each in (self._names[record.state], names))
                yield from product(product(*in_han), ("", " "))

    def _holder_names(self, row: int, country: str) -> list[str]:
        if row == NO_ROW:
            return []
        if row in self._codes:
            return list(dict.fromkeys([*_SHORT_FORMS.get(country, ()), *self._names[row][:3]]))
        code = self._database.label(row)[1].partition("-")[2]
        return [*self._names[row][:2], *([code] if country in _WRITE_CODES else [])]

    def _local_names(self, row: int) -> list[str]:
        """Return a place's own name, and then those in its country's languages, the usual first."""
        code = self._codes.get(self._database.record(row).country, "")
        ranked = []
        for name in self._database.names(row):
            language = language_of(name.language)
            is_local = language and code in language.countries and language.code != "en"
            if is_local or (code == "JP" and is_han(name.text)):
                is_main = language and language.countries[0] == code
                ranked.append((not is_main, not name.flags & IS_SHORT, len(name.text), name.text))
        names = [self._database.label(row)[0], *(each[-1] for each in sorted(ranked))]
        return list(dict.fromkeys(names))


def clear_answers(matcher: Matcher, addresses: Iterable[Address]) -> dict[str, Decision]:
    """Return the matcher's decisions that neither a hint nor letter case can change."""
    answers = {}
    for names, mark in dict.fromkeys(addresses):
        # How a word that is not known is read depends on more than its first letter's case.
        if not all(map(matcher.lexicon.knows, map(normalise, names))) or _is_odd("".join(names)):
            continue
        text = mark.join(names)
        match = matcher.match_alone(f"{text} ")  # the space says that it was not cut short
        decision = match.decision
        if decision.row == NO_ROW or decision.is_tie or decision.point:
            continue
        if len(match.interpretations[0].keys) == len(names) and all(
            matcher.match_alone(f"{mark.join(each)} ").decision == decision
            for each in product(*({name.lower(), name.upper()} for name in names))
        ):
            answers[answer_key(text)] = decision
    return answers


def pieces() -> Iterator[Bytes]:
    """Return the file's content."""
    gazetteer = Gazetteer.open()
    lexicon, likely = Lexicon(gazetteer, use_precomputed=False), Likely(gazetteer)
    curated = curated_keys(with_names=True)
    terms = list(filter(None, map(lexicon.whole, sorted({*curated, *likely.keys()}))))
    bare = (((term.key,), "") for term in terms)
    answers = clear_answers(Matcher(lexicon), chain(bare, likely.addresses()))
    keys = curated.union(gazetteer.database.keys)
    return compile_terms(terms, answers, lexicon.curated, keys, gazetteer.database, lexicon.weights)


def build() -> None:
    save(SHIPPED_TERMS, pieces())


if __name__ == "__main__":
    build()
