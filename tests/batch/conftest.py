import pytest

from carmen2.batch.resolve import resolve_file
from carmen2.batch.settings import Reading


@pytest.fixture
def resolve(tmp_path):
    """Resolve bytes as a file. Return the output, or None if there is none, and the account."""

    def run(data, name="in", cores=1, strict=False, **options):
        source, target = tmp_path / name, tmp_path / "out.jsonl"
        source.write_bytes(data)
        target.unlink(missing_ok=True)
        reading = Reading(cores, strict=strict)
        account = resolve_file(source, target, reading=reading, partial=True, **options)
        return target.read_bytes() if target.exists() else None, account

    return run
