"""Our own trained model."""

from carmen2.errors import import_extra

import_extra("scipy", "train")

from carmen2.text.ours.model import load  # noqa: E402
from carmen2.text.ours.training import Settings, train  # noqa: E402

__all__ = ["Settings", "load", "train"]
