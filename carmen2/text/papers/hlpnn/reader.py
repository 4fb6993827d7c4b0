"""One vector for each text: word and character embeddings, a BiLSTM, and word attention."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from carmen2.text.papers.hlpnn.fields import CHARACTERS, Batch
from carmen2.text.papers.hlpnn.settings import Settings
from carmen2.text.papers.vocabulary import PADDING, UNKNOWN

_FILTER_WIDTHS = (3, 4, 5)
# A word's vector is seldom updated, so it is stored small and scaled up: each step goes further.
_WORD_GAIN = 10.0


class Attention(nn.Module):
    """Pools a sequence, each head by its own learned context vector."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        # A fixed query times a matrix of keys is itself one vector for each head.
        self.contexts = nn.Linear(width, heads, bias=False)
        self.values = nn.Parameter(torch.eye(width).view(heads, -1, width))

    def forward(self, vectors: Tensor, is_padding: Tensor) -> Tensor:
        weights = self.contexts(vectors).masked_fill(is_padding[..., None], -1e4).softmax(1)
        return torch.einsum("bhw,hvw->bhv", weights.mT @ vectors, self.values).flatten(1)


class Reader(nn.Module):
    def __init__(self, words: int, settings: Settings) -> None:
        super().__init__()
        size, letters = settings.dimensions, settings.character_dimensions
        self.settings = settings
        self.words = nn.Parameter(0.1 / _WORD_GAIN * torch.randn(words, size))
        self.characters = nn.Embedding(CHARACTERS, letters)
        filters = torch.arange(size).tensor_split(len(_FILTER_WIDTHS))
        self.convolutions = nn.ModuleList(
            nn.Conv2d(letters, len(own), (1, width))
            for own, width in zip(filters, _FILTER_WIDTHS, strict=True)
        )
        self.lstm = nn.LSTM(2 * size, size, batch_first=True, bidirectional=True)
        self.attention = Attention(2 * size, settings.heads)

    def forward(self, batch: Batch) -> Tensor:
        """Return a row of zeros for padding, then a row for each of the batch's texts."""
        table = self._embed(batch.words, batch.spellings)
        pooled = [table.new_zeros(1, table.shape[1])]
        for texts in batch.texts:
            vectors = functional.embedding(texts, table)
            states = self.lstm(vectors)[0]
            if self.settings.word_shortcut:
                states = states + vectors
            pooled.append(self.attention(states, texts == PADDING))
        return torch.cat(pooled)

    def _embed(self, words: Tensor, spellings: Tensor) -> Tensor:
        if self.training:
            dropped = torch.rand_like(words, dtype=torch.float) < self.settings.word_dropout
            words = words.masked_fill(dropped, UNKNOWN)
        letters = self.characters(spellings).unsqueeze(1).permute(0, 3, 1, 2)
        spelt = [
            functional.adaptive_max_pool2d(convolution(letters), (1, 1)).flatten(1).relu()
            for convolution in self.convolutions
        ]
        whole = _WORD_GAIN * functional.embedding(words, self.words)
        return torch.cat([whole.to(spelt[0].dtype), *spelt], 1)
