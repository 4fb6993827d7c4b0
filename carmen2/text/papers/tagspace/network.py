"""The two text encoders of the paper, and the loss that trains both."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from carmen2.text.papers.tagspace.settings import Settings
from carmen2.text.papers.vocabulary import PADDING

_INITIAL_SPREAD = 0.1
_SAMPLED_TAGS = 1000


class Wsabie(nn.Module):
    """A text is the mean of its words' vectors. #TagSpace starts from this model's tables."""

    def __init__(self, words: nn.Parameter, tags: nn.Parameter, word_dropout: float) -> None:
        super().__init__()
        self.words = words
        self.tags = tags
        self.word_dropout = word_dropout

    def forward(self, texts: Tensor) -> Tensor:
        """Embed a padded table of word numbers."""
        texts = self._thinned(texts)
        return functional.embedding_bag(texts, self.words, mode="mean", padding_idx=PADDING)

    def _thinned(self, texts: Tensor) -> Tensor:
        """Drop whole words while training: far cheaper than dropping single numbers."""
        if not self.training:
            return texts
        dropped = torch.rand_like(texts, dtype=torch.float) < self.word_dropout
        return texts.masked_fill(dropped, PADDING)


class Convolutional(Wsabie):
    """Convolution over windows of words, tanh, max over the text, tanh, and a linear layer."""

    def __init__(self, words: int, tags: int, settings: Settings) -> None:
        size, window = settings.dimensions, settings.window
        super().__init__(_table(words, size), _table(tags, size), settings.word_dropout)
        # Two-dimensional, since with channels last that is PyTorch's fastest kernel on a CPU.
        self.convolution = nn.Conv2d(size, settings.hidden, (1, window), padding=(0, window // 2))
        # Small filters keep tanh from saturating on word vectors that are already trained.
        nn.init.normal_(self.convolution.weight, std=_INITIAL_SPREAD / (size * window) ** 0.5)
        self.dropout = nn.Dropout(settings.dropout)
        self.projection = nn.Linear(settings.hidden, size)

    def forward(self, texts: Tensor) -> Tensor:
        kept = self._thinned(texts)
        vectors = functional.embedding(kept, self.words) * (kept != PADDING).unsqueeze(2)
        windows = self.convolution(vectors.unsqueeze(1).permute(0, 3, 1, 2))
        beyond_the_end = (texts == PADDING)[:, None, None]
        windows = windows[..., : texts.shape[1]] + (beyond_the_end * -1e4).to(windows.dtype)
        # tanh keeps order, so taking the maximum first gives the same result for less work.
        strongest = functional.adaptive_max_pool2d(windows, (1, 1)).flatten(1)
        embedded: Tensor = self.projection(self.dropout(strongest.tanh().tanh()))
        return embedded


def _table(rows: int, size: int) -> nn.Parameter:
    return nn.Parameter(_INITIAL_SPREAD * torch.randn(rows, size))


def warp_loss(texts: Tensor, tags: Tensor, truth: Tensor, margin: float) -> Tensor:
    """The weighted approximate-rank pairwise loss of embedded texts against all tags' vectors.

    `truth` is a padded table of each text's tags, numbered from 1. One is drawn as the positive.
    WARP then draws rivals until one comes within the margin, and weighs that pair by the rank
    which the wait implies. Averaging over all such rivals in one draw has the same expectation,
    and is a single matrix product.
    """
    positive = truth.gather(1, torch.multinomial((truth != PADDING).float(), 1))[:, 0] - 1
    rivals = torch.randperm(len(tags), device=tags.device)[:_SAMPLED_TAGS]
    excess = margin + (texts @ tags[rivals].T).float() - (texts * tags[positive]).sum(1, True)
    is_true = torch.zeros(len(texts), len(tags) + 1, dtype=torch.bool, device=tags.device)
    is_true.scatter_(1, truth, True)
    violates = (excess > 0) & ~is_true[:, rivals + 1]
    violations = violates.sum(1).clamp(min=1)
    rank = violations * (len(tags) / len(rivals))
    harmonic_number = torch.digamma(rank + 1) - torch.digamma(torch.ones_like(rank))
    return ((excess * violates).sum(1) * harmonic_number / violations).mean()
