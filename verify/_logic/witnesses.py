"""Show that conditions hold on one instance: exact values for every variable and function."""

from collections.abc import Mapping, Sequence
from functools import cache

from theory._formula import Node, links, name, number, parse_value, variables
from theory._formula.declarations import Declarations
from theory._formula.definitions import head_names
from theory._formula.explicit import read_explicit
from theory._formula.parser import Declared
from theory._formula.sorts import has_sort
from theory._formula.tree import INTEGER, OUTCOME, VECTOR
from verify._algebra import Rejected
from verify._algebra.balls import holds
from verify._kernel.proofs import Rule, proved
from verify._kernel.step import Record
from verify._logic.instances import Function, Value, Values, Writer

MAX_DIMENSION = 1000


class Witness(Record, frozen=True):
    """`values` has entries such as {"n": "3", "w(t)": "t*axis(1)"}, each in its parameters alone.

    axis(k) is the k-th vector of an orthonormal basis. A random name takes the number of the
    outcome as its last parameter. Where a formula is undefined, its value is 0. `choices` has a
    value for each `any` over a whole sort, in the order of writing; it may use the variables that
    stand for the indices around it. Each condition with infinitely many cases has one of `proofs`.
    """

    values: dict[str, str]
    dimension: int = 1
    probabilities: tuple[str, ...] = ("1",)
    choices: tuple[str, ...] = ()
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
    """Evaluate what can be. Returns the claims about reals that remain, and their integers."""
    writer = Given(witness)
    values = writer.values(witness.values, scope)
    general = []
    for condition in conditions:
        for part in links(writer.condition(condition, values)):
            if part.free:
                general.append(part)
            elif holds(part, {}) is not True:
                raise Rejected(f"the instance is not shown to satisfy {condition.text}")
    return general, sorted(writer.integers)


class Given(Writer):
    """Writes formulas out on the instance that a witness gives."""

    def __init__(self, witness: Witness) -> None:
        weights = [parse_value(text) for text in witness.probabilities]
        super().__init__(witness.dimension, weights)
        self._choices = iter(witness.choices)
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
        if (text := next(self._choices, None)) is None:
            return super().choose(index, values)
        around = variables_around(values)
        sorts = {key: INTEGER if key in self.integers else "" for key in around}
        return self._function(text, sorts, index.sort)(*map(name, around))

    def _function(self, text: str, sorts: Mapping[str, str], result: str) -> Function:
        body = read_formula(text, sorts)
        if body.is_condition or not has_sort(body, result):
            raise Rejected(f"`{text}` is not of the type that is needed")
        return cache(lambda *at: self.term(body, dict(zip(sorts, at, strict=True), axis=self.axis)))


def read_formula(text: str, sorts: Mapping[str, str]) -> Node:
    """A formula of a witness, in parameters of these sorts."""
    if "axis" in sorts:
        raise Rejected("a parameter cannot be called axis")
    scope = {key: Declared((), INTEGER if sort == OUTCOME else sort) for key, sort in sorts.items()}
    return read_explicit(text, {**scope, "axis": Declared((INTEGER,), VECTOR)})


def variables_around(values: Values) -> tuple[str, ...]:
    """The variables in the values of the enclosing indices. A choice may depend on no other."""
    known = ((v,) if isinstance(v, Node) else v for v in values.values() if not callable(v))
    return variables(*(part for value in known for part in value))
