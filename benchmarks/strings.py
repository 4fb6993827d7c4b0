"""Time the profile matcher on distinct strings, on one core with cold caches.

python -m benchmarks.strings TWEETS...
"""

from __future__ import annotations

import gc
import sys
import time

import carmen2
from carmen2.batch.scan import posts_in


def main() -> None:
    languages = {post.profile: post.lang for post in posts_in(sys.argv[1:]) if post.profile}
    carmen2.geocode("a first string loads the tables")
    gc.freeze()
    began = time.perf_counter()
    for text, lang in languages.items():
        carmen2.geocode(text, lang)
    rate = len(languages) / (time.perf_counter() - began)
    print(f"{len(languages):,} distinct strings, {rate:,.0f} a second")


if __name__ == "__main__":
    main()
