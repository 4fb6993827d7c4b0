from functools import cache

import pytest
from builder.made_up_dumps import entries_of, write_dumps

from carmen2.builder import build_database, supplements


@pytest.fixture(scope="module", autouse=True)
def _supplements_read_once():
    """Reading them is most of the time that a tiny build takes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("carmen2.builder.entries.read_facts", cache(supplements.read_facts))
        yield


@pytest.fixture
def dumps(tmp_path):
    return write_dumps(tmp_path / "dumps")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "built.c2db"


@pytest.fixture
def build(dumps, out):
    """Build from the `dumps` folder as it then is, and return the entries by id."""

    def build(**options):
        build_database(dumps, out, index_cities=False, **options)
        return entries_of(out)

    return build
