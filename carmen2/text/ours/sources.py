"""The sources of evidence, each of which scores every class for a user."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from carmen2.gazetteer.arrays import crossed_km, unit_vectors
from carmen2.gazetteer.sphere import kilometres, position
from carmen2.location import Location
from carmen2.text.classes import Labels, PlaceClasses
from carmen2.text.ours.evidence import PLACE_SOURCES, Evidence
from carmen2.text.protocol import is_near
from carmen2.text.vocabulary import Sparse, Vocabulary, one_hot, row_sums, scaled_rows

#: Votes are read at these distances: a town, its surroundings and its part of the country.
_REACHES_KM = (15.0, 70.0, 400.0)
#: How many scores `Sources.scores` gives: two, and each of eleven kinds of vote at each reach.
SOURCES = 2 + 11 * len(_REACHES_KM)
_CACHED_PLACES = 1 << 15
_LEAST_SHARE = 0.002

Votes = tuple[NDArray[np.intp], NDArray[Any]]  # classes, and the share of each


class ClassMap:
    """The classes on a map: how votes for one place spread to those around it."""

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
        users: list[int] = []
        weights: list[float] = []
        votes: list[Votes] = []
        for user, places in enumerate(named):
            odds: dict[Location, float] = defaultdict(float)
            for place, chance in places:
                odds[place] += chance**2 / (1.1 - chance)
            users += [user] * len(odds)
            weights += odds.values()
            votes += map(self.votes_of, odds)
        shape = len(named), len(self.prior)
        if not votes:
            return sparse.csr_matrix(shape, dtype=np.float32)
        sizes = [len(columns) for columns, _ in votes]
        columns, shares = map(np.concatenate, zip(*votes, strict=True))
        cells, which = np.unique(np.repeat(users, sizes) * shape[1] + columns, return_inverse=True)
        sums = np.zeros(len(cells), np.float32)
        np.add.at(sums, which, np.repeat(weights, sizes) * shares)
        return _pruned(sparse.csr_matrix((sums, np.divmod(cells, shape[1])), shape), 0)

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
        if place.level != "country":
            vector = position(place.latitude, place.longitude)
            nearest = (self._vectors @ vector).argmax(0, keepdims=True)
            centre = self.classes.centres[nearest[0]].tolist()
            if is_near(kilometres((place.latitude, place.longitude), centre)):
                return nearest, np.ones(1)
        return np.zeros(0, np.intp), np.ones(0)

    def __reduce__(self) -> tuple[Any, ...]:
        return ClassMap, (self.classes, self.prior)


_PENALTY = 1.5
_STEPS = 15
_SLAB = 16  # dimensions, which fill a line of the cache
_LEAST_SPREAD = 0.05
# A token's locality is judged as if it had this many more users, spread like everyone.
_PRIOR_USERS = 3


class Space(NamedTuple):
    """Coordinates for the classes, in which near ones are alike."""

    of_class: NDArray[np.float32]  # class -> coordinates
    to_scores: NDArray[np.float32]  # coordinates -> a score for each class

    @classmethod
    def fit(cls, nearness: NDArray[Any], prior: NDArray[Any], dimensions: int) -> Space:
        centred = nearness - prior @ nearness
        centred /= np.maximum(np.sqrt(prior @ centred**2), _LEAST_SPREAD)
        weighted = centred * np.sqrt(prior)[:, None]
        axes = np.linalg.eigh(weighted.T @ weighted)[1].T[::-1][:dimensions]
        return cls((centred @ axes.T).astype(np.float32), axes.astype(np.float32, "C"))


class Regression(NamedTuple):
    """A ridge regression from all of a user's tokens to how near they live to each class.

    Nearness is smooth over the map, so a word that is seen in Newark also counts for New York, and
    a few dimensions hold it for any number of classes.
    """

    importance: NDArray[np.float32]  # by token
    weights: NDArray[np.float32]  # token -> coordinates

    @classmethod
    def fit(cls, counts: Sparse, targets: NDArray[np.float32], cores: int) -> Regression:
        targets = targets - targets.mean(axis=0)
        present = counts.sign()
        users = row_sums(present.T)
        # Tokens whose users gather in one part of the map deserve a smaller penalty.
        pull = ((present.T @ targets) ** 2).sum(axis=1) / max((targets**2).sum(axis=1).mean(), 1e-9)
        locality = (pull + _PRIOR_USERS) / (users + _PRIOR_USERS)
        rarity = np.log((counts.shape[0] + 1) / (users + 1))
        importance = (rarity * np.sqrt(locality)).astype(np.float32)
        inputs = _inputs(counts, importance)
        # Users with a single post would pull the scale down for those who have more.
        norms = row_sums(inputs.power(2))
        penalty = np.float32(_PENALTY * (norms @ norms) / max(norms.sum(), 1e-9) + 1e-6)
        return cls(importance, _ridge(inputs, targets, penalty, cores))

    def predict(self, counts: Sparse) -> Any:
        return _inputs(counts, self.importance) @ self.weights


def _ridge(inputs: Sparse, targets: NDArray[np.float32], penalty: np.float32, cores: int) -> Any:
    """Solve for the weights by a few steps of conjugate gradients on the dual problem.

    The dimensions are multiplied in slabs, so that the weights of common tokens stay in the cache
    and threads have work of their own. SciPy would use only one.
    """
    users, dimensions = targets.shape
    padded = np.pad(targets, ((0, 0), (0, -dimensions % _SLAB)))
    by_token, slabs = inputs.T, (padded.shape[1] // _SLAB, users, _SLAB)

    def multiply(duals: NDArray[np.float32], out: NDArray[np.float32]) -> None:
        np.multiply(duals, penalty, out=out)
        out += inputs @ (by_token @ duals)

    with ThreadPoolExecutor(cores) as pool:

        def apply(flat: NDArray[np.float32]) -> NDArray[np.float32]:
            out = np.empty_like(flat)
            list(pool.map(multiply, flat.reshape(slabs), out.reshape(slabs)))
            return out

        operator = LinearOperator((padded.size, padded.size), apply, dtype=np.float32)
        wanted = np.ravel(np.hsplit(padded, slabs[0]))
        duals = cg(operator, wanted, maxiter=_STEPS)[0].reshape(slabs)
        return np.hstack(list(pool.map(by_token.dot, duals)))[:, :dimensions].copy()


def _inputs(counts: Sparse, importance: NDArray[np.float32]) -> Sparse:
    """Rows are scaled only part of the way to unit length, since more text is more evidence."""
    weighted = counts.copy()
    weighted.data *= importance[weighted.indices]
    return scaled_rows(weighted, (row_sums(weighted.power(2)) + 1e-6) ** -0.25)


_SCATTERED = 0.05
_HOPS = 2
_WEAKEST_VOTE = 0.01


def local_tokens(counts: Sparse, homes: Sparse, near: NDArray[Any], prior: NDArray[Any]) -> Sparse:
    """Return the votes of the tokens whose users live nearer each other than chance has it.

    This keeps what the regression smooths away: the name of one bar, school or street.
    """
    tally = (counts.sign().T @ homes).tocsr()
    users = row_sums(tally)
    neighbours = sparse.csr_matrix(near > 0.5, dtype=np.float32)
    near_pairs = row_sums((tally @ neighbours).multiply(tally)) - users
    # A pair counts for less where many users live, since it often arises there by chance.
    crowding = (tally @ (neighbours @ prior)) / np.maximum(users, 1)
    pairs = users * (users - 1)
    gathered = (near_pairs - crowding * pairs + _SCATTERED * 4) / (pairs + 4)
    gathered = np.where(gathered > _SCATTERED * 0.99, gathered, 0)
    return _pruned(scaled_rows(tally, gathered**2 / np.maximum(users, 1)), 1e-4)


def propagate(links: Sparse, homes: Sparse) -> list[Sparse]:
    """Return, for each number of hops from a handle, the homes that are reached.

    `links` joins handles, and `homes` has a row for each. A handle with many links, such as a
    celebrity's, passes little along each of them.
    """
    step = scaled_rows(links, 1 / np.maximum(row_sums(links), 1))
    reached = [homes]
    for _ in range(_HOPS):
        reached.append(_pruned(step @ reached[-1], _WEAKEST_VOTE))
    return reached


def _pruned(votes: Sparse, least: float) -> Sparse:
    votes.data[votes.data < least] = 0
    votes.eliminate_zeros()
    return votes


class UserMatrices(NamedTuple):
    """Users as matrices, a row for each."""

    tokens: Sparse
    handle: Sparse
    mentions: Sparse
    place_votes: tuple[Sparse, ...]

    @classmethod
    def of(
        cls, users: Sequence[Evidence], tokens: Vocabulary, handles: Vocabulary, class_map: ClassMap
    ) -> UserMatrices:
        return cls(
            tokens.matrix([{**user.words, **dict.fromkeys(user.traits, 1)} for user in users]),
            handles.matrix([{user.handle: 1} for user in users]),
            handles.matrix([user.mentions for user in users]),
            tuple(class_map.place_votes([user.places[s] for user in users]) for s in PLACE_SOURCES),
        )

    def take(self, users: NDArray[Any]) -> UserMatrices:
        votes = tuple(each[users] for each in self.place_votes)
        return UserMatrices(self.tokens[users], self.handle[users], self.mentions[users], votes)


class Sources(NamedTuple):
    """What has been learned from users whose homes are known."""

    regression: Regression
    local_tokens: Sparse
    #: By hops from a handle: its own home, those of its contacts, those of theirs.
    homes_around: list[Sparse]

    @classmethod
    def fit(
        cls,
        rows: UserMatrices,
        labels: Labels,
        space: Space,
        class_map: ClassMap,
        width: int,
        cores: int,
    ) -> Sources:
        """A user whose label is negative has no known home, and only lends their links.

        The regression reads the first `width` tokens, which are the commonest.
        """
        homes = one_hot(labels, len(class_map.prior))
        writers = np.flatnonzero((labels >= 0) & (rows.tokens.getnnz(axis=1) > 0))
        counts = rows.tokens[writers]
        links = rows.handle.T @ rows.mentions
        return cls(
            Regression.fit(counts[:, :width], space.of_class[labels[writers]], cores),
            local_tokens(counts, homes[writers], class_map.classes.near, class_map.prior),
            propagate((links + links.T).tocsr(), (rows.handle.T @ homes).tocsr()),
        )

    def scores(
        self, rows: UserMatrices, space: Space, class_map: ClassMap
    ) -> Iterator[NDArray[np.float32]]:
        """Yield each source's scores, by user and class."""
        width = len(self.regression.importance)
        yield self.regression.predict(rows.tokens[:, :width]) @ space.to_scores
        yield np.broadcast_to(np.log(class_map.prior), (rows.tokens.shape[0], len(class_map.prior)))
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
            yield from class_map.spread(each)
