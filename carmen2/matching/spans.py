"""Finds the names in a string, and notes what the marks and words around each say of it."""

from __future__ import annotations

import re
import unicodedata
from operator import itemgetter
from typing import Final

from carmen2.gazetteer.entry import STATE
from carmen2.gazetteer.layout import NO_ROW
from carmen2.gazetteer.normalise import fold, is_unspaced, join_words, split_words
from carmen2.location import LEVELS
from carmen2.matching import symbols, tables
from carmen2.matching.lexicon import Lexicon
from carmen2.matching.spelling import Speller
from carmen2.matching.terms import COMMA, DASH, LISTED, NO_PART, PROFILE_LIMIT, SPACE, Span, Term
from carmen2.matching.tokens import Token, Tokeniser, is_glued

_STANDINGS: Final = ("now", "former", "unreal")
_LETTERS_PER_UNSPACED_WORD: Final = 3
_LONGEST_TAG: Final = 3
# Far more users fly these flags for a cause than live under them.
_CAUSES: Final = ("UA", "PS")
_ENGLISH: Final = ("en", "eng", "english", "ing")
_NO_TERM: Final = Term("")
_term_of = itemgetter(1)
_has_accent = re.compile("[\u00c0-\u024f\u0300-\u036f\u1e00-\u1eff]").search

#: The words between two marks, and how they are tied to what comes before.
Part = tuple[list[str], int]


class Scanner:
    def __init__(self, lexicon: Lexicon, speller: Speller) -> None:
        self._lexicon = lexicon
        self._speller = speller
        self._whole, self._may_begin = lexicon.whole, lexicon.may_begin
        self._tokens = Tokeniser(lexicon, speller).tokens

    def scan(self, text: str) -> tuple[list[Span], int]:
        """Return the names in `text`, in order, and how many words are left over."""
        is_cut = len(text) == PROFILE_LIMIT and text[-1] != " "
        has_symbols = symbols.has_any(text)
        if has_symbols:
            if symbols.is_tour(text):
                return [], 0
            text = symbols.spell_out(symbols.repaired(text, self._lexicon.knows))
        parts = self._parts(fold(text.replace(" - ", "/")))
        spans: list[Span] = []
        keys: list[str] = []
        strays, standing, key, term = 0, "", "", None
        last = len(parts) - 1
        for part, (words, link) in enumerate(parts):
            before = key if link and not standing else ""
            keys.append(key := join_words(words))
            may_be_cut = is_cut and part == last
            term = self._whole(key) if " " not in key or self._may_begin(key) else None
            if term and term.candidates and not term.role and not may_be_cut:
                link = LISTED if standing else link
                spans.append(Span(term, part, words[0].isupper(), link, before, standing))
                standing = ""
                continue
            tokens = self._tokens(words, key, term, may_be_cut)
            if part == last and not (spans or has_symbols or any(map(_term_of, tokens))):
                return spans, 0
            if (key[0] <= "9" or part < last) and len(tokens) > 1:
                tokens = _without_street(tokens)
                if not tokens and key[0] <= "9":  # but "Gum Spring Road" may be a village
                    key = ""
            opening = Span(_NO_TERM, part, False, link, before, standing)
            within = DASH if "-" in text else SPACE
            more, standing = _read_part(tokens, opening, within, part == last, spans)
            strays += more
        if spans:
            is_plain = term and term.strength > 0 and spans[0].term.strength > 0
            if last and not is_plain and (term := self._one_name(keys)):
                spans, strays = [Span(term, 0)], 0
            if not text.isascii() and _has_accent(text):
                self._weigh_accents(spans, text)
            if len(spans[0].term.key) <= _LONGEST_TAG and _lists_languages(keys):
                spans = [s for s in spans if s.term.key not in tables.word_list("language")]
        if has_symbols:
            spans += filter(None, map(self._flag, symbols.flags(text)))
        return spans, strays

    def _parts(self, folded: str) -> list[Part]:
        """Cut at the marks, but for a dash, slash or bracket inside a name that we know."""
        parts = []
        link = LISTED
        for segment in folded.split(","):
            if "/" not in segment and "(" not in segment:
                if words := split_words(segment):
                    parts.append((words, link))
            else:
                first = len(parts)
                for piece in segment.replace("(", "/(").split("/"):
                    if piece:
                        if piece[0] == "(":
                            piece, link = piece[1:], COMMA
                        if words := split_words(piece):
                            parts.append((words, link))
                    link = LISTED
                if len(parts) > first + 1:
                    words = [word for each, _ in parts[first:] for word in each]
                    key = join_words(words)
                    term = self._may_begin(key) and self._whole(key)
                    if term and not term.is_code and not term.role:
                        parts[first:] = [(words, parts[first][1])]
            link = COMMA
        return parts

    def _one_name(self, keys: list[str]) -> Term | None:
        """Return the country or state that all parts name together, as "Korea, North" does."""
        for key in (" ".join(keys), " ".join(keys[::-1])):
            term = self._may_begin(key) and self._whole(key)
            if term and term.strength > 0 and term.candidates[0].record.level <= STATE:
                return None if term.is_code else term
        return None

    def _weigh_accents(self, spans: list[Span], text: str) -> None:
        typed = unicodedata.normalize("NFC", text).lower()
        for span in spans:
            if len(span.term.candidates) > 1 and span.term.key.isascii():
                span.term = self._speller.as_accented(span.term, typed)

    def _flag(self, code: str) -> Span | None:
        row = self._lexicon.places.row_of_code(code)
        if row == NO_ROW:
            return None
        flag = self._lexicon.candidate(row, "flag")
        if code in _CAUSES:
            flag.score = self._lexicon.weights.flag_of_cause
        return Span(Term(code, (flag,)), NO_PART)


def _lists_languages(keys: list[str]) -> bool:
    """Whether a string has a list such as "EN | ES"."""
    tags = tables.word_list("language").intersection(" ".join(keys).split(" "))
    return len(tags) > 2 or (len(tags) == 2 and len(keys) > 1 and not tags.isdisjoint(_ENGLISH))


def _without_street(tokens: list[Token]) -> list[Token]:
    """Drop "12 Canton Rd" from the start of a part, and a part that is just "Canton Rd"."""
    streets = tables.word_list("street")
    has_number = tokens[0][0].isdigit()
    for index in range(2, len(tokens)) if has_number else (len(tokens) - 1,):
        written, term = tokens[index]
        if (term.key if term else written) in streets and written != "CT":
            rest = tokens[index + 1 :]
            return [] if all(term and term.role for _, term in rest) else rest
    return tokens


def _read_part(
    tokens: list[Token], opening: Span, within: int, is_last: bool, spans: list[Span]
) -> tuple[int, str]:
    """Add the names of one part to `spans`. `opening` says how the part follows the one before.

    Return the number of stray words, and the standing that "now:" leaves for the next part.
    """
    part, standing = opening.part, opening.standing
    first = len(spans)
    strays = 0
    previous: Span | None = None
    level: int | None = None
    last = len(tokens) - 1
    role = ""
    for index, (written, term) in enumerate(tokens):
        role = term.role if term else ""
        if (
            term
            and term.candidates
            and (
                not (role or term.is_code)
                or _is_name(term, written, index, last, previous, part, is_last)
            )
        ):
            link, before = opening.link, opening.before
            if strays or len(spans) > first:
                # "Leeds and Wales" is a list, where "Leeds Wales" is an address.
                neighbour = tokens[index - 1][1]
                is_apart = neighbour and neighbour.key in tables.word_list("conjunction")
                link, before = LISTED if is_apart else within, ""
                if link and term.holders and written.isascii():
                    before = " ".join([each.key if each else word for word, each in tokens[:index]])
            if standing:
                link, before = LISTED, ""
            previous = Span(term, part, written.isupper(), link, before, standing, level)
            previous.closes_part = index == last
            previous.is_glued = not written.isascii() and is_glued(tokens, index)
            spans.append(previous)
            level, standing = None, ""
        elif not role:
            previous = level = None
            strays += 1
            if not written.isascii() and is_unspaced(written):
                strays += len(written) // _LETTERS_PER_UNSPACED_WORD
        elif role in LEVELS:
            # "Kota Bandung" and "Quezon City": the type word may stand on either side.
            if previous and previous.level is None:
                previous.level = LEVELS.index(role)
            else:
                level = LEVELS.index(role)
        elif role in _STANDINGS:
            standing = role
        elif previous and role != "filler":
            previous.standing = role.removesuffix("_after")
    if strays:
        for span in spans[first:]:
            span.company = strays
    # "IG:" speaks of what follows, but the "Dr" of "Maple Dr," does not.
    is_carried = role and (standing != "unreal" or not (strays or previous))
    return strays, standing if is_carried else ""


def _is_name(
    term: Term, written: str, index: int, last: int, previous: Span | None, part: int, is_last: bool
) -> bool:
    """Whether a code or a qualifier is a name here. "in" is one in "gary in", not "in gary"."""
    if not term.role:
        return index == last or written.isupper() or previous is not None or term.strength > 0
    if last > 0:
        is_code = term.is_code and (previous is not None or written.isupper())
        return index == last and is_code and bool(term.holders)
    if term.role in _STANDINGS:  # "IG:", where "Palmas, TO" is a state
        return part > 0 and bool(term.holders)
    return bool(term.holders) or not is_last
