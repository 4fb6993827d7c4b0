"""Resolves the Place that a post is tagged with."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache

from carmen2.gazetteer.entry import COUNTRY
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import NO_ROW
from carmen2.location import Handmade, Location, Resolution, assemble
from carmen2.posts.post import Place, Post
from carmen2.resolvers import boxes
from carmen2.resolvers.base import NO_EVIDENCE, NOT_A_PLACE, PostResolver, check_probability
from carmen2.resolvers.boxed_places import BoxedPlace
from carmen2.resolvers.geocode import GeocodeResolver
from carmen2.resolvers.place_names import NAMED, NAMED_AND_BOXED, REGION_KINDS, own_name
from carmen2.resolvers.unboxed_places import UnboxedPlace

#: Twitter's names are far shorter. A longer one is ignored.
LONGEST_NAME = 300

_CACHED_PLACES = 1 << 15

_Reading = BoxedPlace | UnboxedPlace


class PlaceResolver(PostResolver):
    """Uses a Place's name, country and box together.

    A town that the database lacks gives the city at its box or, failing that, the division around
    it. With `resolve_to_known_ancestor` that division is provisional. With
    `allow_unknown_locations` the town is itself the answer, as a location that is not `known`.
    A city less likely than `min_confidence` gives way to its division.
    """

    def __init__(
        self,
        gazetteer: Gazetteer,
        *,
        allow_unknown_locations: bool = False,
        resolve_to_known_ancestor: bool = False,
        min_confidence: float = 0.0,
    ) -> None:
        super().__init__(gazetteer)
        self._answer = gazetteer.derived(_caches)(
            bool(allow_unknown_locations),
            bool(resolve_to_known_ancestor),
            check_probability("min_confidence", min_confidence),
        )

    def resolve_post(self, post: Post) -> Resolution | None:
        return post.place and self._answer(post.place)

    def gap_reason(self, post: Post) -> str:
        if post.place is None:
            return NO_EVIDENCE
        return super().gap_reason(post) if self.resolve_post(post) else NOT_A_PLACE


def _caches(gazetteer: Gazetteer) -> Callable[..., Callable[[Place], Resolution | None]]:
    """Let resolvers with the same options share answers. The key is the whole Place: ids repeat."""
    return cache(lambda *options: lru_cache(_CACHED_PLACES)(_Reader(gazetteer, *options).answer))


class _Reader:
    def __init__(
        self, gazetteer: Gazetteer, allows_unknown: bool, doubts_ancestors: bool, least: float
    ) -> None:
        self._gazetteer = gazetteer
        self._geocoder = GeocodeResolver(gazetteer)
        self._allows_unknown = allows_unknown
        self._doubts_ancestors = doubts_ancestors
        self._min_confidence = least

    def answer(self, place: Place) -> Resolution | None:
        place = self._completed(place)
        country = self._country_of(place)
        if place.kind == "country" and country != NO_ROW:
            return False, self._whole(country)
        reading, found = self._read(place, country)
        if found and (found.confidence or 0) >= self._min_confidence:
            return False, found

        around = reading.division_around() if reading and self._min_confidence <= NAMED else None
        if around is None and country == NO_ROW:
            return None
        around = around or self._whole(country)
        if self._allows_unknown and not found and place.name and place.kind in ("city", "admin"):
            return False, _unknown(place, around)
        return self._doubts_ancestors, around

    def _whole(self, country: int) -> Location:
        return self._gazetteer.location(country).found_by("place", NAMED_AND_BOXED)

    def _read(self, place: Place, country: int) -> tuple[_Reading | None, Location | None]:
        """Return the best way to read a Place, and the city or division that it then is."""
        if place.box:
            boxed = BoxedPlace(place, place.box, country, self._geocoder)
            if found := _named(place, boxed):
                return boxed, found
            if boxed.is_credible():
                stays_unknown = self._allows_unknown and place.kind == "city"
                is_town = not (stays_unknown or place.kind in REGION_KINDS)
                return boxed, boxed.city_at_box() if is_town else None
        if place.countrycode and country == NO_ROW:
            # The database lacks the country, so the name would find only foreign namesakes.
            return None, None
        unboxed = UnboxedPlace(place, country, self._gazetteer)
        return unboxed, _named(place, unboxed)

    def _completed(self, place: Place) -> Place:
        """Fill in the name and kind of a Place that came from a table."""
        if max(len(place.name), len(place.full_name), len(place.country)) > LONGEST_NAME:
            return place._replace(name="", full_name="", country="")
        if not place.name or (not place.kind and place.name == place.full_name):
            place = place._replace(name=own_name(place.full_name))
        if place.kind:
            return place
        reading = UnboxedPlace(place, self._country_of(place), self._gazetteer)
        return place._replace(kind=reading.implied_kind())

    def _country_of(self, place: Place) -> int:
        code = place.countrycode.upper()
        row = self._gazetteer.database.countries.get(code)
        if row is not None:
            return row
        name = place.name if place.kind == "country" else place.country
        return self._gazetteer.division_named(name or place.country, COUNTRY)


def _named(place: Place, reading: _Reading) -> Location | None:
    if place.kind in REGION_KINDS:
        return reading.named_division()
    return reading.named_city() or (None if place.kind else reading.named_division())


def _unknown(place: Place, around: Location) -> Location:
    """Return a town or division that the database lacks, as Twitter describes it."""
    if place.kind == "admin":
        around = around.coarsened("state")
    level = "city" if place.kind == "city" else "county" if around.state else "state"
    latitude, longitude = boxes.centre(place.box) if place.box else (0.0, 0.0)
    facts = around.facts._replace(
        id=-1,
        parent_id=around.id,
        latitude=latitude,
        longitude=longitude,
        population=0,
        borrowed_coordinates=False,
        known=False,
        twitter_url=place.url or None,
        twitter_id=place.id or None,
        **{level: place.name},  # type: ignore[arg-type]
    )
    return assemble(facts, Handmade((place.name,), around), "place", NAMED)
