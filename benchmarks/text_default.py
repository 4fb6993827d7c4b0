"""Scores the default text model against geotags, alone and after the profile, and times it.

python -m benchmarks.text_default DATA

Even-numbered lines were used for tuning, and odd-numbered ones were not.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.text_data import geotagged_tweets
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.sphere import kilometres
from carmen2.location import Location, Resolution
from carmen2.posts.post import Point, Post
from carmen2.resolvers.profile import ProfileResolver
from carmen2.resolvers.text import TextResolver
from carmen2.text.protocol import NEAR_KM


class Row(NamedTuple):
    number: int
    post: Post
    point: Point
    answer: Location | None
    has_profile: bool

    @property
    def is_typed(self) -> bool:
        """Whether it came from one of Twitter's own apps, and not from a check-in app or a bot."""
        source = self.post.details.source if self.post.details else ""
        return source == "web" or source.startswith(("Twitter for", "Twitter Web", "Twitter Lite"))

    @property
    def in_country(self) -> bool:
        place = self.post.place
        return bool(self.answer and place and self.answer.countrycode == place.countrycode)

    @property
    def is_near(self) -> bool:
        answer = self.answer
        if answer is None or answer.level == "country" or not self.in_country:
            return False
        return kilometres(self.point, (answer.latitude, answer.longitude)) <= NEAR_KM


def share(marks: Sequence[bool]) -> str:
    return f"{sum(marks) / max(len(marks), 1):.1%} of {len(marks):,}"


def precisions(rows: Sequence[Row]) -> str:
    answered = [row for row in rows if row.answer]
    local = [row for row in answered if row.answer and row.answer.level in ("city", "county")]
    return (
        f"local precision {share([row.is_near for row in local])}, "
        f"country precision {share([row.in_country for row in answered])}"
    )


def report(label: str, rows: Sequence[Row]) -> None:
    print(
        f"{label}: within 100 mi {share([row.is_near for row in rows])}, "
        f"right country {share([row.in_country for row in rows])}, {precisions(rows)}"
    )
    left = [row for row in rows if not row.has_profile]
    added = sum(row.answer is not None for row in left) / len(rows)
    print(f"    profile covers {1 - len(left) / len(rows):.1%}, text adds {added:.1%}: ", end="")
    print(precisions(left))


def timed(resolver: TextResolver, posts: Sequence[Post]) -> list[Resolution | None]:
    start = time.process_time()
    answers = resolver.resolve_posts(posts)
    rate = len(posts) / (time.process_time() - start)
    print(f"{len(posts):,} tweets not seen before: {rate:,.0f} a CPU second")
    return answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    gazetteer = Gazetteer.open()
    text, profile = TextResolver(gazetteer), ProfileResolver(gazetteer)
    corpora = {
        name: geotagged_tweets(data / "tweets" / f"{name}.jsonl.gz")
        for name in ("regional", "world")
    }
    answers = {name: timed(text, [post for _, post, _ in each]) for name, each in corpora.items()}
    for name, tweets in corpora.items():
        rows = [
            Row(number, post, point, found and found[1], bool(profile.resolve_post(post)))
            for (number, post, point), found in zip(tweets, answers[name], strict=True)
            if post.place and post.place.countrycode
        ]
        untouched = [row for row in rows if row.number % 2]
        report(f"{name}, tuned on", [row for row in rows if not row.number % 2])
        report(f"{name}, untouched", untouched)
        report(f"{name}, untouched, own clients", [row for row in untouched if row.is_typed])


if __name__ == "__main__":
    main()
