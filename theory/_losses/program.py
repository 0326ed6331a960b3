"""A formula as a flat list of operations, which NumPy, mpmath and torch all run."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any

import sympy as sp

from theory._formula import Node
from theory._losses.atoms import larger, magnitude, softplus
from theory._losses.calls import INDEX, MARGIN, Call, Quadrature, expression
from theory._losses.cuts import cuts
from theory._losses.stable import stabilise

Operations = Mapping[str, Callable[..., Any]]
Step = tuple[str, tuple[int, ...]]
# A sum that may cancel, one of its two terms, and a size below which its digits do not matter.
Difference = tuple[int, int, int]

ARITHMETIC: Operations = {
    "Add": operator.add,
    "Mul": operator.mul,
    "Pow": operator.pow,
    "divide": operator.truediv,
    "neg": operator.neg,
    "wins": lambda a, b, a_slope, b_slope: (a > b) | ((a == b) & (a_slope >= b_slope)),
    "And": operator.and_,
    "Or": operator.or_,
    "StrictLessThan": operator.lt,
    "LessThan": operator.le,
    "StrictGreaterThan": operator.gt,
    "GreaterThan": operator.ge,
    "Equality": operator.eq,
    "Unequality": operator.ne,
}


@dataclass(frozen=True)
class Program:
    """The first registers hold the variables, the next the constants, and each step fills one."""

    constants: tuple[sp.Expr, ...]
    floats: tuple[float, ...]
    steps: tuple[Step, ...]
    result: int
    differences: tuple[Difference, ...]
    has_calls: bool  # of functions that `stabilise` does not know
    # Further steps, which work out u*f'(u) for each call f(u) whose argument has been rounded.
    # Where that is far larger than f(u), the call has lost digits, as a sum does when it cancels.
    checks: tuple[Step, ...]
    sensitivities: tuple[Difference, ...]
    # By the name of its step, which takes the two ends and z.
    integrands: Mapping[str, "Integrand"]


@dataclass(frozen=True)
class Integrand:
    """A program in t and z, which is smooth in t between the cuts."""

    program: Program
    cuts: tuple[sp.Expr, ...]


def run(steps: Sequence[Step], operations: Operations, inputs: Sequence[Any]) -> list[Any]:
    """Every register, given the variables and the constants."""
    registers = list(inputs)
    for name, arguments in steps:
        registers.append(operations[name](*[registers[index] for index in arguments]))
    return registers


def compile_program(expr: sp.Expr, *variables: sp.Symbol) -> Program:
    """The program of an expression that `stabilise` has rewritten."""
    builder = _Builder(variables)
    result = builder.visit(expr)
    needed, differences = len(builder.steps), tuple(builder.differences)
    sensitivities = [builder.sensitivity(call) for call in tuple(builder.rounded_calls)]

    def register(slot: int) -> int:
        return slot + len(builder.inputs) - 1 if slot > 0 else -slot

    constants = tuple(builder.inputs)[len(variables) :]
    steps = tuple((name, tuple(map(register, slots))) for name, slots in builder.steps)
    return Program(
        constants=constants,
        floats=tuple(map(_nearest_float, constants)),
        steps=steps[:needed],
        result=register(result),
        differences=tuple((register(a), register(b), size) for a, b, size in differences),
        has_calls=expr.has(Call),
        checks=steps[needed:],
        sensitivities=tuple((register(a), register(b), 0) for a, b in sensitivities),
        integrands=builder.integrands,
    )


@cache
def _integrand(formula: Node) -> Integrand:
    plain = expression(formula)
    stable = stabilise(stabilise(plain, MARGIN), INDEX)
    return Integrand(compile_program(stable, INDEX, MARGIN), cuts(plain))


def _nearest_float(constant: sp.Expr) -> float:
    value = constant.evalf(25)
    return float(value) if value.is_extended_real else float("nan")


class _Builder:
    """Gives slots from 0 down to variables and constants, and from 1 up to steps, each once."""

    def __init__(self, variables: Sequence[sp.Symbol]) -> None:
        self.variables = variables
        self.inputs: dict[sp.Basic, int] = {name: -index for index, name in enumerate(variables)}
        self.steps: dict[Step, int] = {}
        self.differences: set[Difference] = set()
        self.rounded_calls: dict[Call, int] = {}
        self.integrands: dict[str, Integrand] = {}
        self.visit = cache(self._visit)

    def step(self, name: str, *slots: int) -> int:
        return self.steps.setdefault((name, slots), len(self.steps) + 1)

    def fold(self, name: str, slots: Sequence[int]) -> int:
        return (
            slots[0] if len(slots) == 1 else self.step(name, self.fold(name, slots[:-1]), slots[-1])
        )

    def _visit(self, expr: sp.Basic) -> int:
        if expr in self.variables or not expr.has(*self.variables):
            return self.inputs.setdefault(expr, -len(self.inputs))
        match expr:
            case Call():
                return self.call(expr)
            case Quadrature():
                self.integrands[type(expr).__name__] = _integrand(expr.integrand)
            case sp.Add():
                return self.sum(expr)
            case sp.Mul():
                return self.product(expr)
            case sp.Piecewise():
                return self.branches(expr.args)
            case magnitude():
                slots = [self.visit(arg) for arg in expr.args]
                return self.choice([(slot, self.step("neg", slot)) for slot in slots])
            case larger():
                slots = [self.visit(arg) for arg in expr.args]
                return self.choice(list(zip(slots[::2], slots[1::2], strict=True)))
            case sp.exp(args=(exponent,)) if isinstance(-exponent, softplus):
                return self.step("sigmoid", self.visit(-(-exponent).args[0]))
            case sp.exp(args=(sp.Add() as exponent,)):
                return self.step("exp", self.sum(exponent, floor=1))
            case sp.And() | sp.Or():
                return self.fold(type(expr).__name__, [self.visit(arg) for arg in expr.args])
            case sp.Not() | sp.ITE():
                return self.visit(expr.to_nnf())
        return self.step(type(expr).__name__, *map(self.visit, expr.args))

    def call(self, call: Call) -> int:
        """Outside the domain a library may give anything, or hang, so there it is given NaN."""
        argument = self.visit(call.args[0])
        if (domain := call.domain()) != sp.true:
            argument = self.step("where", self.stably(domain), argument, self.visit(sp.nan))
        value = self.step(call.function.name, argument)
        if call.args[0] not in self.variables and not call.function.is_whole:
            self.rounded_calls[call] = value
        return value

    def stably(self, expr: sp.Basic) -> int:
        return self.visit(reduce(stabilise, self.variables, expr))

    def sensitivity(self, call: Call) -> tuple[int, int]:
        change = self.step("Mul", self.visit(call.args[0]), self.stably(call.fdiff()))
        return self.rounded_calls[call], change

    def choice(self, pairs: Sequence[tuple[int, int]]) -> int:
        """Of two functions' values and derivatives, the last derivative of the larger function."""
        wins = self.step("wins", *pairs[0], *pairs[min(1, len(pairs) - 1)])
        return self.step("where", wins, *pairs[-1])

    def sum(self, expr: sp.Add, *, floor: int = 0) -> int:
        constant, rest = expr.as_independent(*self.variables, as_Add=True)
        terms = [term for term in (*sp.Add.make_args(rest), constant) if term != 0]
        # What a linear function loses near its root was never in its argument.
        safe = (
            not any(expr.diff(name).has(*self.variables) for name in self.variables)
            or all(term.is_nonnegative for term in terms)
            or all(term.is_nonpositive for term in terms)
        )
        total, *others = map(self.visit, terms)
        for term in others:
            total = self.step("Add", total, term)
            if not safe:
                self.differences.add((total, term, floor))
        return total

    def product(self, expr: sp.Mul) -> int:
        constant, rest = expr.as_independent(*self.variables, as_Add=False)
        factors = sp.Mul.make_args(rest)
        decays = [factor for factor in factors if isinstance(factor, sp.exp)]
        divisors = [factor for factor in factors if factor.is_Pow and factor.exp == -1]
        plain = [f for f in (*factors, constant) if f != 1 and f not in decays + divisors]
        if not plain and not divisors:
            return self.fold("Mul", [self.visit(factor) for factor in decays])
        total = self.fold("Mul", [self.visit(factor) for factor in plain or [sp.S.One]])
        for factor in divisors:
            total = self.step("divide", total, self.visit(factor.base))
        for factor in decays:
            # An exponential that has reached 0 outweighs a power that has overflowed.
            total = self.step("damp" if total >= 0 else "Mul", self.visit(factor), total)
        return total

    def branches(self, branches: Sequence[sp.Basic]) -> int:
        if not branches:
            return self.visit(sp.nan)
        (value, condition), *others = branches
        if condition == sp.true:
            return self.visit(value)
        if condition == sp.false:
            return self.branches(others)
        return self.step("where", self.visit(condition), self.visit(value), self.branches(others))
