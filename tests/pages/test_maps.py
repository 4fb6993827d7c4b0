import re

import numpy as np
import pytest
import shapely

import carmen2
from carmen2.gazetteer import outlines
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.pages import markup
from carmen2.pages.drawing import Drawing, Shape, Style
from carmen2.pages.maps import Region, countries, lay_out, world


def signed_area(rings):
    return sum((x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2 for x, y in (ring.T for ring in rings))


def laid_out(places=(), shapes=(), country=None):
    regions = [Region([place], None, None, True) for place in places]
    regions += [Region((), shape, None, True) for shape in shapes]
    return lay_out(dict(enumerate(regions)), country)


def test_every_country_is_drawn_at_its_true_share_of_the_land():
    drawn = {place: rings for place, rings in countries().items() if place.countrycode != "AQ"}
    scales = []
    for rings, shape in zip(drawn.values(), outlines.shapes(drawn), strict=True):
        assert bool(rings) == (shape is not None)
        if rings and shape.area > 5:
            # Longitude against the sine of latitude keeps areas too.
            flat = shapely.transform(shape, lambda p: np.c_[p[:, 0], np.sin(np.radians(p[:, 1]))])
            scales.append(signed_area(rings) / flat.area)
    assert len(scales) > 100 and scales == pytest.approx(
        [np.median(scales)] * len(scales), rel=0.05
    )


def test_every_us_county_is_drawn_but_for_remote_islands():
    counties = Gazetteer.open().counties("US")
    layout = laid_out(counties, country="US")
    missing = {each.state_fips for n, each in enumerate(counties) if n not in layout.areas}
    assert missing <= {"60", "69", "74"} and len(counties) - len(layout.areas) < 6


def test_a_country_across_the_antimeridian_fills_its_map():
    layout = laid_out([carmen2.geocode("Suva, Fiji")])
    (land,) = layout.below
    widths = [np.ptp(ring[:, 0]) for ring in land.lines]
    assert 100 < max(widths) < layout.projection.width and list(layout.dots) == [0]


def test_an_outlying_island_does_not_shrink_its_country():
    projection = laid_out([carmen2.geocode("Santiago, Chile")]).projection
    assert projection.height > 2.5 * projection.width


def test_a_hole_runs_against_its_shell():
    ring = shapely.box(10, 50, 12, 52) - shapely.box(10.5, 50.5, 11.5, 51.5)
    shell, hole = laid_out(shapes=[ring]).areas[0]
    assert signed_area([hole]) / signed_area([shell]) == pytest.approx(-0.25, abs=0.01)


@pytest.mark.parametrize("side", [0.0005, 0.1, 30])
def test_polygons_of_any_size_fill_the_canvas(side):
    layout = laid_out(shapes=[shapely.box(5, 5, 5 + side, 5 + side)])
    assert np.ptp(layout.areas[0][0][:, 1]) > 300 and not layout.dots


def test_polygons_around_the_globe_get_the_world():
    layout = laid_out(shapes=[shapely.box(-170, -50, -30, 70), shapely.box(60, -40, 180, 70)])
    assert layout.projection is world() and list(layout.areas) == [0, 1]


def test_a_region_of_counties_is_one_outline():
    parts = [carmen2.geocode(f"{name} County, Texas") for name in ("Dallas", "Tarrant")]
    assert len(lay_out({0: Region(parts, None, None, True)}, "US").areas[0]) == 1


def test_a_town_without_a_count_leaves_no_trace_on_the_map():
    lyon, lima = (Region([carmen2.geocode(n)], None, None, n == "Lyon") for n in ("Lyon", "Lima"))
    assert lay_out({0: lyon, 1: lima}, None).dots == lay_out({0: lyon}, None).dots


def test_the_map_closes_in_on_one_state_and_cuts_the_land_at_its_edge():
    utah = [each for each in Gazetteer.open().counties("US") if each.state_fips == "49"]
    layout = laid_out(utah, country="US")
    points = np.concatenate(layout.below[0].lines)
    assert layout.projection.metres_per_unit < 1000 and layout.projection.shows(points).all()
    canvas = layout.projection.width * layout.projection.height
    assert abs(signed_area(layout.below[0].lines)) == pytest.approx(canvas, rel=0.01)


def test_land_on_the_far_side_of_the_globe_does_not_flood_a_close_up():
    names = "Madrid Lisbon Coimbra Sevilla Bilbao Zaragoza Malaga Vigo Barcelona Oviedo"
    layout = laid_out([carmen2.geocode(name) for name in names.split()])
    land, projection = layout.below[0].lines, layout.projection
    areas = [abs(signed_area([ring])) / (projection.width * projection.height) for ring in land]
    assert projection is not world() and 0.5 < sum(areas) < 0.95


def test_polygons_all_over_the_us_get_its_insets():
    boxes = [shapely.box(x, y, x + 1, y + 1) for x, y in ((-100, 40), (-150, 64), (-156, 19))]
    assert laid_out(shapes=boxes).projection.name.startswith("Albers")


def test_paths_are_steps_in_tenths_and_a_lone_point_draws_nothing():
    lines = [[(1, 2), (0.5, 2.26), (3, 1)], [(7, 7)], np.array([(-1.0, -2), (0, 0)])]
    shapes = [Shape(lines, Style()), Shape([], Style()), Shape(lines[:1], Style())]
    drawn = markup.zoomable(Drawing("", 10, 10, shapes))
    first = "M10 20l-5 3 25-13"
    assert re.findall(' d="(.*?)"', drawn) == [f"{first}M-10-20l10 20", "", first]
    assert "<path" not in markup.zoomable(Drawing("", 10, 10, []))
