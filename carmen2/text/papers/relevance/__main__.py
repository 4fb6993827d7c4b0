"""Print the 10-fold table of locational relevance for a labelled CSV or TSV file."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from carmen2.errors import CarmenError
from carmen2.text.papers.relevance import cross_validate, read_labelled

_HEADER = (
    "Experiment | Precision, local | Precision, global | Recall, local | Recall, global | "
    "F1, local | F1, global | Error | Accuracy"
)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m carmen2.text.papers.relevance", None, __doc__)
    parser.add_argument("file", help="with the columns label (local or global), and text or url")
    parser.add_argument("--seed", type=int, default=0, help="for the split into folds")
    args = parser.parse_args(arguments)
    try:
        rows = cross_validate(*read_labelled(args.file), seed=args.seed % 2**32)
    except CarmenError as error:
        parser.exit(1, f"error: {error}\n")
    print(f"| {_HEADER} |\n{'|---' * len(rows[0])}|")
    for name, *figures in rows:
        print(f"| {name} | {' | '.join(f'{figure:.2f}' for figure in figures)} |")


if __name__ == "__main__":
    main()
