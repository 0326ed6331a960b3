"""A statement about trajectories, parsed: what is drawn, what is defined and what is claimed.

docs/invariants.md describes the language. Most of its vocabulary is defined here, in the language.
"""

from collections.abc import Callable
from dataclasses import dataclass

from theory._errors import InputError
from theory._formula import (
    Node,
    fold,
    parse_condition,
    parse_tree,
    parse_value,
    walk,
)
from theory._formula.derivative import derivative
from theory._formula.parser import BINDER
from theory._formula.tokens import tokenize
from theory._formula.tree import with_arguments
from verify._theories.invariant.records import Entries, Statement
from verify._theories.language import DERIVATIVES, INTEGRALS, refuse_calls

REDUCTIONS = ("sum_over", "mean_over", "min_over", "max_over")
PRIMITIVES = {
    "dot": 2,
    "e": 1,
    "between": 2,
    "theta": 1,
    "pick": 1,
    **dict.fromkeys(REDUCTIONS, BINDER),
}
SOURCES = {"integer": 2, "uniform": 2, "log_uniform": 2, "gaussian": 1, "ball": 1}
INDICES = ("t", "i", "j")  # left free, they range over all steps and all examples
VOCABULARY = {
    "n": "P + N",
    "examples": "between(1, n)",
    "positives": "between(1, P)",
    "negatives": "between(P + 1, n)",
    "y(i)": "Piecewise((1, i <= P), (-1, True))",
    "z(i)": "y(i)*x(i)",
    "norm(v)": "sqrt(dot(v, v))",
    "margin(i, t)": "dot(z(i), theta(t))",
    "risk(v)": "sum_over(i, examples, weight(i)*loss(dot(z(i), v)))",
    "gradient(v)": "sum_over(i, examples, weight(i)*dloss(dot(z(i), v))*z(i))",
    "average(t)": "mean_over(s, between(0, t), theta(s))",
}


@dataclass(frozen=True)
class Definition:
    parameters: tuple[str, ...]
    body: Node


@dataclass(frozen=True)
class Program:
    stochastic: bool
    draws: dict[str, Definition]  # in order; one with a parameter is drawn for each example
    definitions: dict[str, Definition]
    constants: dict[str, Node]  # only said to exist, with the values to try
    given: tuple[Node, ...]
    claims: tuple[Node, ...]
    probability: Node
    control: Node | None
    slope: Node  # dloss, but undefined wherever it may not be the loss's derivative


def parse_program(statement: Statement) -> Program:
    drawn, constants = _with_heads(statement.draw), _with_heads(statement.constants)
    defined = _with_heads((*VOCABULARY.items(), *statement.let))
    own = {"loss": 1, "dloss": 1}
    taken = {*own, *PRIMITIVES, *SOURCES, *INDICES, "max_margin", "name", "number", "neg", "chain"}
    for name, parameters, _ in [*defined, *drawn, *constants]:
        if name in taken:
            raise InputError(f"{name} already has a meaning; choose another name")
        taken.add(name)
        if parameters:
            own[name] = len(parameters)
    refused = {*DERIVATIVES, *INTEGRALS} - set(own)

    def mark(node: Node, args: tuple[Node, ...]) -> Node:
        is_own = node.op.rstrip() in own and bool(args)
        return Node(f"{node.op.rstrip()} ", args) if is_own else with_arguments(node, args)

    def read(text: str, parse: Callable[..., Node] = parse_value) -> Node:
        refuse_calls(text, refused, "invariant")
        return fold(parse(text, functions={**PRIMITIVES, **SOURCES, **own}), mark)

    loss = read(statement.loss)
    if hidden := [own_call(part) for part in walk(loss) if own_call(part)]:
        raise InputError(f"the loss cannot call {hidden[0]}, which this claim defines")
    claims = [read(text, parse_condition) for text in statement.claims]
    return Program(
        stochastic=statement.method == "sgd",
        draws={name: Definition(parameters, read(text)) for name, parameters, text in drawn},
        definitions={
            "loss": Definition(("z",), loss),
            "dloss": Definition(("z",), derivative(loss, "z", at_ties=True)),
            **{name: Definition(parameters, read(text)) for name, parameters, text in defined},
        },
        constants={name: parse_value(text) for name, _, text in constants},
        given=tuple(read(text, parse_condition) for text in statement.given),
        claims=tuple(link for c in claims for link in (c.args if c.op == "chain" else [c])),
        probability=read(statement.probability),
        control=read(str(statement.control), parse_condition) if statement.control else None,
        slope=derivative(loss, "z"),
    )


def own_call(node: Node) -> str:
    """The name of the claim's own function that the node calls, or "".

    Such an op ends in a space. So a claim's sigmoid(z) hides the built-in one in its own formulas,
    but not in a formula from the table of functions, such as a derivative.
    """
    return node.op.rstrip() if node.op.endswith(" ") else ""


def _with_heads(entries: Entries) -> list[tuple[str, tuple[str, ...], str]]:
    return [(*head(typed), text) for typed, text in entries]


def head(typed: str) -> tuple[str, tuple[str, ...]]:
    """The name and the parameters in "name" or "name(a, b)"."""
    tokens = tokenize(typed)
    names = [token.text for token in tokens if token.kind == "name"]
    shape = "".join("_" if token.kind == "name" else token.text for token in tokens)
    if (
        shape not in ("_", f"_({','.join('_' * (len(names) - 1))})")
        or shape == "_()"
        or len(set(names[1:])) < len(names[1:])
        or any(parse_tree(name).op != "name" for name in names)
    ):
        raise InputError(f"{typed!r} cannot be defined; write a new name, or name(a, b)")
    return names[0], tuple(names[1:])


def free_indices(node: Node) -> set[str]:
    """Those of t, i and j that no reduction in the node binds."""
    return set(node.free) & set(INDICES)
