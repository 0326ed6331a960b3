"""The type of each part of a formula. Every kind of claim is checked by this one walk."""

from collections.abc import Mapping
from enum import StrEnum

from theory._errors import InputError
from theory._formula.tree import Node, unparse


class Type(StrEnum):
    NUMBER = "a number"
    VECTOR = "a vector"
    RANGE = "a range"
    CONDITION = "a condition"
    OUTCOME = "an outcome"


NUMBER, VECTOR, RANGE, CONDITION, OUTCOME = Type
OF_SORT = {"": NUMBER, "integer": NUMBER, "vector": VECTOR, "outcome": OUTCOME}
Signatures = Mapping[tuple[Type, ...], Type]
Scope = Mapping[str, Type]

_LINEAR: Signatures = {(NUMBER, NUMBER): NUMBER, (VECTOR, VECTOR): VECTOR}
_SIGNATURES: Mapping[str, Signatures] = {
    "+": _LINEAR,
    "-": _LINEAR,
    "neg": {(NUMBER,): NUMBER, (VECTOR,): VECTOR},
    "*": {(NUMBER, NUMBER): NUMBER, (NUMBER, VECTOR): VECTOR, (VECTOR, NUMBER): VECTOR},
    "/": {(NUMBER, NUMBER): NUMBER, (VECTOR, NUMBER): VECTOR},
    "dot": {(VECTOR, VECTOR): NUMBER},
}


class Typing:
    """A kind of claim gives `signatures` for its own functions, and may override the hooks."""

    def __init__(self, signatures: Mapping[str, Signatures] | None = None) -> None:
        self.signatures = {**_SIGNATURES, **(signatures or {})}

    def of_name(self, name: str) -> Type:
        return NUMBER

    def of_call(self, node: Node, types: tuple[Type, ...]) -> Type:
        """`types` are those of the arguments, without the index of a binder."""
        if node.op in ("and", "or", "not", "chain", "true"):
            return CONDITION
        if node.op == "Piecewise" and set(types[::2]) in ({NUMBER}, {VECTOR}):
            return types[0]
        on_numbers = {(NUMBER,) * len(types): CONDITION if node.is_condition else NUMBER}
        if found := self.signatures.get(node.op, on_numbers).get(types):
            return found
        signatures = self.signatures.get(node.op, on_numbers)
        given = " and ".join(types[::2] if node.op == "Piecewise" else types)
        taken = ", or ".join(" and ".join(signature) for signature in signatures)
        taken = "values of one type" if node.op == "Piecewise" else taken
        advice = self.advice(node, types)
        raise InputError(f"{unparse(node)} cannot take {given}: it takes {taken}{advice}")

    def advice(self, node: Node, types: tuple[Type, ...]) -> str:
        needs_numbers = VECTOR in types and node.op not in ("dot", "Piecewise")
        return "; use dot(u, v) or norm(v) for a number" if needs_numbers else ""

    def type_of(self, node: Node, scope: Scope) -> Type:
        """Raises `InputError` at the first part that makes no sense."""
        if node.op == "name":
            return scope.get(str(node.value)) or self.of_name(str(node.value))
        if node.index:
            outside = [self.type_of(arg, scope) for arg in node.args[1:-1]]
            body = self.type_of(node.args[-1], {**scope, node.index: OF_SORT[node.args[0].sort]})
            return self.of_call(node, (*outside, body))
        return self.of_call(node, tuple([self.type_of(arg, scope) for arg in node.args]))

    def expect(self, wanted: Type, node: Node, scope: Scope) -> None:
        if (found := self.type_of(node, scope)) != wanted:
            raise InputError(f"{unparse(node)} is {found}, where {wanted} is needed")
