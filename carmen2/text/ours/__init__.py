"""Our own trained model: its sources are fitted, then weighed on users whom they have not seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from carmen2.errors import InputError
from carmen2.text.classes import Labels, PlaceClasses, kd_groups, numbered
from carmen2.text.ours.evidence import Evidence, gather, gather_links
from carmen2.text.ours.model import CombinedModel, load
from carmen2.text.ours.sources import SOURCES, ClassMap, Sources, Space, UserMatrices
from carmen2.text.ours.weighing import fit_weights
from carmen2.text.protocol import Example, Timeline, TrainingData, progress_bar
from carmen2.text.tokens import handle_of
from carmen2.text.vocabulary import Vocabulary, stacked

__all__ = ["Settings", "load", "train"]

_FOLDS = 8
#: The weights are fitted on at most this many pairs of a user and a class.
_MOST_PAIRS = 4_000_000
_SMALLEST_CELL = 4
_WIDEST_CELL_DEGREES = 1.5
_WORDS_REACH_KM = 150.0
_NO_HOME = -1


@dataclass(frozen=True)
class Settings:
    #: Whether to follow mentions to other users.
    mentions: bool = True
    #: Whether to count the words of posts that the user retweeted by hand or quoted.
    retweets: bool = False
    classes: int = 1000  # at most
    vocabulary: int = 60_000  # of the regression
    dimensions: int = 96

    def __post_init__(self) -> None:
        if not 1 <= self.classes <= 5000 or min(self.vocabulary, self.dimensions) < 1:
            raise ValueError("classes must be from 1 to 5,000, vocabulary and dimensions 1 or more")


def train(data: TrainingData, settings: Settings) -> CombinedModel:
    writers = [*data.validation, *data.train]
    if len(writers) < 2:
        raise InputError("training needs at least 2 users who have a geotag and a text")
    known = [*writers, *(data.bystanders if settings.mentions else ())]
    homes = [user.home for user in known]
    labels = _cells(homes, settings.classes)
    prior = np.bincount(labels) / len(labels)
    class_map = ClassMap(PlaceClasses.fit(homes, labels, data.gazetteer), prior)
    space = Space.fit(np.exp(-class_map.km / _WORDS_REACH_KM), prior, settings.dimensions)

    unlabelled = data.unlabelled if settings.mentions else ()
    labels = np.append(labels, np.full(len(unlabelled), _NO_HOME))
    rows, tokens, handles = _read(data, known, unlabelled, class_map, settings)
    width = min(int((rows.tokens.getnnz(axis=0) > 1).sum()), settings.vocabulary)

    scores, unseen = _held_out_scores(data, rows, labels, space, class_map, width)
    weights = fit_weights(scores, labels[unseen], prior)
    sources = Sources.fit(rows, labels, space, class_map, width, data.cores)
    return CombinedModel(class_map, space, tokens, handles, sources, weights, settings.retweets)


def _read(
    data: TrainingData,
    known: Sequence[Example],
    unlabelled: Sequence[Timeline],
    class_map: ClassMap,
    settings: Settings,
) -> tuple[UserMatrices, Vocabulary, Vocabulary]:
    """Return the users as matrices, with the tokens and the handles of their columns.

    This is most of the work. Each part is made matrices at once, which are cheap to send and keep.
    """
    gazetteer = data.gazetteer

    def evidence_of(user: Example | Timeline) -> Evidence:
        if not isinstance(user, Example):
            return gather_links(user)
        evidence = gather(user.posts, gazetteer, settings.retweets)
        return evidence._replace(handle=handle_of(user.name))

    def read(some: Sequence[Example | Timeline]) -> tuple[UserMatrices, list[str], list[str]]:
        users = list(map(evidence_of, some))
        tokens = Vocabulary(chain.from_iterable(chain(u.words, u.traits) for u in users))
        named = (name for user in users for name in (user.handle, *user.mentions))
        handles = Vocabulary(filter(None, named) if settings.mentions else ())
        return UserMatrices.of(users, tokens, handles, class_map), tokens.words, handles.words

    everyone: list[Example | Timeline] = [*known, *unlabelled]
    parts = data.in_parts(read, everyone, "reading users")
    tokens, counts = stacked([(words, rows.tokens) for rows, words, _ in parts])
    own = [(names, rows.handle) for rows, _, names in parts]
    handles, links = stacked(own + [(names, rows.mentions) for rows, _, names in parts])
    users = counts.shape[0]
    by_source = zip(*(rows.place_votes for rows, _, _ in parts), strict=True)
    votes = tuple(sparse.vstack(each, "csr") for each in by_source)
    return UserMatrices(counts, links[:users], links[users:], votes), tokens, handles


def _held_out_scores(
    data: TrainingData,
    rows: UserMatrices,
    labels: Labels,
    space: Space,
    class_map: ClassMap,
    width: int,
) -> tuple[NDArray[np.float32], NDArray[Any]]:
    """Score the validation users and, if they are few, other folds, each by the rest."""
    checkers = len(data.validation)
    others = checkers + np.random.default_rng(data.seed).permutation(len(data.train))
    wanted = _MOST_PAIRS // len(class_map.prior)
    folds = [np.arange(checkers)[:wanted]]
    for fold in np.array_split(others, _FOLDS - 1):
        if sum(map(len, folds)) + len(fold) <= wanted or not len(folds[0]) + len(folds[1:]):
            folds.append(fold[:wanted])
    folds = [fold for fold in folds if len(fold)]
    unseen = np.concatenate(folds)
    scores = np.empty((SOURCES, len(unseen), len(class_map.prior)), np.float32)
    start = 0
    for fold in progress_bar(folds, "fitting" * data.show_progress):
        rest = np.setdiff1d(np.arange(len(labels)), fold)
        sources = Sources.fit(rows.take(rest), labels[rest], space, class_map, width, data.cores)
        for own, found in zip(
            scores, sources.scores(rows.take(fold), space, class_map), strict=True
        ):
            own[start : start + len(fold)] = found
        start += len(fold)
    return scores, unseen


def _cells(homes: list[tuple[float, float]], most: int) -> Labels:
    """Return cells that are small both in users and in area, and no more than `most`."""
    size, degrees = max(_SMALLEST_CELL, int(len(homes) ** 0.5 / 3)), _WIDEST_CELL_DEGREES
    points = np.array(homes)
    while len(groups := list(islice(kd_groups(points, size, degrees), most + 1))) > most:
        size, degrees = int(size * 1.3) + 1, degrees * 1.15
    return numbered(groups)
