"""What became of every line of an input."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec

from carmen2.errors import InputError

#: How many of an input's broken lines are described one by one.
MAX_BROKEN_LISTED = 1000


class Broken(NamedTuple):
    """A line that is no record."""

    line: int  # counted from 1 within its chunk
    cause: str  # empty for a further piece of a line too long to hold at once
    data: bytes


class Tally(msgspec.Struct):
    """Counts. Each line is blank, a header, a notice, a record or broken.

    In an array, a pretty-printed file or a table, that holds of each value or row instead.
    """

    lines: int = 0
    blank: int = 0
    headers: int = 0
    notices: int = 0
    records: int = 0
    broken: int = 0
    posts: int = 0  # a record that is a page holds many
    filtered: Counter[str] = msgspec.field(default_factory=Counter)  # posts left out, by reason
    resolved: int = 0
    levels: Counter[str] = msgspec.field(default_factory=Counter)
    methods: Counter[str] = msgspec.field(default_factory=Counter)
    evidence: Counter[str] = msgspec.field(default_factory=Counter)  # posts with each kind

    def add(self, other: Tally) -> None:
        """Add another's counts to these."""
        for name in self.__struct_fields__:
            if more := getattr(other, name):
                setattr(self, name, getattr(self, name) + more)

    def as_dict(self) -> dict[str, Any]:
        """Return the counts in a form that JSON can hold."""
        counts = msgspec.structs.asdict(self)
        return {k: dict(sorted(v.items())) if isinstance(v, dict) else v for k, v in counts.items()}

    @classmethod
    def from_dict(cls, counts: dict[str, Any]) -> Tally:
        """Undo `as_dict`."""
        values: dict[str, Any] = {
            name: Counter(value) if isinstance(value, dict) else value
            for name, value in counts.items()
        }
        return cls(**values)


class Account(msgspec.Struct):
    """The outcome for one input."""

    name: str
    tally: Tally = msgspec.field(default_factory=Tally)
    #: Why the input was not read whole, or was of no use. Any of these fails the run.
    problems: list[str] = []
    #: "file:line: cause" for the first broken lines.
    broken_lines: list[str] = []
    #: The members of an archive that hold no tweets, such as a README.
    passed_over: list[str] = []
    #: The sum of what an observer counted.
    observed: Counter[Any] = msgspec.field(default_factory=Counter)
    #: Whether an earlier run had finished this input, so that its counts are that run's.
    skipped: bool = False


def total(accounts: Iterable[Account]) -> Tally:
    """Add up the counts of several inputs."""
    whole = Tally()
    for account in accounts:
        whole.add(account.tally)
    return whole


def problems_of(accounts: Iterable[Account]) -> list[str]:
    """Return all that kept these inputs from being read whole."""
    return [problem for account in accounts for problem in account.problems]


def require_whole(accounts: Iterable[Account], *, partial: bool = False) -> None:
    """Raise InputError for a damaged input, unless `partial` accepts what was readable."""
    problems = problems_of(accounts)
    if problems and not partial:
        more = f" (and {len(problems) - 1} more)" if problems[1:] else ""
        raise InputError(problems[0] + more)
