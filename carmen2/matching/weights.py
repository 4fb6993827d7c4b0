"""The weights of a reading's score, which is the log of its odds against "not a place".

benchmarks/fit_weights.py fits them and rewrites the numbers in this file.
"""

from __future__ import annotations

from typing import NamedTuple


class Weights(NamedTuple):
    # The place.
    country: float = -1.32
    state: float = 0.29
    county: float = 1.43
    city: float = 2.56
    size: float = 2.00  # for each tenfold of population, from 10,000
    twitter_use: float = 1.38  # for each tenfold of the country's use of Twitter, from 1 in 10
    district: float = -0.50

    # The kind of name, against the place's own.
    translated: float = -0.80
    alternate: float = -3.10
    other_script: float = -1.42
    historic: float = -5.00
    curated: float = 0.50
    weak: float = -2.32
    number: float = -0.60
    postcode: float = -1.00
    airport: float = -4.76
    state_code: float = -0.99  # where addresses use them
    country_code: float = -5.52
    other_code: float = -7.15
    flag: float = 0.74
    misspelt: float = -5.43

    # The name as a word.
    common_word: float = -2.60  # for each tenfold of frequency that the place does not explain
    short_word: float = -1.40  # for each letter under five
    capitals: float = 1.83  # a code in capitals
    code_as_word: float = -0.37  # the same as common_word, for a code in small letters
    non_place: float = -9.00
    overruled: float = -4.00  # the tables say that the name means another place
    overshadowed: float = -5.00  # the region of Madrid, beside the city
    bare_us_county: float = -3.05  # without the word "County"

    # A second name that holds the first, or lies beside it.
    in_country: float = 2.27
    in_division: float = 4.81
    beside: float = 2.80
    holder_floor: float = -1.11  # the least that a holder is worth
    holder_sense: float = 0.11  # how much it matters that the holder is not its name's best sense
    holder_first: float = -0.56

    # The rest of the string.
    touching: float = -2.68  # other words in the same part as the name
    touching_word: float = -2.43  # more of common_word, for such a name
    glued: float = -2.07  # and with no space or change of script between them
    code_among_words: float = -0.19  # for each stray word
    stray_word: float = -0.54
    levelling: float = -0.63  # takes back this share of each rival place's score
    stray_place: float = 1.33
    contradicted: float = -2.46  # followed by a division that does not hold it
    not_first: float = -1.30
    closing_code: float = 2.37  # a code that ends an address, like the TX of "Nowhere, TX"
    type_agrees: float = 1.49
    type_differs: float = -0.62
    left_behind: float = -8.00
    unreal: float = -9.00

    # Hints.
    language_spoken: float = 0.69  # times the log of how few of Twitter's users tweet in it
    language_foreign: float = -1.71
    english_foreign: float = -1.59
    offset_agrees: float = 0.97
    offset_differs: float = -1.31


WEIGHTS = Weights()
