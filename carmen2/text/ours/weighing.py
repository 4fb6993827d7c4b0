"""Weighs the sources against each other, by a logistic regression over the classes.

`scores` are by source, user and class. In training they fill hundreds of megabytes, so the fit
takes few passes over them, each a few users at a time.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from carmen2.text.classes import Labels

Weights = NDArray[np.float64]

# Holds the weights of a small training set near zero, where the model falls back on the prior.
_PENALTY = 0.5
_USERS_IN_CACHE = 8
_USERS_FOR_A_START = 400
# Smaller odds change no sum, and their products are slow to compute.
_LEAST_LOGIT = -40


def probabilities(scores: NDArray[Any], weights: NDArray[Any], prior: NDArray[Any]) -> Any:
    logits = np.tensordot(weights.astype(np.float32), scores, 1) + np.log(prior, dtype=np.float32)
    return softmax(logits, axis=1)


def fit_weights(scores: NDArray[Any], labels: Labels, prior: NDArray[Any]) -> Weights:
    """Return the likeliest weights, given the scores of users whom no source has seen."""
    everyone = _Loss(scores.transpose(1, 0, 2), labels, np.log(prior, dtype=np.float32))
    step = max(len(labels) // _USERS_FOR_A_START, 1)
    some = everyone._replace(scores=everyone.scores[::step], labels=labels[::step])
    start = some.descend(np.zeros(len(scores)), np.eye(len(scores)), tolerance=1e-3)
    # The sources are much alike. Along axes of equal curvature, a tenth of the steps will do.
    axes = np.linalg.inv(np.linalg.cholesky(everyone.curvature(start))).T
    return everyone.descend(start, axes, tolerance=1e-6)


class _Loss(NamedTuple):
    """The penalised log loss per user."""

    scores: NDArray[np.float32]  # by user, source and class
    labels: Labels
    log_prior: NDArray[np.float32]

    def descend(self, start: Weights, axes: NDArray[np.float64], tolerance: float) -> Weights:
        from scipy.optimize import minimize

        def along(steps: Weights) -> tuple[float, Weights]:
            value, slope = self.value_and_slope(start + axes @ steps)
            return value, slope @ axes

        found = minimize(along, np.zeros_like(start), jac=True, method="L-BFGS-B", tol=tolerance)
        weights: Weights = start + axes @ found.x
        return weights

    def value_and_slope(self, weights: Weights) -> tuple[float, Weights]:
        observed = self.scores[np.arange(len(self.labels)), :, self.labels].sum(0, np.float64)
        value = (_PENALTY * weights - observed) @ weights - self.log_prior[self.labels].sum(
            0, float
        )
        slope = 2 * _PENALTY * weights - observed
        for scores, chances, log_totals in self._blocks(weights):
            value += log_totals.sum(dtype=np.float64)
            slope += (scores @ chances).sum(axis=(0, 2))
        return value / len(self.labels), slope / len(self.labels)

    def curvature(self, weights: Weights) -> NDArray[np.float64]:
        total = 2 * _PENALTY * np.eye(len(weights))
        for scores, chances, _ in self._blocks(weights):
            spread = scores - scores @ chances
            spread *= np.sqrt(chances).transpose(0, 2, 1)
            total += (spread @ spread.transpose(0, 2, 1)).sum(axis=0)
        # Where two sources are the same, rounding could leave a direction that curves downward.
        return (total + 1e-5 * np.diag(total.diagonal())) / len(self.labels)

    def _blocks(self, weights: Weights) -> Iterator[tuple[Any, Any, Any]]:
        """Yield some users' scores, a column of chances for each, and the log of its divisor."""
        single = weights.astype(np.float32)
        for start in range(0, len(self.labels), _USERS_IN_CACHE):
            scores = self.scores[start : start + _USERS_IN_CACHE]
            logits = single @ scores + self.log_prior
            highest = logits.max(axis=1, keepdims=True)
            odds = np.exp(np.maximum(logits - highest, _LEAST_LOGIT))
            totals = odds.sum(axis=1, keepdims=True)
            yield scores, (odds / totals)[:, :, None], highest + np.log(totals)
