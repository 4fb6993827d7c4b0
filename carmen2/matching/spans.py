"""Cuts a string into names, and notes what the words around each say of it."""

from __future__ import annotations

import re

from carmen2.gazetteer.layout import NO_ROW
from carmen2.gazetteer.normalise import SEPARATOR, fold, is_unspaced, join_words, split_words
from carmen2.location import LEVELS
from carmen2.matching import symbols
from carmen2.matching.curated import spell_dialling_codes
from carmen2.matching.lexicon import Lexicon, Term, make_term
from carmen2.matching.senses import CODES
from carmen2.matching.spelling import Speller
from carmen2.matching.unspaced import Token, is_glued, split_unspaced

#: Twitter cuts the profile location at this length.
PROFILE_LIMIT = 30
#: The part that flags belong to.
NO_PART = -1

_STANDINGS = ("now", "former", "unreal")
_LETTERS_PER_UNSPACED_WORD = 3
_PLAIN_NAME = 2.0  # the strength from which a name needs no second look

# "SouthLondon" and "Izmir35" are words run together.
_RUN_TOGETHER = re.compile(r"[a-z]{3}[A-Z]|[A-Za-z]{4}\d").search
_PIECES = re.compile(r"[A-Z][a-z]{2,}|[a-z]{3,}|[A-Z]{2,}(?![a-z])|\d+|.").findall


class Span:
    """One name in a string."""

    __slots__ = (
        "closes_part",
        "company",
        "in_capitals",
        "is_glued",
        "level",
        "part",
        "standing",
        "term",
    )

    def __init__(self, term: Term, part: int, in_capitals: bool = False) -> None:
        self.term = term
        self.part = part
        self.in_capitals = in_capitals
        self.closes_part = False
        #: Whether stray letters of its own unspaced script touch it.
        self.is_glued = False
        #: How many other names and stray words its part has.
        self.company = 0
        #: The level that a type word gives it.
        self.level: int | None = None
        #: "now", "former" or "unreal", if a word beside it says so.
        self.standing = ""


class Scanner:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._speller = Speller(lexicon)

    def scan(self, text: str) -> tuple[list[Span], int]:
        """Return the names in `text`, in order, and how many words are left over."""
        parts = fold(spell_dialling_codes(symbols.spell_arrows(text))).split(SEPARATOR)
        spans: list[Span] = []
        strays, standing = 0, ""
        for index, part in enumerate(parts):
            if words := split_words(part):
                is_cut = index == len(parts) - 1 and len(text) == PROFILE_LIMIT and text[-1] != " "
                more, standing = _read_part(self._tokens(words, is_cut), index, standing, spans)
                strays += more
        if not text.isascii():
            spans += filter(None, map(self._flag, symbols.flags(text)))
        return spans, strays

    def _tokens(self, words: list[str], is_cut: bool) -> list[Token]:
        lexicon = self._lexicon
        key = join_words(words)
        keys = key.split(" ")
        tokens: list[Token] = []
        index = start = 0
        while index < len(keys):
            word = keys[index]
            term = lexicon.longest(key, start, word)
            if term:
                tokens.append((words[index], term))
                word = term.key
                index += word.count(" ")
            elif is_unspaced(word):
                tokens += split_unspaced(word, lexicon)
            elif _RUN_TOGETHER(words[index]) and 1 < len(pieces := _PIECES(words[index])) <= 3:
                tokens += self._tokens(pieces, False)
            else:
                tokens.append((word, None))
            index += 1
            start += len(word) + 1
        return self._respelt(key, tokens, is_cut)

    def _respelt(self, key: str, tokens: list[Token], is_cut: bool) -> list[Token]:
        last_word, last_term = tokens[-1]
        if len(tokens) == 1 and last_term and (not is_cut or last_term.strength > _PLAIN_NAME):
            return tokens
        if is_unspaced(key):
            return tokens
        speller = self._speller
        if is_cut:
            if whole := speller.completed(key):
                return [(key, whole)]
            if last_term is None and (last := speller.completed(last_word)):
                return [*tokens[:-1], (last_word, last)]
        if len(tokens) > 4 or all(term for _, term in tokens):
            return tokens
        if whole := speller.corrected(key):
            return [(key, whole)]
        if len(tokens) == 2:
            return [(word, term or speller.corrected(word)) for word, term in tokens]
        return tokens

    def _flag(self, code: str) -> Span | None:
        row = self._lexicon.places.row_of_code(code)
        if row == NO_ROW:
            return None
        return Span(make_term(code, [self._lexicon.sense_maker.of_row(row, "flag")]), NO_PART)


def _read_part(tokens: list[Token], part: int, standing: str, spans: list[Span]) -> tuple[int, str]:
    """Add the names of one part to `spans`, given the standing that the last part left open.

    Return the number of stray words, and the standing that "now:" leaves for the next part.
    """
    first = len(spans)
    strays = 0
    previous: Span | None = None
    level: int | None = None
    last = len(tokens) - 1
    for index, (written, term) in enumerate(tokens):
        if term and _is_name(term, written, index == last, previous, last == 0):
            previous = Span(term, part, written.isupper())
            previous.level, previous.standing = level, standing
            previous.closes_part = index == last
            previous.is_glued = not written.isascii() and is_glued(tokens, index)
            spans.append(previous)
            level, standing = None, ""
        elif term and term.role:
            role = term.role
            if role in LEVELS:
                # "Kota Bandung" and "Quezon City": the type word may stand on either side.
                if previous and previous.level is None:
                    previous.level = LEVELS.index(role)
                else:
                    level = LEVELS.index(role)
            elif role in _STANDINGS:
                standing = role
            elif role != "filler" and previous:
                previous.standing = role.removesuffix("_after")
        else:
            previous, level = None, None
            strays += 1 + len(written) // _LETTERS_PER_UNSPACED_WORD * bool(is_unspaced(written))
    company = strays + len(spans) - first - 1
    if company:
        for span in spans[first:]:
            span.company = company
    return strays, standing if tokens[-1][1] and tokens[-1][1].role else ""


def _is_name(
    term: Term, written: str, is_last: bool, previous: Span | None, is_alone: bool
) -> bool:
    """Whether a term is to be read as a name here. "in" is one in "gary in", not "in gary"."""
    if not term.senses:
        return False
    is_code = term.senses[0].kind in CODES
    if term.role:
        return bool(term.holders) and is_last and (is_alone or (is_code and previous is not None))
    return not is_code or is_last or written.isupper() or previous is not None or term.strength > 0
