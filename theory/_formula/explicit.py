"""Check a formula's types, and spell out what its notation leaves implicit.

In the result every name carries its sort. A random name takes the outcome as its last argument, and
`Mean` binds that outcome. `P`, `Var`, `mean`, `limit`, filters and sympy's spellings are written in
the other operations. `where(x, c)` has the value x, and is defined only where c holds.
"""

from collections.abc import Collection, Mapping

from theory._errors import InputError
from theory._formula.declarations import WHOLE_PROOFS, Declarations, type_text
from theory._formula.parser import INFINITY, Declared, parse_tree, parse_with_derivatives
from theory._formula.sorts import is_declared_whole, is_integer, is_vector
from theory._formula.tree import (
    INTEGER,
    OUTCOME,
    VECTOR,
    Node,
    binding,
    bound_variable,
    fresh_name,
    implication,
    name,
    number,
    substitute,
    unparse,
    variables,
    walk,
    with_arguments,
)
from theory._formula.types import CONDITION, NUMBER, OF_SORT, Scope, Type, Typing

MAX_NESTED_INDICES = 8

Sorts = Mapping[str, str]

_ZERO, _ONE, _TRUE = number(0), number(1), Node("true")
_VECTOR = OF_SORT[VECTOR]
_EITHER: dict[tuple[Type, ...], Type] = {(NUMBER,): NUMBER, (_VECTOR,): _VECTOR}
_EQUALITY: dict[tuple[Type, ...], Type] = {(NUMBER,) * 2: CONDITION, (_VECTOR,) * 2: CONDITION}
_SIGNATURES: dict[str, dict[tuple[Type, ...], Type]] = {
    "==": _EQUALITY,
    "!=": _EQUALITY,
    "norm": {(_VECTOR,): NUMBER},
    "Mean": _EITHER,
    "P": {(CONDITION,): NUMBER},
    "where": {(NUMBER, CONDITION): NUMBER, (_VECTOR, CONDITION): _VECTOR},
}


def explicit(text: str, declared: Declarations, integers: Collection[str] = ()) -> Node:
    """A formula as a user types it. `integers` are whole, but allow a power no negative base.

    A condition with a random part outside any mean is about every outcome.
    """
    tree = parse_tree(text, functions={**WHOLE_PROOFS, **declared})
    if "diff" in text:  # a derivative drops the constant terms, and their type errors with them
        _Types(declared).type_of(parse_with_derivatives(text, {**WHOLE_PROOFS, **declared}), {})
    reader = _Explicit(tree, declared, integers)
    node = reader.read(tree)
    if "oo" in node.free - declared.keys() and any(part.index for part in walk(node)):
        raise InputError("oo can only be a limit: every sum and mean is taken to be finite")
    is_random = reader.outcome.value in node.free
    return binding("all", reader.outcome, node) if is_random and node.is_condition else node


def read_explicit(text: str, scope: Declarations) -> Node:
    """A formula that is explicit already, in the names of the scope alone."""
    tree = parse_tree(text, functions={**WHOLE_PROOFS, "where": 2, **scope})
    reader = _Explicit(tree, scope, (), has_outcomes=True)
    node = reader.read(tree)
    if unknown := node.free - scope.keys():
        raise InputError(f"{min(unknown)} has no meaning here")
    return node


def with_outcome(entry: Declared) -> Declared:
    """The type that a declared name has in explicit formulas."""
    return Declared((*entry.parameters, OUTCOME), entry.sort) if entry.is_random else entry


class _Types(Typing):
    def __init__(self, declared: Declarations) -> None:
        super().__init__(_SIGNATURES)
        self.declared = declared

    def of_name(self, name: str) -> Type:
        entry = self.declared.get(name, Declared((), ""))
        if entry.parameters:
            raise InputError(f"{name} is a function, {type_text(entry)}; write {name}(...)")
        return OF_SORT[entry.sort]

    def type_of(self, node: Node, scope: Scope) -> Type:
        if node.op != "apply":
            return super().type_of(node, scope)
        if (called := str(node.args[0].value)) in scope:
            raise InputError(f"in {unparse(node)}, {called} is an index, not the function")
        for sort, argument in zip(self.declared[called].parameters, node.args[1:], strict=True):
            found = self.type_of(argument, scope)
            if found != OF_SORT[sort] and (sort, argument) != (VECTOR, _ZERO):
                raise InputError(
                    f"in {unparse(node)}, {unparse(argument)} is {found}, "
                    f"where {OF_SORT[sort]} is needed"
                )
        return OF_SORT[self.declared[called].sort]

    def of_call(self, node: Node, types: tuple[Type, ...]) -> Type:
        if node.op == "Integral":
            raise InputError("an Integral cannot share a claim with declarations, sums or `by`")
        if node.op == "if" or (node.index and node.op != "diff"):
            return self._of_generator(node, types)
        if _VECTOR in types or node.op in ("dot", "norm"):  # then 0 may be the zero vector
            pairs = zip(node.args, types, strict=True)
            is_number = node.op in ("*", "/", "**", "<", "<=", ">", ">=")
            types = tuple(_VECTOR if a == _ZERO and not is_number else t for a, t in pairs)
        return super().of_call(node, types)

    def advice(self, node: Node, types: tuple[Type, ...]) -> str:
        parts = (part for arg in node.args for part in (arg, *arg.args) if part.op == "name")
        undeclared = dict.fromkeys(part.text for part in parts if part.text not in self.declared)
        if undeclared and node.op in ("dot", "norm"):
            return f'; a name is real unless declared, as in "{list(undeclared)[-1]}: vector"'
        return super().advice(node, types)

    def _of_generator(self, node: Node, types: tuple[Type, ...]) -> Type:
        *ends, body = types
        if node.index and set(ends) - {NUMBER}:
            raise InputError(f"the range of {node.index} has {_VECTOR} for an end")
        takes_vectors = node.op not in ("prod", "Product", "max", "min")
        if body == OF_SORT[OUTCOME] or (body == _VECTOR and not takes_vectors):
            raise InputError(f"{unparse(node)} ranges over {body}, where {NUMBER} is needed")
        return body


class _Explicit:
    def __init__(
        self,
        tree: Node,
        declared: Declarations,
        integers: Collection[str],
        *,
        has_outcomes: bool = False,
    ) -> None:
        self.declared, self.integers, self.has_outcomes = declared, integers, has_outcomes
        self.taken = {*declared, *(str(part.value) for part in walk(tree))}
        self.outcome = self._new("o", OUTCOME)

    def read(self, tree: Node) -> Node:
        if _nesting(tree) > MAX_NESTED_INDICES + 4 * self.has_outcomes:
            raise InputError(
                f"ranges and means may nest at most {MAX_NESTED_INDICES} deep; "
                "an index without ends counts as a quarter"
            )
        _Types(self.declared).type_of(tree, {})
        return self._node(tree, {})

    def _new(self, wanted: str, sort: str) -> Node:
        self.taken.add(text := fresh_name(wanted, self.taken))
        return name(text, sort)

    def _node(self, node: Node, indices: Sorts) -> Node:
        if node.op == "name":
            return self._name(str(node.value), indices)
        if node.op == "apply":
            return self._application(node, indices)
        if node.index:
            return self._generator(node, indices)
        if node.op == "==" and any(side.op == "limit" for side in node.args):
            limit, value = node.args if node.args[0].op == "limit" else node.args[::-1]
            return self._tends_to(limit, value, indices)
        args = tuple(self._node(arg, indices) for arg in node.args)
        match node.op, args:
            case "Mean", [body]:
                return self._mean(body)
            case "P", [event]:
                return self._mean(Node("Piecewise", (_ONE, event, _ZERO, _TRUE)))
            case "Var", [body]:
                return self._mean(Node("**", (Node("-", (body, self._mean(body))), number(2))))
            case "**", [base, exponent] if self._is_whole_undeclared(
                node.args[1], exponent, indices
            ):
                return Node("where", (Node("**", args), Node(">=", (base, _ZERO))))
        return with_arguments(node, args)

    def _is_whole_undeclared(self, typed: Node, exponent: Node, indices: Sorts) -> bool:
        """Under an exponent in `integers` alone, a base must not be negative, as under any real."""
        others = typed.free.intersection(self.integers) - indices.keys() - self.declared.keys()
        return bool(others) and is_declared_whole(exponent)

    def _name(self, text: str, indices: Sorts) -> Node:
        if text in indices:
            return name(text, indices[text])
        entry = self.declared.get(text, Declared((), INTEGER if text in self.integers else ""))
        variable = name(text, entry.sort)
        return Node("apply", (variable, self.outcome)) if entry.is_random else variable

    def _application(self, node: Node, indices: Sorts) -> Node:
        called, *typed = node.args
        entry, args = self.declared[str(called.value)], [self._node(a, indices) for a in typed]
        for sort, argument, found in zip(entry.parameters, typed, args, strict=True):
            if sort == INTEGER:
                _require_integer(found, argument, f"in {unparse(node)}")
        outcome = [self.outcome] if entry.is_random else []
        return Node("apply", (name(str(called.value), entry.sort), *args, *outcome))

    def _mean(self, body: Node) -> Node:
        return binding("Mean", self.outcome, body)

    def _generator(self, node: Node, indices: Sorts) -> Node:
        op, clauses, inner = node.op, list[Node](), node
        while not clauses or inner.op in ("for", "if"):
            clauses.append(self._clause(op, inner, indices))
            indices = {**indices, inner.index: inner.args[0].sort} if inner.index else indices
            inner = inner.args[-1]
        body = self._node(inner, indices)
        if op in ("Sum", "Product"):
            _, low, high = clauses[0].args
            total = _nested("sum" if op == "Sum" else "prod", clauses, body)
            return Node("where", (total, Node(">=", (high, Node("-", (low, _ONE))))))
        if op == "mean":
            return _average(clauses, body)
        if op in ("max", "min"):
            return _extreme(op, clauses, body)
        if op == "limit":
            raise InputError("a limit is stated as limit(a(t) for t in integer) == x")
        if op == "eventually" and len(clauses) > 1:
            raise InputError("write eventually(... for t in integer), with one 'for' and no 'if'")
        return _nested(op, clauses, body)

    def _clause(self, op: str, node: Node, indices: Sorts) -> Node:
        """One `for` or `if` of a generator, without its body."""
        parts = [self._node(part, indices) for part in node.args[bool(node.index) : -1]]
        if not node.index:
            return Node("if", tuple(parts))
        sort = node.args[0].sort
        for typed, end in zip(node.args[1:-1], parts, strict=True):
            _require_integer(end, typed, f"in the range of {node.index}")
        if (sort == OUTCOME) != (op == "Mean") and op not in ("all", "any"):
            raise InputError(f"{op} cannot range over {sort or 'real'}")
        if sort == OUTCOME and not self.has_outcomes:
            raise InputError("outcomes are not named; declare a name as random")
        if op in ("eventually", "limit") and (parts or sort != INTEGER):
            raise InputError(f"write {op}(... for {node.index} in integer)")
        if not parts and op not in ("all", "any", "eventually", "limit", "Mean"):
            raise InputError(f"{op} needs a range with two ends, as in {node.index} in 1..n")
        return binding("for", bound_variable(node), *parts)

    def _tends_to(self, limit: Node, value: Node, indices: Sorts) -> Node:
        if limit.args[-1].op in ("for", "if"):
            raise InputError("write limit(... for t in integer), with one 'for' and no 'if'")
        self._clause("limit", limit, indices)
        time, margin = self._new(limit.index, INTEGER), self._new("eps", "")
        body = self._node(limit.args[-1], {**indices, limit.index: INTEGER})
        term = substitute(body, {limit.index: time})
        infinity = value.args[0] if value.op == "neg" else value
        if infinity.text.lower() in INFINITY and infinity.text not in (*self.declared, *indices):
            if infinity.text != "oo":
                raise InputError(f'write oo for infinity, or declare "{infinity.text}: real"')
            is_near = Node(">", (term if value is infinity else Node("neg", (term,)), margin))
        else:
            gap = Node("-", (term, self._node(value, indices)))
            is_near = Node("<", (Node("norm" if is_vector(gap) else "Abs", (gap,)), margin))
        in_the_end = binding("eventually", time, is_near)
        return binding("all", margin, implication(Node(">", (margin, _ZERO)), in_the_end))


def _nesting(node: Node) -> float:
    """Nothing is written out over a whole sort, so such an index costs less."""
    is_a_mean = node.op in ("Mean", "P", "Var")
    own = 1 if is_a_mean or (node.index and node.args[2:]) else bool(node.index) / 4
    return own + max(map(_nesting, node.args), default=0)


def _require_integer(found: Node, typed: Node, place: str) -> None:
    if not is_integer(found):
        reals = sorted(part.text for part in walk(found) if part.op == "name" and not part.sort)
        if reals == ["oo"]:
            raise InputError(f"{place}, an end cannot be oo; state the claim for every integer n")
        advice = f'declare "{reals[0]}: integer", or ' if reals else ""
        raise InputError(
            f"{place}, {unparse(typed)} is a real number, where an integer is needed; "
            f"{advice}round it with floor or ceil"
        )


def _nested(op: str, clauses: list[Node], body: Node) -> Node:
    """One binder for each `for`. Where a filter fails, the body changes nothing."""
    for clause in reversed(clauses):
        if clause.index:
            body = Node(op, (*clause.args, body))
        elif op == "all":
            body = implication(clause.args[0], body)
        elif op == "any":
            body = Node("not", (implication(clause.args[0], Node("not", (body,))),))
        else:
            neutral = _ONE if op == "prod" else _ZERO
            body = Node("Piecewise", (body, clause.args[0], neutral, _TRUE))
    return body


def _average(clauses: list[Node], body: Node) -> Node:
    total = _nested("sum", clauses, body)
    if len(clauses) > 1:
        return Node("/", (total, _nested("sum", clauses, _ONE)))
    _, low, high = clauses[0].args
    count = Node("+", (Node("-", (high, low)), _ONE))
    return Node("where", (Node("/", (total, count)), Node("<=", (low, high))))


def _extreme(op: str, clauses: list[Node], body: Node) -> Node:
    """Where a filter fails or an inner range is empty, a value stands in that never wins."""
    indices = {clause.index for clause in clauses}
    if all(c.index and indices.isdisjoint(variables(*c.args[1:])) for c in clauses):
        return _nested(op, clauses, body)
    spread = _nested("sum", clauses, Node("Abs", (body,)))
    loser = Node("neg", (spread,)) if op == "max" else spread
    if loser.free & indices:
        raise InputError(f"in this {op}, give the indices names that its ranges do not use")
    for clause in reversed(clauses):
        if clause.index:
            admitted, body = Node("<=", clause.args[1:]), Node(op, (*clause.args, body))
        else:
            admitted = clause.args[0]
        body = Node("Piecewise", (body, admitted, loser, _TRUE))
    return Node("where", (body, Node(">", (_nested("sum", clauses, _ONE), _ZERO))))
