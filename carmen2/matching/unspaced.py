"""Finds names in scripts that put no spaces between words."""

from __future__ import annotations

from carmen2.gazetteer.normalise import is_han
from carmen2.matching.lexicon import Lexicon, Term

#: Letters as written, and what they are.
Token = tuple[str, Term | None]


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
    if len(name) > 2 or not is_han(name[0]):
        return False
    before, after = tokens[max(index - 1, 0)], tokens[min(index + 1, len(tokens) - 1)]
    return (not before[1] and is_han(before[0][-1])) or (not after[1] and is_han(after[0]))


def split_unspaced(word: str, lexicon: Lexicon) -> list[Token]:
    """Cut a run of letters into terms, longest first, and the stretches between them."""
    tokens: list[Token] = []
    done = 0
    for start in [0, *lexicon.unspaced_starts(word)]:
        # A qualifier may be a single letter, but only at the start or right after a term.
        while done <= start < len(word) and (term := _term_at(word, start, start == done, lexicon)):
            if done < start:
                tokens.append((word[done:start], None))
            tokens.append((term.key, term))
            start = done = start + len(term.key)
    if done < len(word):
        tokens.append((word[done:], None))
    return tokens


def _term_at(word: str, start: int, follows_term: bool, lexicon: Lexicon) -> Term | None:
    before = "" if follows_term else word[start - 1]
    for key in lexicon.unspaced_keys(word, start):
        end = start + len(key)
        if len(key) == len(word) or _may_be_embedded(key, before, word[end : end + 1]):
            return lexicon.whole(key)
        if follows_term and (qualifier := lexicon.qualifier(key)):
            return qualifier
    return None
