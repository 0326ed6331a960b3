"""A statement about trajectories, parsed: what is drawn, what is defined and what is claimed.

docs/invariants.md describes the language. Most of its vocabulary is defined here, in the language.
"""

from dataclasses import dataclass

from theory._errors import InputError
from theory._formula import (
    Node,
    parse_condition,
    parse_tree,
    parse_value,
)
from theory._formula.derivative import derivative
from theory._formula.parser import BINDER
from theory._formula.tokens import tokenize
from verify._theories import Statement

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
    drawn = [(*head(typed), text) for typed, text in statement["draw"]]
    defined = [(*head(typed), text) for typed, text in [*VOCABULARY.items(), *statement["let"]]]
    functions = {**PRIMITIVES, "loss": 1, "dloss": 1}
    taken = {*functions, *SOURCES, *INDICES, "max_margin", "name", "number", "neg", "chain"}
    constants = [(*head(typed), text) for typed, text in statement["constants"]]
    for name, parameters, _ in [*defined, *drawn, *constants]:
        if name in taken:
            raise InputError(f"{name} already has a meaning; choose another name")
        taken.add(name)
        if parameters:
            functions[name] = len(parameters)

    def condition(text: str) -> Node:
        return parse_condition(text, functions=functions)

    loss = parse_value(statement["loss"])
    slope = derivative(loss, "z", at_ties=True)
    claims = map(condition, statement["claims"])
    return Program(
        stochastic={"gd": False, "sgd": True}[statement["method"]],
        draws={
            name: Definition(parameters, parse_value(text, functions={**functions, **SOURCES}))
            for name, parameters, text in drawn
        },
        definitions={
            "loss": Definition(("z",), loss),
            "dloss": Definition(("z",), slope),
            **{
                name: Definition(parameters, parse_value(text, functions=functions))
                for name, parameters, text in defined
            },
        },
        constants={name: parse_value(text) for name, _, text in constants},
        given=tuple(map(condition, statement["given"])),
        claims=tuple(link for c in claims for link in (c.args if c.op == "chain" else [c])),
        probability=parse_value(statement["probability"], functions=functions),
        control=condition(statement["control"]) if statement["control"] else None,
        slope=derivative(loss, "z"),
    )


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
