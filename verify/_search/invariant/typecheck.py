"""Find mistakes in an invariant before anything is run: unknown names, cycles and wrong types."""

import difflib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from theory._errors import InputError
from theory._formula import Node, rational_value, unparse
from verify._theories.invariant.program import INDICES, REDUCTIONS, SOURCES, Program

NUMBER, VECTOR, RANGE, CONDITION = "a number", "a vector", "a range", "a condition"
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
_SIGNATURES: dict[str, dict[tuple[str, ...], str]] = {
    "+": {(NUMBER, NUMBER): NUMBER, (VECTOR, VECTOR): VECTOR},
    "-": {(NUMBER, NUMBER): NUMBER, (VECTOR, VECTOR): VECTOR},
    "neg": {(NUMBER,): NUMBER, (VECTOR,): VECTOR},
    "*": {(NUMBER, NUMBER): NUMBER, (NUMBER, VECTOR): VECTOR, (VECTOR, NUMBER): VECTOR},
    "/": {(NUMBER, NUMBER): NUMBER, (VECTOR, NUMBER): VECTOR},
    "dot": {(VECTOR, VECTOR): NUMBER},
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


class _Checker:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.drawing = True
        self.uses_constants = False
        self._types: dict[tuple[str, tuple[str, ...]], str] = {}
        self._open: list[str] = []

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

    def expect(self, wanted: str, node: Node, scope: Mapping[str, str], depth: int = 0) -> None:
        if (found := self._type(node, scope, depth)) != wanted:
            raise InputError(f"{unparse(node)} is {found}, where {wanted} is needed")

    def call(self, name: str, types: tuple[str, ...], depth: int = 0) -> str:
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
            found = self._types[name, types] = self._type(definition.body, scope, depth)
        except InputError as error:
            if (len(self._open) == 1 and name in _SET_UP) or str(error).startswith("in "):
                raise
            raise InputError(f"in {name}: {error}") from None
        finally:
            self._open.pop()
        return found

    def _type(self, node: Node, scope: Mapping[str, str], depth: int) -> str:
        op, args, depth = node.op, node.args, depth + 1
        if depth > MAX_DEPTH:
            raise InputError(f"with its definitions, a formula may nest at most {MAX_DEPTH} deep")
        if self.drawing and (op in ("theta", "pick") or node.value == "max_margin"):
            raise InputError("a draw cannot depend on the run")
        if isinstance(node.value, str):
            if node.value in scope:
                return scope[node.value]
            self.uses_constants |= node.value in self.program.constants
            if node.value in (*self.program.constants, "max_margin"):
                return NUMBER
            return self.call(node.value, (), depth)
        if op in REDUCTIONS:
            self.expect(RANGE, args[1], scope, depth)
            body = self._type(args[2], {**scope, str(args[0].value): NUMBER}, depth)
            if body != NUMBER and (body != VECTOR or op in ("min_over", "max_over")):
                raise InputError(f"{op} cannot take {unparse(args[2])}, which is {body}")
            return body
        types = tuple([self._type(arg, scope, depth) for arg in args])
        if op in self.program.definitions or op in self.program.draws:
            if CONDITION in types:
                raise InputError(f"{op} cannot take a condition")
            return self.call(op, types, depth)
        return self._operation(node, types)

    def _operation(self, node: Node, types: tuple[str, ...]) -> str:
        op = node.op
        if op in ("and", "or", "not", "chain", "true"):
            return CONDITION
        if op in SOURCES:
            raise InputError(f"{op} must be the whole of a draw")
        if op == "pick" and not self.program.stochastic:
            raise InputError('pick(t) needs method = "sgd"')
        if op == "e" and rational_value(node.args[0]) not in range(1, MAX_AXIS + 1):
            raise InputError(f"e(k) takes a whole number from 1 to {MAX_AXIS}, written out")
        if op == "Piecewise" and set(types[::2]) in ({NUMBER}, {VECTOR}):
            return types[0]
        plain = {(NUMBER,) * len(types): CONDITION if node.is_condition else NUMBER}
        if found := _SIGNATURES.get(op, plain).get(types):
            return found
        advice = "; use dot(u, v) or norm(v) for a number" if VECTOR in types else ""
        given = " and ".join(kind for kind in types if kind != CONDITION)
        raise InputError(f"{unparse(node)} cannot take {given}{advice}")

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
