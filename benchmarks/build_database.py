"""Times `carmen2 build-db` on made-up dumps of the size of GeoNames' own.

    python -m benchmarks.build_database FOLDER [--scale 0.1]

The dumps are written to FOLDER (1 GB zipped) unless it already has them. Their countries and
divisions are the shipped database's. Places are scattered around its cities, and their names
are its names with the ends swapped, so that they come in all scripts and are mostly distinct.
"""

from __future__ import annotations

import argparse
import io
import sys
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

from benchmarks.timing import time_python
from carmen2.gazetteer.entry import CITY, TRANSLATED
from carmen2.gazetteer.opening import open_database

PLACES, ALTERNATE_NAMES = 13_000_000, 19_000_000
#: Roughly GeoNames' shares: of places that are towns, of towns whose population is known, and of
#: alternate names that are links or ids.
POPULATED, COUNTED, NOT_NAMES = 0.4, 0.1, 0.1
_OTHER_FEATURES = ("H\tSTM", "T\tMT", "S\tSCH", "S\tHTL", "L\tPRK", "A\tADM3")


class Generator:
    def __init__(self, scale: float) -> None:
        self._random = Random(1)
        self._place_count, self._name_count = int(PLACES * scale), int(ALTERNATE_NAMES * scale)
        entries = sorted(open_database().entries(), key=lambda entry: entry.level)
        self._divisions = [entry for entry in entries if entry.level < CITY]
        self._codes: dict[int | None, str] = {}
        for entry in self._divisions:
            above = self._codes.get(entry.parent_id)
            self._codes[entry.id] = f"{above}.{entry.id}" if above else entry.code
        self._cities = sorted(
            entries[len(self._divisions) :], key=lambda city: self._codes[city.parent_id]
        )
        self._translations = [n for c in self._cities for n in c.names if n.kind == TRANSLATED]
        self._ids = list(range(1, self._place_count + 1))
        self._random.shuffle(self._ids)

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, dots in (("admin1CodesASCII", 1), ("admin2Codes", 2)):
            (folder / f"{name}.txt").write_text("".join(self._division_rows(dots)), "utf-8")
        (folder / "countryInfo.txt").write_text("".join(self._country_rows()), "utf-8")
        _zip(folder / "hierarchy.zip", self._link_rows())
        _zip(folder / "alternateNamesV2.zip", self._name_rows())
        _zip(folder / "allCountries.zip", self._place_rows())

    def _country_rows(self) -> Iterator[str]:
        for entry in self._divisions:
            if entry.parent_id is None:
                known = {0: entry.code, 1: f"{entry.code}X", 4: entry.name, 16: str(entry.id)}
                yield "\t".join(known.get(column, "") for column in range(19)) + "\n"

    def _division_rows(self, dots: int) -> Iterator[str]:
        for entry in self._divisions:
            if (code := self._codes[entry.id]).count(".") == dots:
                yield f"{code}\t{entry.name}\t{entry.name}\t{entry.id}\n"

    def _link_rows(self) -> Iterator[str]:
        for start in range(0, self._place_count - 1, 26):
            yield f"{self._ids[start]}\t{self._ids[start + 1]}\t{'ADM' if start % 3 else ''}\n"

    def _other_name(self, number: int) -> tuple[str, str]:
        """Return the language and text of the alternate name with this number."""
        start, end = (self._translations[number * n % len(self._translations)] for n in (1, 7919))
        text = f"{start.text[:5]}{end.text[-3:]}{self._own_name(number)[-2:]}"
        return start.language if number % 2 else "", text

    def _own_name(self, number: int) -> str:
        lap, index = divmod(number, len(self._cities))
        other = self._cities[(index * 7919 + lap * 104_729) % len(self._cities)]
        return f"{self._cities[index].name[:6]}{other.name[-5:]}".strip()

    def _name_rows(self) -> Iterator[str]:
        """The name numbered n belongs to the place numbered n, and again after the last place."""
        for number in range(self._name_count):
            language, text = self._other_name(number)
            if number % int(1 / NOT_NAMES) == 0:
                language, text = "link", f"https://example.org/wiki/{text}"
            historic = "" if number % 97 else "1"
            place_id = self._ids[number % self._place_count]
            yield f"{number + 1}\t{place_id}\t{language}\t{text}\t\t\t\t{historic}\t\t\n"

    def _place_rows(self) -> Iterator[str]:
        draw = self._random.random
        for number, place_id in enumerate(self._ids):
            near = self._cities[number * len(self._cities) // self._place_count]
            country, admin1, admin2 = [*self._codes[near.parent_id].split("."), "", ""][:3]
            is_town = draw() < POPULATED
            feature = "P\tPPL" if is_town else _OTHER_FEATURES[number % len(_OTHER_FEATURES)]
            population = near.population if is_town and draw() < COUNTED else 0
            name = self._own_name(number)
            numbers = range(number, self._name_count, self._place_count)
            others = ",".join([name, *(self._other_name(n)[1] for n in numbers)])
            latitude, longitude = (0.998 * x + 0.3 * (draw() - 0.5) for x in near[4:6])
            yield (
                f"{place_id}\t{name}\t{name}\t{others}\t{latitude:.5f}\t{longitude:.5f}\t{feature}\t"
                f"{country}\t\t{admin1}\t{admin2}\t\t\t{population}\t\t100\t{near.time_zone}\t"
                "2026-01-01\n"
            )


def _zip(path: Path, lines: Iterable[str]) -> None:
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(f"{path.stem}.txt", "w", force_zip64=True) as member,
        io.TextIOWrapper(member, "utf-8", newline="\n") as text,
    ):
        text.writelines(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1, help="the share of the full size")
    parser.add_argument("--generate", action="store_true", help="only write the dumps")
    args = parser.parse_args()
    if args.generate:
        Generator(args.scale).write(args.folder)
        return
    if not (args.folder / "allCountries.zip").exists():
        # In a process of its own, whose memory the build does not inherit.
        time_python("-m", "benchmarks.build_database", *sys.argv[1:], "--generate")

    out = args.folder / "locations.c2db"
    cost = time_python("-m", "carmen2", "build-db", "--dumps", args.folder, "--out", out)
    print(
        f"{cost.seconds:.0f} s, {cost.cpu_seconds:.0f} s of CPU, "
        f"{cost.megabytes * 2**20 / 1e9:.2f} GB at the peak, {out.stat().st_size / 1e6:.0f} MB"
    )


if __name__ == "__main__":
    main()
