"""The classes as a map: how votes for one place spread to those around it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from carmen2.location import Location
from carmen2.text.classes import PlaceClasses
from carmen2.text.distances import crossed_km, unit_vectors
from carmen2.text.ours.vocabulary import Sparse
from carmen2.text.protocol import NEAR_KM

#: Votes are read at these distances: a town, its surroundings and its part of the country.
_REACHES_KM = (15.0, 70.0, 400.0)
_CACHED_PLACES = 1 << 15
_LEAST_SHARE = 0.002

Votes = tuple[NDArray[np.intp], NDArray[Any]]  # classes, and the share of each


class Landscape:
    def __init__(self, classes: PlaceClasses, prior: NDArray[np.float64]) -> None:
        self.classes = classes
        #: The share of users in each class.
        self.prior = prior
        self.km = crossed_km(classes.centres, classes.centres).astype(np.float32)
        kernels = (np.exp(-self.km / np.float32(reach)) for reach in _REACHES_KM)
        # A vote says more where few users live. Tiny values go, since they are slow to multiply.
        self._lifts = [np.where(k > 1e-6, k / (prior @ k), 0).astype(np.float32) for k in kernels]
        self._vectors = unit_vectors(classes.centres)
        self.votes_of = lru_cache(_CACHED_PLACES)(self._votes_of)

    def spread(self, votes: Sparse) -> Iterator[NDArray[np.float32]]:
        """Yield, for each reach, a score for each user and class."""
        for lift in self._lifts:
            scores = votes @ lift
            yield np.log1p(scores, out=scores) if votes.nnz else scores

    def place_votes(self, named: Sequence[Sequence[tuple[Location, float]]]) -> Sparse:
        """Return each user's votes for the classes of the places that they name."""
        votes = np.zeros((len(named), len(self.prior)), np.float32)
        for user, places in enumerate(named):
            odds: dict[Location, float] = defaultdict(float)
            for place, chance in places:
                odds[place] += chance**2 / (1.1 - chance)
            for place, weight in odds.items():
                columns, shares = self.votes_of(place)
                votes[user, columns] += weight * shares
        return sparse.csr_matrix(votes)

    def _votes_of(self, place: Location) -> Votes:
        """A town votes for the nearest class, if any is near, and a division for its own."""
        classes = self.classes
        for ids, inside in (
            (classes.state_ids, classes.in_state),
            (classes.country_ids, classes.in_country),
        ):
            if place.id in ids:
                shares = inside[:, np.searchsorted(ids, place.id)] * self.prior
                shares /= shares.sum()
                columns = np.flatnonzero(shares > _LEAST_SHARE * shares.max())
                return columns, shares[columns]
        point = place.latitude, place.longitude
        nearest = (self._vectors @ unit_vectors(point)[0]).argmax(keepdims=True)
        is_near = (
            place.level != "country" and crossed_km(point, classes.centres[nearest]) <= NEAR_KM
        )
        return (nearest, np.ones(1)) if is_near else (nearest[:0], np.ones(0))

    def __reduce__(self) -> tuple[Any, ...]:
        return Landscape, (self.classes, self.prior)
