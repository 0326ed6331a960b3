"""A claim about gradient methods and its certificate, as they are stored."""

from typing import Literal

from verify._kernel.step import Record

Vector = tuple[str, ...]  # rational coordinates, continued by zeros


class Statement(Record, frozen=True):
    """docs/descent-claims.md says what each key means."""

    claim: str
    given: tuple[str, ...]
    method: Literal["gd", "sgd"]
    function: tuple[Literal["convex", "nonnegative"], ...]
    smooth: Literal["lipschitz", "upper"]
    smoothness: str
    step: str
    start: str | None
    points: tuple[str, ...]
    minimiser: str | None
    horizons: tuple[int, ...] = ()  # for the table of tightness


class Sample(Record, frozen=True):
    """A function's value and gradient at one point."""

    at: Vector
    f: str
    grad: Vector


class RunData(Record, frozen=True):
    """One run, exactly. `first` is w(1). GD has one function, and SGD has one for each step."""

    parameters: dict[str, str]
    first: Vector
    points: dict[str, Vector]
    functions: tuple[tuple[Sample, ...], ...]


class Summand(Record, frozen=True):
    """A rational `weight`, times `factors` in the parameters, times a nonnegative quantity.

    The quantity is the `fact` of that name about the `points`, or else a `hypothesis`, which is
    given by its text. It is taken `at` one step.
    """

    weight: str
    factors: tuple[str, ...] = ()
    fact: str | None = None
    points: tuple[str, ...] = ()
    hypothesis: str | None = None
    at: str = "t"


Sum = tuple[Summand, ...]


class Induction(Record, frozen=True):
    """Three sums: the potential at t = `start`, its gain in a step, and the goal's lead at T."""

    potential: str
    start: int
    base: Sum
    step: Sum
    end: Sum


class Argument(Record, frozen=True):
    """Why a goal, times a positive `scale`, is nonnegative for every T from `least` on.

    `cases` has a sum that equals it for T = least, least + 1 and so on. The `induction` covers all
    later T; without one, the hypotheses must allow none.
    """

    least: int
    scale: str
    cases: tuple[Sum, ...] = ()
    induction: Induction | None = None


class Proof(Record, frozen=True):
    """An argument for each of the claim's goals, under the goal's text."""

    arguments: dict[str, Argument]
    splits_square: bool = False


class Certificate(Record, frozen=True):
    """The `instance` meets the hypotheses. Without a `proof`, it must also break the claim."""

    instance: RunData
    proof: Proof | None = None
