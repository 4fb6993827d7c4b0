"""``python -m carmen2`` is the ``carmen2`` command."""

import sys

from carmen2.cli import main

if __name__ == "__main__":
    sys.exit(main())
