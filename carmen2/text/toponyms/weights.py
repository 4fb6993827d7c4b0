"""The logistic weights in data/text/weights.tsv, which benchmarks/text_fit.py fits."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from math import exp

from carmen2.matching import tables

#: What is asked of a name: is it a place's, is the writer there, are they in its country?
QUESTIONS = ("naming", "presence", "country")

#: Marks, which are present or absent, and measures with their values.
Features = tuple[list[str], dict[str, float]]


class _Weights(dict[str, float]):
    def __missing__(self, feature: str) -> float:
        return 0.0


@cache
def weights() -> dict[str, Mapping[str, float]]:
    """Return the weight of each feature, by question."""
    rows = list(tables.rows("text/weights.tsv"))
    return {
        question: _Weights({row[0]: float(row[column]) for row in rows})
        for column, question in enumerate(QUESTIONS, 1)
    }


def chance(features: Features, weight_of: Mapping[str, float]) -> float:
    marks, measures = features
    score = sum(map(weight_of.__getitem__, marks))
    for measure, value in measures.items():
        score += weight_of[measure] * value
    return 1 / (1 + exp(-score))
