"""Refute an invariant by running one exact instance again in ball arithmetic.

The proof is {"values": {name: what was drawn}, "precision": bits, "support": [shares],
"failures": [{"picks": [...], "claim": position, "at": {index: value}, "proof": ...}]}. Each failure
is one run: the examples that SGD picked, the claim that breaks, and where. If that claim has
constants that are only said to exist, "proof" shows that it breaks whatever their positive values.
Nothing here can prove an invariant.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from typing import Any, cast

import msgspec
from flint import ctx, fmpq

from theory._formula import Node, parse_value, rational_value, unparse, variables
from theory._formula.tree import NEGATED
from verify._algebra import Rejected
from verify._kernel import inequality
from verify._kernel.theorem import Theorem, theorem
from verify._theories import Proof, Statement
from verify._theories.invariant.program import Definition, Program, free_indices, parse_program
from verify._theories.invariant.run import Run, whole

MAX_PRECISION = 1 << 14


class NoCounterexample(Rejected):
    """The instance certainly breaks a hypothesis or meets the claim."""


Certificate = Proof


def check(statement: Statement, proof: Proof) -> Theorem:
    axioms: set[str] = set()
    for failure, needed in zip(proof["failures"], obligations(statement, proof), strict=True):
        if needed:
            own = msgspec.convert(failure["proof"], inequality.Certificate)
            if (found := inequality.check(cast(inequality.Statement, needed), own)).refutes:
                raise Rejected("the claim holds on this instance for some values of its constants")
            axioms |= found.axioms
    program = parse_program(statement)
    return theorem(program.given, Node("and", program.claims), refutes=True, axioms=axioms)


def obligations(statement: Statement, proof: Proof) -> list[Statement | None]:
    """Check all but the sub-proofs. Return, for each failure, what its sub-proof must prove."""
    program = parse_program(statement)
    if not 2 <= proof["precision"] <= MAX_PRECISION:
        raise Rejected("the precision is out of range")
    support = [_exact(share) for share in proof["support"]]
    with ctx.workprec(proof["precision"]):
        drawn = checked_draws(program, proof["values"])
        before = Run(program, drawn, [], support)
        positives, negatives, steps = (whole(before.call(size)) for size in "PNT")
        n = positives + negatives
        if min(positives, negatives) < 0 or n < 1 or steps < 1:
            raise Rejected("a run needs an example and a step")
        length = steps if program.stochastic else 0
        runs = [tuple(failure["picks"]) for failure in proof["failures"]]
        if not runs or not all(
            len(picks) == length and all(type(i) is int and 1 <= i <= n for i in picks)
            for picks in runs
        ):
            raise Rejected("each failure needs one pick for each step of SGD")
        # All sequences of picks are equally likely.
        held = 1 - fmpq(len(set(runs)), n**length)
        if not before.value(program.probability, {}) > held:
            raise Rejected("the failing runs are too unlikely to contradict the claim")
        spans = {"t": range(steps), "i": range(1, n + 1), "j": range(1, n + 1)}
        return [
            _checked_failure(Run(program, drawn, picks, support), spans, failure)
            for picks, failure in zip(runs, proof["failures"], strict=True)
        ]


def _checked_failure(run: Run, spans: dict[str, range], failure: Proof) -> Statement | None:
    run.value(parse_value("theta(T)", functions={"theta": 1}), {})
    for hypothesis in run.program.given:
        for scope in _scopes(hypothesis, spans):
            _require(run.truth(hypothesis, scope), True, f"the hypothesis {unparse(hypothesis)}")
    if not all(value in spans[index] for index, value in failure["at"].items()):
        raise Rejected("the failure is at a step or an example that does not exist")
    claim = run.program.claims[failure["claim"]]
    outcome = run.truth(claim, {index: fmpq(value) for index, value in failure["at"].items()})
    if not isinstance(outcome, Node):
        _require(outcome, False, "the claim")
        return None
    used = variables(outcome)
    constants = [f"{name} > 0" for name in used if name.startswith("constant_")]
    intervals = [unparse(end) for end in run.intervals if end.args[0].value in used]
    opposite = unparse(Node(NEGATED[outcome.op], outcome.args))
    return {"claim": opposite, "given": constants + intervals, "integer": []}


def _require(outcome: bool | Node | None, wanted: bool, what: str) -> None:
    if not isinstance(outcome, bool):
        raise Rejected(f"{what} could not be decided on the instance")
    if outcome != wanted:
        raise NoCounterexample(f"{what} is {outcome} on the instance")


def _scopes(node: Node, spans: dict[str, range]) -> Iterator[dict[str, fmpq]]:
    indices = sorted(free_indices(node))
    for values in product(*(spans[index] for index in indices)):
        yield dict(zip(indices, map(fmpq, values), strict=True))


def checked_draws(program: Program, values: dict[str, Any]) -> dict[tuple[Any, ...], Any]:
    """The values as exact numbers, each certainly one that its draw can give."""
    drawn: dict[tuple[Any, ...], Any] = {}
    for name, draw in program.draws.items():
        earlier = Run(program, drawn, [], [])
        if not draw.parameters:
            drawn[name,] = _checked_draw(earlier, draw, {}, values[name])
            continue
        (parameter,) = draw.parameters
        for i, text in zip(map(fmpq, earlier.call("examples")), values[name], strict=True):
            drawn[name, i] = _checked_draw(earlier, draw, {parameter: i}, text)
    return drawn


def _checked_draw(run: Run, draw: Definition, scope: dict[str, fmpq], typed: Any) -> Any:
    source, limits = draw.body.op, [run.value(arg, scope) for arg in draw.body.args]
    value: Any
    if source in ("gaussian", "ball"):
        value = [_exact(entry) for entry in typed]
        inside = len(value) <= limits[0] and (source != "ball" or sum(v * v for v in value) <= 1)
    else:
        value = _exact(typed)
        kinds = {"uniform": True, "log_uniform": limits[0] > 0, "integer": value.q == 1}
        inside = kinds[source] and limits[0] <= value <= limits[1]
    if not inside:
        raise NoCounterexample(f"{typed} is not certainly a value of {unparse(draw.body)}")
    return value


def _exact(text: str) -> fmpq:
    value = rational_value(parse_value(text))
    if not isinstance(value, Fraction):
        raise Rejected(f"{text!r} is not an exact number")
    return fmpq(value.numerator, value.denominator)
