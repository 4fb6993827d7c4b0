import pytest
from evaluation.made_up import write

from carmen2.evaluation.run import evaluate


@pytest.fixture
def score(tmp_path):
    """Evaluate records as a file."""
    return lambda records, **options: evaluate(write(tmp_path / "in.jsonl", records), **options)


@pytest.fixture
def total(score):
    """The first system's row for all records."""
    return lambda records, **options: score(records, **options).rows[0]
