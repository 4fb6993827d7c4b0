"""``carmen2 lookup``: the place that one string means."""

from __future__ import annotations

import argparse
import json
from typing import cast

from carmen2.cli.options import add_resolver_arguments, resolver_from
from carmen2.errors import OptionError
from carmen2.posts.post import Post
from carmen2.resolvers.profile import ProfileResolver


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", help='a profile location, such as "Paris, TX"')
    parser.add_argument("--lang", default="", help="the tweet's language, to break ties")
    parser.add_argument("--time-zone", default="", help="the user's time zone, to break ties")
    parser.add_argument("--explain", action="store_true", help="show the readings, and why one won")
    add_resolver_arguments(parser)


def run(args: argparse.Namespace) -> int:
    """Print the location as JSON, or null if the string gives none."""
    resolver = resolver_from(args)
    post = Post(profile=args.text, lang=args.lang, time_zone=args.time_zone)
    if "profile" not in resolver.order:
        raise OptionError("lookup reads a profile string, so --order must include profile")
    profile = cast(ProfileResolver, resolver.steps["profile"])
    if args.explain:
        print(profile.explain(post))
    else:
        found = profile.resolve_post(post)
        print(json.dumps(found and found[1].to_record(found[0]), ensure_ascii=False))
    return 0
