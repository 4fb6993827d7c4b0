"""Hides small counts so that no subtraction from a total brings one back."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

#: A group, such as a month, and the number of a row.
Cell = tuple[str, int]


class _Family(NamedTuple):
    """Cells whose sum is published, or may be by another run on the same data."""

    size: int
    nonzero: list[Cell]


def shown_cells(
    counts: Mapping[Cell, int], parents: Sequence[Hashable | None], min_count: int
) -> dict[Cell, int]:
    """Return the cells that may be published. `parents` has the division of each row, if any.

    Zeros are hidden with the other small counts, and so give them cover. Where a total would
    still tell a hidden count, the smallest of the other cells in that total is hidden too.
    """
    shown = {cell: count for cell, count in counts.items() if count >= min_count}
    families = _families(counts, parents)
    is_settled = False
    while not is_settled:
        is_settled = True
        for size, nonzero in families:
            visible = [cell for cell in nonzero if cell in shown]
            hidden = [counts[cell] for cell in nonzero if cell not in shown]
            if visible and _is_exposed(hidden, size - len(visible), min_count):
                del shown[min(visible, key=lambda cell: (counts[cell], cell))]
                is_settled = False
    return shown


def _is_exposed(nonzero: Sequence[int], blanks: int, min_count: int) -> bool:
    """Whether the sum of some blanks fits one set of counts alone."""
    is_full = all(count == min_count - 1 for count in nonzero)
    return bool(nonzero) and len(nonzero) == blanks and (blanks == 1 or is_full)


def _families(counts: Mapping[Cell, int], parents: Sequence[Hashable | None]) -> list[_Family]:
    """Totals are known of each group, of each division in it, and of each row over the groups."""
    sizes = Counter(parents)
    groups = len({group for group, _ in counts})
    members: defaultdict[tuple[int, Hashable], list[Cell]] = defaultdict(list)
    for cell in sorted(counts):
        group, row = cell
        members[len(parents), ("group", group)].append(cell)
        members[groups, ("row", row)].append(cell)
        if parents[row] is not None:
            members[sizes[parents[row]], ("division", group, parents[row])].append(cell)
    return [_Family(size, cells) for (size, _), cells in members.items()]
