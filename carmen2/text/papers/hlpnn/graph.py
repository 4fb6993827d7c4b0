"""The mention network: who is linked to whom, and a LINE vector for each known user."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from carmen2.text.papers import loop

# An account that more users mention is a celebrity, and says little of where they live.
_MOST_FANS = 10
_MOST_LINKS = 200
_NEGATIVES = 5
_LINE_SCHEDULE = loop.Schedule(epochs=15, batch_size=2048, learning_rate=0.05, weight_decay=0.0)


class MentionGraph:
    """The users whose homes are known, numbered from 1, and the accounts that each mentions."""

    def __init__(self, names: Sequence[str], mentions: Sequence[Sequence[str]]) -> None:
        self.names = names
        self.mentions = mentions
        self._numbers = {name: number for number, name in enumerate(names, 1)}
        self._fans: dict[str, list[int]] = defaultdict(list)
        for number, accounts in enumerate(mentions, 1):
            for account in accounts:
                self._fans[account].append(number)

    def links(self, name: str, mentions: Sequence[str]) -> tuple[list[int], list[int]]:
        """Return the known users linked by a mention either way, and by mentioning one account.

        Nobody is linked to themselves, so a training user looks as a new user will.
        """
        direct = {self._numbers[account] for account in mentions if account in self._numbers}
        direct.update(self._fans.get(name, ()))
        crowds = (self._fans.get(account, ()) for account in mentions)
        shared = {fan for fans in crowds if len(fans) <= _MOST_FANS for fan in fans}
        own = {self._numbers.get(name)}
        return sorted(direct - own)[:_MOST_LINKS], sorted(shared - direct - own)[:_MOST_LINKS]

    def line_vectors(self, dimensions: int) -> Tensor:
        """Embed the users by LINE (Tang et al. 2015): first-order, then second-order nearness.

        Row 0 is padding. A user with no links gets zeros.
        """
        pairs = [
            (number, other)
            for number, user in enumerate(zip(self.names, self.mentions, strict=True), 1)
            for linked in self.links(*user)
            for other in linked
        ]
        vectors = torch.zeros(len(self.names) + 1, 2 * dimensions)
        if pairs:
            linked_users, edges = torch.unique(torch.tensor(pairs), return_inverse=True)
            vectors[linked_users] = _line(edges, len(linked_users), dimensions)
        return vectors


def _line(edges: Tensor, nodes: int, dimensions: int) -> Tensor:
    tables = nn.ParameterList(0.1 * torch.randn(nodes, dimensions) for _ in range(3))
    first, second, context = tables
    noise = edges[:, 0].bincount().float() ** 0.75
    signs = torch.tensor([1.0] + [-1.0] * _NEGATIVES)

    def loss(rows: loop.Rows) -> Tensor:
        source, target = edges[rows].T
        negatives = noise.multinomial(len(rows) * _NEGATIVES, True).view(len(rows), -1)
        others = torch.cat([target[:, None], negatives], 1)
        scores = [
            (functional.embedding(source[:, None], own) * functional.embedding(others, rest)).sum(2)
            for own, rest in ((first, first), (second, context))
        ]
        return -functional.logsigmoid(signs * torch.stack(scores)).mean()

    sample = np.arange(0, len(edges), 1 + len(edges) // _LINE_SCHEDULE.batch_size)
    loop.fit(tables, loss, np.ones(len(edges)), lambda: -float(loss(sample)), _LINE_SCHEDULE)
    return torch.cat([functional.normalize(first), functional.normalize(second)], 1).detach()
