"""One pass over a study's inputs, which keeps what the report needs beside the job's results."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Final, NamedTuple, TypeVar

from carmen2.batch.accounts import Account, require_whole, total
from carmen2.batch.output import refuse_overwrite
from carmen2.batch.scan import scan
from carmen2.batch.settings import Filters, Reading
from carmen2.errors import InputError, OptionError
from carmen2.files import PathLike
from carmen2.posts import WHO_AND_WHEN, Post, Wanted
from carmen2.resolver import Resolver
from carmen2.study.coverage import observe

Result = TypeVar("Result")
Paths = PathLike | Iterable[PathLike]

NO_USER: Final = "with no user id"


class Survey(NamedTuple):
    """How a study reads and resolves."""

    resolver: Resolver
    reading: Reading
    filters: Filters
    #: Whether to count the coverage, which costs time.
    report: bool
    #: Whether to go on with what could be read of a damaged input.
    partial: bool

    def run(
        self,
        paths: Paths,
        job: Callable[[list[Post]], Result],
        accounts: list[Account],
        *,
        dated: bool = False,
        by_user: bool = False,
    ) -> Iterator[Result]:
        """Yield the job's result for each chunk, and at the end fill `accounts`.

        With `dated` the job may read each post's time, and with `by_user` its author too.
        """
        wanted: Wanted = WHO_AND_WHEN if dated or by_user or self.report else False
        run = scan(
            paths,
            _Work(job, self.resolver, self.report, by_user).do,
            details=self.resolver.needs_details or wanted,
            raw=self.resolver.needs_raw,
            reading=self.reading,
            filters=self.filters,
            partial=self.partial,
        )
        for account, (result, nameless, observed) in run.by_input():
            if nameless:
                account.tally.filtered[NO_USER] += nameless
            account.observed.update(observed)
            yield result
        accounts += run.accounts
        self._check(accounts)

    def described(
        self,
        path: PathLike,
        accounts: list[Account],
        options: Mapping[str, Any] | None,
        own: Mapping[str, Any],
    ) -> Mapping[str, Any]:
        """Check that a report can go to `path`, and return `options` or else the call's own."""
        if not self.report:
            raise OptionError("the coverage was not counted; run with report=True")
        refuse_overwrite([path], [account.name for account in accounts])
        table = self.reading.table
        shared = {"filters": self.filters._asdict(), "table": table and table._asdict()}
        return options or {**own, **shared}

    def _check(self, accounts: list[Account]) -> None:
        tally = total(accounts)
        if not tally.posts:
            require_whole(accounts)  # nothing was readable, so there is no part to accept
        if tally.filtered[NO_USER] and tally.filtered.total() == tally.posts:
            raise InputError(
                f"{accounts[0].name}: no record names its user; "
                "in a table, give the column with --column user_id=NAME"
            )


class _Work(NamedTuple):
    job: Callable[[list[Post]], Any]
    resolver: Resolver
    report: bool
    by_user: bool

    def do(self, posts: list[Post]) -> tuple[Any, int, Counter[Any]]:
        kept = posts
        if self.by_user:
            kept = [post for post in posts if post.details and post.details.author]
        observed: Counter[Any] = Counter()
        if self.report:
            observed = observe(self.resolver, kept, self.resolver.resolve_posts(kept))
        return self.job(kept), len(posts) - len(kept), observed
