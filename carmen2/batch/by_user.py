"""The one pass over users: their posts are brought together on disk, and each user gets a home.

The first half notes what each post says of its author. The second reads some thousands of whole
users at a time, so memory does not grow with the input.
"""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from itertools import repeat
from typing import TYPE_CHECKING, Any, Final, Literal, NamedTuple, TypeVar, cast

import msgspec

from carmen2.batch.home_rule import (
    HomeEstimate,
    choose_home,
    geotag_vote,
    is_at_home,
    profile_vote,
)
from carmen2.batch.scan import Inputs
from carmen2.batch.settings import Filters, Reading
from carmen2.batch.stored import NO_STORED_ANSWER, RESOLVE_AFRESH, Answered, AnswerScan, Job
from carmen2.errors import InputError
from carmen2.files.spool import Buckets, hash_buckets
from carmen2.files.table_output import shareable_ids
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import NO_ROW
from carmen2.location import EARTH, Facts, Handmade, Location, Resolution, assemble
from carmen2.posts import WHO_AND_WHEN, Details, Point, Post, Wanted
from carmen2.resolver import Resolver, get_resolver
from carmen2.resolvers.chain import Chain, is_sure_enough
from carmen2.resolvers.geotag import contradicts_itself, geotag_of, true_fix
from carmen2.workers import collector_paused, ordered_map

if TYPE_CHECKING:
    from carmen2.resolvers.text import TextResolver
    from carmen2.within import Area

Result = TypeVar("Result")
#: "weeks" is the rule of `home_rule`. "medoid" is the papers': the most central of all geotags.
HomeRule = Literal["weeks", "medoid"]

GEOTAG_RESOLVERS: Final = ("place", "geocode")
TEXT_RESOLVER: Final = "text"
#: A text model sees this many of a user's posts, the latest.
POOLED_POSTS: Final = 500

_CACHED: Final = 1 << 16
#: Without texts the second half is short, and more workers would only add their caches.
_MOST_CORES: Final = 4


class Observation(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """What one post says of its author. Answers are packed, and empty where there is none."""

    user: str
    day: str
    lang: str
    stated: str  # the answer of all resolvers but those of geotags and text: mostly the profile
    geotag: str
    is_handle: bool = False  # `user` is a screen name, or may be
    gap: str = ""  # why there is neither answer, if a report is wanted or the gap is stored
    unstored: str = ""  # the default answer for a profile that a stored geotag's answer covers
    post: Post | None = None  # if the caller or the text model may need it


#: The answers behind an observation's `stated`, `geotag` and `unstored`.
_Answers = tuple[Resolution | None, Resolution | None, Resolution | None]
#: A bucket and a line for each observation of a chunk, and whether any has a user's id.
_Lines = tuple[list[int], bytes, bool]

_encode = msgspec.json.Encoder().encode_lines
_decode = msgspec.json.Decoder(Observation).decode_lines


class User(NamedTuple):
    """A user's posts in the order of the input, and their home if they have one."""

    observations: list[Observation]
    home: HomeEstimate | None
    gazetteer: Gazetteer

    @property
    def id(self) -> str:
        """`Details.author`. It is empty for a post that names nobody."""
        return self.observations[0].user

    @property
    def posts(self) -> list[Post]:
        """The posts, with their geotags, where the pass was asked to keep them."""
        return [each.post for each in self.observations if each.post]

    def home_post(self, rule: HomeRule = "weeks") -> Post | None:
        """Return the kept post whose geotag stands for the home: the most central of those in it.

        Its `geotag_of` is None only if no geotag there is finer than a region.
        """
        if rule == "medoid":
            posts = [post for post in self.posts if post.point or post.place]
        else:
            answer, home = self.gazetteer.derived(_Packer).answer, self.home
            posts = [
                each.post
                for each in self.observations
                if home and each.post and each.geotag
                if is_at_home(home.location, answer(each.geotag)[1])
            ]
        if len(posts) < 2 or not any(points := list(map(geotag_of, posts))):
            return next(iter(posts), None)
        return posts[points.index(_most_central([*filter(None, points)]))]

    def geotag_answer(self, post: Post) -> Resolution | None:
        """Return what the pass made of the geotag of one of the kept posts."""
        packed = next(each.geotag for each in self.observations if each.post is post)
        return self.gazetteer.derived(_Packer).answer(packed) if packed else None

    def home_fix(self) -> Point | None:
        """Return the most central of the kept posts' exact points whose answer is the home."""
        answer, home = self.gazetteer.derived(_Packer).answer, self.home
        fixes = [
            fix
            for each in self.observations
            if home and each.post and each.geotag and (fix := true_fix(each.post))
            if answer(each.geotag)[1].name() == home.location.name()
        ]
        return _most_central(fixes) if fixes else None


def _most_central(points: Sequence[Point]) -> Point:
    if not points[1:]:
        return points[0]
    from carmen2.gazetteer.arrays import medoid

    return points[medoid(points)]


class Users:
    """All users, who may be more than fit in memory. Iterate as often as needed."""

    def __init__(self, run: AnswerScan[_Lines], judge: _Judge, cores: int) -> None:
        self._buckets = Buckets()
        self._judge = judge
        self._cores = cores
        kinds_of_name: set[bool] = set()
        for numbers, lines, has_ids in run:
            self._buckets.add(numbers, lines)
            kinds_of_name.add(has_ids)
        #: Whether there are users, and none has more than a screen name.
        self.has_only_handles = kinds_of_name == {False}
        #: What became of each input, and the files that were counted as they stand.
        self.accounts, self.stored = run.accounts, run.stored
        self._left_out: Counter[str] | None = None if judge.area else Counter()
        if self.stored:
            self._require_profiles()

    @property
    def left_out(self) -> Counter[str]:
        """How many users the area leaves out, by reason."""
        if self._left_out is None:
            sum(self.each_block(len))
        return self._left_out or Counter()

    def __iter__(self) -> Iterator[User]:
        work = functools.partial(_on_users, list, True, self._judge)
        for users in self._noting_left_out(map(work, self._buckets.blocks())):
            yield from users

    def each_block(
        self, job: Callable[[list[User]], Result], *, is_all_ours: bool = True
    ) -> Iterator[Result]:
        """Run a job that pickles on some thousands of users at a time, on all cores.

        Say if the job may run a caller's code, such as a plug-in, and so is not all ours.
        """
        work = functools.partial(_on_users, job, is_all_ours, self._judge)
        with closing(ordered_map(work, self._buckets.blocks(), self._cores)) as results:
            yield from self._noting_left_out(results)

    def _noting_left_out(self, results: Iterable[tuple[Result, Counter[str]]]) -> Iterator[Result]:
        left_out: Counter[str] = Counter()
        for result, some in results:
            left_out.update(some)
            yield result
        self._left_out = left_out

    def _require_profiles(self) -> None:
        checks = ordered_map(self._judge.lacks_a_profile, self._buckets.blocks(), self._cores)
        with closing(checks):
            if any(checks):
                raise InputError(
                    f"{self.stored[0]}: a geotagged post has only its geotag's answer stored, and "
                    "some homes depend on the profile too. Resolve it with --all-evidence, and it "
                    f"can be counted as it stands. {RESOLVE_AFRESH}"
                )


def by_user(
    paths: Inputs,
    resolver: Resolver | None = None,
    *,
    truth: bool = False,
    posts: Wanted = False,
    nameless: bool = False,
    finest: str = "city",
    area: Area | None = None,
    stored: str | None = None,
    coverage: bool = False,
    reading: Reading = Reading(),
    filters: Filters = Filters(),
    partial: bool = False,
) -> Users:
    """Read the inputs once, and return their users in an order that is the same on every run.

    With `truth`, homes come from geotags alone, less those that contradict themselves. `posts`
    keeps each post, with those details. With `nameless`, a post that names no user is a user of
    its own, and is otherwise left out. `area` keeps the users whose home is there. `stored` takes
    the answers of resolved files, which must not be coarsened above that level. `coverage` counts
    for a report. The rest is as in `scan`.
    """
    resolver = resolver or get_resolver(GEOTAG_RESOLVERS if truth else None)
    job = Job(
        _Observer(resolver, truth, bool(posts), coverage).observe,
        _as_gaps,
        resolver,
        uses_stored=stored is not None,
        details=posts or WHO_AND_WHEN,
        needs_author=not nameless,
        needs_level=stored or "country",
        has_report=coverage,
    )
    reads_text = TEXT_RESOLVER in resolver.order and not truth
    cores = reading.core_count()
    return Users(
        AnswerScan(paths, job, reading, filters, partial),
        _Judge(resolver, finest, reads_text, area),
        cores if reads_text or posts else min(cores, _MOST_CORES),
    )


class _Observer(NamedTuple):
    """The work on a chunk of posts."""

    resolver: Resolver
    truth: bool
    keeps_posts: bool
    keeps_gaps: bool

    def observe(self, some: Answered) -> _Lines:
        resolver = self.resolver
        reads_text = TEXT_RESOLVER in resolver.order and not self.truth
        pack = resolver.gazetteer.derived(_Packer).pack
        observations = []
        answers = self._stored(some) if some.is_stored else self._fresh(some.posts)
        who = [cast(Details, post.details) for post in some.posts]
        ids: Sequence[str | None] = [details.user_id for details in who]
        if not all(details.user_id.isdigit() for details in who):
            ids = shareable_ids(some.posts, "user_id")
        for post, details, user_id, (stated, geotag, unstored) in zip(
            some.posts, who, ids, answers, strict=True
        ):
            seen = Observation(
                user_id or details.author,
                details.created_at[:10],
                post.lang,
                pack(stated) if stated else "",
                pack(geotag) if geotag else "",
                not user_id,
            )
            if self.keeps_posts or (reads_text and not geotag and (not stated or stated[0])):
                seen.post = post if post.raw is None else post._replace(raw=None)
            if unstored:
                seen.unstored = pack(unstored)
            elif (self.keeps_gaps or some.is_stored) and not (stated or geotag):
                seen.gap = NO_STORED_ANSWER if some.is_stored else resolver.gap_reason(post)
            observations.append(seen)
        return (
            hash_buckets([seen.user or repr(seen) for seen in observations]),
            _encode(observations),
            any(ids),
        )

    def _fresh(self, posts: list[Post]) -> Iterator[_Answers]:
        steps, least = self.resolver.steps, self.resolver.min_confidence
        geotags = {name: step for name, step in steps.items() if name in GEOTAG_RESOLVERS}
        others = {n: step for n, step in steps.items() if n not in geotags and n != TEXT_RESOLVER}
        stated = Chain({} if self.truth else others, least).resolve_posts(posts)
        tagged = Chain(geotags, least).resolve_posts(posts)
        if self.truth:
            tagged = [
                None if contradicts_itself(p) else t for p, t in zip(posts, tagged, strict=True)
            ]
        return zip(stated, tagged, repeat(None))

    def _stored(self, some: Answered) -> Iterator[_Answers]:
        read_profile = self.resolver.steps["profile"].resolve_post
        for post, answer, evidence in zip(some.posts, some.answers, some.evidence, strict=True):
            if answer is None:
                yield None, None, None
                continue
            if answer[1].resolution_method is None:
                raise InputError(
                    "stored answers that do not say how they were found, as after --ids-only, "
                    f"cannot tell a home from a visit. {RESOLVE_AFRESH}"
                )
            is_geotag = answer[1].resolution_method in GEOTAG_RESOLVERS
            others = [
                own
                for name, own in (evidence or {}).items()
                if own and not own[0] and (name in GEOTAG_RESOLVERS) != is_geotag
            ]
            other = next(iter(others), None)
            if is_geotag:
                yield other, answer, read_profile(post) if evidence is None else None
            else:
                yield answer, other, None


def _as_gaps(result: _Lines) -> _Lines:
    numbers, lines, has_ids = result
    blank = {"stated": "", "geotag": "", "gap": NO_STORED_ANSWER}
    gaps = [msgspec.structs.replace(seen, **blank) for seen in _decode(lines)]
    return numbers, _encode(gaps), has_ids


def _on_users(
    job: Callable[[list[User]], Result], is_all_ours: bool, judge: _Judge, block: bytes
) -> tuple[Result, Counter[str]]:
    with collector_paused(is_all_ours and judge.resolver.is_all_ours):
        users, left_out = judge.users(block)
        result = job(users)
        del users  # or the collector would wake to walk through them all
        return result, left_out


def _grouped(block: bytes) -> Iterable[list[Observation]]:
    grouped: defaultdict[object, list[Observation]] = defaultdict(list)
    for seen in _decode(block):
        grouped[seen.user or object()].append(seen)
    return grouped.values()


class _Judge(NamedTuple):
    """The work on a block of whole users."""

    resolver: Resolver
    finest: str
    reads_text: bool
    area: Area | None

    def users(self, block: bytes) -> tuple[list[User], Counter[str]]:
        """Return the users who are kept, and the number of the others by reason."""
        if not self.area:
            return self._with_homes(_grouped(block), self.finest), Counter()
        users = self._with_homes(_grouped(block), "city")
        reasons = [self.area.rejection(user.home and user.home.location) for user in users]
        users = [user for user, reason in zip(users, reasons, strict=True) if not reason]
        if self.finest != "city":
            users = self._with_homes([user.observations for user in users], self.finest)
        return users, Counter(filter(None, reasons))

    def lacks_a_profile(self, block: bytes) -> bool:
        """Whether a home would move with a profile whose answer none of the user's posts stores."""
        home_of = self.resolver.gazetteer.derived(_Ballot).all_posts
        for own in _grouped(block):
            if any(s.unstored for s in own) and not any(s.stated or s.gap for s in own):
                fuller = [msgspec.structs.replace(seen, stated=seen.unstored) for seen in own]
                homes = (home_of(each, "city", 0) for each in (own, fuller))
                if len({home and home.location.name() for home in homes}) > 1:
                    return True
        return False

    def _with_homes(self, grouped: Iterable[list[Observation]], finest: str) -> list[User]:
        gazetteer = self.resolver.gazetteer
        ballot = gazetteer.derived(_Ballot)
        rule = finest, self.resolver.min_confidence
        users = [
            User(own, ballot.all_posts(own, *rule), gazetteer)
            if len(own) > 1
            else User(own, ballot.one_post(own[0].stated, own[0].geotag, *rule), gazetteer)
            for own in grouped
        ]
        if self.reads_text:
            self._read_texts(users, finest)
        return users

    def _read_texts(self, users: list[User], finest: str) -> None:
        waiting = [index for index, user in enumerate(users) if self._needs_text(user)]
        timelines = []
        for index in waiting:
            latest = sorted(users[index].observations, key=lambda seen: seen.day)
            timelines.append([each.post for each in latest[-POOLED_POSTS:] if each.post])
        text = cast("TextResolver", self.resolver.steps[TEXT_RESOLVER])
        for index, answer in zip(waiting, text.resolve_users(timelines), strict=True):
            if answer is None:
                continue
            location = answer[1].coarsened(finest)
            if is_sure_enough(location, self.resolver.min_confidence):
                home = HomeEstimate(True, location, TEXT_RESOLVER, "", 0)
                users[index] = users[index]._replace(home=home)

    def _needs_text(self, user: User) -> bool:
        """Text speaks when nothing else has, or only a provisional resolver later in the order."""
        if not all(seen.post for seen in user.observations):
            return False
        order = self.resolver.order
        later = order[order.index(TEXT_RESOLVER) :]
        return user.home is None or user.home.location.resolution_method in later


class _Ballot:
    """Turns a user's observations into votes, and those into a home."""

    def __init__(self, gazetteer: Gazetteer) -> None:
        self._answer = gazetteer.derived(_Packer).answer
        # Most users of a stream have one post, and many the same evidence.
        self.one_post = lru_cache(_CACHED)(self._one_post)
        self._lone_profile = lru_cache(_CACHED)(lambda c: profile_vote(self._answer(c), [""], 1))
        self._lone_geotag = lru_cache(_CACHED)(lambda c: geotag_vote(self._answer(c), [""]))

    def all_posts(
        self, observations: Sequence[Observation], finest: str, min_confidence: float
    ) -> HomeEstimate | None:
        stated: defaultdict[str, list[str]] = defaultdict(list)
        geotags: defaultdict[str, list[str]] = defaultdict(list)
        for seen in observations:
            if seen.stated:
                stated[seen.stated].append(seen.day)
            if seen.geotag:
                geotags[seen.geotag].append(seen.day)
        if len(stated) < 2 and not geotags:
            return self.one_post(next(iter(stated), ""), "", finest, min_confidence)
        # Sorted, so that the order of the input cannot choose between equals.
        firm = [each for each in sorted(stated) if not self._answer(each)[0]]
        if not (firm or geotags):
            firm = sorted(stated)  # provisional answers count only if there is nothing else
        all_days = sum(len(set(stated[each])) for each in firm)
        votes = [profile_vote(self._answer(each), stated[each], all_days) for each in firm]
        votes += [geotag_vote(self._answer(each), geotags[each]) for each in sorted(geotags)]
        return choose_home(votes, finest, min_confidence)

    def _one_post(
        self, stated: str, geotag: str, finest: str, min_confidence: float
    ) -> HomeEstimate | None:
        votes = [self._lone_geotag(geotag)] if geotag else []
        if stated and not (geotag and self._answer(stated)[0]):
            votes.insert(0, self._lone_profile(stated))
        return choose_home(votes, finest, min_confidence)


class _Packer:
    """Answers as short strings, which cost little to send between processes, keep and compare."""

    def __init__(self, gazetteer: Gazetteer) -> None:
        self._gazetteer = gazetteer
        self._pack = lru_cache(_CACHED)(self._packed_answer)
        self.answer = lru_cache(_CACHED)(self._answer)

    def pack(self, answer: Resolution) -> str:
        """Return the string from which `answer` gives this back, in any process."""
        return self._pack(answer, answer[1].provenance)

    def _packed_answer(self, answer: Resolution, provenance: tuple[Any, ...]) -> str:
        return msgspec.json.encode([self._packed(answer[1]), answer[0], *provenance]).decode()

    def _answer(self, text: str) -> Resolution:
        packed, provisional, *how = msgspec.json.decode(text)
        return provisional, self._unpacked(packed).found_by(*how)

    def _packed(self, location: Location) -> Any:
        """An id stands for a place just as the gazetteer has it. Any other is spelled out."""
        if location.level is None:
            return None
        row = self._gazetteer.row_of(location.id)
        if row != NO_ROW and self._gazetteer.location(row) == location:
            return location.id
        return location.facts, self._packed(location.parent())

    def _unpacked(self, packed: Any) -> Location:
        if packed is None:
            return EARTH
        if isinstance(packed, int):
            return self._gazetteer.location(self._gazetteer.row_of(packed))
        facts, parent = packed
        return assemble(Facts(*facts), Handmade((), self._unpacked(parent)))
