"""Weighs the sources against each other, so that their sum is a calibrated probability."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from carmen2.text.partitions import Labels

# Holds the weights of a small training set near zero, where the model falls back on the prior.
_PENALTY = 0.5


def probabilities(scores: NDArray[Any], weights: NDArray[Any], prior: NDArray[Any]) -> Any:
    """`scores` are by source, user and class."""
    logits = np.tensordot(weights.astype(np.float32), scores, 1) + np.log(prior, dtype=np.float32)
    return softmax(logits, axis=1)


def fit_weights(scores: NDArray[Any], labels: Labels, prior: NDArray[Any]) -> NDArray[np.float64]:
    """Return the likeliest weights, given the scores of users whom no source has seen."""
    users = np.arange(len(labels))
    observed = scores[:, users, labels].sum(axis=1, dtype=np.float64)
    flat = scores.reshape(len(scores), -1)
    offsets = np.log(prior, dtype=np.float32)

    def loss(weights: NDArray[np.float64]) -> tuple[float, Any]:
        logits = (weights.astype(np.float32) @ flat).reshape(len(labels), -1) + offsets
        logs = log_softmax(logits, axis=1)
        value = _PENALTY * weights @ weights - logs[users, labels].sum(dtype=np.float64)
        slope = 2 * _PENALTY * weights + flat @ np.exp(logs).ravel() - observed
        return value / len(labels), slope / len(labels)

    found = minimize(loss, np.zeros(len(scores)), jac=True, method="L-BFGS-B", tol=1e-6)
    weights: NDArray[np.float64] = found.x
    return weights
