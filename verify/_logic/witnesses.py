"""Show that conditions hold on one instance: exact values for every variable and function."""

from collections.abc import Mapping, Sequence

from theory._formula import Node, links, number, parse_value
from theory._formula.declarations import Declarations
from theory._formula.definitions import head_names
from theory._formula.explicit import read_explicit
from theory._formula.parser import Declared
from theory._formula.sorts import has_sort
from theory._formula.tree import INTEGER, OUTCOME, VECTOR
from verify._algebra import Rejected
from verify._algebra.balls import exact_value, holds
from verify._kernel.proofs import Rule, proved
from verify._kernel.step import Record
from verify._logic.instances import Function, Value, Values, Writer

MAX_DIMENSION = 1000


class Witness(Record, frozen=True):
    """`values` has entries such as {"n": "3", "w(t)": "t*axis(1)"}, each in its parameters alone.

    axis(k) is the k-th vector of an orthonormal basis. A random name takes the number of the outcome
    as its last parameter. `choices` has a value for each index that an `any` leaves open, in the
    indices around it. Each condition that has infinitely many cases has one of the `proofs`.
    """

    values: dict[str, str]
    dimension: int = 1
    probabilities: tuple[str, ...] = ("1",)
    choices: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)
    proofs: tuple[tuple[Rule, ...], ...] = ()


def require_true(conditions: Sequence[Node], scope: Declarations, witness: Witness) -> set[str]:
    """Returns the axioms that the witness's proofs use."""
    general, integers = open_conditions(conditions, scope, witness)
    if len(general) != len(witness.proofs):
        raise Rejected("each condition with infinitely many cases needs one proof")
    pairs = zip(general, witness.proofs, strict=True)
    return {axiom for c, steps in pairs for axiom in proved([], c, integers, steps).axioms}


def open_conditions(
    conditions: Sequence[Node], scope: Declarations, witness: Witness
) -> tuple[list[Node], list[str]]:
    """Evaluate what can be. Returns the claims about real numbers that remain, and their integers."""
    writer = _Given(witness)
    values = writer.values(witness.values, scope)
    general = []
    for condition in conditions:
        for part in links(writer.condition(condition, values)):
            if part.free:
                general.append(part)
            elif holds(part, {}) is not True:
                raise Rejected(f"the instance is not shown to satisfy {condition.text}")
    return general, sorted(writer.integers)


class _Given(Writer):
    def __init__(self, witness: Witness) -> None:
        weights = [parse_value(text) for text in witness.probabilities]
        super().__init__(witness.dimension, weights)
        self.choices = witness.choices
        if not 1 <= witness.dimension <= MAX_DIMENSION:
            raise Rejected(f"the dimension must be from 1 to {MAX_DIMENSION}")
        needed = [Node(">", (weight, number(0))) for weight in weights]
        needed.append(Node("==", (self.number(self.joined("+", weights)), number(1))))
        if any(c.free or not holds(c, {}) for c in needed):
            raise Rejected("the probabilities must be positive, and add up to 1")

    def values(self, texts: Mapping[str, str], scope: Declarations) -> Values:
        found: dict[str, Value | Function] = {}
        for head, text in texts.items():
            key, *parameters = head_names(head)
            if key in found or key not in scope or len(parameters) != len(scope[key].parameters):
                raise Rejected(f"there is nothing called {head} to give a value to")
            sorts = dict(zip(parameters, scope[key].parameters, strict=True))
            function = self._function(text, sorts, scope[key].sort)
            found[key] = function if parameters else function()
        if missing := scope.keys() - found.keys():
            raise Rejected(f"the instance needs a value for {min(missing)}")
        return found

    def choose(self, index: Node, values: Values) -> Value:
        for head, text in self.choices.items():
            key, *parameters = head_names(head)
            around = [values.get(parameter) for parameter in parameters]
            if key == index.value and all(isinstance(value, Node) for value in around):
                return self._function(text, dict.fromkeys(parameters, ""), index.sort)(*around)
        return super().choose(index, values)

    def _function(self, text: str, sorts: Mapping[str, str], result: str) -> Function:
        scope = {key: Declared((), INTEGER if s == OUTCOME else s) for key, s in sorts.items()}
        body = read_explicit(text, {**scope, "axis": Declared((INTEGER,), VECTOR)})
        if body.is_condition or not has_sort(body, result) or "axis" in sorts:
            raise Rejected(f"`{text}` is not of the type that is needed")
        return lambda *given: self.term(body, dict(zip(sorts, given, strict=True), axis=self._axis))

    def _axis(self, place: Node) -> Value:
        chosen = None if place.free else exact_value(place)
        if chosen not in range(1, self.dimension + 1):
            raise Rejected(f"there is no axis({place.text})")
        return tuple(number(int(k + 1 == chosen)) for k in range(self.dimension))
