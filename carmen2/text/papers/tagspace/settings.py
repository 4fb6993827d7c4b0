"""The sizes of #TagSpace."""

from __future__ import annotations

from dataclasses import dataclass

from carmen2.text.papers.loop import Schedule


@dataclass(frozen=True)
class Settings(Schedule):
    """The inherited schedule is that of the convolutional network, on hashtags and on places."""

    pretrain: bool = True  # on hashtags, before places
    encoder: str = ""  # a saved `HashtagModel` to start from, in place of the posts' own hashtags

    dimensions: int = 64
    hidden: int = 512
    window: int = 3
    margin: float = 10.0
    dropout: float = 0.1
    word_dropout: float = 0.35
    epochs: int = 10
    batch_size: int = 256
    learning_rate: float = 0.003
    weight_decay: float = 0.2

    # WSABIE, from which the network starts.
    wsabie_epochs: int = 10
    wsabie_margin: float = 1.0
    wsabie_learning_rate: float = 0.02
    wsabie_weight_decay: float = 0.03
    wsabie_word_dropout: float = 0.2

    min_posts: int = 10  # that must carry a hashtag for it to be learned
    max_hashtags: int = 100_000
    min_documents: int = 2  # that must hold a word for it to count
    max_words: int = 200_000
    max_length: int = 1000  # words read of each user
    cities: int = 1000
    city_users: int = 5  # who must live near a place for it to be a class

    @property
    def wsabie_schedule(self) -> Schedule:
        return Schedule(
            self.wsabie_epochs,
            self.patience,
            self.batch_size,
            self.wsabie_learning_rate,
            self.wsabie_weight_decay,
        )
