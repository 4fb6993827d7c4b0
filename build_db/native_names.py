"""Tags the names that are in a country's own script with its language."""

from __future__ import annotations

import re

from build_db.world import World
from carmen2.gazetteer.entry import Name

_HAN = "\u3005\u3400-\u9fff"
#: A language, the letters of its names, and where a name in those letters is in that language.
_SCRIPTS = (
    ("ar", "\u0621-\u0652", "AE BH DZ EG EH IQ JO KW LB LY MA MR OM PS QA SA SD SY TN YE"),
    ("fa", "\u0621-\u0654پچژکگی\u200c", "IR AF"),
    ("ur", "\u0621-\u06d3", "PK"),
    ("he", "\u05d0-\u05f4", "IL"),
    ("el", "\u0386-\u03ce", "GR CY"),
    ("ru", "А-яЁё", "RU BY KZ KG"),
    ("uk", "А-ЩЬЮЯа-щьюяІіЇїЄєҐґ", "UA"),
    ("bg", "А-я", "BG"),
    ("sr", "А-шЂђЈјЉљЊњЋћЏџ", "RS ME BA"),
    ("mk", "А-шЃѓЅѕЈјЉљЊњЌќЏџ", "MK"),
    ("mn", "А-яЁёӨөҮү", "MN"),
    ("hy", "\u0531-\u0587", "AM"),
    ("ka", "\u10d0-\u10fc", "GE"),
    ("hi", "\u0900-\u097f", "IN"),
    ("ne", "\u0900-\u097f", "NP"),
    ("bn", "\u0980-\u09ff", "BD IN"),
    ("pa", "\u0a00-\u0a7f", "IN"),
    ("gu", "\u0a80-\u0aff", "IN"),
    ("ta", "\u0b80-\u0bff", "IN LK"),
    ("te", "\u0c00-\u0c7f", "IN"),
    ("kn", "\u0c80-\u0cff", "IN"),
    ("ml", "\u0d00-\u0d7f", "IN"),
    ("si", "\u0d80-\u0dff", "LK"),
    ("th", "\u0e00-\u0e7f", "TH"),
    ("lo", "\u0e80-\u0eff", "LA"),
    ("my", "\u1000-\u109f", "MM"),
    ("am", "\u1200-\u137f", "ET"),
    ("km", "\u1780-\u17ff", "KH"),
    ("ko", "\uac00-\ud7af", "KR KP"),
    ("zh", _HAN, "CN TW HK MO"),
    ("ja", f"{_HAN}\u3040-\u30ff", "JP"),
)
NATIVE_LANGUAGES = {
    (country, language) for language, _, countries in _SCRIPTS for country in countries.split()
}
#: A reading in kana is often an ordinary word as well.
_ONLY_KANA = re.compile("[\u3040-\u30ff]+").fullmatch


def tag(world: World) -> None:
    places = [(city.id, city.country) for city in world.cities.values()]
    places += [(division.id, code[:2]) for code, division in world.divisions.items()]
    for language, letters, countries in _SCRIPTS:
        is_native = re.compile(f"[{letters}][{letters} '’-]*").fullmatch
        for place_id in (place_id for place_id, country in places if country in countries):
            names = world.names[place_id]
            names.update(
                [
                    Name(name.text, language)
                    for name in names
                    if not name.language and is_native(name.text) and not _ONLY_KANA(name.text)
                ]
            )
