"""Normal forms. Each has the value of the formula that it came from, at every point.

Products are multiplied out; sums, means and inner products are linear; bound indices have standard
names. Nothing is cancelled, since x/x is 0 at 0, and no sign is asked for.
"""

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache

from theory._formula import Node, name, number, substitute, variables
from theory._formula.sorts import is_integer, is_vector
from theory._formula.tree import (
    IMPLICATION,
    INTEGER,
    NEGATED,
    RELATIONS,
    binding,
    bound_variable,
    fresh_name,
    implication,
    with_arguments,
)
from theory._functions import FUNCTIONS
from verify._algebra import Rejected
from verify._algebra.terms import MAX_BITS, MAX_EXPANDED
from verify._logic.polynomials import (
    ONE,
    ZERO,
    Monomial,
    Polynomial,
    constant,
    of_atom,
    of_monomial,
    product,
    total,
)

TRUE = Node("true")
FALSE = Node("not", (TRUE,))

_INDEX_NAMES = {"integer": "i", "": "x", "vector": "v", "outcome": "o"}


def normal(node: Node) -> Node:
    return condition(node) if node.is_condition else polynomial(node).tree


@lru_cache(maxsize=200_000)
def polynomial(node: Node) -> Polynomial:
    op, args = node.op, node.args
    if isinstance(node.value, Fraction):
        return constant(node.value)
    match op:
        case "name" | "E" | "pi":
            return of_atom(node)
        case "+":
            return polynomial(args[0]) + polynomial(args[1])
        case "-":
            return polynomial(args[0]) - polynomial(args[1])
        case "neg":
            return -polynomial(args[0])
        case "*":
            return times(polynomial(args[0]), polynomial(args[1]))
        case "/":
            return times(polynomial(args[0]), _inverse(args[1]))
        case "**":
            return _power(*args)
        case "where":
            return polynomial(args[0])
        case "Piecewise":
            chosen = indicator(condition(args[1]))
            rest = polynomial(Node(op, args[2:])) if args[2:] else ZERO
            return times(chosen, polynomial(args[0]) - rest) + rest
        case "dot":
            return inner_product(polynomial(args[0]), polynomial(args[1]))
        case "Abs" | "norm":
            return _size(op, polynomial(args[0]))
        case "sum" | "Mean":
            return added_up(op, bound_variable(node), args[1:-1], polynomial(args[-1]))
        case "prod" | "max" | "min":
            return of_atom(_binder(op, bound_variable(node), args[1:-1], normal(args[-1])))
    if op in FUNCTIONS or op in ("apply", "Min", "Max"):
        return of_atom(with_arguments(node, tuple(map(normal, args))))
    raise Rejected(f"{op} is not an operation of whole proofs")


def times(*factors: Polynomial) -> Polynomial:
    """The product. An indicator is its own square, and a squared size is an inner product."""
    found = product(factors)
    if not any(k > 1 and a.op in ("Abs", "norm", "Piecewise") for m in found.parts for a, k in m):
        return found

    def reduced(atom: Node, count: int) -> Polynomial:
        if atom.op in ("Abs", "norm"):
            return square(polynomial(atom.args[0])) ** (count // 2) * of_atom(atom) ** (count % 2)
        return of_atom(atom) ** (1 if atom.op == "Piecewise" else count)

    return times(total(product(reduced(*p) for p in m) * c for m, c in found.parts.items()))


def square(value: Polynomial) -> Polynomial:
    """Of a number, or of a vector's length."""
    return inner_product(value, value) if is_vector(value.tree) else times(value, value)


def indicator(event: Node) -> Polynomial:
    """1 where the condition, which is in normal form, holds, and 0 elsewhere."""
    if event in (TRUE, FALSE):
        return ONE if event == TRUE else ZERO
    return of_atom(Node("Piecewise", (number(1), event, number(0), TRUE)))


def _power(base: Node, exponent: Node) -> Polynomial:
    count, inside = polynomial(exponent).rational, polynomial(base)
    if count is not None and count.denominator == 1:
        size = max((max(abs(c.numerator), c.denominator) for c in inside.parts.values()), default=1)
        is_small = abs(count) <= MAX_EXPANDED or len(inside.parts) < 2
        if is_small and size.bit_length() * abs(count) <= MAX_BITS:
            return times((inside if count >= 0 else _inverse(base)) ** abs(int(count)))
    return of_atom(Node("**", (inside.tree, normal(exponent))))


def _inverse(node: Node) -> Polynomial:
    """1/0 is 0, so the inverse of a product is always the product of the inverses."""
    if node.op == "*":
        return times(*map(_inverse, node.args))
    if node.op == "/":
        return times(_inverse(node.args[0]), polynomial(node.args[1]))
    if node.op == "**" and node.args[1].value in range(1, MAX_EXPANDED + 1):
        return times(_inverse(node.args[0]) ** int(str(node.args[1].value)))
    divisor = polynomial(node)
    if not divisor:
        return ZERO
    scale = divisor.signed_content
    if len(divisor.parts) > 1:
        return of_atom(Node("/", (number(1), (divisor * (1 / scale)).tree))) * (1 / scale)
    [monomial] = divisor.parts
    inverses = (
        (polynomial(atom.args[1]) if atom.op == "/" else of_atom(Node("/", (number(1), atom)))) ** k
        for atom, k in monomial
    )
    return times(*inverses) * (1 / scale)


def _size(op: str, inside: Polynomial) -> Polynomial:
    if (value := inside.rational) is not None:
        return constant(abs(value))
    return of_atom(Node(op, ((inside * (1 / inside.signed_content)).tree,))) * inside.content


def scaled_vector(monomial: Monomial) -> tuple[Polynomial, Node]:
    """A monomial of a vector, as a number times an atom."""
    vectors = [(atom, count) for atom, count in monomial if is_vector(atom)]
    if [count for _, count in vectors] != [1]:
        raise Rejected("a number stands where a vector is needed")
    return of_monomial(tuple(power for power in monomial if power != vectors[0])), vectors[0][0]


def inner_product(left: Polynomial, right: Polynomial) -> Polynomial:
    summands = []
    for first, a in left.parts.items():
        for second, b in right.parts.items():
            (r, u), (s, v) = scaled_vector(first), scaled_vector(second)
            atom = Node("dot", (u, v) if u.text <= v.text else (v, u))
            summands.append(r * s * of_atom(atom) * (a * b))
    return times(total(summands))


def added_up(op: str, index: Node, ends: tuple[Node, ...], body: Polynomial) -> Polynomial:
    """A sum or a mean. What does not depend on the index comes out, also from an inner product."""
    summands = []
    for monomial, c in body.parts.items():
        inside = tuple(power for power in monomial if index.value in power[0].free)
        outside = of_monomial(tuple(power for power in monomial if power not in inside))
        summands.append(outside * _added_monomial(op, index, ends, inside) * c)
    return times(total(summands))


def _added_monomial(op: str, index: Node, ends: tuple[Node, ...], inside: Monomial) -> Polynomial:
    if op == "Mean" and not inside:
        return ONE
    products = [(atom, count) for atom, count in inside if atom.op == "dot"]
    if [count for _, count in products] == [1] and not any(is_vector(atom) for atom, _ in inside):
        fixed, moving = sorted(products[0][0].args, key=lambda vector: index.value in vector.free)
        if index.value not in fixed.free:
            scale = of_monomial(tuple(power for power in inside if power != products[0]))
            return inner_product(of_atom(fixed), added_up(op, index, ends, scale * of_atom(moving)))
    return of_atom(_binder(op, index, ends, of_monomial(inside).tree))


def _binder(op: str, index: Node, ends: Iterable[Node], body: Node) -> Node:
    """The binder around a body in normal form, with the first standard name that is free to use."""
    ends = tuple(map(normal, ends))
    taken = {*variables(*ends), *(body.free - {index.value})}
    standard = name(fresh_name(_INDEX_NAMES[index.sort], taken), index.sort)
    if standard != index:
        body = normal(substitute(body, {str(index.value): standard}))
    return binding(op, standard, *ends, body)


def negation(node: Node) -> Node:
    return condition(node, holds=False)


@lru_cache(maxsize=100_000)
def condition(node: Node, holds: bool = True) -> Node:
    """In `and`, `or`, `Implies`, quantifiers over whole sorts, and `p > 0`, `>=`, `==` or `!=`."""
    op, args = node.op, node.args
    if op in RELATIONS:
        return compared(polynomial(args[0]) - polynomial(args[1]), op if holds else NEGATED[op])
    if op == "true":
        return TRUE if holds else FALSE
    if op == "not":
        return condition(args[0], not holds)
    if node.value == IMPLICATION and holds:
        return implied(negation(args[0]), condition(args[1]))
    if op in ("and", "chain", "or"):
        return joined("and" if (op != "or") == holds else "or", [condition(a, holds) for a in args])
    if not node.is_condition:
        raise Rejected(f"`{node.text}` is not a condition")
    index, ends, body = bound_variable(node), args[1:-1], args[-1]
    if op == "eventually":
        return condition(from_some_point_on(node), holds)
    if ends:
        own = name(fresh_name(node.index, node.free), index.sort)  # the ends are outside its reach
        within = Node("and", (Node("<=", (ends[0], own)), Node("<=", (own, ends[1]))))
        body, index = substitute(body, {node.index: own}), own
        body = implication(within, body) if op == "all" else Node("and", (within, body))
    body = condition(body, holds)
    if index.value not in body.free:  # no sort is empty
        return body
    return _binder("all" if (op == "all") == holds else "any", index, (), body)


def from_some_point_on(eventually: Node) -> Node:
    index, body = bound_variable(eventually), eventually.args[-1]
    start = name(fresh_name("start", {*body.free, eventually.index}), INTEGER)
    onward = binding("all", index, implication(Node(">=", (index, start)), body))
    return binding("any", start, onward)


def compared(gap: Polynomial, relation: str) -> Node:
    """The normal form of `gap relation 0`. A whole number that is above 0 is at least 1."""
    if relation in ("<", "<="):
        gap, relation = -gap, relation.replace("<", ">")
    if (value := gap.rational) is not None:
        truths = {">": value > 0, ">=": value >= 0, "==": value == 0, "!=": value != 0}
        return TRUE if truths[relation] else FALSE
    gap *= 1 / (gap.content if relation in (">", ">=") else gap.signed_content)
    if relation == ">" and all(map(is_integer, gap.atoms)):
        return compared(gap - 1, ">=")
    return Node(relation, (gap.tree, number(0)))


def joined(op: str, parts: Iterable[Node]) -> Node:
    """The `and` or the `or` of conditions in normal form."""
    neutral, settling = (TRUE, FALSE) if op == "and" else (FALSE, TRUE)
    flat = (
        p for part in parts for p in (part.args if (part.op, part.value) == (op, None) else [part])
    )
    kept = tuple(dict.fromkeys(part for part in flat if part != neutral))
    if settling in kept:
        return settling
    return Node(op, kept) if len(kept) > 1 else kept[0] if kept else neutral


def implied(premise: Node, conclusion: Node) -> Node:
    if premise in (TRUE, FALSE) or conclusion in (TRUE, FALSE):
        return joined("or", [negation(premise), conclusion])
    return implication(premise, conclusion)


def as_implication(node: Node) -> tuple[Node, Node] | None:
    """The premise and the conclusion of an `Implies` in normal form."""
    return (node.args[0].args[0], node.args[1]) if node.value == IMPLICATION else None
