"""The sources of evidence, each of which scores every class for a user."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from carmen2.text.ours.evidence import PLACE_SOURCES, Evidence
from carmen2.text.ours.landscape import Landscape
from carmen2.text.ours.regression import Regression, Space
from carmen2.text.ours.tallies import local_tokens, propagate
from carmen2.text.ours.vocabulary import Sparse, Vocabulary, one_hot
from carmen2.text.partitions import Labels


class Rows(NamedTuple):
    """Users as matrices, a row for each."""

    tokens: Sparse
    handle: Sparse
    mentions: Sparse
    place_votes: tuple[Sparse, ...]

    @classmethod
    def of(
        cls, users: Sequence[Evidence], tokens: Vocabulary, handles: Vocabulary, land: Landscape
    ) -> Rows:
        return cls(
            tokens.matrix([{**user.words, **dict.fromkeys(user.traits, 1)} for user in users]),
            handles.matrix([{user.handle: 1} for user in users]),
            handles.matrix([user.mentions for user in users]),
            tuple(land.place_votes([user.places[s] for user in users]) for s in PLACE_SOURCES),
        )

    def take(self, users: NDArray[Any]) -> Rows:
        votes = tuple(each[users] for each in self.place_votes)
        return Rows(self.tokens[users], self.handle[users], self.mentions[users], votes)


class Sources(NamedTuple):
    """What has been learned from users whose homes are known."""

    regression: Regression
    local_tokens: Sparse
    #: By hops from a handle: its own home, those of its contacts, those of theirs.
    homes_around: list[Sparse]

    @classmethod
    def fit(cls, rows: Rows, labels: Labels, space: Space, land: Landscape, width: int) -> Sources:
        """A user whose label is negative has no known home, and only lends their links.

        The regression reads the first `width` tokens, which are the commonest.
        """
        homes = one_hot(labels, len(land.prior))
        writers = np.flatnonzero((labels >= 0) & (rows.tokens.getnnz(axis=1) > 0))
        counts = rows.tokens[writers]
        links = rows.handle.T @ rows.mentions
        return cls(
            Regression.fit(counts[:, :width], space.of_class[labels[writers]]),
            local_tokens(counts, homes[writers], land.classes.near, land.prior),
            propagate((links + links.T).tocsr(), (rows.handle.T @ homes).tocsr()),
        )

    def scores(self, rows: Rows, space: Space, land: Landscape) -> Iterator[NDArray[np.float32]]:
        """Yield each source's scores, by user and class."""
        width = len(self.regression.importance)
        yield self.regression.predict(rows.tokens[:, :width]) @ space.to_scores
        yield np.broadcast_to(np.log(land.prior), (rows.tokens.shape[0], len(land.prior)))
        own, first, second = self.homes_around
        mentioned, mentioning = rows.mentions @ own, rows.handle @ first
        sharing_contacts = rows.mentions @ first
        votes = [
            rows.tokens @ self.local_tokens,
            *rows.place_votes,
            mentioned,
            mentioning,
            mentioned.multiply(mentioning).tocsr(),
            sharing_contacts,
            rows.mentions @ second,
            rows.handle @ second,
            # Sources that agree are not independent. Their sum lets the weights allow for that.
            sum(rows.place_votes, mentioned + 2 * mentioning + sharing_contacts / 2),
        ]
        for each in votes:
            yield from land.spread(each)
