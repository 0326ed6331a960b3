"""Split typed mathematics into tokens that remember where they stood."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from theory._errors import InputError

MAX_LENGTH = 20_000
MAX_BRACKETS = 60

_SPELLINGS = {
    "^": "**",
    "=": "==",
    "≤": "<=",
    "⩽": "<=",
    "≥": ">=",
    "⩾": ">=",
    "≠": "!=",
    "−": "-",
    "–": "-",
    "·": "*",
    "⋅": "*",
    "×": "*",
    "÷": "/",
    "&": "and",
    "&&": "and",
    "[": "(",
    "]": ")",
}
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<power>[{_SUPERSCRIPTS}]+)
      | (?P<sign>(?:and|or|not)\b|\*\*|[<>=!]=|&&|[-+*/^<>=(),&≤⩽≥⩾≠−–·⋅×÷\[\]])
      | (?P<name>[^\W\d][^\W{_SUPERSCRIPTS}]*)
      | (?P<other>\S)""",
    re.VERBOSE,
)
_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER (\w+)")


class FormulaError(InputError):
    """Malformed text. The message shows the place."""

    def __init__(self, problem: str, text: str, position: int) -> None:
        super().__init__(problem, text, position)
        self.problem, self.text, self.position = problem, text, position

    def __str__(self) -> str:
        start = max(0, self.position - 40)
        excerpt = re.sub(r"\s", " ", self.text[start : self.position + 35])
        caret = " " * (self.position - start) + "^"
        return f"{self.problem} (column {self.position + 1})\n  {excerpt}\n  {caret}"


@dataclass(frozen=True)
class Token:
    kind: Literal["number", "name", "sign"]
    text: str
    position: int


def tokenize(text: str) -> list[Token]:
    if len(text) > MAX_LENGTH:
        raise FormulaError(f"a formula may have at most {MAX_LENGTH} characters", text, MAX_LENGTH)
    tokens: list[Token] = []
    for match in _TOKEN.finditer(text):
        word, position = match.group(), match.start()
        if match.lastgroup == "number":
            tokens.append(Token("number", word, position))
        elif match.lastgroup == "power":
            digits = unicodedata.normalize("NFKC", word)
            tokens += [Token("sign", "**", position), Token("number", digits, position)]
        elif match.lastgroup == "sign":
            tokens.append(Token("sign", _SPELLINGS.get(word, word), position))
        elif match.lastgroup == "name":
            tokens.append(Token("name", _spelled_out(word), position))
        else:
            advice = "; write Abs(x) for |x|, and 'or' between conditions" if word == "|" else ""
            raise FormulaError(f"unexpected character {word!r}{advice}", text, position)
    if not tokens:
        raise InputError("the formula is empty")
    _check_brackets(tokens, text)
    return tokens


def _spelled_out(word: str) -> str:
    """Greek letters and their names are one variable: η is eta."""

    def spell(letter: str) -> str:
        greek = _GREEK.fullmatch(unicodedata.name(letter, ""))
        if greek is None:
            return letter
        spelled = greek[2].lower().replace("lamda", "lambda")
        return spelled.capitalize() if greek[1] == "CAPITAL" else spelled

    return "".join(map(spell, unicodedata.normalize("NFKC", word)))


def _check_brackets(tokens: list[Token], text: str) -> None:
    opened: list[int] = []
    for token in tokens:
        if token.text == "(":
            opened.append(token.position)
            if len(opened) > MAX_BRACKETS:
                problem = f"brackets may nest at most {MAX_BRACKETS} deep"
                raise FormulaError(problem, text, token.position)
        elif token.text == ")":
            if not opened:
                raise FormulaError("this bracket closes nothing", text, token.position)
            opened.pop()
    if opened:
        raise FormulaError("this bracket is never closed", text, opened[-1])
