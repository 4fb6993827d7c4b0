"""Informal regions, such as New England, that span several states."""

from __future__ import annotations

from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.location import Handmade, assemble
from carmen2.matching import tables


def with_regions(gazetteer: Gazetteer) -> Gazetteer:
    """Return a copy of `gazetteer` with the curated regions of its countries added.

    A region answers at state level under its own name. It has no state code or state id, since
    it joins to no table of states.
    """
    extended = gazetteer.copy()
    countries = gazetteer.database.countries
    for code, name, region_id, latitude, longitude, names in tables.rows("regions/*.tsv"):
        if code not in countries:
            continue
        country = gazetteer.location(countries[code])
        facts = country.facts._replace(
            id=int(region_id or -1),
            parent_id=country.id,
            state=name,
            latitude=float(latitude),
            longitude=float(longitude),
            population=0,
        )
        extended.add(assemble(facts, Handmade((name, *names.split("|")), country)))
    return extended
