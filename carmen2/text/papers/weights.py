"""A network's weights as the plain arrays of a saved model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import torch
from numpy.typing import NDArray
from torch import nn

from carmen2.text.papers.loop import seeded

N = TypeVar("N", bound=nn.Module)

_PREFIX = "weights/"


def weight_arrays(network: nn.Module) -> dict[str, NDArray[Any]]:
    return {_PREFIX + name: value.cpu().numpy() for name, value in network.state_dict().items()}


def restored(build: Callable[[], N], arrays: Mapping[str, NDArray[Any]]) -> N:
    """Build a network and give it saved weights, ready to predict.

    It stays on the CPU, since the forked workers that resolve a file cannot share a GPU.
    """
    with seeded(0):
        network = build()
    weights = {name: torch.tensor(arrays[_PREFIX + name]) for name in network.state_dict()}
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise ValueError("its weights do not fit its settings") from error
    return network.eval()
