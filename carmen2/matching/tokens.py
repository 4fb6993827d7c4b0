"""Cuts one part of a string into known terms and stray words."""

from __future__ import annotations

import re

from carmen2.gazetteer.normalise import is_unspaced, join_words, split_words
from carmen2.matching.lexicon import Lexicon
from carmen2.matching.spelling import Speller
from carmen2.matching.unspaced import Token, split_unspaced

_PLAIN_NAME = 2.0  # the strength from which a name at the cut is taken as it stands
_MOST_RESPELT_WORDS = 4

# "SouthLondon" and "Izmir35" are words run together.
_RUN_TOGETHER = re.compile(r"[a-z]{3}[A-Z]|[A-Za-z]{4}\d").search
_PIECES = re.compile(r"[A-Z][a-z]{2,}|[a-z]{3,}|[A-Z]{2,}(?![a-z])|\d+|.").findall
_MOST_PIECES = 3


class Tokeniser:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._whole = lexicon.whole
        self._speller = Speller(lexicon)

    def tokens(self, part: str, is_cut: bool = False) -> list[Token]:
        """Return the tokens of folded text. `is_cut` says that its last word may be unfinished."""
        words = split_words(part)
        if not words:
            return []
        key = join_words(words)
        if term := self._whole(key):
            if not is_cut or term.strength > _PLAIN_NAME:
                return [(words[0], term)]
            tokens: list[Token] = [(words[0], term)]
        elif len(words) == 1:
            tokens = self._unknown(words[0], key)
        elif len(words) == 2:
            tokens = []
            for written, word in zip(words, key.split(" "), strict=True):
                term = self._whole(word)
                tokens += [(written, term)] if term else self._unknown(written, word)
        else:
            tokens = self._longest_first(words, key)
        if is_unspaced(key):
            return tokens
        if is_cut and (completed := self._completed(key, tokens)):
            return completed
        return self._corrected(key, tokens) if len(tokens) <= _MOST_RESPELT_WORDS else tokens

    def _longest_first(self, words: list[str], key: str) -> list[Token]:
        longest = self._lexicon.longest
        tokens: list[Token] = []
        start = end = 0
        for written, word in zip(words, key.split(" "), strict=True):
            if start >= end:
                if term := longest(key, start, word):
                    tokens.append((written, term))
                    end = start + len(term.key)
                else:
                    tokens += self._unknown(written, word)
            start += len(word) + 1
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
            return self.tokens(" ".join(pieces))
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
        for word, term in tokens:
            if term is None and speller.is_unfamiliar(word):
                break
        else:
            return tokens
        if whole := speller.corrected(key):
            return [(key, whole)]
        if len(tokens) == 2:
            return [
                (word, term or (speller.corrected(word) if speller.is_unfamiliar(word) else None))
                for word, term in tokens
            ]
        return tokens
