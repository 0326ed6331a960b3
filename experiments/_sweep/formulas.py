"""A loss under [formulas], with parameters that take their values from keys of the sweep."""

import re
from collections.abc import Container, Mapping
from functools import cache

from theory._errors import InputError
from theory._io.toml import plain_key
from theory._losses import as_loss

# Numbers are matched too, so that the e of 1e-3 is not taken for a name.
_NAME = re.compile(r"[\d.]+(?:[eE][+-]?\d+)?|([^\W\d]\w*)")


class OwnLoss:
    """Values are put into the text as typed, because the text is part of its runs' names."""

    def __init__(self, text: str, keys: Container[str]) -> None:
        names = set(_NAME.findall(text)) - {"", "z"}
        given = sorted(name for name in names if plain_key(name) in keys)
        self._text, self._keys = text, {name: plain_key(name) for name in given}
        self.parameters = tuple(dict.fromkeys(self._keys.values()))
        if len(self.parameters) < len(given):
            raise InputError("two of its names differ only in letter case, which keys ignore")
        if not given:
            self.at({})

    def at(self, values: Mapping[str, float]) -> str:
        """A formula in z alone."""

        def filled(token: re.Match[str]) -> str:
            key = self._keys.get(token[1])
            return f"({values[key]!r})" if key else token[0]

        return _checked(_NAME.sub(filled, self._text))


@cache
def _checked(text: str) -> str:
    try:
        return as_loss(text).formula.text
    except InputError as error:
        raise InputError(
            f"{error}\nIn a sweep, a parameter may also get its value from a key of its name, "
            "such as gamma = 2 in a [[setting]]"
        ) from None
