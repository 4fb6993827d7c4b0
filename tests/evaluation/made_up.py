"""Tweets whose right scores can be worked out by hand."""

import json

POINTS = {
    "Baltimore": (39.29, -76.61),
    "Annapolis": (38.98, -76.49),
    "Chicago": (41.88, -87.63),
    "Brooklyn": (40.65, -73.95),
    "San Juan": (18.43, -66.07),
    "Lyon": (45.76, 4.84),
    "München": (48.14, 11.58),
    "Jakarta": (-6.2, 106.83),
}
COUNTRIES = {"Lyon": "FR", "München": "DE", "Jakarta": "ID"}


def place(name, point, kind="city", country="US", reach=0.1):
    lat, lon = point
    ring = [[lon + x * reach, lat + y * reach] for x, y in ((-1, -1), (-1, 1), (1, 1), (1, -1))]
    return {
        "place_type": kind,
        "name": name,
        "full_name": name,
        "country_code": country,
        "bounding_box": {"type": "Polygon", "coordinates": [ring]},
    }


def fix(point):
    return {"type": "Point", "coordinates": [point[1], point[0]]}


def tweet(profile, town="Baltimore", *, user=None, year=2019, **fields):
    """A tweet with the Place of a town and a fix in its middle."""
    return {
        "created_at": f"Tue Feb 26 19:18:21 +0000 {year}",
        "text": "good morning",
        "lang": "en",
        "user": {"id_str": user, "location": profile},
        "coordinates": fix(POINTS[town]),
        "place": place(town, POINTS[town], country=COUNTRIES.get(town, "US")),
        **fields,
    }


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def by_group(rows, by):
    return {row["group"]: row for row in rows if row["by"] == by}


#: Right city; right state; right country; wrong country; only a country; no place; no profile.
MIXED = [
    tweet("Baltimore, MD"),
    tweet("Annapolis, MD", year=2015),
    tweet("Chicago, IL", year=2015),
    tweet("Baltimore, MD", "Lyon", lang="fr"),
    tweet("Deutschland", "München", lang="de"),
    tweet("xqzzy", "Jakarta", lang="in"),
    tweet(None, "Jakarta", lang="id"),
]
