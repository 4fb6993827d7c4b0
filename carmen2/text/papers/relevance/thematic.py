"""The terms of a document: stemmed words, keywords, and n-grams of its URL."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from itertools import groupby

import Stemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from carmen2.text.papers.tokens import tokens

_CLAUSE_END = re.compile(r"[.,;:!?()|](?:\s|$)|\n")
_SCHEME = re.compile(r"\b\w{1,10}://")
_LONGEST_KEYWORD = 3  # words
_KEYWORDS = 20
_URL_GRAMS = range(4, 9)


def stems(text: str, lang: str) -> list[str]:
    return _stemmer(lang)([word for word in tokens(text) if word not in ENGLISH_STOP_WORDS])


def keywords(text: str, lang: str) -> list[str]:
    """Return the best phrases by RAKE (Rose et al. 2010).

    A phrase is a short run between stop words. It scores the mean length of the phrases that each
    of its words is found in.
    """
    phrases = []
    for clause in _CLAUSE_END.split(text):
        for is_stop, run in groupby(tokens(clause), ENGLISH_STOP_WORDS.__contains__):
            words = [] if is_stop else _stemmer(lang)(list(run))
            starts = range(0, len(words), _LONGEST_KEYWORD)
            phrases += [tuple(words[start : start + _LONGEST_KEYWORD]) for start in starts]
    frequency = Counter(word for phrase in phrases for word in phrase)
    degree = Counter(word for phrase in phrases for word in phrase * len(phrase))
    score = {phrase: sum(degree[word] / frequency[word] for word in phrase) for phrase in phrases}
    best = set(sorted(score, key=score.__getitem__, reverse=True)[:_KEYWORDS])
    return [" ".join(phrase) for phrase in phrases if phrase in best]


def url_grams(url: str) -> list[str]:
    bare = _SCHEME.sub("", url.lower())
    return [bare[i : i + size] for size in _URL_GRAMS for i in range(len(bare) - size + 1)]


@lru_cache(maxsize=256)
def _stemmer(lang: str) -> Callable[[list[str]], list[str]]:
    try:
        stem_words: Callable[[list[str]], list[str]] = Stemmer.Stemmer(lang[:2] or "en").stemWords
    except (KeyError, UnicodeError):  # Snowball has no rules for this language
        return list
    return stem_words
