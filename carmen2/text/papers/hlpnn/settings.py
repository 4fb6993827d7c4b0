"""What HLPNN reads, and how big it is."""

from __future__ import annotations

from dataclasses import dataclass

from carmen2.errors import OptionError
from carmen2.text.papers.loop import Schedule


@dataclass(frozen=True)
class Settings(Schedule):
    # These two make the paper's four feature settings.
    metadata: bool = True
    network: bool = True
    country_constraint: bool = True
    # Two additions to the paper, for training sets a hundredth the size of its own.
    linked_homes: bool = True
    word_shortcut: bool = True

    dimensions: int = 64  # of a word; every later layer is twice as wide
    character_dimensions: int = 16
    heads: int = 4
    layers: int = 1  # in each transformer encoder
    dropout: float = 0.1
    word_dropout: float = 0.2
    cities: int = 1000
    city_users: int = 5  # who must live near a place for it to be a class
    min_users: int = 2  # who must use a word for it to get its own vector
    max_words: int = 100_000
    max_posts: int = 200  # read of each user
    posts_per_step: int = 16  # drawn from those at each training step
    epochs: int = 5
    learning_rate: float = 0.005
    weight_decay: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.dimensions < 4 or 2 * self.dimensions % self.heads:
            raise OptionError("dimensions must be at least 4, and heads must divide twice it")
