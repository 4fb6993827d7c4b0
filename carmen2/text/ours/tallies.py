"""Tables from a token or a handle to the classes that it votes for."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from carmen2.text.ours.vocabulary import Sparse, row_sums, scaled_rows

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
