"""The figures for one group of posts."""

from __future__ import annotations

from collections import Counter
from typing import Final

import numpy as np

from carmen2.evaluation.distances import Distances
from carmen2.evaluation.estimates import Estimate, share
from carmen2.evaluation.verdicts import MATCH_LEVELS, RIGHT, UNJUDGED, Verdicts
from carmen2.gazetteer.sphere import KM_PER_MILE
from carmen2.text.protocol import NEAR_KM

#: Each figure's key in JSON and CSV, and its heading in a table.
HEADINGS: Final = {
    "coverage": "Coverage",
    "mr_country": "Country",
    "mr_admin": "Admin",
    "mr_city": "City",
    "mean_miles": "Mean mi",
    "median_miles": "Median mi",
    "acc_10": "Acc@10",
    "acc_100": "Acc@100",
    "acc_1000": "Acc@1000",
    "acc_161_km": "Acc@161 km",
}
NEAR_MILES: Final = NEAR_KM / KM_PER_MILE

_RADII = (10, 100, 1000)


class Metrics:
    """Sums verdicts, in memory that does not grow with their number."""

    def __init__(self) -> None:
        self.n = 0
        self.distances = Distances()
        self._hits: Counter[str] = Counter()
        self._trials: Counter[str] = Counter()

    def add(self, verdicts: Verdicts) -> None:
        self.n += len(verdicts)
        miles = verdicts["miles"][~np.isnan(verdicts["miles"])]
        self.distances.add(miles)
        self._count("coverage", verdicts["answered"], len(verdicts))
        for level in MATCH_LEVELS:
            judged = np.count_nonzero(verdicts[level] != UNJUDGED)
            self._count(f"mr_{level}", verdicts[level] == RIGHT, judged)
        for radius in _RADII:
            self._count(f"acc_{radius}", miles <= radius, len(miles))
        # As in papers on text models, a post without an answer counts against this one.
        self._count("acc_161_km", miles <= NEAR_MILES, np.count_nonzero(verdicts["has_true_point"]))

    def estimates(self) -> dict[str, Estimate]:
        """Return each figure of `HEADINGS`."""
        miles = {"mean_miles": self.distances.mean(), "median_miles": self.distances.median()}
        return {
            key: miles.get(key) or share(self._hits[key], self._trials[key]) for key in HEADINGS
        }

    def _count(self, key: str, hits: np.typing.ArrayLike, trials: int | np.intp) -> None:
        self._hits[key] += int(np.count_nonzero(hits))
        self._trials[key] += int(trials)
