"""``python -m carmen2.cli`` is ``carmen2 resolve``, as ``python -m carmen.cli`` was."""

import sys

from carmen2.cli import main

if __name__ == "__main__":
    sys.exit(main(["resolve", *sys.argv[1:]]))
