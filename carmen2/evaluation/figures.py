"""The charts of the page: years, distances, languages and countries."""

from __future__ import annotations

from math import ceil, log10

from carmen2.evaluation import wording
from carmen2.evaluation.charts import Line, Mark, bar_chart, line_chart
from carmen2.evaluation.groups import OTHER, UNKNOWN
from carmen2.evaluation.metrics import HEADINGS, Metrics
from carmen2.evaluation.report import Evaluation
from carmen2.gazetteer.gazetteer import Gazetteer

_MOST_BARS = 12
_MOST_TICKS = 10
_FEWEST_JOINED = 10
_LONGEST_LABEL = 16
# The distance axis runs from 1 mile to the antipode.
_DECADES = log10(12_500)


def coverage_by_year(evaluation: Evaluation) -> str:
    years = [int(year) for year in evaluation.group_names("year") if year not in (UNKNOWN, OTHER)]
    if not years:
        return '<p class="note">These tweets have no dates.</p>'
    first, span = years[0], years[-1] - years[0] + 1

    # A year of a few tweets gets its mark, but does not bend the line.
    groups = evaluation.results[0].groups["year"]
    joined = {year for year in years if groups[f"{year:04}"].n >= _FEWEST_JOINED} or set(years)

    def across(year: int) -> float:
        return (year - first + 0.5) / span

    lines = []
    for label, results in zip(evaluation.labels, evaluation.results, strict=True):
        marks = [
            (across(year), _mark(results.groups["year"][f"{year:04}"], "coverage", label, year))
            for year in years
        ]
        points = [
            (x, mark.share) for (x, mark), year in zip(marks, years, strict=True) if year in joined
        ]
        lines.append(Line(points, marks))
    ticks = range(first, first + span, ceil(span / _MOST_TICKS))
    return line_chart("Coverage by year", [(across(year), str(year)) for year in ticks], lines)


def distance_curve(evaluation: Evaluation) -> str:
    def across(miles: float) -> float:
        return log10(max(miles, 1)) / _DECADES

    lines = []
    for label, results in zip(evaluation.labels, evaluation.results, strict=True):
        total, steps, below = results.total, [(0.0, 0.0)], 0.0
        for miles, share in total.distances.curve():
            steps += [(across(miles), below), (across(miles), share)]
            below = share
        marks = [(across(m), _mark(total, f"acc_{m}", label, "all")) for m in (10, 100, 1000)]
        lines.append(Line([*steps, (1, 1)], marks) if len(total.distances) else Line([], []))
    ticks = [(across(10**power), f"{10**power:,} mi") for power in range(5)]
    return line_chart("Share of answers within a distance of the truth", ticks, lines)


def bars(evaluation: Evaluation, by: str, key: str) -> str:
    """Draw one figure for the largest groups of a grouping."""
    groups = []
    for group in evaluation.group_names(by)[:_MOST_BARS]:
        name = country_name(group) if by == "country" else group
        each = [results.groups[by][group] for results in evaluation.results]
        marks = [
            _mark(m, key, label, name) for m, label in zip(each, evaluation.labels, strict=True)
        ]
        short = name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"
        groups.append((f"{short} ({each[0].n:,})", marks))
    return bar_chart(f"{HEADINGS[key]} by {by}", groups)


def country_name(code: str) -> str:
    shipped = Gazetteer.open()
    row = shipped.database.countries.get(code)
    return code if row is None else shipped.location(row).country or code


def _mark(metrics: Metrics, key: str, system: str, group: object) -> Mark:
    estimate = metrics.estimates()[key]
    tip = f"{system}, {group}: {HEADINGS[key]} {wording.in_full(estimate)}"
    return Mark(estimate.value or 0, estimate.low or 0, estimate.high or 0, tip)
