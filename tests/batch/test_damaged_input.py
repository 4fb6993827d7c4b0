"""One rule for every call that reads tweets: damage raises, unless `partial` accepts it."""

import gzip

import pytest
from batch.helpers import SAMPLE

import carmen2
from carmen2.batch.scan import scan
from carmen2.cli import main
from carmen2.errors import InputError


def scanned(source, out, **options):
    run = scan(source, len, **options)
    list(run)
    return run.accounts


def trained(source, out, **options):
    pytest.importorskip("sklearn")
    return carmen2.train(source, out, **options).accounts


#: Each takes an input and an output, and returns the accounts.
CALLS = {
    "resolve_file": lambda source, out, **more: [carmen2.resolve_file(source, out, **more)],
    "resolve_files": carmen2.resolve_files,
    "find_homes": lambda source, out, **more: carmen2.find_homes(source, **more).accounts,
    "count_by_region": lambda source, out, **more: carmen2.count_by_region(source, **more).accounts,
    "evaluate": lambda source, out, **more: carmen2.evaluate(source, **more).accounts,
    "learn": lambda source, out, **more: carmen2.learn(source, out, **more).accounts,
    "train": trained,
    "scan": scanned,
}


@pytest.fixture
def cut(tmp_path):
    path = tmp_path / "cut.jsonl.gz"
    path.write_bytes(gzip.compress(SAMPLE.read_bytes())[:-4])
    return path


@pytest.mark.parametrize("name", CALLS)
def test_damage_raises_unless_the_readable_part_is_accepted(name, cut, tmp_path):
    out = tmp_path / "out"
    with pytest.raises(InputError, match=r"cut\.jsonl\.gz: the gzip data is cut short"):
        CALLS[name](cut, out)
    assert out.exists() == name.startswith("resolve")
    (account,) = CALLS[name](cut, out, partial=True)
    assert account.problems == [f"{cut}: the gzip data is cut short"]
    assert account.tally.posts == 400


def test_all_that_was_readable_is_written_before_the_error(cut, tmp_path):
    (tmp_path / "whole.jsonl").write_bytes(SAMPLE.read_bytes())
    (tmp_path / "cut2.jsonl.gz").write_bytes(cut.read_bytes())
    out = tmp_path / "out"
    with pytest.raises(InputError, match=r"cut short \(and 1 more\)"):
        carmen2.resolve_files(tmp_path, out, reading=carmen2.Reading(cores=1))
    assert gzip.decompress((out / cut.name).read_bytes()) == (out / "whole.jsonl").read_bytes()


def test_a_command_keeps_what_was_readable_and_fails(cut, tmp_path, capsys):
    assert main(["learn", str(cut), "-o", str(tmp_path / "out")]) == 1
    assert "cut short" in capsys.readouterr().err
    assert (tmp_path / "out").exists()
