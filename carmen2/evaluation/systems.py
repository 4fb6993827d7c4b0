"""The resolvers to compare: each database with each order."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Final, NamedTuple

from carmen2.errors import OptionError
from carmen2.files import PathLike
from carmen2.resolver import Options, Resolver, get_resolver

SHIPPED: Final = "shipped"
#: The paper's databases, which Carmen's own package holds.
CARMEN_FILES: Final = {
    "carmen:original": "locations.json",
    "carmen:geonames-only": "geonames_locations_only.json",
    "carmen:combined": "geonames_locations_combined.json",
}


class System(NamedTuple):
    """One side of a comparison."""

    database: str
    resolver: Resolver

    @property
    def order(self) -> str:
        return ",".join(self.resolver.order)


def systems_of(
    locations: Sequence[PathLike | None],
    orders: Sequence[str | Iterable[str]],
    options: Options | None,
    min_confidence: float,
) -> list[System]:
    """Return a system for each database and order. None stands for the shipped database."""
    names = list(dict.fromkeys(SHIPPED if each is None else os.fspath(each) for each in locations))
    # A wrong order is refused before any database takes seconds to load.
    distinct = dict.fromkeys(get_resolver(order, options).order for order in orders)
    file_names = [Path(name).name for name in names]
    systems = []
    for name, file_name in zip(names, file_names, strict=True):
        for order in distinct:
            resolver = get_resolver(order, options, min_confidence=min_confidence)
            resolver.load_locations(database_path(name))
            systems.append(
                System(file_name if file_names.count(file_name) == 1 else name, resolver)
            )
    return systems


def database_path(name: str) -> Path | None:
    """Return the file that a path, `SHIPPED` or a key of `CARMEN_FILES` stands for."""
    if name == SHIPPED:
        return None
    if name not in CARMEN_FILES:
        return Path(name)
    carmen = find_spec("carmen")
    if carmen is None or carmen.origin is None:
        raise OptionError(
            f"{name} is a file of Carmen's: pip install carmen==2.0.0, or give a path"
        )
    return Path(carmen.origin).with_name("data") / CARMEN_FILES[name]


def labels_of(systems: Sequence[System]) -> list[str]:
    """Name each system by what sets it apart from the others."""
    if len({system.order for system in systems}) == 1:
        return [system.database for system in systems]
    if len({system.database for system in systems}) == 1:
        return [system.order for system in systems]
    return [f"{system.database} ({system.order})" for system in systems]
