"""The second pass: turns the gathered sightings of many users into their homes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Final, NamedTuple, cast

from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.resolver import Resolver
from carmen2.resolvers.chain import is_sure_enough
from carmen2.study.claims import geotag_claim, profile_claim
from carmen2.study.codes import Codes
from carmen2.study.home_rule import Verdict, choose_home
from carmen2.study.sightings import TEXT_RESOLVER, Sighting, read_sightings

if TYPE_CHECKING:
    from carmen2.resolvers.text import TextResolver

#: A text model sees this many of a user's posts, the latest.
POOLED_POSTS: Final = 500
_CACHED: Final = 1 << 16


class User(NamedTuple):
    """A user's posts, and their home if they have one."""

    sightings: list[Sighting]
    home: Verdict | None


class Settler(NamedTuple):
    """The work on a block of the spool."""

    resolver: Resolver
    finest: str

    def users(self, block: bytes) -> list[User]:
        """Return the users of a block, in the order of their first posts."""
        by_user: defaultdict[str, list[Sighting]] = defaultdict(list)
        for sighting in read_sightings(block):
            by_user[sighting.user].append(sighting)
        judge = self.resolver.gazetteer.derived(_Judge)
        rule = self.finest, self.resolver.min_confidence
        users = [
            User(own, judge.all_posts(own, *rule))
            if len(own) > 1
            else User(own, judge.one_post(own[0].stated, own[0].geotag, *rule))
            for own in by_user.values()
        ]
        if TEXT_RESOLVER in self.resolver.order:
            self._read_texts(users)
        return users

    def _read_texts(self, users: list[User]) -> None:
        waiting = [index for index, user in enumerate(users) if self._needs_text(user)]
        timelines = []
        for index in waiting:
            latest = sorted(users[index].sightings, key=lambda sighting: sighting.day)
            timelines.append([each.post for each in latest[-POOLED_POSTS:] if each.post])
        text = cast("TextResolver", self.resolver.steps[TEXT_RESOLVER])
        for index, answer in zip(waiting, text.resolve_users(timelines), strict=True):
            if answer is None:
                continue
            location = answer[1].coarsened(self.finest)
            if is_sure_enough(location, self.resolver.min_confidence):
                home = Verdict(True, location, TEXT_RESOLVER, "", 0)
                users[index] = users[index]._replace(home=home)

    def _needs_text(self, user: User) -> bool:
        """Text speaks when nothing else has, or only a provisional resolver later in the order."""
        if not all(sighting.post for sighting in user.sightings):
            return False
        order = self.resolver.order
        later = order[order.index(TEXT_RESOLVER) :]
        return user.home is None or user.home.location.resolution_method in later


class _Judge:
    def __init__(self, gazetteer: Gazetteer) -> None:
        self._answer = gazetteer.derived(Codes).answer
        # Most users of a stream have one post, and many the same evidence.
        self.one_post = lru_cache(_CACHED)(self._one_post)
        self._lone_profile = lru_cache(_CACHED)(lambda c: profile_claim(self._answer(c), [""], 1))
        self._lone_geotag = lru_cache(_CACHED)(lambda c: geotag_claim(self._answer(c), [""]))

    def all_posts(
        self, sightings: Sequence[Sighting], finest: str, min_confidence: float
    ) -> Verdict | None:
        stated: defaultdict[str, list[str]] = defaultdict(list)
        geotags: defaultdict[str, list[str]] = defaultdict(list)
        for sighting in sightings:
            if sighting.stated:
                stated[sighting.stated].append(sighting.day)
            if sighting.geotag:
                geotags[sighting.geotag].append(sighting.day)
        if len(stated) < 2 and not geotags:
            return self.one_post(next(iter(stated), ""), "", finest, min_confidence)
        # Sorted, so that the order of the input cannot choose between equals.
        codes = [code for code in sorted(stated) if not self._answer(code)[0]]
        if not (codes or geotags):
            codes = sorted(stated)  # provisional answers count only if there is nothing else
        all_days = sum(len(set(stated[code])) for code in codes)
        claims = [profile_claim(self._answer(code), stated[code], all_days) for code in codes]
        claims += [geotag_claim(self._answer(code), geotags[code]) for code in sorted(geotags)]
        return choose_home(claims, finest, min_confidence)

    def _one_post(
        self, stated: str, geotag: str, finest: str, min_confidence: float
    ) -> Verdict | None:
        claims = [self._lone_geotag(geotag)] if geotag else []
        if stated and not (geotag and self._answer(stated)[0]):
            claims.insert(0, self._lone_profile(stated))
        return choose_home(claims, finest, min_confidence)
