"""The formulas that are tried for a function. Their coefficients are among the unknowns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from theory._formula import Node, links, name, substitute, walk
from theory._formula.declarations import Declarations
from theory._formula.sorts import has_sort
from theory._formula.tree import IMPLICATION, INTEGER, OUTCOME, VECTOR
from verify._logic.witnesses import read_formula

AXIS = "#axis"  # the claim may have a name of its own called axis

# In these, x is the argument, s its first coordinate and e the first axis. The coefficients a to g
# have the type of the values, u has that of x, h and k are numbers and q is positive. Beside each
# formula is its gradient.
_SHIFTED = "({s} - k)"
_CLIPPED = f"Max(-q, Min(q, {_SHIFTED}))"
_NUMBERS = (
    ("a", "0*x"),
    ("a + {linear}", "u"),
    ("a + c*{square}/2", "c*(x - u)"),
    ("a + {linear} + c*Abs({s})", "u + c*sign({s})*{e}"),
)
_IN_A_PLANE = (
    ("a + c*{square}/2 + b*{s}**2/2", "c*(x - u) + b*{s}*{e}"),
    ("a + c*norm(x)", "Piecewise((0, x == 0), (c*x/norm(x), True))"),
)
_MAPS = (
    ("a", ""),
    ("a + h*x", ""),
    ("h*x/Max(1, norm(x))", ""),
    ("a + h*x + b*{s}", ""),
    ("a + b*{s} + c*dot(axis(2), x)", ""),
)
_CURVES = (
    (f"a + c*{_CLIPPED}*({_SHIFTED} - {_CLIPPED}/2)", f"c*{_CLIPPED}*{{e}}"),
    ("Piecewise((a, {s} > 0), (b, True))", ""),
    ("a + c*{square}/2 + b*Max({s}, 0)**2/2", "c*(x - u) + b*Max({s}, 0)*{e}"),
    (f"a + b*{_CLIPPED}", ""),
    ("a + b*exp({s})", "b*exp({s})*{e}"),
    ("a + b*exp(-{s})", "-b*exp(-{s})*{e}"),
    ("a + b*{s}**3", "3*b*{s}**2*{e}"),
    (f"a + b*{_SHIFTED}/(1 + Abs{_SHIFTED})", f"b/(1 + Abs{_SHIFTED})**2*{{e}}"),
    (f"a + c*{{s}} + b*{_CLIPPED}", ""),
    ("a + b*sqrt(Abs({s}))", ""),
    ("a + b*{s}**4", "4*b*{s}**3*{e}"),
    ("Piecewise((a, {s} == 0), (b, True))", ""),
    ("a + b/(1 + {s}**2)", "-2*b*{s}/(1 + {s}**2)**2*{e}"),
    ("a + b*sin({s})", "b*cos({s})*{e}"),
    ("a + b*floor({s})", ""),
    ("a + b*log({s})", "b/{s}*{e}"),
    ("a + b/{s}", "-b/{s}**2*{e}"),
)
_LINES = (("a", ""), ("a + b*x", ""), ("a + b*x + c*x**2", ""), ("a + b*Abs(x)", ""))
_ODD = "(x - 2*floor(x/2))"
_SEQUENCES = (
    "a",
    "a + b/Max(x, 1)",
    "a + b*x",
    f"a + b*{_ODD}",
    "a + b*q**x",
    "Piecewise((a, x <= 0), (b, x == 1), (c, x == 2), (d, True))",
    "a + b*x + c*x**2",
    "a + b*sqrt(Max(x, 0))",
    f"a + (b + c*{_ODD})/Max(x, 1)",
    "a + b/sqrt(Max(x, 1))",
    "a + b/(Max(x, 0) + 1)",
    f"a + (b + c*{_ODD})*x",
    "Piecewise((a, x <= 0), (b, x == 1), (c, x == 2), (d, x == 3), (f, x == 4), (g, True))",
)


@dataclass(frozen=True)
class Family:
    """A formula in parameters, coefficients and the claim's own names.

    The parameter at place k is called #k. Each value of the parameters at the places in `keys` has
    coefficients of its own, whose names begin with $. A gradient shares those of its `owner`.
    """

    formula: Node
    keys: tuple[int, ...]
    owner: str
    gradient: Node | None = None

    @property
    def coefficients(self) -> list[Node]:
        found = (part for part in walk(self.formula) if part.op == "name")
        return sorted({part for part in found if str(part.value)[0] == "$"}, key=lambda n: n.text)


@dataclass(frozen=True)
class GradientOf:
    """The gradient of whichever formula is tried for another function."""

    function: str


Options = Sequence[Family | GradientOf]


def parameter(place: int, sort: str) -> Node:
    return name(f"#{place}", INTEGER if sort == OUTCOME else sort)


def options_for(scope: Declarations, conditions: Sequence[Node]) -> dict[str, Options]:
    """For each name, the families to try, simplest first. A table is a family of constants."""
    unbounded = {place for c in conditions for place in _unbounded_places(c, frozenset())}
    keys = {
        key: tuple(
            place
            for place, sort in enumerate(entry.parameters)
            if sort in (INTEGER, OUTCOME) and (key, place) not in unbounded
        )
        for key, entry in scope.items()
    }
    options: dict[str, list[Family | GradientOf]] = {}
    for key, (parameters, result, _) in scope.items():
        varying = tuple(parameter(k, s) for k, s in enumerate(parameters) if k not in keys[key])
        options[key] = [Family(f, keys[key], key, g) for f, g in _formulas(varying, result)]
        if varying and not any((key, k) in unbounded for k in range(len(parameters))):
            options[key].insert(2, Family(name("$a", result), tuple(range(len(parameters))), key))
        if len(varying) == 1 and result == varying[0].sort != INTEGER:
            options[key][:0] = [
                GradientOf(other)
                for other in _potentials(key, conditions)
                if (scope[other][:2], keys[other]) == ((parameters, ""), keys[key])
            ][:1]
    for condition in conditions:
        for key, relation, formula in _bounds(condition, {}):
            names = {*scope, *(f"#{k}" for k in range(len(scope[key].parameters)))}
            if formula.free <= names and has_sort(formula, scope[key].sort):
                options[key].insert(0 if relation == "==" else 2, Family(formula, (), key))
    return dict(options)


def _unbounded_places(node: Node, indices: frozenset[str]) -> Iterator[tuple[str, int]]:
    """Each function and place at which infinitely many arguments may occur."""
    if node.op == "apply":
        called, *arguments = node.args
        yield from ((str(called.value), k) for k, a in enumerate(arguments) if a.free & indices)
    for part in node.args[:-1]:
        yield from _unbounded_places(part, indices)
    if node.index:
        ends = node.args[1:-1]
        is_open = any(e.free & indices for e in ends) if ends else node.args[0].sort != OUTCOME
        indices = indices | {node.index} if is_open else indices - {node.index}
    for part in node.args[-1:]:
        yield from _unbounded_places(part, indices)


def _potentials(key: str, conditions: Sequence[Node]) -> Iterator[str]:
    """The functions that share a condition in which this one is a factor, as a slope would be."""

    def is_call(node: Node) -> bool:
        return node.op == "apply" and node.args[0].value == key

    for condition in conditions:
        parts = list(walk(condition))
        if any(part.op in ("dot", "*", "norm") and any(map(is_call, part.args)) for part in parts):
            yield from (str(p.args[0].value) for p in parts if p.op == "apply" and not is_call(p))


def _bounds(node: Node, indices: Mapping[str, str]) -> Iterator[tuple[str, str, Node]]:
    """Each formula that a hypothesis compares a function with, over a whole sort."""
    if node.op == "all" and len(node.args) == 2:
        yield from _bounds(node.args[-1], {**indices, node.index: node.args[0].sort})
    elif node.value == IMPLICATION:
        yield from _bounds(node.args[1], indices)
    elif node.op in ("and", "chain"):
        for part in links(node):
            yield from _bounds(part, indices)
    elif node.op in ("==", "<=", ">="):
        for call, other in (node.args, node.args[::-1]):
            typed = [str(a.value) for a in call.args[1:] if a.op == "name" and a.value in indices]
            if call.op == "apply" and sorted(typed) == sorted(indices) and other.free:
                key = str(call.args[0].value)
                is_whole_sort = set(indices.values()) != {OUTCOME}
                if key not in other.free and len(typed) == len(call.args) - 1 and is_whole_sort:
                    places = {text: parameter(k, indices[text]) for k, text in enumerate(typed)}
                    yield key, node.op, substitute(other, places)


@cache
def _formulas(varying: tuple[Node, ...], result: str) -> list[tuple[Node, Node | None]]:
    if len(varying) < 2:
        return _in_one(varying[0], result, "") if varying else [(name("$a", result), None)]
    first, second = varying[:2]
    columns = [_in_one(x, result, str(k)) for k, x in enumerate(varying)]
    found = [name("$a", result)]
    for rank in range(1, max(map(len, columns))):
        terms = [column[min(rank, len(column) - 1)][0] for column in columns]
        total = terms[0]
        for term in terms[1:]:
            total = Node("+", (total, term))
        found.append(total)
    if first.sort == second.sort:
        product = Node("dot" if first.sort == VECTOR else "*", (first, second))
        mixed = [Node("+", (found[1], Node("*", (product, name("$m", result)))))]
        gap = {first.text: Node("-", (first, second))}
        mixed += [substitute(formula, gap) for formula, _ in columns[0][2:6]]
        found[2:2] = [formula for formula in mixed if has_sort(formula, result)]
    return [(formula, None) for formula in found]


def _in_one(x: Node, result: str, suffix: str) -> list[tuple[Node, Node | None]]:
    texts: Sequence[tuple[str, str]]
    if x.sort == INTEGER:
        texts = [(text, "") for text in _SEQUENCES]
    elif result == VECTOR:
        texts = (*(_MAPS if x.sort == VECTOR else _LINES), *_CURVES)
    else:
        texts = (*_NUMBERS, _CURVES[0], *(_IN_A_PLANE if x.sort == VECTOR else ()), *_CURVES[1:])
    words = {"linear": "u*x", "square": "(x - u)**2", "s": "x", "e": "1"}
    if x.sort == VECTOR:
        words = {"linear": "dot(u, x)", "square": "norm(x - u)**2", "s": "dot(axis(1), x)"}
        words["e"] = "axis(1)"
    sorts = {**dict.fromkeys("abcdfg", result), **dict.fromkeys("hkq", ""), "u": x.sort}
    names = {key: name(f"${key}{suffix}", sort) for key, sort in sorts.items()}

    def read(text: str) -> Node:
        formula = read_formula(text.format_map(words), {**sorts, "x": x.sort})
        return substitute(formula, {**names, "x": x, "axis": name(AXIS, VECTOR)})

    found = [(read(f), read(g) if g and not result else None) for f, g in texts]
    return [(formula, gradient) for formula, gradient in found if has_sort(formula, result)]


def resolved(chosen: Mapping[str, Family | GradientOf]) -> dict[str, Family] | None:
    """With the gradients filled in; None if one is asked of a family that has none."""
    families = {}
    for key, option in chosen.items():
        if isinstance(option, GradientOf):
            potential = chosen[option.function]
            if isinstance(potential, GradientOf) or potential.gradient is None:
                return None
            option = replace(potential, formula=potential.gradient, gradient=None)
        families[key] = option
    return families
