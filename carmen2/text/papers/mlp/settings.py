"""The design choices that the paper compares."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from carmen2.errors import OptionError
from carmen2.text.papers.loop import Schedule


@dataclass(frozen=True)
class Settings(Schedule):
    task: Literal["cells", "states", "regions", "regression"] = "cells"
    hidden: tuple[int, ...] = (256,)
    activation: Literal["relu", "prelu", "sigmoid"] = "relu"
    batch_norm: bool = True
    dropout: float = 0.5
    word_dropout: float = 0.5
    quoted_text: bool = False  # read what the user retweets by hand or quotes, as the paper does
    mentions: bool = True  # count handles as words, the user's own among them
    character_grams: bool = False  # count each run of 4 letters in a word too
    cell_size: int = 100  # the most users in a k-d cell
    min_users: int = 2  # who must use a word for it to count
    max_words: int = 50_000
    epochs: int = 20
    patience: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.hidden:
            raise OptionError("hidden must give the width of at least one layer")
        if self.batch_size < 4:
            raise OptionError("batch_size must be at least 4, for batch normalisation")
