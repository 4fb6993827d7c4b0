"""Tell where a tweet came from."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from carmen2 import location, resolver
from carmen2.errors import CarmenError
from carmen2.location import Location, Resolution
from carmen2.lookup import explain, geocode, reverse
from carmen2.matching.explanation import Explanation
from carmen2.resolver import Resolver, get_resolver, resolve_tweet, resolve_tweets
from carmen2.version import __version__

if TYPE_CHECKING:
    from carmen2.batch.resolve import resolve_file, resolve_files
    from carmen2.batch.settings import Filters, Reading
    from carmen2.builder import build_database, export_database
    from carmen2.evaluation.audit import Audit, AuditScore, audit, score_audit
    from carmen2.evaluation.result import Evaluation
    from carmen2.evaluation.run import evaluate
    from carmen2.files.accounts import Account, Accounts
    from carmen2.frames import locate
    from carmen2.learning.learn import Learning, learn
    from carmen2.learning.train import Training, train
    from carmen2.study.counts import Counts, count_by_region
    from carmen2.study.homes import Home, Homes, find_homes
    from carmen2.text import Mention, find_places, scope

# These bring in heavy libraries, so each is imported when it is first used.
_LAZY = {
    "batch.resolve": "resolve_file resolve_files",
    "batch.settings": "Filters Reading",
    "builder": "build_database export_database",
    "evaluation.audit": "Audit AuditScore audit score_audit",
    "evaluation.result": "Evaluation",
    "evaluation.run": "evaluate",
    "files.accounts": "Account Accounts",
    "frames": "locate",
    "learning.learn": "Learning learn",
    "learning.train": "Training train",
    "study.counts": "Counts count_by_region",
    "study.homes": "Home Homes find_homes",
    "text": "Mention find_places scope",
}
_MODULE_OF = {name: module for module, names in _LAZY.items() for name in names.split()}

__all__ = [
    "Account",
    "Accounts",
    "Audit",
    "AuditScore",
    "CarmenError",
    "Counts",
    "Evaluation",
    "Explanation",
    "Filters",
    "Home",
    "Homes",
    "Learning",
    "Location",
    "Mention",
    "Reading",
    "Resolution",
    "Resolver",
    "Training",
    "__version__",
    "audit",
    "build_database",
    "count_by_region",
    "evaluate",
    "explain",
    "export_database",
    "find_homes",
    "find_places",
    "geocode",
    "get_resolver",
    "learn",
    "locate",
    "location",
    "resolve_file",
    "resolve_files",
    "resolve_tweet",
    "resolve_tweets",
    "resolver",
    "reverse",
    "scope",
    "score_audit",
    "train",
]


# Type checkers must not see this, or they would accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'carmen2' has no attribute {name!r}")
        found = getattr(importlib.import_module(f"carmen2.{_MODULE_OF[name]}"), name)
        globals()[name] = found
        return found

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
