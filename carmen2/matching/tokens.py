"""Cuts one part of a string into known terms and stray words."""

from __future__ import annotations

import re

from carmen2.gazetteer.normalise import (
    is_han,
    is_katakana,
    is_unspaced,
    join_words,
    opening_at,
    split_words,
)
from carmen2.matching.lexicon import Lexicon
from carmen2.matching.spelling import SHORTEST_RESPELT, Speller, is_unfamiliar
from carmen2.matching.terms import Term

#: Letters as written, and what they are.
Token = tuple[str, Term | None]


def _cuts_katakana(word: str, start: int, end: int) -> bool:
    """Whether a name in katakana would end in the middle of a word."""
    return end < len(word) and is_katakana(word[start]) and is_katakana(word[end])


def is_glued(tokens: list[Token], index: int) -> bool:
    """Whether a short name may be just part of a longer word, as 佐久 is of the surname 佐久山."""
    name = tokens[index][0]
    if len(name) > 2 or not is_han(name[0]):
        return False
    before, after = tokens[max(index - 1, 0)], tokens[min(index + 1, len(tokens) - 1)]
    return (not before[1] and is_han(before[0][-1])) or (not after[1] and is_han(after[0]))


def split_unspaced(word: str, lexicon: Lexicon) -> list[Token]:
    """Cut a run of letters into terms, longest first, and the stretches between them."""
    if not (starts := lexicon.unspaced_starts(word)):
        return [(word, None)]
    tokens: list[Token] = []
    done = 0
    for start in starts:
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
    for key in lexicon.unspaced_keys(word, start):
        end = start + len(key)
        if len(key) == len(word) or (opening_at(key) and not _cuts_katakana(word, start, end)):
            return lexicon.whole(key)
        if follows_term and (qualifier := lexicon.qualifier(key)):
            return qualifier
    return None


_PLAIN_NAME = 2.0  # the strength from which a name at the cut is taken as it stands
_MOST_RESPELT_WORDS = 4

# "SouthLondon" and "Izmir35" are words run together.
_RUN_TOGETHER = re.compile(r"[a-z]{3}[A-Z]|[A-Za-z]{4}\d").search
_PIECES = re.compile(r"[A-Z][a-z]{2,}|[a-z]{3,}|[A-Z]{2,}(?![a-z])|\d+|.").findall
_MOST_PIECES = 3


class Tokeniser:
    def __init__(self, lexicon: Lexicon, speller: Speller) -> None:
        self._lexicon = lexicon
        self._whole = lexicon.whole
        self._speller = speller

    def tokens(self, words: list[str], key: str, term: Term | None, is_cut: bool) -> list[Token]:
        """Return the tokens of words that have this key and term. The last may be cut short."""
        if term:
            if not is_cut or term.strength > _PLAIN_NAME:
                return [(words[0], term)]
            tokens: list[Token] = [(words[0], term)]
        elif len(words) == 1:
            tokens = self._unknown(words[0], key)
        else:
            tokens = self._longest_first(words, key)
        if not key.isascii() and is_unspaced(key):
            return tokens
        if is_cut and (completed := self._completed(key, tokens)):
            return completed
        return self._corrected(key, tokens) if len(tokens) <= _MOST_RESPELT_WORDS else tokens

    def _longest_first(self, words: list[str], key: str) -> list[Token]:
        """Return the tokens of several words that are not one term."""
        lexicon, whole, lowered = self._lexicon, self._whole, key.split(" ")
        tokens: list[Token] = []
        index, count = 0, len(words)
        while index < count:
            written, word = words[index], lowered[index]
            index += 1
            if count > 2 and index < count and lexicon.may_begin(f"{word} {lowered[index]}"):
                term = lexicon.longest(" ".join(lowered[index - 1 :]), word)
                index += term.key.count(" ") if term else 0
            else:
                term = whole(word)
            tokens += [(written, term)] if term else self._unknown(written, word)
        return tokens

    def _unknown(self, written: str, word: str) -> list[Token]:
        if not word.isascii():
            return split_unspaced(word, self._lexicon) if is_unspaced(word) else [(word, None)]
        is_plain = written.isalpha() and written[1:].islower()
        if (
            not is_plain
            and _RUN_TOGETHER(written)
            and 1 < len(pieces := _PIECES(written)) <= _MOST_PIECES
        ):
            words = split_words(" ".join(pieces))
            key = join_words(words)
            return self.tokens(words, key, self._whole(key), False)
        return [(word, None)]

    def _completed(self, key: str, tokens: list[Token]) -> list[Token] | None:
        if whole := self._speller.completed(key):
            return [(key, whole)]
        word, term = tokens[-1]
        if term is None and (last := self._speller.completed(word)):
            return [*tokens[:-1], (word, last)]
        return None

    def _corrected(self, key: str, tokens: list[Token]) -> list[Token]:
        speller = self._speller
        if len(key) < SHORTEST_RESPELT:
            return tokens
        for word, term in tokens:
            if term is None and is_unfamiliar(word):
                break
        else:
            return tokens
        if whole := speller.corrected(key):
            return [(key, whole)]
        if len(tokens) == 2:
            return [
                (word, term or (speller.corrected(word) if is_unfamiliar(word) else None))
                for word, term in tokens
            ]
        return tokens
