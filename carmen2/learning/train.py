"""Trains a text model on geotagged users, and scores it on some that it has not seen."""

from __future__ import annotations

import functools
import hashlib
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import numpy as np

from carmen2.batch.by_user import HomeRule, User, by_user
from carmen2.batch.scan import Inputs, files_of
from carmen2.batch.settings import Filters, Reading
from carmen2.errors import InputError, OptionError
from carmen2.files import STANDARD_STREAM, PathLike
from carmen2.files.accounts import Account, problems_of
from carmen2.files.roster import Roster
from carmen2.files.writing import check_outputs, replacing
from carmen2.gazetteer.arrays import paired_km
from carmen2.learning import geotag_resolver
from carmen2.location import Location
from carmen2.posts.post import Details, Point, Post
from carmen2.resolver import Resolver
from carmen2.resolvers.geotag import geotag_of
from carmen2.text.classes import places_at
from carmen2.text.kinds import ModelKind, read_settings, save_model, train_model
from carmen2.text.protocol import (
    VALIDATION_SHARE,
    Example,
    Timeline,
    TrainingData,
    is_near,
    split_users,
    without_geotag,
)
from carmen2.text.trained import TrainedModel
from carmen2.workers import collector_paused

if TYPE_CHECKING:
    from carmen2.within import Within

DEFAULT_TEST_SHARE = 0.1
FEWEST_USERS = 10
#: These bound the memory of training. Further posts are passed over.
MOST_POSTS_OF_A_USER = 500
MOST_UNTAGGED_POSTS = 1_000_000
# Some homes are stored as the centres of classes, so none is kept finer than a kilometre.
_HOME_DECIMALS = 2
# Short numbers are times and counts, as in "dinner @7".
_MENTIONED_NUMBER = re.compile(r"@(?<!\w@)(\d{5,})\b")


class Errors(NamedTuple):
    """Distances are over the answered users; the two shares are percentages of all users."""

    mean_km: float
    median_km: float
    within_161_km: float
    answered: float

    def __str__(self) -> str:
        return (
            f"mean {self.mean_km:,.0f} km, median {self.median_km:,.0f} km, "
            f"Acc@161 {self.within_161_km:.1f}%, answered {self.answered:.1f}%"
        )


def measure(answers: Sequence[Location | Point | None], truth: Sequence[Point]) -> Errors:
    """Score one answer for each true point."""
    pairs = [
        ((answer.latitude, answer.longitude) if isinstance(answer, Location) else answer, point)
        for answer, point in zip(answers, truth, strict=True)
        if answer is not None
    ]
    if not pairs:
        return Errors(float("nan"), float("nan"), 0.0, 0.0)
    errors = paired_km(*zip(*pairs, strict=True))
    return Errors(
        float(errors.mean()),
        float(np.median(errors)),
        100 * int(is_near(errors).sum()) / len(truth),
        100 * len(pairs) / len(truth),
    )


@dataclass(repr=False)
class TrainingUsers:
    """Users as a model may learn from them."""

    writers: list[Example] = field(default_factory=list)
    bystanders: list[Example] = field(default_factory=list)
    unlabelled: list[tuple[Post, ...]] = field(default_factory=list)
    #: How many geotagged posts name no author, and so count as a user each.
    anonymous: int = 0
    passed_over: int = 0
    #: Those whose geotags give no home. The roster holds them, or `evaluate` would see only them.
    unplaced: list[Details] = field(default_factory=list)

    @classmethod
    def of(cls, users: Iterable[User], rule: HomeRule) -> TrainingUsers:
        found, room = cls(), MOST_UNTAGGED_POSTS
        for user in users:
            posts, home = user.posts, _home_of(user, rule)
            geotags = list(map(geotag_of, posts)) if home else [None] * len(posts)
            tagged = [i for i, geotag in enumerate(geotags) if geotag][-MOST_POSTS_OF_A_USER:]
            others = [i for i in reversed(range(len(posts))) if not geotags[i]]
            others = others[: min(MOST_POSTS_OF_A_USER - len(tagged), room)]
            kept = sorted(tagged + others)
            room -= len(others)
            found.passed_over += len(posts) - len(kept)
            timeline = tuple(without_geotag(posts[i]) for i in kept)
            if home:
                found._add(Example("", home, timeline, tuple(geotags[i] for i in kept)))
                continue
            if timeline:
                found.unlabelled.append(timeline)
            if any(post.point or post.place for post in posts):
                found.unplaced.append(posts[0].details or Details())
        found._hide_ids()
        return found

    def _add(self, user: Example) -> None:
        details = [post.details or Details() for post in user.posts]
        self.anonymous += not details[0].author
        name = next(filter(None, (each.screen_name for each in details)), details[0].user_id)
        user = user._replace(name=name.lower() or _digest(user.posts), author=details[0])
        if any(each.text for each in details):
            self.writers.append(user)
        else:
            self.bystanders.append(user)

    def _hide_ids(self) -> None:
        """Rename the users who have only a number, unless the texts mention users by number.

        Models store a hash of each name beside its home, and numbers can be counted through.
        """
        known = [*self.writers, *self.bystanders]
        numbers = {user.name for user in known if user.name == user.author.user_id}
        numbers = set(filter(str.isdecimal, numbers))
        timelines = [*(user.posts for user in known), *self.unlabelled] if numbers else []
        texts = (post.details.text for posts in timelines for post in posts if post.details)
        if any(not numbers.isdisjoint(_MENTIONED_NUMBER.findall(text)) for text in texts):
            return
        for users in (self.writers, self.bystanders):
            for index, user in enumerate(users):
                if user.name in numbers:
                    name = _digest(user.posts)
                    users[index] = user._replace(name=name, posts=_renamed(user.posts, name))


def _home_of(user: User, rule: HomeRule) -> Point | None:
    post = user.home_post(rule)
    point = geotag_of(post) if post else None
    if point is None or not (user.home or places_at(point, user.gazetteer)[0]):
        return None
    return round(point[0], _HOME_DECIMALS), round(point[1], _HOME_DECIMALS)


def _digest(posts: Timeline) -> str:
    return hashlib.blake2b(ascii(posts[0]).encode(), digest_size=16).hexdigest()


def _renamed(posts: tuple[Post, ...], name: str) -> tuple[Post, ...]:
    return tuple(p._replace(details=p.details and p.details._replace(user_id=name)) for p in posts)


@dataclass(frozen=True)
class Training:
    """What `train` made."""

    model: TrainedModel = field(repr=False)
    users: TrainingUsers = field(repr=False)
    #: How many users were held out, and the errors of the model's best guess for them.
    tested: int
    errors: Errors | None
    accounts: Sequence[Account]
    #: How many users `within` left out, by reason.
    left_out: Mapping[str, int]
    inputs: Sequence[PathLike] = field(repr=False)

    def write(self, path: PathLike) -> None:
        """Save the model to the file that `--text-model` takes."""
        _check_output(path, self.inputs)
        save_model(self.model, path)


def train(
    tweets: Inputs,
    out: PathLike | None = None,
    *,
    model: ModelKind = "ours",
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    test_share: float = DEFAULT_TEST_SHARE,
    home: HomeRule = "weeks",
    within: Within = None,
    locations: PathLike | None = None,
    resolver: Resolver | None = None,
    reading: Reading = Reading(),
    filters: Filters = Filters(),
    partial: bool = False,
) -> Training:
    """Train a model of the kind `model` on the geotagged users in `tweets`, and save it to `out`.

    `test_share` of the users are kept out of training, to score the model.
    A damaged input raises InputError, unless `partial` accepts what was readable.
    """
    if not 0 <= test_share <= 0.5:
        raise OptionError(f"the test share must be from 0 to 0.5, not {test_share}")
    if not 0 <= seed < 1 << 32:
        raise OptionError(f"the seed must be from 0 to {(1 << 32) - 1}, not {seed}")
    if home not in get_args(HomeRule):
        raise OptionError(f"home must be {' or '.join(get_args(HomeRule))}, not {home!r}")
    settings = settings or {}
    read_settings(model, settings)
    resolver = geotag_resolver(resolver, locations)
    named = (value for value in settings.values() if isinstance(value, str | os.PathLike))
    inputs = [*files_of(tweets), *resolver.files(), *filter(os.path.isfile, named)]
    _check_output(out, inputs)
    # Opened first, so that an output that cannot be written does not cost a training run.
    with nullcontext() if out is None else replacing(out) as draft:
        with collector_paused(resolver.is_all_ours):
            everyone = by_user(
                tweets,
                resolver,
                truth=True,
                posts=True,
                nameless=True,
                area=resolver.area(within),
                reading=reading,
                filters=filters,
                partial=partial,
            )
            users = TrainingUsers.of(everyone, home)
        _require_enough(users, everyone.accounts)
        rest, test = split_users(users.writers, test_share, seed)
        data = TrainingData(
            *split_users(rest, VALIDATION_SHARE, seed),
            gazetteer=resolver.gazetteer,
            seed=seed,
            show_progress=reading.progress,
            bystanders=[user._replace(posts=(), geotags=()) for user in users.bystanders],
            unlabelled=users.unlabelled,
            cores=reading.core_count(),
        )
        trained = train_model(model, data, **settings)
        authors = (user.author for user in (*rest, *users.bystanders))
        trained.roster = Roster.of([*authors, *users.unplaced])
        if draft:
            save_model(trained, draft)
    locate = functools.partial(trained.at_confidence(0).locate, gazetteer=data.gazetteer)
    parts = data.in_parts(locate, [user.posts for user in test], "scoring")
    answers = [answer for part in parts for answer in part]
    errors = measure(answers, [user.home for user in test]) if test else None
    return Training(trained, users, len(test), errors, everyone.accounts, everyone.left_out, inputs)


def _check_output(out: PathLike | None, inputs: Iterable[PathLike]) -> None:
    if str(out) == STANDARD_STREAM:
        raise OptionError(f"{out}: a model must be written to a plain file")
    check_outputs([out], inputs)


def _require_enough(users: TrainingUsers, accounts: Sequence[Account]) -> None:
    if len(users.writers) < FEWEST_USERS:
        few = (
            f"training needs at least {FEWEST_USERS} users with a text and a geotag, "
            f"and the input has {len(users.writers)}"
        )
        raise InputError("; ".join([*problems_of(accounts), few]))
