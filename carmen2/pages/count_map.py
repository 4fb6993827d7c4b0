"""Counts by region as a page or a figure. It is given only what may be published."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Final, Literal, NamedTuple

from carmen2.errors import OptionError
from carmen2.location import Location
from carmen2.pages.drawing import (
    BORDERS_CREDIT,
    FIGURE_FORMATS,
    MUTED,
    PLACES_CREDIT,
    Dot,
    Drawing,
    FigureFormat,
    Label,
    Legend,
    Mark,
    Shape,
    Style,
    Swatch,
    check_drawable,
    round_number,
)
from carmen2.workers import collector_paused

if TYPE_CHECKING:
    from carmen2.pages.maps import Layout

MapFormat = Literal["html", FigureFormat]
MAP_FORMATS: Final[tuple[MapFormat, ...]] = ("html", *FIGURE_FORMATS)
Measure = Literal["count", "rate"]

_MEASURES: Final[dict[Measure, str]] = {"count": "Count", "rate": "Per 100,000 residents"}
_RESIDENTS: Final = 100_000
# From light to dark, so that the order holds in grey and for colour-blind readers.
_SHADES: Final = ("#f4f1b5", "#c3e3a8", "#82c9ad", "#3fa7b8", "#2878ad", "#24468f", "#141c52")
# Dots need stronger colours, and let those below them show through.
_DOT_SHADES: Final = tuple(
    f"#{each}d9" for each in ("f5a93f", "f0852f", "e35f2b", "cb3a33", "a31c41", "730f48", "400a3b")
)
_ZERO, _UNKNOWN_AREA, _UNKNOWN_DOT = "#ffffff", "#d8dce2", "#8d98a5d9"
_REGION_EDGE: Final = "#8d98a5"
_SMALLEST_DOT, _STAND_IN, _LARGEST_DOT = 1.9, 2.6, 11
_DOT_EDGE: Final = 0.4
_MANY_REGIONS: Final = 500
#: How many maps fit in one, two and three columns, and in four.
_PANELS_BY_COLUMNS: Final = (1, 6, 15)
_MOST_PANELS: Final = 24
_MOST_NAMES: Final = 12
_NAME_SIZE: Final = 12.5


class MapRow(NamedTuple):
    """A region, or a remainder that is summed by its `kind` beside the map."""

    label: str
    kind: str
    is_region: bool
    code: str = ""
    population: float | None = None
    #: The region, or the divisions that it is made of, whose outlines are looked up.
    places: Sequence[Location] = ()
    #: A Shapely polygon or multipolygon in degrees, in place of those outlines.
    shape: Any = None
    #: The latitude and longitude of its dot if it has no outline. By default, the first place's.
    point: tuple[float, float] | None = None


class MapGroup(NamedTuple):
    """One map's worth of counts."""

    name: str
    #: None if it is hidden.
    total: int | None
    #: By the number of the row. One that is missing is zero, or hidden under a `min_count`.
    counts: Mapping[int, int]


class CountMap(NamedTuple):
    """What a map of counts shows."""

    title: str
    unit: str
    rows: Sequence[MapRow]
    groups: Sequence[MapGroup]
    #: What the groups are, such as "month".
    by: str | None = None
    min_count: int = 0
    #: The code of a country to close in on.
    country: str | None = None
    #: A further source, as a sentence.
    credit: str = ""

    def render(self, format: MapFormat, measure: Measure = "count") -> bytes:
        """Return a file. `measure` is what a figure shades, and what a page opens on."""
        if format not in MAP_FORMATS or measure not in _MEASURES:
            raise OptionError(
                f"cannot draw {measure!r} as {format!r}; choose from {', '.join(_MEASURES)} "
                f"and from {', '.join(MAP_FORMATS)}"
            )
        check_drawable(format)
        if format == "html":
            with collector_paused():
                return _Painter(self, 1).page(measure)
        columns = 1 + sum(len(self.groups) > most for most in _PANELS_BY_COLUMNS)
        return _Painter(self, columns).figure(format, measure)


class _Class(NamedTuple):
    """The values from `least` up to the next class, and how they look."""

    least: float
    meaning: str
    colour: str
    radius: float


class _Painter:
    """All groups share the classes and the canvas, so that their maps compare."""

    def __init__(self, counted: CountMap, columns: int) -> None:
        self._columns = columns
        self._map = counted
        self._rows = counted.rows
        self._groups = counted.groups or [MapGroup("", 0, {})]
        self._hides = counted.min_count > 1
        cells = [
            (number, count)
            for group in self._groups
            for number, count in group.counts.items()
            if count and self._rows[number].is_region
        ]
        self._layout = self._lay_out({number for number, _ in cells})
        rates = [rate for cell in cells if (rate := self._value("rate", *cell))]
        is_shaded = bool(self._layout.areas)
        shades = _SHADES if is_shaded else _DOT_SHADES
        self._dot_edge = MUTED if is_shaded else _ZERO
        self._unknown = _UNKNOWN_AREA if is_shaded else _UNKNOWN_DOT
        self._classes: dict[Measure, list[_Class]] = {
            "count": _classes([count for _, count in cells], max(counted.min_count, 1), shades),
            "rate": _classes(rates, 0, shades),
        }

    def page(self, measure: Measure) -> bytes:
        from carmen2.pages import markup

        counted, layout = self._map, self._layout
        # The script sizes and colours the dots, of which each group shows its own.
        dots = [
            Dot(*at, 0, Style(_ZERO, self._dot_edge, _DOT_EDGE), row=number)
            for number, at in layout.dots.items()
        ]
        marks = [*self._areas(self._groups[0], measure), *dots]
        data = {
            "unit": counted.unit,
            "hides": self._hides,
            "rows": [
                [row.label, row.code, self._kind(number), row.is_region, row.population]
                for number, row in enumerate(self._rows)
            ],
            "groups": [[group.total, dict(group.counts)] for group in self._groups],
            "classes": {
                name: [[each.least, each.colour, self._radius(each)] for each in classes]
                for name, classes in self._classes.items()
            },
            "colours": {"zero": _ZERO, "unknown": self._unknown},
        }
        names = [group.name for group in counted.groups]
        body = [
            markup.count_controls(_MEASURES, measure, (counted.by or "").capitalize(), names),
            markup.zoomable(layout.projection.drawing(counted.title, marks)),
            *(markup.legend(key, each) for each in _MEASURES for key in self._legends(each)),
            markup.paragraph(markup.HELP, "note screen"),
            *(markup.paragraph(note, "note") for note in self._hiding()),
            markup.side_by_side(markup.table("Highest", [], []), markup.table("Counted", [], [])),
            markup.folded("Every region with a count", markup.table("Every region", [], [])),
            markup.paragraph(self._credit(), "note"),
        ]
        return markup.page(counted.title, body, script="count_map.js", data=data)

    def figure(self, format: FigureFormat, measure: Measure) -> bytes:
        from carmen2.pages.figures import figure

        counted, groups = self._map, self._groups
        title, notes = counted.title, [*self._hiding()]
        if counted.by:
            title += f", by {counted.by}"
        else:
            notes.insert(0, self._accounting(groups[0]))
        if len(groups) > _MOST_PANELS:
            largest = sorted(groups, key=self._on_map, reverse=True)[:_MOST_PANELS]
            groups = sorted(largest, key=lambda group: group.name)
            notes.append(
                f"Of {len(self._groups):,} {counted.by}s, these are the {_MOST_PANELS} "
                f"with most {counted.unit} on the map."
            )
        panels = [self._panel(group, measure) for group in groups]
        notes.append(self._credit())
        return figure(format, title, panels, [*self._legends(measure)], notes, self._columns)

    def _lay_out(self, counted: set[int]) -> Layout:
        from carmen2.pages.maps import Region, lay_out

        regions = {
            number: Region(row.places, row.shape, row.point, number in counted)
            for number, row in enumerate(self._rows)
            if row.is_region
        }
        return lay_out(regions, self._map.country, self._columns)

    def _value(self, measure: Measure, number: int, count: int | None) -> float | None:
        """None is hidden, or a rate with no denominator."""
        if count is None:
            count = None if self._hides else 0
        if measure == "count" or count is None:
            return count
        population = self._rows[number].population
        return count * _RESIDENTS / population if population else None

    def _class_of(self, measure: Measure, value: float) -> _Class:
        classes = self._classes[measure]
        return classes[max(bisect_right(classes, value, key=lambda each: each.least) - 1, 0)]

    def _colour(self, measure: Measure, number: int, count: int | None) -> str:
        value = self._value(measure, number, count)
        if value is None:
            return self._unknown
        return self._class_of(measure, value).colour if value else _ZERO

    def _radius(self, count_class: _Class) -> float:
        """Among shaded regions a dot only stands in for one that is too small to see."""
        return _STAND_IN if self._layout.areas else count_class.radius

    def _areas(self, group: MapGroup, measure: Measure) -> list[Mark]:
        layout = self._layout
        edge = 0.3 if len(layout.areas) > _MANY_REGIONS else 0.55
        areas = [
            Shape(
                rings,
                Style(self._colour(measure, n, group.counts.get(n)), _REGION_EDGE, edge),
                row=n,
            )
            for n, rings in layout.areas.items()
        ]
        return [*layout.below, *sorted(areas, key=lambda area: area.style), *layout.above]

    def _panel(self, group: MapGroup, measure: Measure) -> Drawing:
        points = self._layout.dots
        # Large dots lie on top, since a crowd of small ones would bury them.
        cells = sorted((count, n) for n, count in group.counts.items() if count and n in points)
        dots = [
            Dot(
                *points[number],
                self._radius(self._class_of("count", count)),
                Style(self._colour(measure, number, count), self._dot_edge, _DOT_EDGE),
                tip=self._rows[number].label,
            )
            for count, number in cells
        ]
        projection, is_small = self._layout.projection, self._columns > 1
        names = [] if is_small or self._layout.areas else _names(dots, projection.width)
        title = f"{group.name} ({self._on_map(group):,} shown)" if self._map.by else ""
        marks = [*self._areas(group, measure), *dots, *names]
        return projection.drawing(title, marks, is_small=is_small)

    def _legends(self, measure: Measure) -> Iterator[Legend]:
        unit, is_shaded = self._map.unit.capitalize(), bool(self._layout.areas)
        counts = self._classes["count"]
        if not is_shaded:
            sizes = [
                Swatch(each.meaning, each.colour if measure == "count" else _ZERO, each.radius)
                for each in counts
            ]
            yield Legend(unit, sizes or [Swatch("none to show", _ZERO, _SMALLEST_DOT)])
        if is_shaded or measure == "rate":
            swatches = [Swatch("0", _ZERO)] if is_shaded and not self._hides else []
            swatches += [Swatch(each.meaning, each.colour) for each in self._classes[measure]]
            reasons = ["hidden"] if is_shaded and self._hides else []
            drawn = (self._rows[number] for number in (*self._layout.areas, *self._layout.dots))
            if measure == "rate" and not all(row.population for row in drawn):
                reasons.append("no population")
            swatches += [Swatch(" or ".join(reasons), self._unknown)] if reasons else []
            if is_shaded and self._rows[0].kind == "metro":
                swatches.append(Swatch("no metro", self._layout.below[0].style.fill))
            yield Legend(unit if measure == "count" else f"{unit} per 100,000 residents", swatches)

    def _kind(self, number: int) -> str:
        """Say under what a row is summed."""
        row, layout = self._rows[number], self._layout
        if not row.is_region:
            return row.kind
        is_drawn = number in layout.areas or number in layout.dots
        return "on the map" if is_drawn else f"in a {row.kind} that is not drawn"

    def _on_map(self, group: MapGroup) -> int:
        layout = self._layout
        return sum(c for n, c in group.counts.items() if n in layout.areas or n in layout.dots)

    def _accounting(self, group: MapGroup) -> str:
        sums: Counter[str] = Counter()
        for number, count in group.counts.items():
            sums[self._kind(number)] += count
        shown = sums.pop("on the map", 0)
        of = "" if group.total is None else f" of {group.total:,}"
        others = "; ".join(f"{count:,} {kind}" for kind, count in (+sums).most_common())
        rest = f" Not shown: {others}." if others else ""
        return f"The map shows {shown:,}{of} {self._map.unit}.{rest}"

    def _hiding(self) -> Iterator[str]:
        if self._hides:
            how = "" if self._layout.areas else " and have no dot"
            yield (
                f"Counts below {self._map.min_count:,}, zero included, are hidden{how}. "
                "So is a larger one where a total would otherwise give a small one away."
            )

    def _credit(self) -> str:
        borders = BORDERS_CREDIT if self._layout.below else ""
        sources = self._layout.projection.note, self._map.credit, PLACES_CREDIT, borders
        return " ".join([*filter(None, sources), "Made with carmen2."])


def _classes(values: list[float] | list[int], first: int, shades: Sequence[str]) -> list[_Class]:
    """Return classes with round bounds, spaced evenly on a log scale. Rates start at 0."""
    if not values:
        return []
    ordered = sorted(values)
    # A few tiny regions have extreme rates, and must not take the whole scale.
    trimmed = 0 if first else len(ordered) // 50
    low, high = ordered[trimmed], ordered[-1 - trimmed]
    steps = {round_number(low * (high / low) ** (n / len(shades))) for n in range(1, len(shades))}
    bounds = [first, *sorted(bound for bound in steps if ordered[0] < bound <= high)]
    classes = []
    for number, (least, beyond) in enumerate(zip_longest(bounds, bounds[1:])):
        position = number / (len(bounds) - 1) if len(bounds) > 1 else 0.5
        radius = round(_SMALLEST_DOT * (_LARGEST_DOT / _SMALLEST_DOT) ** position, 1)
        colour = shades[round(position * (len(shades) - 1))]
        classes.append(_Class(least, _span(least, beyond, bool(first)), colour, radius))
    if len(classes) == 1:  # "1 or more" would say nothing of a city with 624
        ends = (each if first else float(f"{each:.3g}") for each in (ordered[0], ordered[-1]))
        return [classes[0]._replace(meaning="–".join(dict.fromkeys(map(_written, ends))))]
    return classes


def _written(number: float) -> str:
    return f"{number:,.12f}".rstrip("0").removesuffix(".")


def _span(least: float, beyond: float | None, is_whole: bool) -> str:
    if beyond is None:
        return f"{_written(least)} or more" if least else "above 0"
    if not least:
        return f"under {_written(beyond)}"
    last = beyond - is_whole
    return _written(least) if last == least else f"{_written(least)}–{_written(last)}"


def _names(dots: Sequence[Dot], width: float) -> list[Label]:
    """Name the largest dots, each on the side where it hides none of the others or their names."""
    largest = dots[::-1][:_MOST_NAMES]
    taken = [(d.x - d.radius, d.y - d.radius, d.x + d.radius, d.y + d.radius) for d in largest]
    labels = []
    for dot in largest:
        name = dot.tip.partition(",")[0]
        across, up, gap = 0.3 * _NAME_SIZE * len(name), 0.6 * _NAME_SIZE, dot.radius + 2
        for dx, dy in (gap + across, 0), (-gap - across, 0), (0, -gap - up), (0, gap + up):
            x, y = dot.x + dx, dot.y + dy
            left, top, right, bottom = box = x - across, y - up, x + across, y + up
            is_clear = all(
                east <= left or right <= west or south <= top or bottom <= north
                for west, north, east, south in taken
            )
            if is_clear and left >= 0 and right <= width:
                taken.append(box)
                anchor: Any = "start" if dx > 0 else "end" if dx else "middle"
                x = left if dx > 0 else right if dx else x
                labels.append(Label(x, y, name, anchor, _NAME_SIZE, has_halo=True))
                break
    return labels
