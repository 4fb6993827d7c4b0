"""The weights of a reading's score, which is the log of its odds against "not a place".

benchmarks/fit_weights.py fits them and rewrites the numbers in this file.
"""

from __future__ import annotations

from msgspec import Struct


class Weights(Struct, frozen=True):
    # The place.
    country: float = 0.61
    state: float = 1.04
    county: float = 1.66
    city: float = 2.31
    size: float = 1.83  # for each tenfold of population, from 10,000
    twitter_use: float = 1.66  # for each tenfold of the country's use of Twitter, from 1 in 10
    capital: float = 0.80
    district: float = -1.15

    # The kind of name, against the place's own.
    translated: float = -1.54
    alternate: float = -3.19
    other_script: float = -1.10
    historic: float = -5.00
    curated: float = 0.45
    weak: float = -3.06
    number: float = -0.72
    postcode: float = -0.79
    airport: float = -4.47
    state_code: float = -1.64  # where addresses use them
    country_code: float = -5.66
    other_code: float = -7.11
    flag: float = 0.58
    misspelt: float = -5.27

    # The name as a word.
    common_word: float = -2.11  # for each tenfold of frequency that the place does not explain
    short_word: float = -1.02  # for each letter under five
    capitals: float = 1.64  # a code in capitals
    code_as_word: float = -0.16  # the same as common_word, for a code in small letters
    non_place: float = -9.00
    overruled: float = -4.00  # the tables say that the name means another place
    lesser_namesake: float = -0.46  # times how far a sense is behind the best
    overshadowed: float = -5.00  # the region of Madrid, beside the city
    bare_us_county: float = -3.04  # without the word "County"

    # A second name that holds the first, or lies beside it.
    in_country: float = 2.22
    in_division: float = 4.50
    beside: float = 3.18
    holder_floor: float = -1.59  # the least that a holder is worth
    holder_sense: float = 0.07  # how much it matters that the holder is not its name's best sense
    word_in_address: float = 1.25  # takes back some of common_word if the rest holds the name
    holder_first: float = -1.11

    # The rest of the string.
    touching: float = -2.35  # other words in the same part as the name
    touching_word: float = -1.53  # more of common_word, for such a name
    glued: float = -1.82  # and with no space or change of script between them
    code_among_words: float = -0.26  # for each stray word
    stray_word: float = -0.52
    levelling: float = -0.85  # takes back this share of each rival place's score
    stray_place: float = 0.96
    contradicted: float = -2.24  # followed by a division that does not hold it
    not_first: float = -1.30
    closing_code: float = 2.58  # a code that ends an address, like the TX of "Nowhere, TX"
    type_agrees: float = 1.89
    type_differs: float = -0.63
    left_behind: float = -8.00
    unreal: float = -12.00

    # Hints.
    language_spoken: float = 0.74  # times the log of how few of Twitter's users tweet in it
    language_foreign: float = -1.88
    english_foreign: float = -1.41
    offset_agrees: float = 1.05
    offset_differs: float = -1.24


WEIGHTS = Weights()
