"""The place names in any document, and the region that it is about."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import exp, log10
from operator import itemgetter
from typing import NamedTuple

from msgspec import Struct

from carmen2.errors import OptionError
from carmen2.gazetteer.entry import CITY, COUNTRY, COUNTY, STATE
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.sphere import kilometres
from carmen2.location import LEVELS, Location
from carmen2.matching.languages import Language, language_of
from carmen2.matching.terms import CODES, Candidate
from carmen2.text.protocol import NEAR_KM
from carmen2.text.toponyms.focus import local_lift, resolve_together
from carmen2.text.toponyms.geoparser import Geoparser, credence, overlaps
from carmen2.text.toponyms.glossary import AREA, FORM, PEOPLE
from carmen2.text.toponyms.marked import LOCALITY, SITE_NAME, marked_names
from carmen2.text.toponyms.names import Toponym, people_of
from carmen2.text.toponyms.spotting import Spot
from carmen2.text.toponyms.words import UPPER, Text, cues

_LIKELY_A_PLACE = 0.5


class Mention(NamedTuple):
    """A place name at `document[start:end]`."""

    start: int
    end: int
    text: str
    location: Location
    #: The chance that the words name a place, and this one.
    confidence: float
    is_hashtag: bool = False
    #: Whether the database lacks the place, and `location` is one around it or within 100 miles.
    is_approximate: bool = False


def find_places(
    document: str,
    *,
    lang: str = "",
    spans: Iterable[tuple[int, int]] | None = None,
    gazetteer: Gazetteer | None = None,
) -> list[Mention]:
    """Return the place names and hashtags in a document, resolved together, in order.

    With `spans`, exactly those stretches are taken to be names. One that the database lacks is
    put beside the document's towns if they leave little doubt, and is otherwise left out.
    `lang` is the document's language, which breaks ties.
    """
    parser = (gazetteer or Gazetteer.open()).derived(Geoparser)
    language, text = language_of(lang), Text(document)
    if spans is not None:
        return _marked(text, _checked(spans, len(document)), parser, language)
    names = parser.all_names(text, language)
    credences = list(map(credence, names))
    if len(names) < 2 and sum(credences) < _LIKELY_A_PLACE:  # and nothing can bear it out
        return []
    resolve_names(names, credences, text, parser, language)
    if len(names) > 1:
        credences = list(map(credence, names))
    return [
        mention
        for name, sure in zip(names, credences, strict=True)
        if name.spots[0].use != PEOPLE and sure >= _LIKELY_A_PLACE
        for mention in _mentions(text, name, sure, parser)
    ]


def _checked(spans: Iterable[tuple[int, int]], length: int) -> list[tuple[int, int]]:
    ordered = sorted({(start, end) for start, end in spans})
    reached = 0
    for start, end in ordered:
        if not reached <= start < end <= length:
            raise OptionError(
                f"the span {start}, {end} is empty, overlaps another or lies outside the document"
            )
        reached = end
    return ordered


def _mentions(text: Text, name: Toponym, sure: float, parser: Geoparser) -> Iterator[Mention]:
    place, chance = name.best()
    confidence = round(sure * chance, 3)
    for index, spot in enumerate(name.spots):
        candidate = place if index == name.options.head else _holder(spot, place)
        start, end = spot.span(text)
        yield Mention(
            start,
            end,
            text.string[start:end],
            parser.location(candidate).found_by("text", confidence),
            confidence,
            is_hashtag=text.written[spot.first].startswith("#"),
            is_approximate=candidate.kind == LOCALITY or spot.use == SITE_NAME,
        )


def _holder(spot: Spot, held: Candidate) -> Candidate:
    """Return what an address's other name means: a division around the place, or a neighbour."""
    record, holders = held.record, spot.term.holders
    around = (row for row in (record.state, record.county, record.country) if row in holders)
    row = next(around, None)
    return spot.term.candidates[0] if row is None else holders[row]


class Fame(Struct):
    """The log of how often prose names a place, against a town of 10,000 by its own name.

    benchmarks/text_toponyms.py --fit fits these.
    """

    country: float = 5.0
    state: float = 2.5
    county: float = -0.1
    # For each tenfold of population.
    country_size: float = 1.5
    state_size: float = 1.5
    county_size: float = 2.2
    city_size: float = 2.5
    capital: float = 2.0
    # Below country level: the main country of the document's language, and those that lack it.
    main_country: float = 0.8
    main_country_state: float = 2.2
    foreign: float = -1.0
    # The kind of name.
    translated: float = -2.0
    alternate: float = -4.0
    code: float = -3.0
    locality: float = -2.5
    #: Times how far it is behind the best candidate as a profile location.
    behind: float = -0.15
    country_behind: float = -0.5
    #: "WASHINGTON (AP)" is a town.
    dateline: float = 2.5
    # The odds that a lone name is local news: at least, for each word of it, for each country.
    local: float = -10.0
    local_word: float = 1.1
    country_named: float = -1.5
    # What the same add to the lifts of towns that lie together.
    lift_by_word: float = 0.3
    lift_by_country: float = -0.2


FAME = Fame()

_MOST_LOCAL_WORDS = 5
_FAR_BEHIND = 6.0
_BYNAME_PEOPLE = 300_000
_OWN_NAMES = frozenset({"primary", "curated", "metro", "state_code", "other_script", FORM, AREA})


def resolve_names(
    names: list[Toponym],
    credences: list[float],
    text: Text,
    parser: Geoparser,
    language: Language | None,
) -> None:
    """Rank each name's candidates as prose would, and then let the names bear on each other."""
    rows = parser.places.database.countries
    spoken = [rows[code] for code in language.countries if code in rows] if language else []
    countries = {
        place.row
        for name, sure in zip(names, credences, strict=True)
        if (place := name.options.candidates[0]).record.level == COUNTRY
        and sure >= _LIKELY_A_PLACE
        and place.row not in spoken[:1]
    }
    local_words = min(len(cues().local & set(text.keys)), _MOST_LOCAL_WORDS)
    locality = FAME.lift_by_word * (local_words - 2) + FAME.lift_by_country * min(len(countries), 2)
    is_local = exp(FAME.local + FAME.local_word * local_words)
    for name in names:
        candidates = name.options.candidates
        if len(candidates) == 1:
            name.chances = [1.0]
            continue
        others = len(countries - {candidates[0].row})
        local = is_local * exp(FAME.country_named * min(others, 2))
        is_dateline = name.marks[0] is UPPER and len(name.key) > 4
        likelier = [each.row for each in candidates[:3] if each.kind in _OWN_NAMES]
        odds = []
        for each in candidates:
            fame = exp(_fame(each, candidates, likelier, spoken))
            if each.record.level > STATE:
                fame *= exp(FAME.dateline) if is_dateline else 1.0
                if each.record.country in spoken or not spoken:
                    fame *= 1 + local * local_lift(each.record)
            odds.append(fame)
        total = sum(odds)
        name.chances = [each / total for each in odds]
    resolve_together(names, credences, parser.places, locality)


def _fame(
    candidate: Candidate,
    namesakes: Sequence[Candidate],
    likelier: Sequence[int],
    spoken: Sequence[int],
) -> float:
    """`likelier` has the rows of the first few namesakes whose own name it is."""
    k, record, kind = FAME, candidate.record, candidate.kind
    people = people_of(record)
    if record.level == CITY and kind not in _OWN_NAMES:  # Hong Kong is seldom called Victoria
        people = min(people, _BYNAME_PEOPLE)
    size = (k.country_size, k.state_size, k.county_size, k.city_size)[record.level]
    fame = (k.country, k.state, k.county, 0.0)[record.level] + size * log10(people / 1e4)
    if kind != LOCALITY:
        behind = min(max(namesakes[0].score - candidate.score, 0.0), _FAR_BEHIND)
        is_byname = record.level == COUNTRY and kind not in _OWN_NAMES
        fame += behind * k.behind + (k.country_behind * _FAR_BEHIND if behind and is_byname else 0)
    if record.seat_of == COUNTRY:
        fame += k.capital
    if spoken and record.level != COUNTRY:
        if record.country == spoken[0]:
            fame += k.main_country_state if record.level == STATE else k.main_country
        elif record.country not in spoken:
            fame += k.foreign
    is_in_namesake = record.level != COUNTRY and record.country in likelier  # Singapore
    if is_in_namesake or (record.level == STATE and _gives_way(candidate, namesakes, spoken)):
        return fame + k.alternate
    if kind in _OWN_NAMES:
        return fame
    named = {"translated": k.translated, LOCALITY: k.locality}
    return fame + named.get(kind, k.code if kind in CODES else k.alternate)


def _gives_way(candidate: Candidate, namesakes: Sequence[Candidate], spoken: Sequence[int]) -> bool:
    """Whether a state's name rather means a namesake inside it."""
    record, best = candidate.record, namesakes[0]
    if best.record.level == CITY:  # Madrid. New York is either.
        return best.record.state == candidate.row and record.country not in spoken[:1]
    # For profiles the tables round "Cumbria" up to England, but prose means the county.
    return candidate.kind == "curated" and any(
        (each.kind, each.record.level, each.record.state) == ("primary", COUNTY, candidate.row)
        for each in namesakes
    )


# A marked name that the database may lack is put beside the document's towns. These weigh
# "somewhere else" against one sure town: for a site, for any other name, and for each state or
# country elsewhere that is named.
_SITE_DOUBT, _NAME_DOUBT, _DIVISION_DOUBT = 0.25, 0.7, 0.4
# A smaller place than this, that no other name bears out, may be a namesake of the one meant.
_OBSCURE, _OBSCURE_IN_A_SITE = 30_000, 300_000
_BORNE_OUT = 2.0  # support
# The Webster of "Webster Hall" is mostly no town. The Denver of "Denver Zoo" has this strength.
_PLAINLY_A_TOWN, _PERHAPS_A_TOWN = 5.0, 0.45
_MOST_TOWNS = 40
_TINY = 1e-9


def _marked(
    text: Text, spans: list[tuple[int, int]], parser: Geoparser, language: Language | None
) -> list[Mention]:
    """Resolve the names that something else has marked. Those that it has not still count."""
    words = Text(text.string, spans)
    marked, unknown = marked_names(words, parser, language)
    names, credences = with_unmarked(marked, text, spans, parser, language)
    resolve_names(names, credences, text, parser, language)
    towns = {}
    for name, sure in zip(names, credences, strict=True):
        if _is_stray(name):  # so a place of its own is likelier, if it has one
            pairs = zip(name.options.candidates, name.chances, strict=True)
            name.chances = [chance * (each.kind != LOCALITY or _TINY) for each, chance in pairs]
        place, chance = name.best()
        if sure >= _LIKELY_A_PLACE and not _is_stray(name):
            towns[name.key] = place, sure * chance
    found = []
    for name in marked:
        spot = name.spots[0]
        nearby = None
        if _is_stray(name) or _may_be_namesake(name):
            others = [town for key, town in towns.items() if key != name.key]
            nearby = _beside(words, spot.first, others, parser, _doubt_of(name))
        if nearby:
            found.append(nearby)
        elif not _is_stray(name):
            found += _mentions(words, name, 1.0, parser)
    for index, is_site in unknown:
        doubt = _SITE_DOUBT if is_site else _NAME_DOUBT
        found += filter(None, [_beside(words, index, list(towns.values()), parser, doubt)])
    return sorted(found, key=lambda mention: mention.start)


def with_unmarked(
    marked: list[Toponym],
    text: Text,
    spans: list[tuple[int, int]],
    parser: Geoparser,
    language: Language | None,
) -> tuple[list[Toponym], list[float]]:
    """Return the marked names and then the others, with the chance that each is a known place."""
    unmarked = [n for n in parser.all_names(text, language) if not overlaps(n.span(text), spans)]
    return marked + unmarked, [*map(_how_telling, marked), *map(credence, unmarked)]


def _how_telling(name: Toponym) -> float:
    """Return the chance that a marked name means one of its candidates."""
    is_unclear = name.spots[0].use == SITE_NAME and name.options.strength < _PLAINLY_A_TOWN
    return _PERHAPS_A_TOWN if is_unclear else 1.0


def _is_stray(name: Toponym) -> bool:
    """Whether a name means only a locality that nothing else in the document bears out."""
    return name.best()[0].kind == LOCALITY and name.support < _BORNE_OUT


def _may_be_namesake(name: Toponym) -> bool:
    record = name.best()[0].record
    obscure = _OBSCURE_IN_A_SITE if name.spots[0].use == SITE_NAME else _OBSCURE
    is_alone = len(name.spots) == 1 and name.support < _BORNE_OUT
    return is_alone and record.level > STATE and people_of(record) < obscure


def _doubt_of(name: Toponym) -> float:
    if name.spots[0].use == SITE_NAME:
        return _SITE_DOUBT
    return _NAME_DOUBT if _is_stray(name) else 2 * _NAME_DOUBT


def _beside(
    words: Text,
    index: int,
    places: Sequence[tuple[Candidate, float]],
    parser: Geoparser,
    doubt: float,
) -> Mention | None:
    """Put a name at the town that most of the others lie around, if they agree."""
    towns = [each for each in places if each[0].record.level > STATE][:_MOST_TOWNS]
    if not towns:
        return None

    def around(town: Candidate) -> float:
        point = town.record.point
        return sum(sure for each, sure in towns if kilometres(point, each.record.point) < NEAR_KM)

    centre = max(towns, key=lambda town: (around(town[0]), town[1]))[0]
    holders = (centre.record.state, centre.record.country)
    # Each other town, and each state or country elsewhere, may be where the name is.
    rivals = sum(
        sure if each.record.level > STATE else sure * _DIVISION_DOUBT
        for each, sure in places
        if each.row not in holders
    )
    confidence = round(around(centre) / (doubt + rivals), 3)
    if confidence < _LIKELY_A_PLACE:
        return None
    written, start = words.written[index], words.offset(index)
    location = parser.location(centre).found_by("text", confidence)
    is_hashtag = written.startswith("#")
    return Mention(start, start + len(written), written, location, confidence, is_hashtag, True)


#: What is left of a mention's weight at each step up the hierarchy.
_DECAY = 0.7


class Scope(NamedTuple):
    location: Location
    score: float


def _lineage(location: Location) -> list[Location]:
    """Return a place and the divisions around it."""
    lineage = []
    while location.level in LEVELS:
        lineage.append(location)
        location = location.parent()
    return lineage


def scopes(mentions: Iterable[Mention]) -> list[Scope]:
    """Return each place that is named or holds a named one, with its score, best first.

    This is the focus scoring of Web-a-Where (Amitay et al. 2004).
    """
    scores = _scores((mention, _lineage(mention.location)) for mention in mentions)
    return sorted(map(Scope._make, scores.items()), key=lambda scope: -scope.score)


def _scores(lineages: Iterable[tuple[Mention, list[Location]]]) -> dict[Location, float]:
    scores: dict[Location, float] = {}
    for mention, lineage in lineages:
        for steps, place in enumerate(lineage):
            scores[place] = scores.get(place, 0.0) + mention.confidence**2 * _DECAY**steps
    return scores


def scope(mentions: Sequence[Mention]) -> Location | None:
    """Return the best scope. Its confidence is the share of the mentions that agree with it."""
    lineages = [(mention, _lineage(mention.location)) for mention in mentions]
    scores = _scores(lineages)
    if not scores:
        return None
    best = max(scores.items(), key=itemgetter(1))[0]
    around = next(own[own.index(best) :] for _, own in lineages if best in own)
    agreeing = [m.confidence for m, own in lineages if best in own or m.location in around]
    share = sum(agreeing) / (sum(m.confidence for m in mentions) or 1)
    return best.found_by("text", round(max(agreeing) * share, 3))
