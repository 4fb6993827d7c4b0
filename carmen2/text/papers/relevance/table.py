"""The paper's table: 10-fold cross-validation of each set of features."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import StratifiedKFold

from carmen2.errors import InputError
from carmen2.text.papers.relevance.features import GROUPS, Document, extract, select
from carmen2.text.papers.relevance.svm import RelevanceClassifier, require_both_classes

EXPERIMENTS = {
    "TW": ("TW",),
    "TK": ("TK",),
    "TWK": ("TW", "TK"),
    "U": ("U",),
    "LS": ("LS",),
    "LH": ("LH",),
    "LSH": ("LS", "LH"),
    "T+L": ("TW", "TK", "LS", "LH"),
    "T+L+U": GROUPS,
}
_FOLDS = 10


class Row(NamedTuple):
    experiment: str
    precision_local: float
    precision_global: float
    recall_local: float
    recall_global: float
    f1_local: float
    f1_global: float
    error: float  # a percentage, like accuracy
    accuracy: float


def cross_validate(documents: Sequence[Document], is_local: ArrayLike, seed: int = 0) -> list[Row]:
    """Return a row for each experiment that the documents have the text or the URLs for."""
    labels = np.asarray(is_local, bool)
    require_both_classes(labels, _FOLDS)
    has_text = any(document.text for document in documents)
    has_url = any(document.url for document in documents)
    if not has_text and not has_url:
        raise InputError("no document has any text or URL")
    usable = [group for group in GROUPS if (has_url if group == "U" else has_text)]
    features = extract(documents, usable)
    folds = list(StratifiedKFold(_FOLDS, shuffle=True, random_state=seed).split(labels, labels))
    rows = []
    for experiment, groups in EXPERIMENTS.items():
        if not set(groups) <= set(usable):
            continue
        said = np.zeros_like(labels)
        for train, test in folds:
            model = RelevanceClassifier.fit(
                select(features, train, groups), labels[train], seed=seed
            )
            said[test] = model.chances(select(features, test, groups)) >= 0.5
        scores = precision_recall_fscore_support(
            labels, said, labels=[True, False], zero_division=0
        )
        accuracy = 100 * float(np.mean(said == labels))
        rows.append(
            Row._make([experiment, *np.ravel(scores[:3]).tolist(), 100 - accuracy, accuracy])
        )
    return rows
