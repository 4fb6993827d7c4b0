"""The record of a run: what is needed to repeat it, and to see whom it leaves out."""

from __future__ import annotations

import json
import platform
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime, timezone
from typing import Any, Final

from carmen2.batch.accounts import Account, Tally, problems_of, total
from carmen2.batch.output import write_output
from carmen2.files import PathLike
from carmen2.resolver import Resolver
from carmen2.study.coverage import Case, breakdown, summary

FORMAT: Final = 1
_COUNTS: Final = ("lines", "blank", "headers", "notices", "records", "broken", "posts", "filtered")
# What the database says of its origin. Its contents are known by their hash.
_PROVENANCE: Final = ("built_by", "census_vintage", "counts", "options", "sources")


def report_of(
    resolver: Resolver,
    accounts: Sequence[Account],
    options: Mapping[str, Any],
    users: Mapping[Case, int] | None = None,
) -> dict[str, Any]:
    """Describe a run whose posts were counted by `observe`, and perhaps its users."""
    metadata = resolver.gazetteer.database.metadata
    posts: Counter[Case] = Counter()
    for account in accounts:
        posts.update(account.observed)
    return {
        "report_format": FORMAT,
        "finished": datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "python": platform.python_version(),
        "resolver": resolver.fingerprint(),
        "database": {name: metadata[name] for name in _PROVENANCE if name in metadata},
        "options": dict(options),
        "complete": not problems_of(accounts),
        "inputs": [
            {"name": each.name, **_counts(each.tally, each.observed), "problems": each.problems}
            for each in accounts
        ],
        "total": _counts(total(accounts), posts),
        "coverage": breakdown(posts),
        **({} if users is None else {"user_coverage": breakdown(users)}),
    }


def write_report(
    path: PathLike,
    resolver: Resolver,
    accounts: Sequence[Account],
    options: Mapping[str, Any],
    users: Mapping[Case, int] | None = None,
) -> None:
    """Write `report_of` as JSON."""
    text = json.dumps(report_of(resolver, accounts, options, users), indent=2, default=str)
    write_output(path, [f"{text}\n".encode()])


def _counts(tally: Tally, cases: Mapping[Case, int]) -> dict[str, Any]:
    counts, covered = tally.as_dict(), summary(cases)
    return {name: counts[name] for name in _COUNTS} | {
        name: covered[name] for name in ("resolved", "gaps")
    }
