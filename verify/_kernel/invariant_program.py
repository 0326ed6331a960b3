"""A statement about trajectories, parsed: what is drawn, what is defined and what is claimed.

docs/invariants.md describes the language. Most of its vocabulary is defined here, in the language.
"""

from dataclasses import dataclass

from theory._errors import InputError
from theory._formula import (
    Node,
    number,
    parse_condition,
    parse_tree,
    parse_value,
    substitute,
    variables,
    walk,
)
from theory._formula.tokens import tokenize
from theory._formula.tree import RELATIONS
from verify._kernel import Statement

REDUCTIONS = ("sum_over", "mean_over", "min_over", "max_over")
PRIMITIVES = {"dot": 2, "e": 1, "between": 2, "theta": 1, "pick": 1, **dict.fromkeys(REDUCTIONS, 3)}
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

# a and b are the arguments; da and db are their derivatives.
_DERIVATIVES = {
    "+": "da + db",
    "-": "da - db",
    "neg": "-da",
    "*": "da*b + a*db",
    "/": "(da - a/b*db)/b",
    "**": "a**b*(db*log(a) + b*da/a)",
    "constant power": "b*a**(b - 1)*da",
    "exp": "exp(a)*da",
    "log": "da/a",
    "sqrt": "da/(2*sqrt(a))",
    "tanh": "da/cosh(a)**2",
    "cosh": "sinh(a)*da",
    "sinh": "cosh(a)*da",
    "erf": "2/sqrt(pi)*exp(-a**2)*da",
    "erfc": "-2/sqrt(pi)*exp(-a**2)*da",
    "Phi": "exp(-a**2/2)/sqrt(2*pi)*da",
    "Abs": "Piecewise((da, a >= 0), (-da, True))",
    "Min": "Piecewise((da, a <= b), (db, True))",
    "Max": "Piecewise((da, a >= b), (db, True))",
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
    smooth: tuple[Node, ...]  # conditions on z under which dloss(z) is the loss's derivative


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
    slope = _derivative(loss)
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
        smooth=tuple(
            Node("!=", node.args)
            for node in walk(slope)
            if node.op in RELATIONS and "z" in variables(node)
        ),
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
    if node.op in REDUCTIONS:
        index, span, body = node.args
        return free_indices(span) | (free_indices(body) - {index.value})
    if node.op == "name":
        return {str(node.value)} & set(INDICES)
    return set().union(*map(free_indices, node.args))


def _derivative(node: Node) -> Node:
    """With respect to z. It is right wherever the node is defined and no comparison is a tie."""
    op, args = node.op, node.args
    if "z" not in variables(node):
        return number(0)
    if op == "name":
        return number(1)
    if op == "Piecewise":
        return Node(op, tuple(arg if arg.is_condition else _derivative(arg) for arg in args))
    if len(args) > 2:
        return _derivative(Node(op, (args[0], Node(op, args[1:]))))
    if op == "**" and "z" not in variables(args[1]):
        op = "constant power"
    a, b = args[0], args[-1]
    da = _derivative(a)
    db = _derivative(b) if len(args) == 2 else da
    return substitute(parse_tree(_DERIVATIVES[op]), {"a": a, "b": b, "da": da, "db": db})
