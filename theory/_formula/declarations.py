"""Declarations, such as "u, v: vector" and "a: integer -> real"."""

import re
from collections.abc import Iterable, Mapping

from theory._errors import InputError
from theory._formula.definitions import NEVER_HIDDEN
from theory._formula.parser import GENERATOR, Declared, Vocabulary
from theory._formula.spelling import NAME, variable_name
from theory._formula.tree import INTEGER, VECTOR

MAX_PARAMETERS = 12

Declarations = Mapping[str, Declared]

# What the language of whole proofs adds to formulas about real numbers.
WHOLE_PROOFS: Vocabulary = {
    "dot": 2,
    "norm": 1,
    "Mean": 1,
    "Var": 1,
    "P": 1,
    **dict.fromkeys(("sum", "prod", "mean", "max", "min", "Sum", "Product"), GENERATOR),
    **dict.fromkeys(("all", "any", "eventually", "limit"), GENERATOR),
}

_PLAIN = {"real": "", "integer": INTEGER, "vector": VECTOR}
_RANDOM = {"random": "", "random vector": VECTOR}
_SYNONYMS = {
    "int": "integer",
    "number": "real",
    "random variable": "random",
    "random real": "random",
}
_KEYWORDS = ("and", "or", "not", "True", "true")
_EXAMPLES = 'write it like "n, T: integer", "u: vector" or "f: integer, vector -> real"'


def read_declarations(lines: Iterable[str]) -> dict[str, Declared]:
    declared: dict[str, Declared] = {}
    for line in lines:
        try:
            names, entry = _read_line(line)
        except InputError as error:
            raise InputError(f"cannot read the declaration {line!r}: {error}") from None
        for key in names:
            if declared.setdefault(key, entry) != entry:
                types = f"{type_text(declared[key])} and as {type_text(entry)}"
                raise InputError(f"{key} is declared twice, as {types}")
    return declared


def _read_line(line: str) -> tuple[list[str], Declared]:
    left, colon, right = str(line).partition(":")
    if not colon:
        raise InputError(_EXAMPLES)
    words = [word.strip() for word in left.split(",")]
    names = [variable_name(word) for word in words]
    for word, key in zip(words, names, strict=True):
        if not (re.fullmatch(NAME, word) and key.isidentifier()) or key in _KEYWORDS:
            raise InputError(f"{word!r} is not a name; {_EXAMPLES}")
    *inputs, output = re.split(r"->|→", right)
    parameters = [_type_name(word) for text in inputs for word in text.split(",")]
    if len(inputs) > 1 or len(parameters) > MAX_PARAMETERS:
        raise InputError(f"a function has one arrow, and at most {MAX_PARAMETERS} arguments")
    if random := [word for word in parameters if word in _RANDOM]:
        raise InputError(f"an argument is real, integer or vector, not {random[0]}")
    if parameters and (hidden := [key for key in names if key in NEVER_HIDDEN]):
        raise InputError(f"{hidden[0]} keeps its built-in meaning")
    result = _type_name(output)
    sorts = tuple(_PLAIN[word] for word in parameters)
    return names, Declared(sorts, (_PLAIN | _RANDOM)[result], result in _RANDOM)


def _type_name(text: str) -> str:
    word = " ".join(text.lower().split())
    word = _SYNONYMS.get(word, word)
    if word not in _PLAIN | _RANDOM:
        raise InputError(f"{text.strip()!r} is not one of {', '.join(_PLAIN | _RANDOM)}")
    return word


def type_text(entry: Declared) -> str:
    result = f"random {entry.sort}".strip() if entry.is_random else entry.sort or "real"
    inputs = ", ".join(sort or "real" for sort in entry.parameters)
    return f"{inputs} -> {result}" if inputs else result
