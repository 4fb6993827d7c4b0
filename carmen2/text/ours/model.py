"""Combines the sources into calibrated probabilities, answers from those, and is saved."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.sphere import kilometres
from carmen2.location import Location
from carmen2.text.classes import PlaceClasses
from carmen2.text.default import DefaultModel, country_by_language
from carmen2.text.ours.evidence import Evidence, gather
from carmen2.text.ours.sources import ClassMap, Regression, Sources, Space, UserMatrices
from carmen2.text.ours.weighing import probabilities
from carmen2.text.protocol import Timeline
from carmen2.text.territory import Territory
from carmen2.text.trained import ModelState, TrainedModel
from carmen2.text.vocabulary import Sparse, Vocabulary

_USERS_AT_ONCE = 128
# A town that the user names replaces the centre of a class that is this near.
_SAME_PLACE_KM = 40.0
_CLEARLY_NAMED = 0.5
#: The least share of a user's words that training must have seen.
_FAMILIAR = 0.3
#: Beside being within 161 km, an answer is worth this much for closeness on each scale in km.
_WORTH = ((0.15, 40.0), (1.0, 400.0))


@dataclass
class CombinedModel(TrainedModel):
    """Words, place names, metadata and mentions, combined and calibrated."""

    class_map: ClassMap
    space: Space
    tokens: Vocabulary
    handles: Vocabulary
    sources: Sources
    weights: NDArray[np.float64]
    uses_retweets: bool

    def guess(self, users: Sequence[Timeline], gazetteer: Gazetteer) -> list[Location | None]:
        answers = []
        for start in range(0, len(users), _USERS_AT_ONCE):
            answers += self._guess(users[start : start + _USERS_AT_ONCE], gazetteer)
        return answers

    def _guess(self, users: Sequence[Timeline], gazetteer: Gazetteer) -> list[Location | None]:
        evidence = [gather(posts, gazetteer, self.uses_retweets) for posts in users]
        rows = UserMatrices.of(evidence, self.tokens, self.handles, self.class_map)
        scores = np.array(list(self.sources.scores(rows, self.space, self.class_map)), np.float32)
        chances = probabilities(scores, self.weights, self.class_map.prior)
        best = (chances @ self._worth).argmax(axis=1)
        answers = self.class_map.classes.decide(chances, gazetteer, self.min_confidence, best)
        pointers = sum(rows.place_votes, rows.mentions @ self.sources.homes_around[0])
        return [
            self._beyond_the_map(posts, user, gazetteer)
            or (_refined(answer, user) if pointed or self._can_read(user) else None)
            for posts, user, answer, pointed in zip(
                users, evidence, answers, pointers.getnnz(axis=1), strict=True
            )
        ]

    def _can_read(self, user: Evidence) -> bool:
        """From no words, or foreign ones, an answer would only repeat where most users live."""
        known = sum(word in self.tokens for word in user.words)
        return not self.min_confidence or known > _FAMILIAR * len(user.words)

    @cached_property
    def _worth(self) -> NDArray[np.float32]:
        worth = self.class_map.classes.near.copy()
        for weight, scale in _WORTH:
            worth += weight * np.exp(-np.minimum(self.class_map.km / scale, 30))
        return worth

    def _beyond_the_map(
        self, posts: Timeline, user: Evidence, gazetteer: Gazetteer
    ) -> Location | None:
        """The classes cannot place a user who says that they are where no training user lives."""
        pointed_to = [place for place, _ in user.places["posts"]]
        pointed_to += filter(None, [country_by_language(posts, gazetteer)])
        if all(len(self.class_map.votes_of(place)[0]) for place in pointed_to):
            return None
        said = DefaultModel().locate([posts], gazetteer)[0]
        if said is None or len(self.class_map.votes_of(said)[0]):
            return None
        return said if (said.confidence or 0) >= self.min_confidence else None

    def assumed_territory(self) -> Territory:
        return Territory.of_classes(self.class_map.classes, self.class_map.prior)

    def own_state(self) -> ModelState:
        sources = self.sources
        arrays: dict[str, NDArray[Any]] = {
            **self.class_map.classes.arrays(),
            **self.space._asdict(),
            "prior": self.class_map.prior,
            "importance": sources.regression.importance,
            "token_weights": sources.regression.weights,
            "source_weights": self.weights,
        }
        for index, table in enumerate([sources.local_tokens, *sources.homes_around]):
            for part in ("data", "indices", "indptr"):
                arrays[f"table{index}/{part}"] = getattr(table, part)
        facts = {
            "tokens": self.tokens.words,
            "handles": self.handles.words,
            "tables": 1 + len(sources.homes_around),
            "uses_retweets": self.uses_retweets,
        }
        return ModelState("ours", facts, arrays)


def load(state: ModelState) -> CombinedModel:
    facts, arrays = state.facts, state.arrays
    class_map = ClassMap(PlaceClasses.from_arrays(arrays), arrays["prior"])

    def table(index: int) -> Sparse:
        data, indices, starts = (arrays[f"table{index}/{p}"] for p in ("data", "indices", "indptr"))
        matrix = sparse.csr_matrix((data, indices, starts), (len(starts) - 1, len(class_map.prior)))
        matrix.check_format()
        return matrix

    local, *homes_around = map(table, range(facts["tables"]))
    return CombinedModel(
        class_map,
        Space(*(arrays[name] for name in Space._fields)),
        Vocabulary(facts["tokens"]),
        Vocabulary(facts["handles"]),
        Sources(Regression(arrays["importance"], arrays["token_weights"]), local, homes_around),
        arrays["source_weights"],
        facts["uses_retweets"],
    )


def _refined(answer: Location | None, user: Evidence) -> Location | None:
    """Return the town that the user names, if the answer is a class around it."""
    if answer is None or answer.level != "city":
        return answer
    point = answer.latitude, answer.longitude
    towns = [
        (chance, place)
        for named in user.places.values()
        for place, chance in named
        if chance >= _CLEARLY_NAMED
        and place.city
        and kilometres(point, (place.latitude, place.longitude)) <= _SAME_PLACE_KM
    ]
    if not towns:
        return answer
    return max(towns, key=lambda town: town[0])[1].found_by("text", answer.confidence)
