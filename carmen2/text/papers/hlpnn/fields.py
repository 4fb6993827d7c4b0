"""Users as the numbered fields that the network reads."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from carmen2.text.papers.hlpnn.graph import MentionGraph
from carmen2.text.papers.hlpnn.settings import Settings
from carmen2.text.papers.loop import Rows
from carmen2.text.papers.tokens import mentions_of, name_of, texts_of, tokens
from carmen2.text.papers.vocabulary import PADDING, UNKNOWN, Ragged, Vocabulary
from carmen2.text.protocol import Timeline

POST, DESCRIPTION, PROFILE, NAME = range(4)
TEXT_KINDS = 4
#: Characters share this many vectors, by code point.
CHARACTERS = 1021

_SPELLING = 16
# A text is padded to the first of these that holds it, whatever else is in the batch.
_WIDTHS = np.array([4, 8, 16, 24, 32, 48, 64])


class Profile(NamedTuple):
    """One user's fields, as strings."""

    texts: list[tuple[int, list[str]]]  # the kind and tokens of each
    categories: tuple[str, str]  # language and time zone
    name: str
    mentions: list[str]


def profile_of(user: Timeline, settings: Settings) -> Profile:
    texts = [(POST, text) for text in texts_of(user)[-settings.max_posts :]]
    language = zone = ""
    if settings.metadata:
        newest_first = user[::-1]
        details = [post.details for post in newest_first if post.details]
        texts += [
            (DESCRIPTION, _first([each.description for each in details])),
            (PROFILE, _first([post.profile for post in newest_first])),
            (NAME, _first([each.user_name for each in details])),
        ]
        language = _first([post.user_lang or post.lang for post in newest_first])
        zone = _first([post.time_zone for post in newest_first])
    return Profile(
        [(kind, words[: _WIDTHS[-1]]) for kind, text in texts if (words := tokens(text))],
        (f"language {language}", f"zone {zone}"),
        name_of(user),
        mentions_of(user) if settings.network else [],
    )


def _first(values: Sequence[str]) -> str:
    return next(filter(None, values), "")


class Batch(NamedTuple):
    words: Tensor  # distinct token -> its number in the vocabulary
    spellings: Tensor  # distinct token, character
    texts: list[Tensor]  # for each width: text, position -> distinct token
    slots: Tensor  # user, slot -> 1 + row in `texts` laid end to end, or PADDING
    kinds: Tensor  # user, slot
    categories: Tensor  # user, (language, zone)
    links: list[Tensor]  # direct, then shared: user, slot -> known user


class Fields:
    """Many users' fields, ready to be cut into batches."""

    def __init__(
        self,
        profiles: Sequence[Profile],
        words: Vocabulary,
        categories: Vocabulary,
        graph: MentionGraph,
    ) -> None:
        # Text 0 is empty, and stands for padding.
        texts = [(POST, []), *(text for profile in profiles for text in profile.texts)]
        seen = Vocabulary(word for _, text in texts for word in text)
        self._words = np.array([PADDING, UNKNOWN, *words.encode(seen.words)])
        code_points = np.array(["", "", *seen.words], f"U{_SPELLING}").view(np.uint32)
        self._spellings = (code_points % CHARACTERS).astype(np.int64).reshape(-1, _SPELLING)
        self._texts = Ragged([seen.encode(text) for _, text in texts])
        self._kinds = np.array([kind for kind, _ in texts])
        #: The number of texts of each user.
        self.lengths = np.array([len(profile.texts) for profile in profiles])
        ends = 1 + self.lengths.cumsum()
        self._slots = Ragged([range(e - n, e) for e, n in zip(ends, self.lengths, strict=True)])
        self._categories = np.array([categories.encode(each.categories) for each in profiles])
        links = [graph.links(profile.name, profile.mentions) for profile in profiles]
        self._links = [Ragged(lists) for lists in zip(*links, strict=True)]
        knows_a_word = [any(words.knows_any(text) for _, text in p.texts) for p in profiles]
        self.has_evidence = np.array(knows_a_word) | [any(pair) for pair in links]

    def batch(self, rows: Rows, device: torch.device, posts: int | None = None) -> Batch:
        """Return these users, with a random draw of their posts if `posts` limits them."""
        slots = self._slots.padded(rows)
        if posts is not None and slots.shape[1] > posts:
            is_metadata = self._kinds[slots] != POST
            priority = torch.rand(slots.shape).numpy() + is_metadata - (slots == PADDING)
            kept = posts + is_metadata.sum(1).max()
            slots = np.take_along_axis(slots, np.argsort(-priority)[:, :kept], 1)
        used = slots[slots != PADDING]
        widths = _WIDTHS[np.searchsorted(_WIDTHS, self._texts.lengths[used])]
        tables = [self._texts.padded(used[widths == width], width) for width in np.unique(widths)]
        distinct = np.unique(np.concatenate([[PADDING], *(table.ravel() for table in tables)]))
        positions = np.zeros_like(slots)
        positions[slots != PADDING] = 1 + np.argsort(np.argsort(widths, kind="stable"))

        def tensor(array: Rows) -> Tensor:
            return torch.from_numpy(array).to(device)

        return Batch(
            tensor(self._words[distinct]),
            tensor(self._spellings[distinct]),
            [tensor(np.searchsorted(distinct, table)) for table in tables],
            tensor(positions),
            tensor(self._kinds[slots]),
            tensor(self._categories[rows]),
            [tensor(lists.padded(rows)) for lists in self._links],
        )
