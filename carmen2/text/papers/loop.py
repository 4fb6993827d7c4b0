"""The training loop that every network shares, with early stopping on held-out examples."""

from __future__ import annotations

import copy
import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from tqdm import tqdm

from carmen2.errors import OptionError
from carmen2.text.papers.settings import check_numbers

Rows = NDArray[np.int64]

_WARM_UP = 0.05  # share of the steps
# A small training set gets smaller batches, or its epochs would be too few steps to learn in.
_FEWEST_STEPS = 8
_SMALLEST_BATCH = 8

# A forked worker that used its parent's OpenMP threads would hang, and has one core anyway.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


@dataclass(frozen=True)
class Schedule:
    """How long and how fast a network learns. Each model's settings extend these."""

    epochs: int = 10
    patience: int = 3  # epochs of worse validation scores before stopping
    batch_size: int = 128
    learning_rate: float = 0.003
    weight_decay: float = 0.01

    def __post_init__(self) -> None:
        check_numbers(self)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def device_of(network: nn.Module) -> torch.device:
    return next(network.parameters()).device


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make PyTorch repeatable for a while, and leave the caller's random state as it was."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


def batches(lengths: NDArray[Any], size: int, shuffle: bool = False) -> list[Rows]:
    """Group rows of like length, since padding costs as much as words do."""
    count = math.ceil(len(lengths) / size)
    if not count:
        return []
    if not shuffle:
        return np.array_split(np.argsort(lengths, kind="stable"), count)
    blur = 1 + 0.2 * torch.rand(len(lengths)).numpy()
    groups = np.array_split(np.argsort((lengths + 1) * blur), count)
    return [groups[index] for index in torch.randperm(count)]


def fit(
    network: nn.Module,
    loss: Callable[[Rows], Tensor],
    lengths: NDArray[Any],
    validate: Callable[[], float],
    schedule: Schedule,
    progress: str = "",
) -> float:
    """Minimise `loss` over batches of rows, and keep the weights that `validate` scores highest.

    `lengths` has the size of each training row. `progress` labels a progress bar, if any.
    Returns the best score, and leaves the network ready to predict.
    """
    size = min(schedule.batch_size, max(len(lengths) // _FEWEST_STEPS, _SMALLEST_BATCH))
    steps = schedule.epochs * math.ceil(len(lengths) / size)
    optimiser = torch.optim.AdamW(
        network.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
    )
    device = device_of(network)
    best_score, best_epoch, best_weights = -math.inf, 0, None
    with tqdm(total=steps, desc=progress, unit="batch", disable=not progress) as bar:
        for epoch in range(schedule.epochs):
            network.train()
            for rows in batches(lengths, size, shuffle=True):
                with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
                    value = loss(rows)
                optimiser.zero_grad()
                torch.autograd.backward(value)
                optimiser.step()
                rates.step()
                bar.update()
            network.eval()
            if not value.isfinite():
                break
            with torch.no_grad():
                score = validate()
            bar.set_postfix(epoch=epoch + 1, validation=f"{score:.4f}")
            if score >= best_score:
                best_score, best_epoch = score, epoch
                best_weights = copy.deepcopy(network.state_dict())
            elif epoch - best_epoch >= schedule.patience:
                break
    if best_weights is None:
        raise OptionError(f"training diverged: try a learning_rate below {schedule.learning_rate}")
    network.load_state_dict(best_weights)
    return best_score


def _has_bfloat16(device: torch.device) -> bool:
    """Half-width floats train 2 to 3 times faster, but only where the chip has them."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
