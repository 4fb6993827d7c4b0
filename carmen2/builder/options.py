"""What a build keeps of the dumps."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from carmen2.errors import OptionError


class Options(NamedTuple):
    """An empty list of countries or languages means all of them."""

    countries: tuple[str, ...]
    min_population: int
    languages: tuple[str, ...]
    alternate_names: bool

    @classmethod
    def checked(
        cls,
        countries: str | Iterable[str] | None,
        min_population: int,
        languages: str | Iterable[str] | None,
        alternate_names: bool,
    ) -> Options:
        if min_population < 0:
            raise OptionError(f"the minimum population cannot be negative: {min_population}")
        if languages and not alternate_names:
            raise OptionError("languages choose among alternate names, which are turned off")
        country_codes = _codes(countries, r"[a-z]{2}", "a two-letter ISO country code, such as NL")
        language_codes = _codes(languages, r"[a-z]{2,3}(-\w+)*", "a language code, such as en")
        upper = tuple(code.upper() for code in country_codes)
        return cls(upper, min_population, language_codes, alternate_names)


def _codes(given: str | Iterable[str] | None, pattern: str, expected: str) -> tuple[str, ...]:
    text = given if isinstance(given, str) else ",".join(given or ())
    codes = sorted(set(text.lower().replace(",", " ").split()))
    for code in codes:
        if not re.fullmatch(pattern, code):
            raise OptionError(f"{code!r} is not {expected}")
    return tuple(codes)
