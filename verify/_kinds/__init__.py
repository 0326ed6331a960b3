"""The kinds of claim. Each is a module that fits `Kind`."""

from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:
    from verify._findings import Finding
    from verify._kinds.fields import ClaimFields
    from verify._theories import Proof, Statement

# In the order in which they are checked: those with light imports first.
DEFAULT_SECONDS = {
    "inequality": 20.0,
    "constant": 40.0,
    "loss": 60.0,
    "rate": 60.0,
    "probability": 60.0,
    "descent": 120.0,
    "invariant": 180.0,
    "simulation": 300.0,
}
KINDS = tuple(DEFAULT_SECONDS)


class Kind(Protocol):
    PRELOAD: tuple[str, ...]  # slow imports to make once, before a process is forked for each claim

    def read(self, fields: "ClaimFields") -> "Statement":
        """Validate the kind's own keys."""

    def decide(self, statement: "Statement", seconds: float) -> "Finding": ...

    def explain(self, statement: "Statement", proof: "Proof") -> "Finding":
        """The kernel's verdict on a certificate, in words and with no search, if it has any."""


def load_kind(kind: str) -> Kind:
    return cast(Kind, import_module(f"{__name__}.{kind}"))
