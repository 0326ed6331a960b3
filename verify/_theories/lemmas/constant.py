"""A claim about constants as a lemma: `any(all(claim for x if given) for c if where)`."""

from collections.abc import Iterable

from theory._formula import Node, domain_conditions, name, parse_condition, variables, walk
from theory._formula.tree import INTEGER, binding, conjunction, implication
from verify._theories import Statement, constant, decoded


def translated(stored: Statement) -> Statement:
    statement = decoded(stored, constant.Statement)
    claim, fixed = parse_condition(statement.claim), set(statement.depends_on)
    given = [parse_condition(text) for text in statement.given]
    early = [hypothesis for hypothesis in given if hypothesis.free <= fixed]
    late = [c for g in given if g not in early for c in (*_bases(g, statement.integer), g)]
    body = _under(late, claim)
    for key in reversed([v for v in variables(body) if v not in {*fixed, *statement.exists}]):
        body = binding("all", name(key, INTEGER if key in statement.integer else ""), body)
    body = Node("not", (_under(map(parse_condition, statement.where), Node("not", (body,))),))
    for key in reversed(statement.exists):
        body = binding("any", name(key), body)
    # A lemma asserts that it is defined for all admissible constants, which no proof showed.
    defined = [conjunction(found)] if (found := domain_conditions(body)) else []
    return {
        "claim": body.text,
        "given": [condition.text for condition in (*early, *defined)],
        "integer": [key for key in statement.integer if key in fixed],
    }


def _under(premises: Iterable[Node], conclusion: Node) -> Node:
    for premise in reversed(list(premises)):
        conclusion = implication(premise, conclusion)
    return conclusion


def _bases(hypothesis: Node, integers: Iterable[str]) -> list[Node]:
    """Under an index a base may be negative. There the hypothesis, as it was meant, fails."""
    powers = [part.args for part in walk(hypothesis) if part.op == "**"]
    has_index = any(not exponent.free.isdisjoint(integers) for _, exponent in powers)
    return list(domain_conditions(hypothesis)) if has_index else []
