"""Writes how common each word is on Twitter, from wordfreq's lists."""

from __future__ import annotations

import math
from collections import defaultdict
from pathlib import Path

import wordfreq

from carmen2.gazetteer.container import digest, pack, save
from carmen2.gazetteer.hashing import pack_table
from carmen2.gazetteer.normalise import normalise
from carmen2.matching.languages import languages
from carmen2.matching.tables import LOWEST_ZIPF, STEPS_PER_ZIPF

_WORDFREQ_CODES = {"tl": "fil", "no": "nb", "sr": "sh"}


def build(out_path: Path) -> None:
    """Mix the languages' word frequencies in proportion to their share of tweets."""
    mixed: defaultdict[str, float] = defaultdict(float)
    for code, language in languages().items():
        code = _WORDFREQ_CODES.get(code, code)
        if code not in wordfreq.available_languages():
            continue
        for word, frequency in wordfreq.get_frequency_dict(code).items():
            if word.isalpha() and frequency > 1e-7:
                mixed[normalise(word)] += frequency * language.twitter_share
    zipfs = ((word, math.log10(frequency) + 9) for word, frequency in sorted(mixed.items()))
    steps = {
        word: round(zipf * STEPS_PER_ZIPF) for word, zipf in zipfs if word and zipf > LOWEST_ZIPF
    }
    table = pack_table(steps)
    save(out_path, pack({"digest": digest([table])}, {"steps": table}))
