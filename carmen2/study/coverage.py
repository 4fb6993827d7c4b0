"""Who has an answer and who has none, by language and year."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Final

from carmen2.location import LEVELS, Location, Resolution
from carmen2.matching.languages import language_code
from carmen2.posts import Post
from carmen2.resolver import Resolver
from carmen2.resolvers.base import GAP_REASONS

UNKNOWN: Final = "unknown"

#: Language, year, the level of the answer ("" for none), and its method or the reason for the gap.
Case = tuple[str, str, str, str]


@lru_cache(maxsize=512)
def language_label(tag: str) -> str:
    return language_code(tag) or UNKNOWN


def answered(lang: str, time: str, location: Location, method: str | None) -> Case:
    return language_label(lang), time[:4] or UNKNOWN, location.level or "earth", method or "plug-in"


def unanswered(lang: str, time: str, reason: str) -> Case:
    return language_label(lang), time[:4] or UNKNOWN, "", reason


def observe(
    resolver: Resolver, posts: Sequence[Post], answers: Sequence[Resolution | None]
) -> Counter[Case]:
    """Count the cases among posts that have their details."""
    cases = []
    for post, answer in zip(posts, answers, strict=True):
        time = post.details.created_at if post.details else ""
        if answer:
            cases.append(answered(post.lang, time, answer[1], answer[1].resolution_method))
        else:
            cases.append(unanswered(post.lang, time, resolver.gap_reason(post)))
    return Counter(cases)


def summary(cases: Mapping[Case, int]) -> dict[str, Any]:
    """Return the counts of some cases. The resolved and the gaps add up to the total."""
    levels, gaps = dict.fromkeys(LEVELS, 0), dict.fromkeys(GAP_REASONS, 0)
    methods: Counter[str] = Counter()
    for (_, _, level, cause), count in cases.items():
        if level:
            levels[level] = levels.get(level, 0) + count
            methods[cause] += count
        else:
            gaps[cause] += count
    total = sum(cases.values())
    return {
        "total": total,
        "resolved": methods.total(),
        "coverage": round(methods.total() / total, 4) if total else None,
        "levels": levels,
        "methods": dict(sorted(methods.items())),
        "gaps": gaps,
    }


def breakdown(cases: Mapping[Case, int]) -> dict[str, Any]:
    """Return a `summary` of all cases, of each language, of each year and of each pair."""
    languages = _grouped(cases, lambda case: case[0])
    return {
        "all": summary(cases),
        "by_language": {language: summary(own) for language, own in languages.items()},
        "by_year": _by_year(cases),
        "by_language_and_year": {language: _by_year(own) for language, own in languages.items()},
    }


def _by_year(cases: Mapping[Case, int]) -> dict[str, Any]:
    return {year: summary(own) for year, own in _grouped(cases, lambda case: case[1]).items()}


def _grouped(cases: Mapping[Case, int], key: Callable[[Case], str]) -> dict[str, dict[Case, int]]:
    groups: defaultdict[str, dict[Case, int]] = defaultdict(dict)
    for case, count in cases.items():
        groups[key(case)][case] = count
    return dict(sorted(groups.items()))
