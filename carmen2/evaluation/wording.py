"""How figures and groups are put in words, in the terminal and on the page."""

from __future__ import annotations

from typing import Final

from carmen2.evaluation.estimates import Estimate

TITLES: Final = {
    "all": "All",
    "english": "English or not",
    "us": "US or not",
    "evidence": "By evidence",
    "resolver": "By resolver",
    "language": "By language",
    "country": "By country",
    "year": "By year",
}
KEY: Final = (
    "Country, Admin and City are match ratios among answers at that level. Distances and "
    "Acc@10/100/1000 (miles) are among answers; Acc@161 km counts no answer as a miss."
)


def figure(estimate: Estimate) -> str:
    """Return "61.2%" for a share, "1,204.5" for a distance and "-" for neither."""
    if estimate.value is None:
        return "-"
    return _number(estimate.value, estimate) + ("" if estimate.hits is None else "%")


def interval(estimate: Estimate) -> str:
    if estimate.low is None or estimate.high is None:
        return ""
    return f"{_number(estimate.low, estimate)}-{_number(estimate.high, estimate)}"


def counts(estimate: Estimate) -> str:
    return f"{estimate.n:,}" if estimate.hits is None else f"{estimate.hits:,} of {estimate.n:,}"


def in_full(estimate: Estimate) -> str:
    """Return "61.2% (612 of 1,000)"."""
    return f"{figure(estimate)} ({counts(estimate)})"


def _number(value: float, estimate: Estimate) -> str:
    if estimate.hits is not None:
        return f"{100 * value:.1f}"
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"
