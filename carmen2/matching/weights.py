"""The weights of a reading's score, which is the log of its odds against "not a place".

benchmarks/fit_weights.py fits them and rewrites the numbers in this file.
"""

from __future__ import annotations

from typing import NamedTuple


class Weights(NamedTuple):
    # The place.
    country: float = 1.5
    state: float = 1.5
    county: float = 0.5
    city: float = 2.0
    size: float = 2.3  # for each tenfold of population, from 10,000
    twitter_use: float = 2.0  # for each tenfold of the country's use of Twitter, from 1 in 10
    district: float = -0.5

    # The kind of name, against the place's own.
    translated: float = -1.0
    alternate: float = -3.0
    other_script: float = -1.0
    historic: float = -5.0
    curated: float = 2.0
    weak: float = -3.5
    number: float = -2.0
    postcode: float = -1.0
    airport: float = -4.5
    state_code: float = -2.0  # where addresses use them
    country_code: float = -5.5
    other_code: float = -7.0
    flag: float = 0.0
    misspelt: float = -4.5

    # The name as a word.
    common_word: float = -2.5  # for each tenfold of frequency that the place does not explain
    short_word: float = -1.5  # for each letter under five
    capitals: float = 2.0  # a code in capitals
    code_as_word: float = -1.0  # the same as common_word, for a code in small letters
    non_place: float = -9.0
    overruled: float = -4.0  # the tables say that the name means another place
    namesake_division: float = -5.0  # a division that is named for its main city

    # A second name that holds the first, or lies beside it.
    in_country: float = 3.0
    in_division: float = 5.0
    beside: float = 3.0
    holder_floor: float = -1.5  # the least that a holder is worth
    holder_sense: float = 0.4  # how much it matters that the holder is not its name's best sense
    holder_first: float = -0.7

    # The rest of the string.
    touching: float = -2.0  # other words in the same part as the name
    touching_word: float = -3.0  # the same as common_word, for a curated name among other words
    stray_word: float = -0.5
    stray_place: float = -0.3
    contradicted: float = -3.0  # followed by a division that does not hold it
    not_first: float = -1.5
    closing_code: float = 2.5  # a code that ends an address, like the TX of "Nowhere, TX"
    type_agrees: float = 2.0
    type_differs: float = -1.0
    left_behind: float = -8.0
    unreal: float = -9.0

    # Hints.
    language_spoken: float = 0.5  # times the log of how few of Twitter's users tweet in it
    language_foreign: float = -1.8
    english_foreign: float = -0.7
    offset_agrees: float = 0.7
    offset_differs: float = -1.0


WEIGHTS = Weights()
