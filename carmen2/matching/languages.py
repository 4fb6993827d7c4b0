"""Where Twitter is used, and in which languages."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import NamedTuple

from carmen2.matching import tables

# Twitter keeps two withdrawn ISO codes and has its own for Filipino and Malay interfaces.
_TWITTER_CODES = {"in": "id", "iw": "he", "fil": "tl", "msa": "ms", "nb": "no"}


class Language(NamedTuple):
    code: str
    twitter_share: float
    countries: tuple[str, ...]  # the main one first


@cache
def languages() -> dict[str, Language]:
    return {
        code: Language(code, float(share) / 100, tuple(countries.split()))
        for code, share, countries in tables.rows("languages.tsv")
    }


@lru_cache(maxsize=512)
def language_of(tag: str) -> Language | None:
    """Return the language of a tag such as "in" or "pt-BR", if it says where people are."""
    code = tag.lower().replace("_", "-").partition("-")[0]
    return languages().get(_TWITTER_CODES.get(code, code))


@lru_cache(maxsize=512)
def language_code(tag: str) -> str:
    """Return one code for each language: Indonesian is "in" in some formats and "id" in others."""
    language = language_of(tag)
    return language.code if language else tag.lower()


@cache
def _users_per_resident() -> dict[str, float]:
    return {
        country: float(users) / 100
        for users, countries in tables.rows("twitter_use.tsv")
        for country in countries.split()
    }


def twitter_use(countrycode: str) -> float:
    """Return roughly what share of a country's residents use Twitter."""
    shares = _users_per_resident()
    return shares.get(countrycode, shares["*"])
