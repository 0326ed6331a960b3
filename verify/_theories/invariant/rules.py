"""Refute an invariant by running one exact instance again in ball arithmetic.

Nothing here can prove an invariant.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import product
from typing import Any

from flint import ctx, fmpq

from theory._formula import Node, parse_value, rational_value, unparse, variables
from theory._formula.tree import NEGATED
from verify._algebra import Rejected
from verify._algebra.terms import rational
from verify._kernel import inequality
from verify._kernel.theorem import Theorem, theorem
from verify._theories.invariant.meaning import in_full
from verify._theories.invariant.program import Definition, Program, free_indices, parse_program
from verify._theories.invariant.records import Certificate, Drawn, Failure, Statement
from verify._theories.invariant.run import Run, whole

MAX_PRECISION = 1 << 14

AXIOMS = {
    "one exact run": (
        "A claim about all instances is false if, on one that can be drawn, descent in exact and "
        "ball arithmetic certainly meets every hypothesis and certainly breaks the claim."
    ),
    "equally likely picks": "Each sequence of T picks among n examples has probability `1/n**T`.",
    "weak duality": (
        "The maximum margin is at most the length of any convex combination of the signed "
        "examples, and at least the least margin in that combination's direction."
    ),
}


class NoCounterexample(Rejected):
    """The instance certainly breaks a hypothesis or meets the claim."""


def check(statement: Statement, certificate: Certificate) -> Theorem:
    program, axioms = parse_program(statement), {"one exact run"}
    needs = obligations(program, certificate, axioms)
    for failure, needed in zip(certificate.failures, needs, strict=True):
        if needed is None:
            continue
        if failure.proof is None or (found := inequality.check(needed, failure.proof)).refutes:
            raise Rejected("the claim is not shown to fail for all values of its constants")
        axioms |= found.axioms
    return theorem(*in_full(program), refutes=True, axioms=axioms)


def obligations(
    program: Program, certificate: Certificate, axioms: set[str]
) -> list[inequality.Statement | None]:
    """Check all but the failures' own proofs, and return what each of those must prove.

    The axioms that this uses are added to those given.
    """
    if not 2 <= certificate.precision <= MAX_PRECISION:
        raise Rejected("the precision is out of range")
    support = [_exact(share) for share in certificate.support]
    with ctx.workprec(certificate.precision):
        drawn = checked_draws(program, certificate.values)
        before = Run(program, drawn, [], support)
        positives, negatives, steps = (whole(before.call(size)) for size in "PNT")
        n = positives + negatives
        if min(positives, negatives) < 0 or n < 1 or steps < 1:
            raise Rejected("a run needs an example and a step")
        length = steps if program.stochastic else 0
        failing = {failure.picks for failure in certificate.failures}
        if not failing:
            raise Rejected("the certificate has no failing run")
        if any(len(picks) != length or not all(1 <= i <= n for i in picks) for picks in failing):
            raise Rejected("each failure needs one pick for each step of SGD")
        if program.stochastic:
            axioms.add("equally likely picks")
        if not before.value(program.probability, {}) > 1 - fmpq(len(failing), n**length):
            raise Rejected("the failing runs are too unlikely to contradict the claim")
        spans = {"t": range(steps), "i": range(1, n + 1), "j": range(1, n + 1)}
        needs = []
        for failure in certificate.failures:
            run = Run(program, drawn, failure.picks, support)
            needs.append(_checked_failure(run, spans, failure))
            axioms |= before.axioms | run.axioms
        return needs


def _checked_failure(
    run: Run, spans: dict[str, range], failure: Failure
) -> inequality.Statement | None:
    run.value(parse_value("theta(T)", functions={"theta": 1}), {})
    for hypothesis in run.program.given:
        for scope in _scopes(hypothesis, spans):
            _require(run.truth(hypothesis, scope), True, f"the hypothesis {unparse(hypothesis)}")
    claim = {unparse(claim): claim for claim in run.program.claims}.get(failure.claim)
    if claim is None:
        raise Rejected(f"`{failure.claim}` is not one of the claims")
    exists = all(value in spans.get(index, ()) for index, value in failure.at.items())
    if not exists or not free_indices(claim) <= set(failure.at):
        raise Rejected("the failure is at a step or an example that does not exist")
    outcome = run.truth(claim, {index: fmpq(value) for index, value in failure.at.items()})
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


def checked_draws(program: Program, values: Mapping[str, Drawn]) -> dict[tuple[Any, ...], Any]:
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
    limits = [run.value(arg, scope) for arg in draw.body.args]
    value: Any = _exact(typed) if isinstance(typed, str) else [_exact(entry) for entry in typed]
    match draw.body.op, value:
        case "gaussian", list():
            inside = len(value) <= limits[0]
        case "ball", list():
            inside = len(value) <= limits[0] and sum(entry * entry for entry in value) <= 1
        case "uniform", fmpq():
            inside = limits[0] <= value <= limits[1]
        case "log_uniform", fmpq():
            inside = 0 < limits[0] <= value <= limits[1]
        case "integer", fmpq():
            inside = value.q == 1 and limits[0] <= value <= limits[1]
        case _:
            inside = False
    if not inside:
        raise NoCounterexample(f"{typed} is not certainly a value of {unparse(draw.body)}")
    return value


def _exact(text: str) -> fmpq:
    value = rational_value(parse_value(text))
    if not isinstance(value, Fraction):
        raise Rejected(f"{text!r} is not an exact number")
    return rational(value)
