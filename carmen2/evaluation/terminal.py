"""An evaluation as tables of plain text."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence

from carmen2.evaluation import wording
from carmen2.evaluation.groups import ALL
from carmen2.evaluation.metrics import HEADINGS
from carmen2.evaluation.report import Evaluation

_WIDTH = 100


def render(evaluation: Evaluation) -> str:
    """Return the totals with their intervals and counts, and then a line for each group."""
    blocks = [
        textwrap.fill(evaluation.summary(), _WIDTH),
        *_totals(evaluation),
        *(_groups(evaluation, by) for by in evaluation.groupings if by != ALL),
        textwrap.fill(wording.KEY, _WIDTH),
    ]
    return "\n\n".join(blocks)


def _totals(evaluation: Evaluation) -> Iterator[str]:
    for label, results in zip(evaluation.labels, evaluation.results, strict=True):
        rows = [
            (HEADINGS[key], wording.figure(each), wording.interval(each), wording.counts(each))
            for key, each in results.total.estimates().items()
        ]
        yield _table([(label, "", "95% interval", evaluation.unit), *rows], labels=1)


def _groups(evaluation: Evaluation, by: str) -> str:
    is_comparison = len(evaluation.systems) > 1
    rows = [[wording.TITLES[by], *[""] * is_comparison, "n", *HEADINGS.values()]]
    for group, number, metrics in evaluation.entries(by):
        system = [evaluation.labels[number]] * is_comparison
        figures = map(wording.figure, metrics.estimates().values())
        rows.append([group, *system, f"{metrics.n:,}", *figures])
    return _table(rows, labels=1 + is_comparison)


def _table(rows: Sequence[Sequence[str]], labels: int) -> str:
    # A group's name comes from the data, and must not steer the terminal.
    shown = [[cell if cell.isprintable() else ascii(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if column < labels else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in shown
    )
