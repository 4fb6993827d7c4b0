"""The MLP on GeoText, beside a linear model on the same words."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import Ridge

from benchmarks import text_data
from benchmarks.papers import harness
from benchmarks.papers.logistic import logistic_regression
from carmen2.text.distances import measure
from carmen2.text.examples import Example, TrainingData
from carmen2.text.papers import mlp
from carmen2.text.papers.mlp.model import targets_of, terms_of
from carmen2.text.papers.tfidf import TfIdf

_CLASSIFIER = {"word_dropout": 0.8, "epochs": 40, "patience": 40}
_PRESETS = {
    "states": _CLASSIFIER,
    "regions": _CLASSIFIER,
    "cells": _CLASSIFIER,
    "regression": {
        "hidden": (128, 128, 128),
        "word_dropout": 0.7,
        "epochs": 40,
        "patience": 40,
        "learning_rate": 0.01,
    },
}
_RIDGE_PENALTIES = (0.1, 0.3, 1.0, 3.0)


def classify(data: TrainingData, users: Sequence[Example], settings: mlp.Settings) -> None:
    goal = targets_of(data, settings)
    words = [terms_of(user.posts, settings) for user in (*data.train, *data.validation, *users)]
    harness.print_header(f"Model | {harness.PLACE_COLUMNS}")
    said, seconds = harness.timed(logistic_regression, [words], goal)
    harness.print_places("Logistic regression", said, users, data, goal, seconds)
    model, seconds = harness.timed(mlp.train, data, settings)
    said = model.scores([user.posts for user in users])[0].argmax(axis=1)
    harness.print_places("MLP", said, users, data, goal, seconds)


def regress(data: TrainingData, users: Sequence[Example], settings: mlp.Settings) -> None:
    groups = data.train, data.validation, users
    words = [[terms_of(user.posts, settings) for user in group] for group in groups]
    homes = [[user.home for user in group] for group in groups]
    tfidf = TfIdf.fit(words[0], settings.min_users, settings.max_words)
    train, validation, test = map(tfidf.transform, words)
    ridge = min(
        (Ridge(penalty).fit(train, np.array(homes[0])) for penalty in _RIDGE_PENALTIES),
        key=lambda each: measure(each.predict(validation).tolist(), homes[1]).mean_km,
    )
    print("Ridge regression:", measure(ridge.predict(test).tolist(), homes[2]))
    model, seconds = harness.timed(mlp.train, data, settings)
    timelines = [user.posts for user in users]
    print(f"MLP ({seconds:.0f} s):", measure(model.outputs(timelines)[0].tolist(), homes[2]))
    places = model.at_confidence(0).locate(timelines, data.gazetteer)
    print("MLP, moved to the nearest cell's place:", measure(places, homes[2]))


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("task", choices=_PRESETS)
    args = parser.parse_args()
    corpus = text_data.geotext(args.data)
    data = corpus.training_data(args.seed)
    settings = harness.settings_of("mlp", args, task=args.task, **_PRESETS[args.task])
    measure_task = regress if args.task == "regression" else classify
    measure_task(data, harness.scored_users(corpus, data, args), settings)


if __name__ == "__main__":
    main()
