"""Text that arrives as HTML."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

_BREAK = re.compile(r"<(?:br|/p)\b[^<>]*>")
_TAG = re.compile(r"<[^<>]*>")


def unescaped(text: str) -> str:
    """Undo the three escapes that Twitter applies to a tweet's text."""
    if "&" not in text:
        return text
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def plain_text(markup: Any) -> str:
    """Return what a browser would show."""
    if not isinstance(markup, str):
        return ""
    text = _TAG.sub("", _BREAK.sub(" ", markup))
    if "&" in text:
        import html  # its table of entities is slow to import

        text = html.unescape(text)
    return text.strip()


_cached_text = lru_cache(maxsize=1024)(plain_text)


def app_name(source: Any) -> str:
    """Return the name in a tweet's ``source``, which is a link or a bare name."""
    return _cached_text(source[:1000]) if isinstance(source, str) else ""
