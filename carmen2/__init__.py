"""Tell where a tweet came from."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from carmen2 import location, resolver
from carmen2.errors import CarmenError
from carmen2.location import Location
from carmen2.lookup import explain, geocode, reverse
from carmen2.resolver import get_resolver
from carmen2.version import __version__

if TYPE_CHECKING:
    pass

# These bring in heavy libraries, so each is imported when it is first used.
_MODULE_OF: dict[str, str] = {}

__all__ = [
    "CarmenError",
    "Location",
    "__version__",
    "explain",
    "geocode",
    "get_resolver",
    "location",
    "resolver",
    "reverse",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'carmen2' has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULE_OF[name]), name)
