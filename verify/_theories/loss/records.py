"""A claim about a loss in z, and its certificate, as they are stored."""

from typing import Literal

from verify._kernel.logic import Relation
from verify._kernel.step import Record

Side = Literal[-1, 1]  # of an interval: its lower end, or its upper end


class Statement(Record, frozen=True):
    """For all parameters that meet `given`, the loss has these properties."""

    loss: str
    given: tuple[str, ...]
    properties: tuple[str, ...]
    smoothness: str | None = None  # a Lipschitz constant of the derivative
    at_least: str | None = None  # no smaller number is such a constant
    tail: str | None = None  # the tail function that "in_class" refers to


class ZeroOf(Record, frozen=True):
    """A cut where this formula in z is zero. It rises from the cut before to the cut after."""

    zero_of: str


class Split(Record, frozen=True):
    """Take a limit for each of these signs of a formula in the parameters."""

    on: str
    signs: tuple[Relation, ...]


class Cutting(Record, frozen=True):
    """How to cut the loss into analytic pieces, and how to take their limits."""

    cuts: tuple[str | ZeroOf, ...] = ()
    facts: tuple[str, ...] = ()  # comparisons that follow from the hypotheses, to take signs from
    same_as: str | None = None  # a formula to cut instead, which a lemma shows to equal the loss
    window: tuple[str, str] | None = None  # a refutation may look at one open interval alone
    splits: dict[str, Split] = {}  # noqa: RUF012 (msgspec copies it)


class Reached(Record, frozen=True):
    """`sign` times the second derivative reaches "at_least" at a point or an end of this piece."""

    piece: int
    where: str | Side
    sign: Literal[-1, 1]


class Persists(Record, frozen=True):
    """From `start` on, the sizes of the loss at z and at z + `shift` add up to `least` or more."""

    start: str
    shift: str
    least: str


class Failure(Record, frozen=True):
    """The rule's condition at this position, or else its definition, fails at the point.

    The rule "limit" also fails if the loss `persists`.
    """

    rule: str
    point: dict[str, str]
    position: int | None = None
    persists: Persists | None = None


class Certificate(Record, frozen=True):
    """The `parameters` meet the hypotheses. A refutation has a `failure` at those values.

    A proof has a `cutting`, unless lemmas show the definitions of its properties.
    """

    parameters: dict[str, str]
    cutting: Cutting | None = None
    reached: Reached | None = None
    failure: Failure | None = None
