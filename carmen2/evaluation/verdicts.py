"""Whether an answer matches the truth at each level, and how far from it it lies."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from math import nan
from typing import Final

import numpy as np
from numpy.typing import NDArray
from pyproj import Geod

from carmen2.evaluation.counterparts import UNKNOWN, counterpart_of
from carmen2.evaluation.truth import Truth
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import NO_ROW
from carmen2.gazetteer.sphere import KM_PER_MILE, kilometres
from carmen2.gazetteer.twins import SAME_CITY_KM
from carmen2.location import Location
from carmen2.posts.post import Place
from carmen2.resolvers.place_names import candidates

#: A level is not judged where the answer or the truth does not reach it.
UNJUDGED, WRONG, RIGHT = -1, 0, 1
MATCH_LEVELS: Final = ("country", "admin", "city")

#: The verdict on one post. `miles` is NaN unless both the answer and the truth have a point.
VERDICT: Final = np.dtype(
    [
        ("answered", "?"),
        ("has_true_point", "?"),
        *((level, "i1") for level in MATCH_LEVELS),
        ("miles", "f8"),
    ]
)

Verdicts = NDArray[np.void]
_Matches = tuple[int, int, int]

_NOT_JUDGED: _Matches = (UNJUDGED, UNJUDGED, UNJUDGED)
_NO_POINT = (nan, nan)


def judge(answers: Sequence[Location | None], truths: Sequence[Truth]) -> Verdicts:
    """Return a `VERDICT` for each answer."""
    rows = [
        (answer is not None, truth.point is not None, *_matches(answer, truth), miles)
        for answer, truth, miles in zip(answers, truths, _miles(answers, truths), strict=True)
    ]
    return np.array(rows, VERDICT)


def _matches(answer: Location | None, truth: Truth) -> _Matches:
    if answer is None:
        return _NOT_JUDGED
    if truth.location is None:
        return _by_exact_names(answer, truth.place) if truth.place else _NOT_JUDGED
    given, true = counterpart_of(answer.facts), counterpart_of(truth.location.facts)
    city = _compared(given.city, true.city)
    if (
        city == WRONG
        and given.country == true.country
        and _is_town_of_place(answer, given.city, truth)
    ):
        city = RIGHT
    return _compared(given.country, true.country), _compared(given.state, true.state), city


def _compared(given: int | None, true: int | None) -> int:
    return UNJUDGED if given is None or true is None else given == true


def _is_town_of_place(answer: Location, city: int | None, truth: Truth) -> bool:
    """Whether the answer is a nearby city that bears the Place's name, as a suburb may."""
    place, point = truth.place, truth.point
    if place is None or point is None or place.kind != "city":
        return False
    if answer.city != place.name and city not in _cities_named(place.name):
        return False
    return kilometres((answer.latitude, answer.longitude), point) <= SAME_CITY_KM


@lru_cache(1 << 15)
def _cities_named(name: str) -> tuple[int, ...]:
    ids = Gazetteer.open().database.ids
    return tuple(
        ids[row if record.part_of == NO_ROW else record.part_of]
        for row, _, record in candidates(Gazetteer.open(), name)
    )


def _by_exact_names(answer: Location, place: Place) -> _Matches:
    """The paper's rule. A name counts only in the right country."""
    if not place.countrycode:
        return _NOT_JUDGED
    in_country = _countrycode(answer) == place.countrycode.upper()
    admin = city = UNJUDGED
    if place.kind == "admin" and (answer.state or answer.county):
        admin = in_country and place.name in (answer.state, answer.county)
    if place.kind == "city" and answer.city:
        city = in_country and place.name == answer.city
    return in_country, admin, city


def _countrycode(answer: Location) -> str | None:
    if answer.countrycode:
        return answer.countrycode.upper()
    country = counterpart_of(answer.facts).country or UNKNOWN
    return None if country == UNKNOWN else Gazetteer.open().location_by_id(country).countrycode


@cache
def _ellipsoid() -> Geod:
    return Geod(ellps="WGS84")


def _miles(answers: Sequence[Location | None], truths: Sequence[Truth]) -> list[float]:
    ends = [
        (answer.latitude, answer.longitude, *truth.point)
        if answer and truth.point and (answer.latitude or answer.longitude)
        else _NO_POINT * 2
        for answer, truth in zip(answers, truths, strict=True)
    ]
    lats, lons, true_lats, true_lons = np.array(ends, float).reshape(-1, 4).T
    metres = _ellipsoid().inv(lons, lats, true_lons, true_lats)[2]
    miles: list[float] = (np.atleast_1d(metres) / (1000 * KM_PER_MILE)).tolist()
    return miles
