"""A claim about trajectories and its certificate, as they are stored."""

from typing import Literal

from msgspec import field

from verify._kernel import inequality
from verify._kernel.step import Record

# Pairs of a head, such as "x(i)", and the formula that gives it a meaning.
Entries = tuple[tuple[str, str], ...]
# A number or a vector's coordinates; for a draw in each example, a list of those.
Drawn = str | list[str | list[str]]


class Statement(Record, frozen=True):
    """docs/invariants.md says what each key means. `let` also has x, weight, start and step."""

    claims: tuple[str, ...]
    probability: str
    given: tuple[str, ...]
    method: Literal["gd", "sgd"]
    loss: str
    let: Entries
    draw: Entries
    constants: Entries
    # For the search.
    control: str | bool = False
    instances: int = 100
    seed: int = 0


class Failure(Record, frozen=True):
    """One run: the examples that SGD picked, the text of the claim that breaks, and `at` where.

    If the claim has constants that are only said to exist, `proof` shows that it breaks whatever
    their positive values.
    """

    claim: str
    at: dict[str, int] = field(default_factory=dict)
    picks: tuple[int, ...] = ()
    proof: inequality.Certificate | None = None


class Certificate(Record, frozen=True):
    """What was drawn, the bits of `precision` to run it with, and the runs that fail.

    `support` gives each example's share in a convex combination that bounds the maximum margin.
    """

    values: dict[str, Drawn]
    precision: int
    failures: tuple[Failure, ...]
    support: tuple[str, ...] = ()
