"""Find mistakes in an invariant before anything is run: unknown names, cycles and wrong types."""

import difflib
from collections.abc import Iterator
from contextlib import contextmanager

from theory._errors import InputError
from theory._formula import Node, rational_value, unparse
from theory._formula.types import CONDITION, NUMBER, RANGE, VECTOR, Scope, Signatures, Type, Typing
from verify._theories.invariant.program import INDICES, REDUCTIONS, SOURCES, Program, own_call

MAX_DEPTH = 250
MAX_AXIS = 100

# What each part of the set-up takes and must give.
_SET_UP = {
    "P": ((), NUMBER),
    "N": ((), NUMBER),
    "T": ((), NUMBER),
    "loss": ((NUMBER,), NUMBER),
    "x": ((NUMBER,), VECTOR),
    "weight": ((NUMBER,), NUMBER),
    "start": ((), VECTOR),
    "step": ((NUMBER,), NUMBER),
}
_SIGNATURES: dict[str, Signatures] = {
    "between": {(NUMBER, NUMBER): RANGE},
    "e": {(NUMBER,): VECTOR},
    "theta": {(NUMBER,): VECTOR},
}


def typecheck(program: Program) -> bool:
    """Raise `InputError` at the first mistake. Return whether only the claims use the constants."""
    for name in "PNT":
        if name not in program.draws and name not in program.definitions:
            raise InputError(
                f"{name} must be drawn or defined: P and N count the examples with label +1 and "
                "-1, and T the steps"
            )
    checker = _Checker(program)
    for name, value in program.constants.items():
        if (rational_value(value) or 0) <= 0:
            raise InputError(f"the constant {name} must be a positive number")
    for name in program.draws:
        with _within(name):
            checker.add_draw(name)
    checker.drawing = False
    for name, (parameters, wanted) in _SET_UP.items():
        with _within(name):
            if (found := checker.call(name, parameters)) != wanted:
                raise InputError(f"it must be {wanted}, not {found}")
    with _within("probability"):
        checker.expect(NUMBER, program.probability, {})
    indices = dict.fromkeys(INDICES, NUMBER)
    with _within("given"):
        for hypothesis in program.given:
            checker.expect(CONDITION, hypothesis, indices)
    only_in_claims = not checker.uses_constants
    with _within("claim"):
        for claim in program.claims:
            checker.expect(CONDITION, claim, indices)
    if program.control:
        with _within("control"):
            checker.expect(CONDITION, program.control, indices)
    return only_in_claims


@contextmanager
def _within(part: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"in {part}: {error}") from None


def _of_reduction(node: Node, span: Type, term: Type) -> Type:
    if span != RANGE:
        raise InputError(f"{unparse(node.args[1])} is {span}, where {RANGE} is needed")
    if term != NUMBER and (term != VECTOR or node.op in ("min_over", "max_over")):
        raise InputError(f"{node.op} cannot take {unparse(node.args[2])}, which is {term}")
    return term


class _Checker(Typing):
    def __init__(self, program: Program) -> None:
        super().__init__(_SIGNATURES)
        self.program = program
        self.drawing = True
        self.uses_constants = False
        self._types: dict[tuple[str, tuple[Type, ...]], Type] = {}
        self._open: list[str] = []
        self._depth = 0

    def add_draw(self, name: str) -> None:
        draw = self.program.draws[name]
        if draw.body.op not in SOURCES or len(draw.parameters) > 1:
            raise InputError(
                "a draw is one of integer(a, b), uniform(a, b), log_uniform(a, b), gaussian(dim) "
                "and ball(dim), named as q, or as q(i) for one in each example; formulas go in let"
            )
        if draw.parameters:
            self.call("n", ())
        for limit in draw.body.args:
            self.expect(NUMBER, limit, dict.fromkeys(draw.parameters, NUMBER))
        key = name, (NUMBER,) * len(draw.parameters)
        self._types[key] = VECTOR if draw.body.op in ("gaussian", "ball") else NUMBER

    def call(self, name: str, types: tuple[Type, ...]) -> Type:
        if (name, types) in self._types:
            return self._types[name, types]
        program = self.program
        definition = program.definitions.get(name) or program.draws.get(name)
        if definition is None:
            raise InputError(self._unknown(name))
        if len(types) != len(definition.parameters):
            raise InputError(f"write {name}({', '.join(definition.parameters)})")
        if name in program.draws:
            early = self.drawing and not set(types) - {NUMBER}
            raise InputError(
                f"{name} is used before it is drawn" if early else f"{name} takes a number"
            )
        if name in self._open:
            raise InputError(f"{name} is defined in terms of itself")
        self._open.append(name)
        scope = dict(zip(definition.parameters, types, strict=True))
        try:
            found = self._types[name, types] = self.type_of(definition.body, scope)
        except InputError as error:
            if (len(self._open) == 1 and name in _SET_UP) or str(error).startswith("in "):
                raise
            raise InputError(f"in {name}: {error}") from None
        finally:
            self._open.pop()
        return found

    def type_of(self, node: Node, scope: Scope) -> Type:
        """It counts the depth through definitions, which the floats will have to follow."""
        if self._depth >= MAX_DEPTH:
            raise InputError(f"with its definitions, a formula may nest at most {MAX_DEPTH} deep")
        self._depth += 1
        try:
            return super().type_of(node, scope)
        finally:
            self._depth -= 1

    def of_name(self, name: str) -> Type:
        if name == "max_margin":
            self._refuse_while_drawing()
            return NUMBER
        if name in self.program.constants:
            self.uses_constants = True
            return NUMBER
        return self.call(name, ())

    def of_call(self, node: Node, types: tuple[Type, ...]) -> Type:
        op = node.op
        if called := own_call(node):
            if CONDITION in types:
                raise InputError(f"{called} cannot take a condition")
            return self.call(called, types)
        if op in REDUCTIONS:
            return _of_reduction(node, *types)
        if op in SOURCES:
            raise InputError(f"{op} must be the whole of a draw")
        if op in ("theta", "pick"):
            self._refuse_while_drawing()
        if op == "pick" and not self.program.stochastic:
            raise InputError('pick(t) needs method = "sgd"')
        if op == "e" and rational_value(node.args[0]) not in range(1, MAX_AXIS + 1):
            raise InputError(f"e(k) takes a whole number from 1 to {MAX_AXIS}, written out")
        return super().of_call(node, types)

    def _refuse_while_drawing(self) -> None:
        if self.drawing:
            raise InputError("a draw cannot depend on the run")

    def _unknown(self, name: str) -> str:
        if name in INDICES:
            return f"{name} has no value here; take it as a parameter, as in f({name})"
        if name in ("theta", "pick"):
            return f"write {name}(t)"
        program = self.program
        known = [*program.definitions, *program.draws, *program.constants, "max_margin"]
        close = difflib.get_close_matches(name, known, 1)
        advice = f"did you mean {close[0]}?" if close else "add it to draw, let or constants"
        return f"{name} is not defined; {advice}"
