"""A small made-up world in GeoNames' formats."""

import zipfile

from carmen2.gazetteer.opening import open_database

NETHERLANDS, NAMIBIA, FIJI, UNITED_STATES = 90_000_001, 90_000_002, 90_000_003, 90_000_004
POLDER, DUNE, HEATH, ILLINOIS = 91_000_001, 91_000_002, 91_000_003, 91_000_004
MILL_COUNTY, COOK_COUNTY = 92_000_001, 92_000_002
BIGTOWN, OLD_QUARTER, HAMLET, RUIN, DESERT_TOWN, WINDY_CITY, EAST_ISLE, WEST_ISLE, HILL = range(
    93_000_001, 93_000_010
)


def place(place_id, name, point, feature, code, population=0, others="", modified="2020-05-06"):
    country, admin1, admin2 = [*code.split("."), "", ""][:3]
    kind = {"PP": "P", "AD": "A", "PC": "A"}.get(feature[:2], "T")
    return (
        *(place_id, name, name, others, *point, kind, feature, country, "", admin1, admin2),
        *("", "", population, "", 3, "Europe/Amsterdam", modified),
    )


def country(code, name, place_id, population):
    known = {0: code, 1: f"{code}X", 4: name, 7: population, 16: place_id}
    return [known.get(column, "") for column in range(19)]


def name(place_id, language, text, flags="", to=""):
    return (7, place_id, language, text, *("1" * (flag in flags) for flag in "psch"), "", to)


TABLES = {
    "countryInfo": [
        ("# A comment",),
        ("#ISO", "ISO3"),
        country("NL", "The Netherlands", NETHERLANDS, 17_000_000),
        country("NA", "Namibia", NAMIBIA, 2_000_000),
        country("FJ", "Fiji", FIJI, 900_000),
        country("US", "United States", UNITED_STATES, 300_000_000),
        country("AN", "Netherlands Antilles", 90_000_009, 300_000),
    ],
    "admin1CodesASCII": [
        ("NL.07", "Polder Province", "Polder Province", POLDER),
        ("NL.08", "Heath", "Heath", HEATH),
        ("NA.21", "Dune", "Dune", DUNE),
        ("US.IL", "Illinois", "Illinois", ILLINOIS),
    ],
    "admin2Codes": [
        ("NL.07.0363", "Gemeente Molen", "Gemeente Molen", MILL_COUNTY),
        ("US.IL.031", "Cook County", "Cook County", COOK_COUNTY),
    ],
    "cities500": [
        place(
            BIGTOWN, "Grootstad", (52.0, 5.0), "PPLC", "NL.07.0363", 300_000, "Bigtown,GRT,Oudburg"
        ),
        place(OLD_QUARTER, "Oude Wijk", (52.02, 5.0), "PPLX", "NL.07.0363", 40_000),
        place(HAMLET, '"Klein Gehucht', (53.0, 5.0), "PPL", "NL.07.9999", 100_000),
        place(RUIN, "Verdronken", (52.5, 5.5), "PPLQ", "NL.07", 600),
        place(DESERT_TOWN, "Sandhoek", (-22.5, 17.0), "PPLA", "NA.21", 900),
        place(WINDY_CITY, "Windyville", (41.85, -87.65), "PPL", "US.IL.031", 2_000_000),
        place(EAST_ISLE, "Eastisle", (-17.0, 179.0), "PPL", "FJ.00", 1_000),
        place(WEST_ISLE, "Westisle", (-17.0, -179.0), "PPL", "FJ.00", 1_000, modified="2021-07-08"),
        place(HILL, "Hoge Berg", (52.1, 5.1), "HLL", "NL.07"),
    ],
    "alternateNamesV2": [
        name(BIGTOWN, "ja", "グロートスタット", "p"),
        name(BIGTOWN, "zh-Hant", "大城"),
        name(BIGTOWN, "en", "Bigtown", "sc"),
        name(BIGTOWN, "ru", "Оудбург", "h"),
        name(BIGTOWN, "de", "Altstadtburg", to="1920"),
        name(BIGTOWN, "fr_1793", "Ville-Libre"),
        name(BIGTOWN, "link", "https://example.org/Grootstad"),
        name(BIGTOWN, "wkdt", "Q123"),
        name(BIGTOWN, "post", "1011"),
        name(HAMLET, "", "Altstadtburg"),
        name(POLDER, "ja", "干拓府"),
        name(NETHERLANDS, "fr", "Pays-Bas"),
        name(HILL, "en", "High Hill"),
    ],
    "hierarchy": [
        (NETHERLANDS, POLDER, "ADM"),
        (BIGTOWN, OLD_QUARTER, ""),
        (BIGTOWN, HAMLET, ""),
    ],
}


def text_of(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def write_dumps(folder, **changed):
    """Write the tables, with those in `changed` replaced or, where None, left out."""
    folder.mkdir(parents=True, exist_ok=True)
    for stem, rows in {**TABLES, **changed}.items():
        if rows is not None:
            (folder / f"{stem}.txt").write_bytes(text_of(rows).encode())
    return folder


def zip_up(path):
    with zipfile.ZipFile(path.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("readme.txt", "Read me first.")
        archive.writestr("iso-languagecodes.txt", "ISO 639-3\tISO 639-2\n")
        archive.write(path, path.name)
    path.unlink()
    return path.with_suffix(".zip")


def entries_of(path):
    return {entry.id: entry for entry in open_database(path).entries()}
