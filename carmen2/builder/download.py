"""Fetches dumps from GeoNames."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable
from http import HTTPStatus
from pathlib import Path

import requests
from tqdm import tqdm

from carmen2.errors import CarmenError, OptionError

GEONAMES_URL = "https://download.geonames.org/export/dump/"
DEFAULT_DUMP = "cities500"

_TABLES = ("countryInfo.txt", "admin1CodesASCII.txt", "admin2Codes.txt")
_DUMPS = ("cities500", "cities1000", "cities5000", "cities15000", "allCountries")
_TIMEOUT_SECONDS = 30
#: The pauses between attempts that bring nothing new.
_PAUSES_SECONDS = (0, 1, 2, 4)
_MOST_ATTEMPTS = 200
_PASSING_FAULTS = {HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS, *range(500, 600)}


class DownloadError(CarmenError, OSError):
    """A dump could not be fetched."""


def files_for(dumps: Iterable[str], alternate_names: bool) -> list[str]:
    """Return the published files that a build from these dumps of places needs."""
    names = {name.lower(): name for name in _DUMPS}
    places = set()
    for dump in dumps:
        stem = dump.lower().removesuffix(".zip")
        if stem not in names and not re.fullmatch("[a-z]{2}", stem):
            raise OptionError(f"no dump {dump!r}: choose {', '.join(_DUMPS)} or a country code")
        places.add(f"{names.get(stem, stem.upper())}.zip")
    names_file = ["alternateNamesV2.zip"] if alternate_names else []
    return [*_TABLES, *sorted(places), "hierarchy.zip", *names_file]


def download(files: Iterable[str], folder: Path, url: str, *, progress: bool) -> list[Path]:
    """Fetch the files that `folder` lacks, and return the paths of all."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / name for name in files]
    with requests.Session() as session:
        # A range counts the bytes as they are stored.
        session.headers["Accept-Encoding"] = "identity"
        for path in paths:
            if not path.exists():
                _Transfer(session, f"{url.rstrip('/')}/{path.name}", path, progress).finish()
    return paths


class _Transfer:
    """One file, which takes its name only when it is whole."""

    def __init__(self, session: requests.Session, url: str, path: Path, progress: bool) -> None:
        self._session, self._url, self._path, self._progress = session, url, path, progress
        self._part = path.with_name(f"{path.name}.part")
        # GeoNames rewrites its files daily, and the halves of two days must not be joined.
        self._version = path.with_name(f"{path.name}.part.version")

    def finish(self) -> None:
        pauses, furthest = iter(_PAUSES_SECONDS), self._received()
        for _ in range(_MOST_ATTEMPTS):
            cause = self._attempt()
            if cause is None:
                self._part.replace(self._path)
                self._version.unlink(missing_ok=True)
                return
            if self._received() > furthest:
                pauses, furthest = iter(_PAUSES_SECONDS), self._received()
            if (pause := next(pauses, None)) is None:
                break
            time.sleep(pause)
        raise DownloadError(f"{self._url}: {cause}; the same command will take up where it ended")

    def _received(self) -> int:
        return self._part.stat().st_size if self._part.exists() else 0

    def _attempt(self) -> str | None:
        """Return None if the file is now whole, or else why to try again."""
        headers = {}
        if received := self._received():
            headers["Range"] = f"bytes={received}-"
            if self._version.exists():
                headers["If-Range"] = self._version.read_text()
        try:
            with self._session.get(
                self._url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS
            ) as response:
                return self._receive(response, received)
        except requests.Timeout:
            return f"no answer in {_TIMEOUT_SECONDS} seconds"
        except requests.exceptions.SSLError as error:
            raise DownloadError(f"{self._url}: {error}") from error
        except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
            return "the connection failed"
        except requests.RequestException as error:
            raise DownloadError(f"{self._url}: {error}") from error

    def _receive(self, response: requests.Response, received: int) -> str | None:
        status, headers = response.status_code, response.headers
        answer = f"the server answered {status} {response.reason}"
        if status in _PASSING_FAULTS:
            return answer
        if status == HTTPStatus.OK:
            received = 0
            self._part.unlink(missing_ok=True)
            self._version.unlink(missing_ok=True)
            if version := headers.get("Last-Modified") or headers.get("ETag"):
                self._version.write_text(version)
        elif status not in (HTTPStatus.PARTIAL_CONTENT, HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE):
            raise DownloadError(f"{self._url}: {answer}")
        elif not headers.get("Content-Range", "").startswith(f"bytes {received}-"):
            self._part.unlink(missing_ok=True)
            return answer
        if headers.get("Content-Type", "").startswith("text/html"):
            raise DownloadError(f"{self._url}: the server sent a web page instead of the file")

        length = None if "Content-Encoding" in headers else headers.get("Content-Length")
        size = received + int(length) if length else None
        with (
            self._part.open("ab") as file,
            tqdm(
                desc=self._path.name,
                initial=received,
                total=size,
                unit="B",
                unit_scale=True,
                disable=None if self._progress else True,
            ) as bar,
        ):
            for chunk in response.iter_content(1 << 14):
                bar.update(file.write(chunk))
        return None if size in (None, self._received()) else "the connection failed"
