"""A ridge regression from all of a user's tokens to how near they live to each class.

Nearness is smooth over the map, so a word that is seen in Newark also counts for New York, and a
few dimensions hold it for any number of classes.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, cg

from carmen2.text.ours.vocabulary import Sparse, row_sums, scaled_rows

_PENALTY = 1.5
_STEPS = 15
_LEAST_SPREAD = 0.05
# A token's locality is judged as if it had this many more users, spread like everyone.
_PRIOR_USERS = 3


class Space(NamedTuple):
    """Coordinates for the classes, in which near ones are alike."""

    of_class: NDArray[np.float32]  # class -> coordinates
    to_scores: NDArray[np.float32]  # coordinates -> a score for each class

    @classmethod
    def fit(cls, nearness: NDArray[Any], prior: NDArray[Any], dimensions: int) -> Space:
        from sklearn.utils.extmath import randomized_svd

        centred = nearness - prior @ nearness
        centred /= np.maximum(np.sqrt(prior @ centred**2), _LEAST_SPREAD)
        weighted = centred * np.sqrt(prior)[:, None]
        axes = randomized_svd(weighted, min(dimensions, len(prior)), random_state=0)[2]
        return cls((centred @ axes.T).astype(np.float32), axes.astype(np.float32))


class Regression(NamedTuple):
    importance: NDArray[np.float32]  # by token
    weights: NDArray[np.float32]  # token -> coordinates

    @classmethod
    def fit(cls, counts: Sparse, targets: NDArray[np.float32]) -> Regression:
        targets = targets - targets.mean(axis=0)
        present = counts.sign()
        users = row_sums(present.T)
        # Tokens whose users gather in one part of the map deserve a smaller penalty.
        pull = ((present.T @ targets) ** 2).sum(axis=1) / max((targets**2).sum(axis=1).mean(), 1e-9)
        locality = (pull + _PRIOR_USERS) / (users + _PRIOR_USERS)
        rarity = np.log((counts.shape[0] + 1) / (users + 1))
        importance = (rarity * np.sqrt(locality)).astype(np.float32)
        inputs = _inputs(counts, importance)
        transposed = inputs.T.tocsr()
        # Users with a single post would pull the scale down for those who have more.
        norms = row_sums(inputs.power(2))
        penalty = np.float32(_PENALTY * (norms @ norms) / max(norms.sum(), 1e-9) + 1e-6)

        def apply(flat: NDArray[np.float32]) -> Any:
            duals = flat.reshape(targets.shape)
            return (inputs @ (transposed @ duals) + penalty * duals).ravel()

        operator = LinearOperator((targets.size, targets.size), apply, dtype=np.float32)
        duals = cg(operator, targets.ravel(), maxiter=_STEPS)[0]
        return cls(importance, transposed @ duals.reshape(targets.shape))

    def predict(self, counts: Sparse) -> Any:
        return _inputs(counts, self.importance) @ self.weights


def _inputs(counts: Sparse, importance: NDArray[np.float32]) -> Sparse:
    """Rows are scaled only part of the way to unit length, since more text is more evidence."""
    weighted = counts.copy()
    weighted.data *= importance[weighted.indices]
    return scaled_rows(weighted, (row_sums(weighted.power(2)) + 1e-6) ** -0.25)
