"""One string or one point at a time."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, cast

from carmen2.location import Location
from carmen2.matching.explanation import Explanation
from carmen2.posts.post import Post
from carmen2.resolver import get_resolver
from carmen2.resolvers.geocode import GeocodeResolver
from carmen2.resolvers.profile import ProfileResolver


@lru_cache(maxsize=8)
def _profile_resolver(min_confidence: float, hints: str) -> ProfileResolver:
    resolver = get_resolver(
        ["profile"], {"profile": {"hints": hints}}, min_confidence=min_confidence
    )
    return cast(ProfileResolver, resolver.steps["profile"])


@lru_cache(maxsize=8)
def _geocode_resolver(**options: Any) -> GeocodeResolver:
    return cast(GeocodeResolver, get_resolver(["geocode"], {"geocode": options}).steps["geocode"])


def _post(text: object, lang: object, time_zone: object) -> Post:
    """Null and NaN, as frames hold them, mean no evidence."""
    return Post(
        text if isinstance(text, str) else "",
        lang if isinstance(lang, str) else "",
        "",
        time_zone if isinstance(time_zone, str) else "",
    )


def geocode(
    text: str | None,
    lang: str | None = None,
    time_zone: str | None = None,
    *,
    hints: str = "all",
    min_confidence: float = 0.0,
) -> Location | None:
    """Return the place that a profile string names, or None.

    `lang` and `time_zone` only break ties.
    """
    found = _profile_resolver(min_confidence, hints).resolve_post(_post(text, lang, time_zone))
    return found[1] if found else None


def explain(
    text: str | None,
    lang: str | None = None,
    time_zone: str | None = None,
    *,
    hints: str = "all",
    min_confidence: float = 0.0,
) -> Explanation:
    """Return what `geocode` answers, with the readings that it weighed."""
    return _profile_resolver(min_confidence, hints).explain(_post(text, lang, time_zone))


def reverse(latitude: float, longitude: float, **options: Any) -> Location | None:
    """Return the place at a point, or None. `options` are those of the geocode resolver."""
    return _geocode_resolver(**options).reverse(latitude, longitude)
