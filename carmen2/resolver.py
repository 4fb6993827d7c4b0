"""The resolver that users hold, and the names that Carmen's plug-ins import."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, cast

from carmen2.errors import OptionError
from carmen2.files import PathLike, batched
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.opening import is_compiled
from carmen2.location import Location, Resolution
from carmen2.posts import read_post, read_posts
from carmen2.posts.post import Post
from carmen2.resolvers.base import GAP_REASONS, PostResolver, check_probability
from carmen2.resolvers.chain import Chain
from carmen2.resolvers.plugins import (
    BUILT_IN,
    AbstractResolver,
    PluginStep,
    feed,
    import_plugins,
    known_resolvers,
    register,
    resolver_class,
)

if TYPE_CHECKING:
    from carmen2.matching.explanation import Explanation
    from carmen2.resolvers.geocode import GeocodeResolver
    from carmen2.resolvers.profile import ProfileResolver
    from carmen2.within import Area, Within

__all__ = [
    "AbstractResolver",
    "Resolver",
    "get_resolver",
    "known_resolvers",
    "register",
    "resolve_tweet",
    "resolve_tweets",
]

DEFAULT_ORDER = ("place", "geocode", "profile")

Options = Mapping[str, Mapping[str, Any]]

_POSTS_AT_ONCE = 256


class Resolver(AbstractResolver):
    """Several resolvers in an order of preference. `get_resolver` makes one."""

    gazetteer: Gazetteer
    # Each is built when it is first needed, and dropped when the locations change.
    _steps: dict[str, PostResolver] | None
    _plugins: dict[str, AbstractResolver] | None
    _chain: Chain | None

    def __init__(
        self,
        classes: Mapping[str, type[Any]],
        options: Options,
        min_confidence: float,
        census: int | None = None,
    ) -> None:
        self.order = tuple(classes)
        self.options = {name: dict(options[name]) for name in classes if name in options}
        self.min_confidence = check_probability("min_confidence", min_confidence)
        self._census = census
        self.needs_raw = any(name not in BUILT_IN for name in classes)
        self.needs_details = any(getattr(cls, "needs_details", False) for cls in classes.values())
        self._classes = dict(classes)
        self._has_loaded = False
        self._added_files: list[Path] = []
        self._use(Gazetteer.open(census=census))
        self._steps = self._build_steps()  # so that a bad option is refused at once

    def load_locations(self, location_file: PathLike | None = None) -> None:
        """Use the database in a file, by default the shipped one.

        As in Carmen, a JSON-lines file loaded after another database adds to that one.
        """
        if location_file is not None and self._has_loaded:
            path = Path(location_file).resolve()
            if path != self.gazetteer.database.path and not is_compiled(location_file):
                self._add_rows(Path(location_file))
                return
        added = list(self.gazetteer.added.values())
        self._use(Gazetteer.open(location_file, census=self._census))
        self._has_loaded = True
        for location in added:
            self.add_location(location)

    def add_location(self, location: Location) -> None:
        """Make a location known to this resolver alone, by its names and its coordinates."""
        if location.level is None:
            return
        if not self.gazetteer.added:
            self.gazetteer = self.gazetteer.copy()
        self.gazetteer.add(location)
        for plugin in (self._plugins or {}).values():
            plugin._loaded = self.gazetteer
            plugin.add_location(location)
        self._steps = self._chain = None

    def get_location_by_id(self, location_id: int) -> Location:
        """Return the location with this id, or raise KeyError."""
        from carmen2.matching.tables import with_regions

        return self.gazetteer.derived(with_regions).location_by_id(location_id)

    def resolve_tweet(self, tweet: Any) -> Resolution | None:
        """Return whether the answer is provisional and the location, or None."""
        post = read_post(tweet, details=self.needs_details, raw=self.needs_raw)
        return (self._chain or self._build_chain()).resolve_post(post)

    def resolve_tweets(self, tweets: Iterable[Any]) -> Iterator[Resolution | None]:
        """Lazily yield one result for each tweet, and for each tweet of an API v2 page."""
        records = [tweets] if isinstance(tweets, Mapping) else tweets
        posts = (
            post
            for record in records
            for post in read_posts(record, details=self.needs_details, raw=self.needs_raw)
        )
        # Batches are faster, but would keep the reader of a live source waiting.
        if self.needs_details or (isinstance(tweets, Sequence) and not self.needs_raw):
            for batch in batched(posts, _POSTS_AT_ONCE):
                yield from self.resolve_posts(batch)
        else:
            yield from map(self.resolve_post, posts)

    def resolve_post(self, post: Post) -> Resolution | None:
        """Resolve evidence that has already been read from a record."""
        return (self._chain or self._build_chain()).resolve_post(post)

    def resolve_posts(self, posts: Sequence[Post]) -> list[Resolution | None]:
        """Resolve many posts, so that a text model predicts them as one batch."""
        return (self._chain or self._build_chain()).resolve_posts(posts)

    def geocode(
        self, text: str | None, lang: str | None = None, time_zone: str | None = None
    ) -> Location | None:
        """Return the place that a profile string names, or None. The hints only break ties."""
        found = self.profile.resolve_post(_profile_post(text, lang, time_zone))
        return found[1] if found else None

    def explain(
        self, text: str | None, lang: str | None = None, time_zone: str | None = None
    ) -> Explanation:
        """Return what `geocode` answers, with the readings that it weighed."""
        return self.profile.explain(_profile_post(text, lang, time_zone))

    def reverse(self, latitude: float, longitude: float) -> Location | None:
        """Return the place at a point, or None."""
        return cast("GeocodeResolver", self._step("geocode")).reverse(latitude, longitude)

    @property
    def profile(self) -> ProfileResolver:
        """The resolver of profile strings."""
        return cast("ProfileResolver", self._step("profile"))

    def evidence(self, post: Post) -> dict[str, Resolution | None]:
        """Return each resolver's own answer."""
        return {name: step.resolve_post(post) for name, step in self.steps.items()}

    def gap_reason(self, post: Post) -> str:
        """Say why a post has no answer: one of `carmen2.resolvers.base.GAP_REASONS`."""
        reasons = (step.gap_reason(post) for step in self.steps.values())
        return max(reasons, key=GAP_REASONS.index, default=GAP_REASONS[0])

    def fingerprint(self) -> dict[str, Any]:
        """Return versions, hashes and options. Resolvers that agree in them answer alike."""
        from carmen2.resolvers.fingerprint import fingerprint

        return fingerprint(self.gazetteer, self._classes, self.options, self.min_confidence)

    def area(self, within: Within) -> Area | None:
        """Return the places of some names, codes or ids in this database, or None for none."""
        if within is None:
            return None
        from carmen2.within import Area

        return Area(self.gazetteer, within) or None

    def files(self) -> list[PathLike]:
        """Return the files that this resolver reads, which no output may replace."""
        options = (value for each in self.options.values() for value in each.values())
        named = [self.gazetteer.database.path, *self._added_files, *options]
        return [
            name for name in named if isinstance(name, str | os.PathLike) and Path(name).is_file()
        ]

    @property
    def is_all_ours(self) -> bool:
        """Whether it runs no plug-in, and no text model but the default or a stored one."""
        model = self.options.get("text", {}).get("model")
        is_stored = isinstance(model, str | os.PathLike) and Path(model).is_file()
        return not self.needs_raw and (model is None or is_stored)

    @property
    def steps(self) -> Mapping[str, PostResolver]:
        """The single resolvers, by name and in order."""
        steps = self._steps or self._build_steps()
        self._steps = steps
        if not self.needs_raw:
            return steps
        if self._plugins is None:
            self._plugins = self._build_plugins()
        plugins = {n: PluginStep(self.gazetteer, n, p) for n, p in self._plugins.items()}
        return {name: steps.get(name) or plugins[name] for name in self.order}

    def _step(self, name: str) -> PostResolver:
        if name not in self.order:
            raise OptionError(f"this needs the {name} resolver, which the order leaves out")
        return (self._steps or self.steps)[name]

    def _add_rows(self, path: Path) -> None:
        from carmen2.gazetteer.carmen_file import read_rows

        # Read it all first, so that a bad line adds nothing.
        for row in list(read_rows(path)):
            self.add_location(Location(known=True, **row))
        self._added_files.append(path.resolve())

    def _use(self, gazetteer: Gazetteer) -> None:
        self.gazetteer = gazetteer
        self._steps = self._plugins = self._chain = None

    def _build_steps(self) -> dict[str, PostResolver]:
        # These back off to a level that is sure enough, where others' answers are dropped.
        backing_off = ("place", "geocode", "profile")
        defaults = {name: {"min_confidence": self.min_confidence} for name in backing_off}
        return {
            name: self._construct(name, self.gazetteer, **defaults.get(name, {}))
            for name in self.order
            if name in BUILT_IN
        }

    def _build_plugins(self) -> dict[str, AbstractResolver]:
        plugins = {name: self._construct(name) for name in self.order if name not in BUILT_IN}
        for plugin in plugins.values():
            feed(plugin, self.gazetteer)
        return plugins

    def _construct(self, name: str, *arguments: Any, **defaults: Any) -> Any:
        kind, options = self._classes[name], defaults | self.options.get(name, {})
        if name == "profile" and "corrections" in options:
            from carmen2.corrections import CorrectedProfileResolver

            kind = CorrectedProfileResolver
        try:
            return kind(*arguments, **options)
        except TypeError as error:
            raise OptionError(f'the options of resolver "{name}" do not fit: {error}') from error

    def _build_chain(self) -> Chain:
        self._chain = chain = Chain(self.steps, self.min_confidence)
        return chain

    def __reduce__(self) -> tuple[Any, ...]:
        state = self.gazetteer.database.path, list(self.gazetteer.added.values()), self._has_loaded
        return Resolver, (self._classes, self.options, self.min_confidence, self._census), state

    def __setstate__(self, state: tuple[Path | None, list[Location], bool]) -> None:
        path, added, self._has_loaded = state
        self._use(Gazetteer.open(path, census=self._census))
        for location in added:
            self.add_location(location)


def _profile_post(text: object, lang: object, time_zone: object) -> Post:
    """Null and NaN, as frames hold them, mean no evidence."""
    return Post(
        text if isinstance(text, str) else "",
        lang if isinstance(lang, str) else "",
        "",
        time_zone if isinstance(time_zone, str) else "",
    )


def get_resolver(
    order: Iterable[str] | None = None,
    options: Options | None = None,
    modules: Iterable[ModuleType | str] | None = None,
    *,
    min_confidence: float = 0.0,
    census: int | None = None,
    prefer: str | Iterable[str] | None = None,
    corrections: PathLike | None = None,
) -> Resolver:
    """Return a resolver.

    `order` names the resolvers to ask, `options` maps a name to its keyword arguments, and
    `modules` are imported for the plug-ins that they register. Answers less likely than
    `min_confidence` are withheld. `census` is the year whose US counties are used. `prefer` gives
    the codes of the countries that the collection is from, and `corrections` a table of what
    profile strings mean.
    """
    if modules:
        import_plugins(modules)
    names = order.split(",") if isinstance(order, str) else order
    classes = {name: resolver_class(name) for name in (DEFAULT_ORDER if names is None else names)}
    for name, given in (options or {}).items():
        if name not in BUILT_IN:
            resolver_class(name)
        if not isinstance(given, Mapping):
            raise OptionError(f'the options of resolver "{name}" must be a mapping, not {given!r}')
    options = dict(options or {})
    if prefer is not None and not isinstance(prefer, str):
        prefer = tuple(prefer)
    for name, value in {"prefer": prefer, "corrections": corrections}.items():
        if value is not None:
            if "profile" not in classes:
                raise OptionError(f"{name} is for the profile resolver, which the order leaves out")
            options["profile"] = {**options.get("profile", {}), name: value}
    return Resolver(classes, options, min_confidence, census)


@cache
def _default_resolver() -> Resolver:
    return get_resolver()


def resolve_tweet(tweet: Any) -> Resolution | None:
    """Resolve one tweet with a default resolver."""
    return _default_resolver().resolve_tweet(tweet)


def resolve_tweets(tweets: Iterable[Any]) -> Iterator[Resolution | None]:
    """Lazily resolve tweets and API v2 pages with a default resolver."""
    return _default_resolver().resolve_tweets(tweets)
