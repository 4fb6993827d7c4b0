"""The paper's five groups of features, under its own abbreviations."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.text import find_places
from carmen2.text.papers.relevance import locative, thematic
from carmen2.text.papers.tokens import tokens

#: Words, keywords, URL n-grams, simple locative counts, and high-level (scope) features.
Group = Literal["TW", "TK", "U", "LS", "LH"]
GROUPS: tuple[Group, ...] = ("TW", "TK", "U", "LS", "LH")
TERM_GROUPS = ("TW", "TK", "U")

#: For each group, a list of terms or of numbers for each document.
Features = dict[str, list[list[Any]]]


class Document(NamedTuple):
    text: str = ""
    url: str = ""
    lang: str = ""


def extract(
    documents: Iterable[Document], groups: Sequence[str], gazetteer: Gazetteer | None = None
) -> Features:
    features: Features = {group: [] for group in groups}
    is_locative = "LS" in groups or "LH" in groups
    for text, url, lang in documents:
        mentions = find_places(text, lang=lang, gazetteer=gazetteer) if is_locative else []
        if "TW" in groups:
            features["TW"].append(thematic.stems(text, lang))
        if "TK" in groups:
            features["TK"].append(thematic.keywords(text, lang))
        if "U" in groups:
            features["U"].append(thematic.url_grams(url))
        if "LS" in groups:
            features["LS"].append(locative.simple_counts(mentions, len(tokens(text))))
        if "LH" in groups:
            features["LH"].append(locative.scope_features(mentions))
    return features


def select(features: Features, rows: Sequence[int], groups: Iterable[str]) -> Features:
    return {group: [features[group][row] for row in rows] for group in groups}
