"""Learns to rank labels for a document. The labels are hashtags or places."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from carmen2.errors import InputError
from carmen2.text.papers import loop
from carmen2.text.papers.tagspace.network import Convolutional, Wsabie, warp_loss
from carmen2.text.papers.tagspace.settings import Settings
from carmen2.text.papers.vocabulary import PADDING, Ragged, Vocabulary, commonest
from carmen2.text.papers.weights import restored
from carmen2.text.saving import ModelState

Documents = Sequence[Sequence[str]]

_BATCH = 512
_RECALL_DEPTH = 10


class Labelled(NamedTuple):
    """Documents, and for each the rows of its labels."""

    documents: Documents
    labels: Sequence[Sequence[int]]


class RankingScores(NamedTuple):
    precision_at_1: float
    recall_at_10: float
    mean_rank: float


def ranking_scores(ranks: Sequence[NDArray[np.int64]]) -> RankingScores:
    """Sum up the ranks, from 1, that each document's true labels were given."""
    return RankingScores(
        float(np.mean([own.min() == 1 for own in ranks])),
        float(np.mean([np.mean(own <= _RECALL_DEPTH) for own in ranks])),
        float(np.concatenate(ranks).mean()),
    )


def true_ranks(
    scores: NDArray[np.float32], labels: Sequence[Sequence[int]]
) -> list[NDArray[np.int64]]:
    """Return the rank of each true label. A tie counts against it."""
    return [(row >= row[own, None]).sum(1) for row, own in zip(scores, labels, strict=True)]


def evaluate(
    score: Callable[[Documents], NDArray[np.float32]], examples: Labelled
) -> RankingScores:
    """Judge a function that gives a row of label scores for each document."""
    ranks = []
    for start in range(0, len(examples.documents), 8 * _BATCH):
        part = slice(start, start + 8 * _BATCH)
        ranks += true_ranks(score(examples.documents[part]), examples.labels[part])
    return ranking_scores(ranks)


@dataclass
class Ranker:
    """A network together with the words that it knows."""

    vocabulary: Vocabulary
    network: Wsabie

    @classmethod
    def restore(cls, state: ModelState, labels: int, settings: Settings) -> Ranker:
        words = Vocabulary(state.facts["words"])
        return cls(
            words, restored(lambda: Convolutional(len(words), labels, settings), state.arrays)
        )

    @torch.no_grad()
    def embed(self, documents: Documents) -> NDArray[np.float32]:
        texts = self._encode(documents)
        vectors = np.zeros((len(texts), self.network.tags.shape[1]), np.float32)
        for rows in loop.batches(texts.lengths, _BATCH):
            vectors[rows] = self.network(self._table(texts, rows)).cpu().numpy()
        return vectors

    def scores(self, documents: Documents) -> NDArray[np.float32]:
        """Return a row of label scores for each document."""
        tags: NDArray[np.float32] = self.network.tags.detach().cpu().numpy()
        return self.embed(documents) @ tags.T

    def fit(
        self,
        training: Labelled,
        validation: Labelled,
        margin: float,
        schedule: loop.Schedule,
        progress: str = "",
    ) -> None:
        texts = self._encode(training.documents)
        truth = Ragged([[PADDING + 1 + label for label in own] for own in training.labels])

        def loss(rows: loop.Rows) -> Tensor:
            embedded = self.network(self._table(texts, rows))
            return warp_loss(embedded, self.network.tags, self._table(truth, rows), margin)

        def validate() -> float:
            scores = evaluate(self.scores, validation)
            return (scores.precision_at_1 + scores.recall_at_10) / 2

        self.network.to(loop.best_device())
        loop.fit(self.network, loss, texts.lengths, validate, schedule, progress)

    def _encode(self, documents: Documents) -> Ragged:
        return Ragged([self.vocabulary.encode(document) for document in documents])

    def _table(self, lists: Ragged, rows: loop.Rows) -> Tensor:
        return torch.from_numpy(lists.padded(rows)).to(loop.device_of(self.network))


def train_wsabie(
    ranker: Ranker, training: Labelled, validation: Labelled, settings: Settings, progress: str = ""
) -> Ranker:
    """Train the ranker's tables of words and labels as WSABIE, and return that model."""
    tables = ranker.network.to(loop.best_device())
    bag = Ranker(ranker.vocabulary, Wsabie(tables.words, tables.tags, settings.wsabie_word_dropout))
    bag.fit(training, validation, settings.wsabie_margin, settings.wsabie_schedule, progress)
    return bag


def train_ranker(
    training: Labelled,
    validation: Labelled,
    labels: int,
    settings: Settings,
    start: Ranker | None = None,
    progress: str = "",
) -> Ranker:
    """Train WSABIE, then the network from its tables. `start` gives a trained encoder."""
    ranker = blank_ranker(training, labels, settings, start)
    train_wsabie(ranker, training, validation, settings, progress and f"{progress}, WSABIE")
    ranker.fit(training, validation, settings.margin, settings, progress)
    return ranker


def blank_ranker(
    training: Labelled, labels: int, settings: Settings, start: Ranker | None = None
) -> Ranker:
    words = commonest(training.documents, settings.min_documents, settings.max_words)
    vocabulary = Vocabulary([*(start.vocabulary.words if start else ()), *words])
    if not vocabulary.words:
        raise InputError(f"no word is in {settings.min_documents} documents (min_documents)")
    network = Convolutional(len(vocabulary), labels, settings)
    if start:
        trained = start.network.state_dict()
        for name, weights in network.state_dict().items():
            if name != "tags":
                weights[: len(trained[name])] = trained[name]
    return Ranker(vocabulary, network)
