"""Split typed mathematics into tokens that remember where they stood."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from theory._errors import InputError

MAX_LENGTH = 20_000
MAX_BRACKETS = 60

_SPELLINGS = {
    spelling: sign
    for sign, spellings in {
        "**": "^",
        "==": "=",
        "<=": "≤ ⩽ ≦",
        ">=": "≥ ⩾ ≧",
        "!=": "≠ <>",
        "-": "− – —",
        "*": "· ⋅ × ∗",
        "/": "÷ ∕",
        "and": "& && ∧",
        "or": "∨",
        "not": "¬",
    }.items()
    for spelling in spellings.split()
}
_CLOSERS = {"(": ")", "[": "]", "{": "}", "|": "|"}
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_SIGNS = sorted({*_SPELLINGS, "**", "<=", ">=", "==", "!=", *"-+*/<>,()[]{}|"}, key=len)
_SIGN = "|".join(map(re.escape, reversed(_SIGNS)))
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
      | (?P<power>⁻?[{_SUPERSCRIPTS}]+)
      | (?P<reversed>=[<>])
      | (?P<sign>(?:and|or|not)\b|{_SIGN})
      | (?P<name>√(?=\s*\()|[^\W\d][^\W{_SUPERSCRIPTS}]*)
      | (?P<other>\S)""",
    re.VERBOSE,
)
_ADVICE = {
    "=<": "write <=",
    "=>": "write >=, or give what is assumed as a hypothesis",
    "\\": "LaTeX is not read, so write exp(x), a/b and <=",
    "$": "LaTeX is not read, so write exp(x), a/b and <=",
    "√": "write sqrt(x)",
    "∞": "leave an unbounded side without a bound",
    "∈": "write a range as 0 <= x <= 1",
    "!": "there is no factorial, and != means 'differs from'",
    "%": "write a percentage as a decimal",
    "'": "a name has only letters, digits and _",
    ";": "join conditions with 'and'",
    ".": "write a function without a prefix, as in exp(x)",
}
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
    tokens = [token for match in _TOKEN.finditer(text) for token in _tokens_of(match)]
    if not tokens:
        raise InputError("the formula is empty")
    return _with_round_brackets(tokens, text)


def _tokens_of(match: re.Match[str]) -> list[Token]:
    word, position = match.group(), match.start()
    if match.lastgroup == "number":
        if re.match(r"0[0-9]", word):
            problem = "a number starts with 0; write 1000 with no separator, 0.05 with a point"
            raise FormulaError(problem, match.string, position)
        return [Token("number", word.replace("−", "-"), position)]
    if match.lastgroup == "power":
        digits = unicodedata.normalize("NFKC", word.lstrip("⁻"))
        signs = ("**", "-") if word[0] == "⁻" else ("**",)
        return [*(Token("sign", s, position) for s in signs), Token("number", digits, position)]
    if match.lastgroup == "sign":
        return [Token("sign", _SPELLINGS.get(word, word), position)]
    if match.lastgroup == "name":
        spelled = "sqrt" if word == "√" else _spelled_out(word)
        # Spelling out must not make brackets or keywords: the name has to read back as itself.
        if (
            (again := _TOKEN.fullmatch(spelled))
            and again.lastgroup == "name"
            and spelled.isidentifier()
        ):
            return [Token("name", spelled, position)]
    advice = f"; {_ADVICE[word]}" if word in _ADVICE else ""
    raise FormulaError(f"unexpected {word!r}{advice}", match.string, position)


def _spelled_out(word: str) -> str:
    """Greek letters and their names are one variable: η is eta."""

    def spell(letter: str) -> str:
        greek = _GREEK.fullmatch(unicodedata.name(letter, ""))
        if greek is None:
            return letter
        spelled = greek[2].lower().replace("lamda", "lambda")
        return spelled.capitalize() if greek[1] == "CAPITAL" else spelled

    return "".join(map(spell, unicodedata.normalize("NFKC", word)))


def _with_round_brackets(tokens: list[Token], text: str) -> list[Token]:
    """Check that brackets pair up. A bar opens |x| where a value is due, and else closes it."""
    result: list[Token] = []
    opened: list[Token] = []
    for token in tokens:
        follows_value = bool(result) and (result[-1].kind != "sign" or result[-1].text == ")")
        is_bar = token.text == "|"
        if token.text in _CLOSERS and not (is_bar and follows_value):
            opened.append(token)
            if len(opened) > MAX_BRACKETS:
                problem = f"brackets may nest at most {MAX_BRACKETS} deep"
                raise FormulaError(problem, text, token.position)
            result += [Token("name", "Abs", token.position)] * is_bar
            token = Token("sign", "(", token.position)
        elif token.text in _CLOSERS.values():
            if not opened or _CLOSERS[opened[-1].text] != token.text:
                problem = "this bracket closes nothing"
                if is_bar:
                    problem += "; write a*|x| for a product, and 'or' between conditions"
                elif opened:
                    problem += f"; expected {_CLOSERS[opened[-1].text]}"
                raise FormulaError(problem, text, token.position)
            opened.pop()
            token = Token("sign", ")", token.position)
        result.append(token)
    if opened:
        raise FormulaError("this bracket is never closed", text, opened[-1].position)
    return result
