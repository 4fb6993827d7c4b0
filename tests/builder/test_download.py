import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from builder import made_up_dumps as world
from builder.made_up_dumps import entries_of, zip_up

from carmen2.builder import download as fetching
from carmen2.builder.download import DownloadError, download, files_for
from carmen2.cli import main
from carmen2.errors import OptionError

CONTENT = bytes(range(256)) * 400


class Handler(BaseHTTPRequestHandler):
    """Serves `files` with ranges. Each request first takes one of `faults`, if any are left."""

    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers["Range"]))
        fault = server.faults.pop(0) if server.faults else None
        content = server.files.get(self.path[1:])
        if fault == "stall":
            return time.sleep(1)
        if content is None or isinstance(fault, int):
            return self.send_error(fault or 404)
        start = 0
        if self.headers["Range"] and self.headers["If-Range"] in (None, server.version):
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        if start >= len(content):
            return self.send_error(416)
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        self.send_header("Content-Length", str(len(content) - start))
        self.send_header("ETag", server.version)
        self.end_headers()
        self.wfile.write(content[start : start + 2**15] if fault == "cut" else content[start:])
        return None

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetching, "_PAUSES_SECONDS", (0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.requests = {"NL.zip": CONTENT}, [], []
        server.version, server.url = '"monday"', f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(server, tmp_path):
    return lambda: download(["NL.zip"], tmp_path, server.url, progress=False)[0].read_bytes()


def test_a_file_is_fetched_once(server, fetch, tmp_path):
    assert fetch() == fetch() == CONTENT
    assert len(server.requests) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["NL.zip"]


def test_a_cut_transfer_resumes_for_as_long_as_it_advances(server, fetch):
    server.faults = ["cut", 503, "cut", 429, "cut"]
    assert fetch() == CONTENT
    assert server.requests[-1] == ("/NL.zip", f"bytes={3 * 2**15}-")


def test_a_stalled_server_is_tried_again(server, fetch, monkeypatch):
    monkeypatch.setattr(fetching, "_TIMEOUT_SECONDS", 0.3)
    server.faults = ["stall"]
    assert fetch() == CONTENT


def test_halves_of_two_versions_are_not_joined(server, fetch, tmp_path):
    server.faults = ["cut", 500, 500]
    with pytest.raises(DownloadError, match=r"NL.zip: the server answered 500"):
        fetch()
    assert not (tmp_path / "NL.zip").exists()
    server.files["NL.zip"], server.version = CONTENT[::-1], '"tuesday"'
    assert fetch() == CONTENT[::-1]


def test_a_leftover_as_long_as_the_file_is_dropped(fetch, tmp_path):
    (tmp_path / "NL.zip.part").write_bytes(bytes(len(CONTENT)))
    assert fetch() == CONTENT


def test_a_file_that_is_not_there_is_not_tried_again(server, fetch):
    server.files = {}
    with pytest.raises(DownloadError, match=r"NL.zip: the server answered 404"):
        fetch()
    assert len(server.requests) == 1


def test_which_files_are_fetched():
    assert files_for(["nl", "ALLCOUNTRIES"], False)[3:] == [
        "NL.zip",
        "allCountries.zip",
        "hierarchy.zip",
    ]
    with pytest.raises(OptionError, match="no dump"):
        files_for(["cities42"], True)


def test_the_command_downloads_and_builds(server, dumps, out, tmp_path):
    for stem in ("cities500", "hierarchy", "alternateNamesV2"):
        zip_up(dumps / f"{stem}.txt")
    server.files = {path.name: path.read_bytes() for path in dumps.iterdir()}
    places = ["--dumps", str(tmp_path / "new"), "--out", str(out)]
    assert main(["build-db", "--download", "--url", server.url, *places]) == 0
    assert entries_of(out)[world.OLD_QUARTER].part_of_id == world.BIGTOWN
    assert len(server.requests) == len(server.files)
