"""Show that conditions hold at an exact point."""

from collections.abc import Collection, Mapping, Sequence

from theory._formula import Node, at_values, name, number, parse_value, unparse, variables
from verify._algebra import Rejected
from verify._algebra.balls import enclose, holds
from verify._algebra.derivatives import require_continuous
from verify._algebra.integrals import Between
from verify._algebra.reading import read
from verify._algebra.signs import NONNEGATIVE, Context
from verify._kernel.proofs import Steps, proved
from verify._kernel.step import Record


class Zero(Record, frozen=True):
    """A zero of a formula in this one variable, which changes sign between `low` and `high`."""

    of: str
    low: str
    high: str


Point = Mapping[str, str | Zero]


def evaluated_at(
    point: Point, names: Collection[str], integers: Collection[str]
) -> dict[str, Node]:
    """The values of these variables, checked to be real numbers, and whole where they must be."""
    values = _formulas(point, names, integers)
    for key in names:
        if key not in values or values[key].free:
            raise Rejected(f"the point needs a number for {key}")
        if not any(enclose(values[key], {}, bits).is_finite() for bits in (128, 4096)):
            raise Rejected(f"the value of {key} is not shown to be defined")
    return values


def proved_at(
    point: Point, conditions: Sequence[Node], integers: Collection[str], steps: Steps
) -> frozenset[str]:
    """Prove the conditions at a point whose values may depend on zeros. Return the axioms used."""
    names = variables(*conditions)
    values = _formulas(point, names, integers)
    zeros = {key: zero for key, zero in point.items() if isinstance(zero, Zero)}
    if set(names) - {*values, *zeros} or set(variables(*values.values())) - set(zeros):
        raise Rejected("each variable needs a zero, or a formula in the zeros")
    given = [fact for key, zero in zeros.items() for fact in _about_zero(key, zero)]
    defined = [Node("==", (value, value)) for value in values.values()]
    claim = Node("and", (*defined, *(at_values(condition, values) for condition in conditions)))
    return proved(given, claim, (), steps).axioms


def _formulas(point: Point, names: Collection[str], integers: Collection[str]) -> dict[str, Node]:
    texts = {key: point.get(key) for key in names}
    values = {key: parse_value(text) for key, text in texts.items() if isinstance(text, str)}
    for key in set(names) & set(integers):
        whole = read(Context(), values[key]).rational if key in values else None
        if whole is None or whole.q != 1:
            raise Rejected(f"the value of {key} is not an integer")
    return values


def _about_zero(key: str, zero: Zero) -> list[Node]:
    """Conditions that some real number meets, by the intermediate value theorem."""
    formula, low, high = map(parse_value, (zero.of, zero.low, zero.high))
    if formula.free != {key} or low.free or high.free or not holds(Node("<", (low, high)), {}):
        raise Rejected(f"the zero for {key} needs a formula in {key}, and two numbers in order")
    ends = [read(Context(), end) for end in (low, high)]
    require_continuous(read(Between(Context(), key, *ends, signs=NONNEGATIVE), formula), key)
    product = Node("*", tuple(at_values(formula, {key: end}) for end in (low, high)))
    if not holds(Node("<", (product, number(0))), {}):
        raise Rejected(f"`{unparse(formula)}` is not shown to change sign")
    inside = [Node("<", (low, name(key))), Node("<", (name(key), high))]
    return [*inside, Node("==", (formula, number(0)))]
