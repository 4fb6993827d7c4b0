"""Finds names in scripts that put no spaces between words."""

from __future__ import annotations

from collections.abc import Iterator

from carmen2.matching.lexicon import Lexicon, Term

#: Letters as written, and what they are.
Token = tuple[str, Term | None]


def _is_han(letter: str) -> bool:
    return "\u3400" <= letter <= "\u9fff"


def _is_katakana(letter: str) -> bool:
    return "\u30a1" <= letter <= "\u30ff"


def _is_hiragana(letter: str) -> bool:
    return "\u3041" <= letter <= "\u309f"


def _is_hangul(letter: str) -> bool:
    return letter >= "\uac00"


def _is_thai(letter: str) -> bool:
    return letter < "\u3000"


def _may_be_embedded(name: str, before: str, after: str) -> bool:
    """Whether a name is long and distinct enough to be read out of a longer run of letters."""
    first = name[0]
    if _is_katakana(first):
        return len(name) > 2 and not _is_katakana(before) and not _is_katakana(after)
    if _is_hangul(first):
        return len(name) > 1 and not before
    return len(name) >= (4 if _is_thai(first) else 3 if _is_hiragana(first) else 2)


def is_glued(tokens: list[Token], index: int) -> bool:
    """Whether a short name may be just part of a longer word, as 佐久 is of the surname 佐久山."""
    name = tokens[index][0]
    if len(name) > 2 or not _is_han(name[0]):
        return False
    before, after = tokens[max(index - 1, 0)], tokens[min(index + 1, len(tokens) - 1)]
    return (not before[1] and _is_han(before[0][-1])) or (not after[1] and _is_han(after[0][0]))


def split_unspaced(word: str, lexicon: Lexicon) -> Iterator[Token]:
    """Cut a run of letters into terms, longest first, and the stretches between them."""
    start = stray_from = 0
    while start < len(word):
        term = None
        for key in lexicon.unspaced_keys(word, start):
            end = start + len(key)
            follows_term = stray_from == start
            before = "" if follows_term else word[start - 1]
            if len(key) == len(word) or _may_be_embedded(key, before, word[end : end + 1]):
                term = lexicon.term(key)
            elif follows_term and (qualifier := lexicon.qualifier(key)):
                term = qualifier
            if term:
                break
        if term is None:
            start += 1
            continue
        if stray_from < start:
            yield word[stray_from:start], None
        yield term.key, term
        start = stray_from = start + len(term.key)
    if stray_from < len(word):
        yield word[stray_from:], None
