"""What a worker does with some posts or users: find the truth, ask each resolver and judge it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Final, NamedTuple, cast

import numpy as np

from carmen2.batch.by_user import POOLED_POSTS, HomeRule, User
from carmen2.evaluation.tasks import PAPER, PROSE, TEXT, Task, Truth, reference, truth_of
from carmen2.evaluation.verdicts import MATCH_LEVELS, WRONG, Verdicts, judge
from carmen2.files.roster import Roster
from carmen2.location import Location, Resolution
from carmen2.matching.languages import language_code
from carmen2.posts.post import Details, Point, Post, as_tweet
from carmen2.resolver import Resolver
from carmen2.resolvers.base import PostResolver
from carmen2.resolvers.chain import Chain
from carmen2.workers import collector_paused

if TYPE_CHECKING:
    from carmen2.resolvers.text import TextResolver
    from carmen2.within import Area

UNKNOWN: Final = "unknown"
UNRESOLVED: Final = "unresolved"

#: Why a post with a truth is not scored.
TRAINING_USER: Final = "by a user that a model or alias file was made from"
OTHER_POST: Final = "by a user already counted"
NO_HOME: Final = "by a user with no single home"

_LONGEST_QUOTED: Final = 100
_NO_DETAILS: Final = Details()


class Groups(NamedTuple):
    """A post's group in each grouping that is the same for every database."""

    english: str
    us: str
    evidence: str
    language: str
    country: str
    year: str


class Miss(NamedTuple):
    asked: str
    answer: str  # empty if there was none
    truth: str


class Marks(NamedTuple):
    """How one resolver did on each post."""

    verdicts: Verdicts
    methods: list[str]
    misses: list[Miss]


class Scores(NamedTuple):
    """The posts of a chunk that have a truth, column by column."""

    groups: list[Groups]
    points: list[Point | None]
    marks: list[Marks]  # one for each resolver
    left_out: Counter[str]
    #: The users who were left out since a model or an alias file was made from them.
    training_users: set[str]
    #: How many of the scored posts give nothing by which to tell that.
    unchecked: int
    names_a_user: bool


class _Case(NamedTuple):
    """A post to ask about, and for a whole user all their posts."""

    post: Post
    truth: Truth | str
    timeline: Sequence[Post] = ()


class Scorer(NamedTuple):
    task: Task
    resolvers: Sequence[Resolver]
    rosters: Sequence[Roster] = ()
    area: Area | None = None
    census: int | None = None
    home: HomeRule = "weeks"

    @property
    def is_all_ours(self) -> bool:
        return all(resolver.is_all_ours for resolver in self.resolvers)

    def posts(self, posts: list[Post]) -> Scores:
        """Score each post against its own geotag."""
        return self._scores([_Case(post, self._truth(post)) for post in posts], Counter())

    def users(self, users: list[User]) -> Scores:
        """Score each user once, on the post whose geotag stands for their home."""
        cases: list[_Case] = []
        left_out: Counter[str] = Counter()
        for user in users:
            posts = user.posts
            post = user.home_post(self.home) or (posts[0] if self.task.name == PAPER.name else None)
            if post is not None:
                cases.append(_Case(post, self._truth(post, user.geotag_answer(post)), posts))
            else:
                truths = map(self._truth, posts)
                left_out.update(each if isinstance(each, str) else NO_HOME for each in truths)
        with collector_paused(self.is_all_ours):
            return self._scores(cases, left_out)

    def _truth(self, post: Post, answer: Resolution | None = None) -> Truth | str:
        truth = truth_of(post, self.task, self.census, answer)
        if self.area is None or isinstance(truth, str):
            return truth
        found = (False, truth.location) if truth.location else None
        found = found or reference(self.census).resolve_post(post)
        return self.area.rejection(found and found[1]) or truth

    def _scores(self, cases: Sequence[_Case], left_out: Counter[str]) -> Scores:
        kept, training_users, unchecked = [], set(), 0
        for case in cases:
            post, truth, timeline = case
            known = self._checks(timeline or (post,)) if self.rosters else ()
            if isinstance(truth, str):
                left_out[truth] += len(timeline) or 1
            elif any(known):
                left_out[TRAINING_USER] += len(timeline) or 1
                details = post.details or _NO_DETAILS
                training_users.add(details.author or details.text)
            else:
                kept.append(case)
                unchecked += None in known
                if len(timeline) > 1:
                    left_out[OTHER_POST] += len(timeline) - 1

        posts, truths = [case.post for case in kept], [cast(Truth, case.truth) for case in kept]
        asked, shown = list(map(self.task.asked, posts)), list(map(self.task.shown, posts))
        if any(resolver.needs_raw for resolver in self.resolvers):
            shown = [post if post.raw else post._replace(raw=as_tweet(post)) for post in shown]
        evidence = f"without {self.task.evidence}", f"with {self.task.evidence}"
        years = [(post.details or _NO_DETAILS).created_at[:4] for post in posts]
        return Scores(
            [
                _groups_of(post.lang, truth.countrycode, evidence[bool(words)], year)
                for post, truth, words, year in zip(posts, truths, asked, years, strict=True)
            ],
            [truth.point for truth in truths],
            [
                _marks(self._answers(resolver, shown, kept), posts, truths, asked)
                for resolver in self.resolvers
            ],
            left_out,
            training_users,
            unchecked,
            any(post.details and post.details.author for post in posts),
        )

    def _checks(self, posts: Sequence[Post]) -> set[bool | None]:
        return {roster.holds(post.details) for roster in self.rosters for post in posts}

    def _answers(
        self, resolver: Resolver, shown: Sequence[Post], cases: Sequence[_Case]
    ) -> list[Resolution | None]:
        if TEXT.name not in resolver.order or not any(case.timeline for case in cases):
            return resolver.resolve_posts(shown)
        timelines = {
            id(post): [self.task.shown(each) for each in _latest(case.timeline)]
            for post, case in zip(shown, cases, strict=True)
        }
        pooled = _Pooled(cast("TextResolver", resolver.steps[TEXT.name]), timelines)
        chain = Chain({**resolver.steps, TEXT.name: pooled}, resolver.min_confidence)
        return chain.resolve_posts(shown)


class _Pooled(PostResolver):
    """Gives a text model all of a user's posts in place of the one that it is asked about."""

    is_last_resort = True

    def __init__(self, text: TextResolver, timelines: Mapping[int, Sequence[Post]]) -> None:
        super().__init__(text.gazetteer)
        self._text, self._timelines = text, timelines

    def resolve_post(self, post: Post) -> Resolution | None:
        return self.resolve_posts([post])[0]

    def resolve_posts(self, posts: Sequence[Post]) -> list[Resolution | None]:
        return self._text.resolve_users([self._timelines[id(post)] for post in posts])


def _latest(posts: Sequence[Post]) -> list[Post]:
    return sorted(posts, key=lambda post: (post.details or _NO_DETAILS).created_at)[-POOLED_POSTS:]


@lru_cache(1 << 14)
def _groups_of(lang: str, countrycode: str, evidence: str, year: str) -> Groups:
    language = language_code(lang)
    return Groups(
        _split(language, "en", "English"),
        _split(countrycode, "US", "US"),
        evidence,
        language or UNKNOWN,
        countrycode or UNKNOWN,
        year or UNKNOWN,
    )


def _split(code: str, chosen: str, name: str) -> str:
    if not code:
        return UNKNOWN
    return name if code == chosen else f"non-{name}"


def _marks(
    answers: Sequence[Resolution | None],
    posts: Sequence[Post],
    truths: Sequence[Truth],
    asked: Sequence[str],
) -> Marks:
    locations = [each and each[1] for each in answers]
    verdicts = judge(locations, truths)
    methods = [(each.resolution_method or UNKNOWN) if each else UNRESOLVED for each in locations]
    # An answer that is near, or merely coarse, is no miss.
    is_wrong = np.any([verdicts[level] == WRONG for level in MATCH_LEVELS], axis=0)
    is_miss = ~verdicts["answered"] | (is_wrong & ~verdicts["is_near"])
    misses = []
    for at in np.flatnonzero(is_miss).tolist():
        # A fallback misreads its own evidence, not the profile before it.
        words = PROSE[methods[at]].asked(posts[at]) if methods[at] in PROSE else asked[at]
        if words := words.strip():
            location, _, place = truths[at]
            sent_from = _named(location) or (place.full_name if place else "")
            misses.append(Miss(words[:_LONGEST_QUOTED], _named(locations[at]), sent_from))
    return Marks(verdicts, methods, misses)


def _named(location: Location | None) -> str:
    if location is None:
        return ""
    return ", ".join(
        filter(None, (location.city or location.county, location.state, location.country))
    )
