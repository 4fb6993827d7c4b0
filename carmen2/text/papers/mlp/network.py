"""Dense layers over a sparse input, and the haversine loss."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from carmen2.gazetteer.sphere import EARTH_RADIUS
from carmen2.text.papers.mlp.settings import Settings

_ACTIVATIONS = {"relu": nn.ReLU, "prelu": nn.PReLU, "sigmoid": nn.Sigmoid}
_INITIAL_SPREAD = 0.01


class Perceptron(nn.Module):
    """Each hidden layer is linear, then batch normalisation, activation and dropout."""

    origin: Tensor
    spread: Tensor

    def __init__(self, words: int, outputs: int, settings: Settings) -> None:
        super().__init__()
        widths = settings.hidden
        self.word_dropout = nn.Dropout(settings.word_dropout)
        # The first linear layer, read a row at a time since a user has few of the words.
        self.words = nn.Parameter(_INITIAL_SPREAD * torch.randn(words, widths[0]))
        self.bias = nn.Parameter(torch.zeros(widths[0]))
        self.layers = nn.Sequential()
        for width, following in zip(widths, (*widths[1:], outputs), strict=True):
            if settings.batch_norm:
                self.layers.append(nn.BatchNorm1d(width))
            self.layers.append(_ACTIVATIONS[settings.activation]())
            self.layers.append(nn.Dropout(settings.dropout))
            self.layers.append(nn.Linear(width, following))
        # Regression sets these, so that outputs near 0 are degrees near the users.
        self.register_buffer("origin", torch.zeros(outputs))
        self.register_buffer("spread", torch.ones(outputs))

    def forward(self, matrix: Any) -> Tensor:
        """Map the rows of a SciPy CSR matrix to class scores, or to latitude and longitude."""
        device = self.words.device
        summed = functional.embedding_bag(
            torch.from_numpy(matrix.indices).to(device),
            self.words,
            torch.from_numpy(matrix.indptr).to(device),
            mode="sum",
            per_sample_weights=self.word_dropout(torch.from_numpy(matrix.data).to(device)),
            include_last_offset=True,
        )
        outputs: Tensor = self.layers(summed + self.bias).float()
        return self.origin + self.spread * outputs


def haversine_km(these: Tensor, those: Tensor) -> Tensor:
    """Return the distance between rows of latitude and longitude, with a finite gradient."""
    these, those = these.deg2rad(), those.deg2rad()
    north, east = ((these - those) / 2).sin().square().unbind(1)
    haversine = north + these[:, 0].cos() * those[:, 0].cos() * east
    return 2 * EARTH_RADIUS * haversine.clamp(1e-12, 1 - 1e-6).sqrt().asin()
