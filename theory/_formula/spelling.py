"""Which variable a typed name stands for: η is eta, and x₁ is x1."""

import re
import unicodedata
from collections import defaultdict

from theory._errors import InputError

# The blocks of Unicode that hold raised digits, signs and letters, as a class of characters.
SUPERSCRIPTS = (
    "ª²³¹º\\u02b0-\\u02b8\\u02e0-\\u02e4\\u1d2c-\\u1d61\\u1d78\\u1d9b-\\u1dbf\\u2070-\\u207f\\u2c7d"
    "\\ua7f2-\\ua7f4\\U00010781-\\U000107ba"
)
NAME = rf"[^\W\d{SUPERSCRIPTS}][^\W{SUPERSCRIPTS}]*"

_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER (\w+)")
_STYLED = re.compile(r"BOLD|SCRIPT (SMALL|CAPITAL)|DOUBLE-STRUCK|FRAKTUR|BLACK-LETTER|SANS-SERIF")
_CONSTANTS = {"E": "E", "pi": "π"}


def variable_name(word: str) -> str:
    """The name in plain letters. Only a constant's own spellings give its name: pᵢ is not pi."""
    plain = "".join(map(_spelled_out, unicodedata.normalize("NFKC", word)))
    if plain in _CONSTANTS and _as_seen(word) not in (plain, _CONSTANTS[plain]):
        return _as_seen(word)
    return plain


def check_spellings(text: str) -> None:
    """Refuse text in which names that look different, such as xᵢ and ξ, would be one variable."""
    if text.isascii():
        return
    spellings = defaultdict(set)
    for word in re.findall(NAME, text):
        spellings[variable_name(word)].add(_as_seen(word))
    for plain, seen in spellings.items():
        # A Greek letter or a subscript may also be typed out, but ℓ and l may well differ.
        distinct = sorted(seen if any(map(_is_styled, "".join(seen))) else seen - {plain})
        if len(distinct) > 1:
            raise InputError(
                f"{distinct[0]} and {distinct[1]} would both be read as the variable {plain}; "
                "spell them alike if they are one, and rename one of them if not"
            )


def _spelled_out(letter: str) -> str:
    greek = _GREEK.fullmatch(unicodedata.name(letter, ""))
    if greek is None:
        return letter
    spelled = greek[2].lower().replace("lamda", "lambda")
    return spelled.capitalize() if greek[1] == "CAPITAL" else spelled


def _is_styled(letter: str) -> bool:
    is_font = unicodedata.decomposition(letter).startswith("<font>")
    return is_font and bool(_STYLED.search(unicodedata.name(letter)))


def _as_seen(word: str) -> str:
    """The word without what no author means anything by: italics, width and lowered digits."""

    def seen(letter: str) -> str:
        plain, description = unicodedata.normalize("NFKC", letter), unicodedata.name(letter, "")
        if description.startswith("MATHEMATICAL ITALIC") and description.endswith("SYMBOL"):
            return chr(int(unicodedata.decomposition(letter).split()[1], 16))  # italic ϵ is ϵ
        is_lowered = "SUBSCRIPT" in description and plain.isalpha()
        is_variant = description.startswith("GREEK") and description.endswith("SYMBOL")
        return letter if is_lowered or is_variant or _is_styled(letter) else plain

    return "".join(map(seen, word))
