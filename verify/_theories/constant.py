"""Claims "there are constants such that, for all other variables, the hypotheses give the claim".

A proof names the constants' values. A refutation gives a counterexample for every choice of them.
Both reduce to inequalities, which must be proved.
"""

from collections.abc import Iterable, Mapping
from typing import cast

from theory._formula import Node, at_values, parse_condition, parse_value, unparse, variables
from theory._formula.tree import NEGATED, is_whole
from verify._algebra import Rejected
from verify._kernel import inequality
from verify._kernel.step import Record
from verify._kernel.theorem import Theorem, theorem
from verify._theories import Proof, Statement


class Certificate(Record, frozen=True):
    """A `value` for the constants, or a `family` with `beyond`; and a proof of each obligation."""

    steps: tuple[inequality.Certificate, ...]
    value: dict[str, str] | None = None
    family: dict[str, str] | None = None
    beyond: dict[str, str] | None = None


def check(statement: Statement, certificate: Certificate) -> Theorem:
    refutes = certificate.value is None
    choice: Proof = {"value": certificate.value}
    if refutes:
        choice = {"family": certificate.family or {}, "beyond": certificate.beyond or {}}
    axioms: set[str] = set()
    for goal, proof in zip(obligations(statement, choice), certificate.steps, strict=True):
        if (found := inequality.check(cast(inequality.Statement, goal), proof)).refutes:
            raise Rejected(f"{goal['claim']} is not proved")
        axioms |= found.axioms
    claim, *given = map(parse_condition, (statement["claim"], *statement["given"]))
    for constant in statement["exists"]:
        claim = Node("for some constant", (Node("index", value=constant), claim))
    return theorem(given, claim, statement["integer"], refutes=refutes, axioms=axioms)


def obligations(statement: Statement, choice: Proof) -> list[Statement]:
    """The inequalities that make a `value` a proof, or a `family` with `beyond` a refutation."""
    claim = parse_condition(statement["claim"])
    given = [parse_condition(text) for text in statement["given"]]
    where = [parse_condition(text) for text in statement["where"]]
    constants, earlier = set(statement["exists"]), set(statement["depends_on"])
    integer = set(statement["integer"])
    _require(not constants & (earlier | integer), "a constant is a real number, chosen once")
    _require(set(variables(*where)) <= constants, "'where' may mention only the constants")

    if "value" in choice:
        value = _formulas(choice["value"])
        _require(set(value) == constants, "'value' must give each constant, and nothing else")
        _require(set(variables(*value.values())) <= earlier, "a value may use only 'depends_on'")
        # Hypotheses that mention a constant could hide the cases where its value is inadmissible.
        unrelated = [h for h in given if not constants & set(variables(h))]
        admissible = [*(_defined(v) for v in value.values()), *_at(value, where)]
        return [
            *(_goal(condition, unrelated, integer) for condition in admissible),
            _goal(at_values(claim, value), _at(value, given), integer),
        ]

    family, beyond = _formulas(choice["family"]), _formulas(choice["beyond"])
    others = set(variables(claim, *given)) - constants
    _require(
        sorted([*family, *beyond]) == sorted(others),
        f"'family' and 'beyond' must give each of {', '.join(sorted(others))} once",
    )
    _require(set(variables(*beyond.values())) <= constants, "a bound may use only the constants")
    _require(
        set(variables(*family.values())) <= constants | set(beyond),
        "a family may use only the constants and the variables in 'beyond'",
    )
    _require(
        all(v in family and not variables(family[v]) for v in earlier & others),
        "what the constants depend on is chosen before them, so its value must be a number",
    )
    _require(
        all(is_whole(family[v], integer & set(beyond)) for v in integer & set(family)),
        "an integer variable needs a whole number, or a place in 'beyond'",
    )
    # Past any real bound there is an integer, so these hypotheses can always be met.
    large = [Node(">=", (Node("name", value=v), bound)) for v, bound in sorted(beyond.items())]
    opposite = Node(NEGATED[claim.op], claim.args) if claim.op in NEGATED else Node("not", (claim,))
    broken = [*map(_defined, family.values()), *_at(family, [*given, opposite])]
    return [
        *(_goal(_defined(bound), where, set()) for bound in beyond.values()),
        *(_goal(condition, where + large, integer & set(beyond)) for condition in broken),
    ]


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise Rejected(problem)


def _formulas(texts: Mapping[str, str]) -> dict[str, Node]:
    return {variable: parse_value(texts[variable]) for variable in sorted(texts)}


def _at(values: Mapping[str, Node], conditions: Iterable[Node]) -> list[Node]:
    return [at_values(condition, values) for condition in conditions]


def _defined(value: Node) -> Node:
    """A proved claim is defined on its whole domain."""
    return Node("==", (value, value))


def _goal(claim: Node, given: list[Node], integer: set[str]) -> Statement:
    return {
        "claim": unparse(claim),
        "given": [unparse(hypothesis) for hypothesis in given],
        "integer": sorted(integer & set(variables(claim, *given))),
    }
