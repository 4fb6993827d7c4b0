"""The one spelling under which names are stored and looked up.

Stored databases hold names in this form, so a change here is a change of format.
"""

from __future__ import annotations

import re
import unicodedata
from itertools import accumulate

#: Scripts that are written without spaces: Thai, Lao, Burmese, Khmer, kana, Han and, since its
#: addresses often are, Hangul.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
#: The first Hangul syllable. The other unspaced scripts all sort before it.
HANGUL = "\uac00"
_ABUGIDAS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_KANA = "\u3041-\u309f\u30a1-\u30ff"

_SILENT = "'`´’‘ʻʼʽʾʿ′\u0640"
_JOINING = " -._#‐‑"
_VARIANTS = {
    # Arabic and Persian letters that writers mix.
    **dict.fromkeys("أإآٱ", "ا"),
    **dict.fromkeys("ىیئې", "ي"),
    **dict.fromkeys("ةہھۀ", "ه"),
    **dict.fromkeys("کڪ", "ك"),
    "ؤ": "و",
    "ヶ": "ケ",
    "ヵ": "カ",
    "ς": "σ",
    "ə": "a",
    "Ə": "A",
    "&": " & ",
    **dict.fromkeys(",،、", ","),
    "(": "(",
}
_SHORT_WORDS = {
    "saint": "st",
    "sainte": "ste",
    "fort": "ft",
    "mount": "mt",
    "heights": "hts",
    "sta": "santa",
    "sto": "santo",
    "gral": "general",
    "pto": "puerto",
    "&": "and",
}
_has_none_short = _SHORT_WORDS.keys().isdisjoint
_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
is_unspaced = _UNSPACED_RUN.match
#: Matches the fewest letters of a name that is read out of a longer run: four in Thai, Lao, Burmese
#: and Khmer, three in kana, and two in Han and Hangul.
opening_at = re.compile(f"[{_ABUGIDAS}]...|[{_KANA}]..|(?![{_ABUGIDAS}{_KANA}])[{UNSPACED}].").match
_SPELLED_OUT = re.compile(r"(?<![^ ])[A-Za-z](?: +[A-Za-z])+(?![^ ])")


def is_han(text: str) -> bool:
    """Whether a text begins with a Chinese character."""
    return "\u3400" <= text < "\ua000"


def is_katakana(text: str) -> bool:
    """Whether a text begins with a letter of the script in which Japanese writes foreign words."""
    return "\u30a1" <= text < "\u3100"


def _fold_character(character: str) -> str:
    if character in _VARIANTS:
        return _VARIANTS[character]
    if character in _SILENT:
        return ""
    if character in _JOINING:
        return " "
    category = unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category[0] == "M":
        # Accents and the optional vowels of Hebrew and Arabic go; Indic and Thai vowels stay.
        return character if "\u0900" <= character <= "\u17ff" else ""
    if category == "Cf":
        return ""
    if category[0] != "L":
        return "/"
    return character if character.isascii() or is_unspaced(character) else _fold_letter(character)


def _fold_letter(letter: str) -> str:
    script = unicodedata.name(letter, "").partition(" ")[0]
    if script == "LATIN":
        from unidecode import unidecode

        return "".join(filter(str.isalpha, unidecode(letter)))
    if script in ("GREEK", "CYRILLIC"):
        return unicodedata.normalize("NFD", letter)[0]
    return letter


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        folded = self[code] = _fold_character(chr(code))
        return folded


_FOLDS = _Folds()
# Bytes translate several times faster. Only what folds to one letter can go this way.
_ASCII_FOLDS = bytes(ord(_FOLDS[code][:1] or " ") for code in range(128)).ljust(256)


def fold(text: str) -> str:
    """Reduce `text` to letters, digits and spaces, keeping its letter case.

    Commas and opening brackets stay, and every other mark becomes a slash.
    """
    if text.isascii():
        if "&" not in text:
            return text.encode().translate(_ASCII_FOLDS, b"'`").decode()
        return text.translate(_FOLDS)
    # NFKC would turn the acute accent that people type for an apostrophe into a space.
    folded = unicodedata.normalize("NFKC", text.replace("´", "'")).translate(_FOLDS)
    if folded.isascii():
        return folded
    return " ".join(_UNSPACED_RUN.split(folded))  # a change of script ends a word


def split_words(part: str) -> list[str]:
    """Split folded text without separators into words. "U S A" is one word."""
    words = part.split()
    if len(words) > 1 and 1 in map(len, words):
        return _SPELLED_OUT.sub(lambda run: run[0].replace(" ", ""), part).split()
    return words


def join_words(words: list[str]) -> str:
    """Return the key of these words. It has as many words as were given."""
    key = " ".join(words).lower()
    if not key.isascii():
        key = key.replace("ς", "σ")
    if len(words) == 1:
        return _SHORT_WORDS.get(key, key)
    lowered = key.split(" ")
    return key if _has_none_short(lowered) else " ".join(map(_SHORT_WORDS.get, lowered, lowered))


def normalise(text: str) -> str:
    """Return the key of a name."""
    if text.isascii() and text.isalnum():  # half of all names, and nothing to fold
        return join_words([text])
    return join_words(split_words(fold(text).replace("/", " ").replace(",", " ").replace("(", " ")))


def first_words(key: str) -> list[str]:
    """Return a key's first word, its first two, and so on."""
    return list(accumulate(key.split(" "), "{} {}".format))
