"""`tailproof init`: write a claim file to start from."""

import shlex
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from theory._errors import InputError
from theory._io.atomic import write_atomically
from verify._cli.output import say

_DEFAULT = Path("claims.toml")


def init(path: Annotated[Path, typer.Argument(help="The file to write.")] = _DEFAULT) -> None:
    """Write a commented claim file to start from.

    \b
    Example:
      tailproof init claims.toml
    """
    if path.is_dir():
        path /= _DEFAULT
    if path.exists():
        raise InputError(f"{path} already exists; name another file")
    write_atomically(path, files("verify._claims").joinpath("starter.toml").read_bytes())
    say(f"Wrote {path}. Next: tailproof check {shlex.quote(str(path))}")
