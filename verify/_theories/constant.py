"""Claims "there are constants such that, for all other variables, the hypotheses give the claim".

A proof names the constants' values. A refutation gives a counterexample for every choice of them.
Both reduce to inequalities, which must be proved.
"""

from collections.abc import Collection, Iterable, Mapping

from msgspec import field

from theory._formula import Node, at_values, name, parse_condition, parse_value, unparse, variables
from theory._formula.tree import NEGATED, is_whole
from verify._algebra import Rejected
from verify._kernel import inequality
from verify._kernel.step import Record
from verify._kernel.theorem import Theorem, theorem
from verify._theories.language import conjunction, implication, quantified

AXIOMS = {
    "a value for each constant": (
        "Constants exist if formulas in what they may depend on are defined, are admissible, and "
        "make the claim hold."
    ),
    "a counterexample for each constant": (
        "No constants exist if, for all admissible values of them, formulas in them are defined, "
        "meet the hypotheses and break the claim."
    ),
    "Archimedes": "Beyond every real number there is an integer.",
}

Obligation = tuple[str, inequality.Statement]


class Choice(Record, frozen=True):
    """A `value` for each constant; or, for each other variable, a formula or a lower bound."""

    value: dict[str, str] | None = None
    family: dict[str, str] = field(default_factory=dict)
    beyond: dict[str, str] = field(default_factory=dict)


class Statement(Record, frozen=True):
    """The constants in `exists` meet `where`, and are chosen after those in `depends_on`."""

    claim: str
    exists: tuple[str, ...]
    given: tuple[str, ...] = ()
    integer: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    hints: tuple[Choice, ...] = ()  # for the search


class Certificate(Record, frozen=True):
    """`proofs` has a proof of each of the choice's `obligations`, under its text."""

    choice: Choice
    proofs: dict[str, inequality.Certificate]


def check(statement: Statement, certificate: Certificate) -> Theorem:
    choice = certificate.choice
    refutes = choice.value is None
    axioms = {"a counterexample for each constant" if refutes else "a value for each constant"}
    if refutes and set(choice.beyond) & set(statement.integer):
        axioms.add("Archimedes")
    for text, goal in obligations(statement, choice):
        if text not in certificate.proofs:
            raise Rejected(f"the certificate has no proof of `{text}`")
        found = inequality.check(goal, certificate.proofs[text])
        if found.refutes:
            raise Rejected(f"`{text}` is not proved")
        axioms |= found.axioms
    integers = set(statement.integer) & set(statement.depends_on)
    return theorem((), _in_full(statement), integers, refutes=refutes, axioms=axioms)


def _in_full(statement: Statement) -> Node:
    """The claim with its quantifiers. What the constants may depend on stays free."""
    claim = implication(_conditions(statement.given), parse_condition(statement.claim))
    later = claim.free - {*statement.exists, *statement.depends_on}
    claim = quantified("for every real", sorted(later - set(statement.integer)), claim)
    claim = quantified("for every integer", sorted(later & set(statement.integer)), claim)
    admissible = _conditions(statement.where)
    return quantified("for some real", statement.exists, conjunction([*admissible, claim]))


def obligations(statement: Statement, choice: Choice) -> list[Obligation]:
    """The inequalities that make the choice a proof or a refutation, each with its text."""
    constants = set(statement.exists)
    _require(
        constants.isdisjoint([*statement.depends_on, *statement.integer]),
        "a constant is a real number, chosen once",
    )
    _require(
        constants.issuperset(variables(*_conditions(statement.where))),
        "'where' may mention only the constants",
    )
    if choice.value is None:
        return _to_refute(statement, _formulas(choice.family), _formulas(choice.beyond))
    return _to_prove(statement, _formulas(choice.value))


def _to_prove(statement: Statement, value: Mapping[str, Node]) -> list[Obligation]:
    claim, given = parse_condition(statement.claim), _conditions(statement.given)
    _require(
        set(value) == set(statement.exists), "'value' must give each constant, and nothing else"
    )
    _require(
        set(variables(*value.values())) <= set(statement.depends_on),
        "a value may use only 'depends_on'",
    )
    # Hypotheses that mention a constant could hide the cases where its value is inadmissible.
    unrelated = [hypothesis for hypothesis in given if hypothesis.free.isdisjoint(value)]
    admissible = [*map(_defined, value.values()), *_at(value, _conditions(statement.where))]
    return [
        *(_obligation(condition, unrelated, statement.integer) for condition in admissible),
        _obligation(at_values(claim, value), _at(value, given), statement.integer),
    ]


def _to_refute(
    statement: Statement, family: Mapping[str, Node], beyond: Mapping[str, Node]
) -> list[Obligation]:
    claim, given = parse_condition(statement.claim), _conditions(statement.given)
    constants, where = set(statement.exists), _conditions(statement.where)
    others = set(variables(claim, *given)) - constants
    large_integers = set(statement.integer) & set(beyond)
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
        all(v in family and not family[v].free for v in others & set(statement.depends_on)),
        "what the constants depend on is chosen before them, so its value must be a number",
    )
    _require(
        all(is_whole(family[v], large_integers) for v in set(statement.integer) & set(family)),
        "an integer variable needs a whole number, or a place in 'beyond'",
    )
    large = [Node(">=", (name(variable), bound)) for variable, bound in beyond.items()]
    opposite = Node(NEGATED[claim.op], claim.args) if claim.op in NEGATED else Node("not", (claim,))
    broken = [*map(_defined, family.values()), *_at(family, [*given, opposite])]
    return [
        *(_obligation(_defined(bound), where, ()) for bound in beyond.values()),
        *(_obligation(condition, where + large, large_integers) for condition in broken),
    ]


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise Rejected(problem)


def _conditions(texts: Iterable[str]) -> list[Node]:
    return [parse_condition(text) for text in texts]


def _formulas(texts: Mapping[str, str]) -> dict[str, Node]:
    return {variable: parse_value(texts[variable]) for variable in sorted(texts)}


def _at(values: Mapping[str, Node], conditions: Iterable[Node]) -> list[Node]:
    return [at_values(condition, values) for condition in conditions]


def _defined(value: Node) -> Node:
    """A proved claim is defined on its whole domain."""
    return Node("==", (value, value))


def _obligation(claim: Node, given: list[Node], integer: Collection[str]) -> Obligation:
    hypotheses = [unparse(hypothesis) for hypothesis in given]
    whole = sorted(set(variables(claim, *given)).intersection(integer))
    text = "; ".join([unparse(claim), *hypotheses, *whole])
    return text, {"claim": unparse(claim), "given": hypotheses, "integer": whole}
