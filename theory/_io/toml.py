"""TOML files whose mistakes are reported with the table they are in."""

import difflib
import math
import re
import tomllib
from collections.abc import Collection, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

from theory._errors import InputError

MAX_BYTES = 5_000_000
REQUIRED: Any = object()

T = TypeVar("T")


def read_toml(path: Path) -> "Fields":
    """The file's top-level table. Decimals stay exact until a getter asks for a float."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
        text = path.read_text(encoding="utf-8-sig")
        return Fields(tomllib.loads(text, parse_float=Decimal), str(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{path} nests too deeply") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}{_quoted_line(text, error)}") from None


def _quoted_line(text: str, error: tomllib.TOMLDecodeError) -> str:
    place = re.search(r"at line (\d+)", str(error))
    return "\n  " + text.split("\n")[int(place[1]) - 1][:200] if place else ""


def plain_key(key: str) -> str:
    return re.sub(r"[\s-]+", "_", key.strip().lower())


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


class Fields:
    """One table. Keys match whatever their case; `finish` reports those that nobody read."""

    def __init__(self, table: Mapping[str, Any], where: str) -> None:
        self.where = where
        self.as_typed = table
        self._values = {plain_key(key): value for key, value in table.items()}
        self._asked: set[str] = set()

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.where}: {problem}")

    def __contains__(self, key: str) -> bool:
        self._asked.add(key)
        return key in self._values

    def value(self, key: str, default: Any = REQUIRED) -> Any:
        """The value as TOML gave it, with decimals as `Decimal`."""
        if key in self:
            return self._values[key]
        if default is REQUIRED:
            close = difflib.get_close_matches(key, sorted(self._values.keys() - self._asked), 1)
            hint = f" (is '{close[0]}' a misspelling of it?)" if close else ""
            raise self.error(f"the key '{key}' is missing{hint}")
        return default

    def _typed(self, key: str, default: Any, types: tuple[type, ...], wanted: str) -> Any:
        value = self.value(key, default)
        if key in self and type(value) not in types:
            raise self.error(f"'{key}' must be {wanted}, not {str(value)[:60]!r}")
        return value

    def text(self, key: str, default: T = REQUIRED) -> str | T:
        return self._typed(key, default, (str,), "text in quotes")

    def flag(self, key: str, default: T = REQUIRED) -> bool | T:
        return self._typed(key, default, (bool,), "true or false")

    def integer(self, key: str, default: T = REQUIRED) -> int | T:
        return self._typed(key, default, (int,), "a whole number")

    def number(self, key: str, default: T = REQUIRED) -> float | T:
        value = self._typed(key, default, (int, Decimal), "a number")
        if key not in self:
            return default
        if not math.isfinite(float(Decimal(value))):
            raise self.error(f"'{key}' must be a finite number")
        return float(value)

    def choice(self, key: str, choices: Collection[str], default: T = REQUIRED) -> str | T:
        if key not in self and default is not REQUIRED:
            return default
        typed: str = self.text(key)
        for choice in choices:
            if plain_key(choice) == plain_key(typed):
                return choice
        raise self.error(f"'{key}' must be one of {', '.join(choices)}, not {typed!r}")

    def items(self, key: str) -> list[Any]:
        """A list, empty if the key is absent. One item may be written without the brackets."""
        return as_list(self.value(key, []))

    def texts(self, key: str) -> list[str]:
        if not all(isinstance(item, str) for item in self.items(key)):
            raise self.error(f"'{key}' must be a list of texts in quotes")
        return self.items(key)

    def table(self, key: str) -> "Fields":
        """A table within this one, empty if the key is absent."""
        return Fields(self._typed(key, {}, (dict,), "a table"), f"{self.where}, {key}")

    def tables(self, key: str) -> list["Fields"]:
        if not all(isinstance(item, dict) for item in self.items(key)):
            raise self.error(f"'{key}' must be written as [[{key}]] tables")
        return [
            Fields(item, f"{self.where}, {key} {position}")
            for position, item in enumerate(self.items(key), 1)
        ]

    def check_format(self, newest: int) -> None:
        """Refuse a file written for a later release. A file without `format` is format 1."""
        version = self.integer("format", 1)
        if not 1 <= version <= newest:
            raise self.error(
                f"this release reads format {newest}, not {version}; upgrade tailproof"
            )

    def finish(self) -> None:
        seen: set[str] = set()
        for typed in self.as_typed:
            key = plain_key(typed)
            if key in seen:
                raise self.error(f"the key '{key}' is given twice")
            seen.add(key)
            if key not in self._asked:
                known = sorted(self._asked)
                close = difflib.get_close_matches(key, known, 1)
                hint = f"did you mean '{close[0]}'?" if close else f"known: {', '.join(known)}"
                raise self.error(f"unknown key '{typed}'; {hint}")
