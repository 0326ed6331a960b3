"""Claims about real numbers: a proof for every point of the domain, or one point where it fails."""

from typing import NotRequired, TypedDict

from theory._formula import Node, domain_conditions, parse_condition, unparse, variables
from verify._algebra import Rejected
from verify._algebra.balls import holds
from verify._kernel.points import Zero, evaluated_at, proved_at
from verify._kernel.proofs import Rule, proved
from verify._kernel.step import Record
from verify._kernel.theorem import Theorem, theorem


class Statement(TypedDict):
    claim: str
    given: NotRequired[list[str]]
    integer: NotRequired[list[str]]


class Certificate(Record, frozen=True):
    """A proof has `steps`, and a `point` that meets the hypotheses. A refutation has a `witness`.

    Either point is checked by evaluation or, if there are steps `at_point`, by that proof.
    """

    point: dict[str, str | Zero] | None = None
    steps: tuple[Rule, ...] = ()
    witness: dict[str, str | Zero] | None = None
    at_point: tuple[Rule, ...] = ()


def check(statement: Statement, certificate: Certificate) -> Theorem:
    claim, integers = parse_condition(statement["claim"]), statement.get("integer", [])
    given = [parse_condition(text) for text in statement.get("given", [])]
    refutes = certificate.witness is not None
    point = certificate.witness if refutes else certificate.point
    if point is None:
        raise Rejected("a proof needs a point that meets the hypotheses")
    axioms: frozenset[str] = frozenset()
    if certificate.at_point:
        conditions = [*given, *[Node("not", (claim,))] * refutes]
        axioms = proved_at(point, conditions, integers, certificate.at_point)
    else:
        values = evaluated_at(point, variables(claim, *given), integers)
        for hypothesis in given:
            if not holds(hypothesis, values):
                raise Rejected(f"the point is not shown to satisfy {unparse(hypothesis)}")
        if refutes and not all(holds(c, values) for c in domain_conditions(claim)):
            raise Rejected("the claim is not shown to be defined at the witness")
        if refutes and holds(claim, values) is not False:
            raise Rejected("the claim is not shown to fail at the witness")
    if not refutes:
        axioms |= proved(given, claim, integers, certificate.steps).axioms
    return theorem(given, claim, integers, refutes=refutes, axioms=axioms)
