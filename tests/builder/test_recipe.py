import hashlib
import pickle
import zipfile
from fractions import Fraction

import pytest

from build_db.packages import Package, unpickle
from carmen2.errors import InputError


def test_a_package_must_have_its_pinned_hash(tmp_path):
    package = Package("pypi", "made-up", "1.0", "0" * 64, tmp_path)
    with zipfile.ZipFile(package.path, "w") as wheel:
        wheel.writestr("made_up/data/rows.tsv", "a\tb\r\n\nc\t\n")
    with pytest.raises(InputError, match=r"made_up-1.0-py3-none-any.whl: not the file pinned"):
        package.fetch()
    pinned = package._replace(sha256=hashlib.sha256(package.path.read_bytes()).hexdigest())
    pinned.fetch()
    assert pinned.table("*/rows.tsv") == [["a", "b"], ["c", ""]]


def test_a_pickle_gives_its_plain_data_and_builds_none_of_its_classes():
    assert unpickle(pickle.dumps([["Town", 1.5], Fraction(1, 3)])) == [["Town", 1.5], {}]
