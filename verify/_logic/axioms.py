"""All that is taken on trust about sums, products, extremes, inner products, means and powers.

Linearity, and the symmetry of the inner product, are in the normal form.
"""

from verify._logic.statements import Statement

_NUMBERS = ["a, b: integer", "f: integer -> real"]
_VECTORS = ["a, b: integer", "f: integer -> vector"]


def _axiom(claim: str, declare: list[str], *given: str) -> Statement:
    return {"claim": claim, "declare": declare, "given": list(given)}


def _last_term(op: str, sign: str, declare: list[str]) -> Statement:
    claim = f"{op}(f(i) for i in a..b) == {op}(f(i) for i in a..b - 1) {sign} f(b)"
    return _axiom(claim, declare, "a <= b")


def _last_extreme(op: str) -> Statement:
    earlier = f"{op}(f(i) for i in a..b - 1)"
    claim = f"{op}(f(i) for i in a..b) == {op.capitalize()}({earlier}, f(b))"
    return _axiom(claim, _NUMBERS, "a < b")


AXIOMS: dict[str, Statement] = {
    "empty sum": _axiom("sum(f(i) for i in a..b) == 0", _NUMBERS, "b < a"),
    "empty sum of vectors": _axiom("sum(f(i) for i in a..b) == 0", _VECTORS, "b < a"),
    "empty product": _axiom("prod(f(i) for i in a..b) == 1", _NUMBERS, "b < a"),
    "last term": _last_term("sum", "+", _NUMBERS),
    "last vector": _last_term("sum", "+", _VECTORS),
    "last factor": _last_term("prod", "*", _NUMBERS),
    "last of a maximum": _last_extreme("max"),
    "last of a minimum": _last_extreme("min"),
    "norm": _axiom("norm(u) == sqrt(dot(u, u))", ["u: vector"]),
    "a unit vector exists": _axiom("any(norm(u) == 1 for u in vector)", []),
    "mean of the nonnegative": _axiom("Mean(X) >= 0", ["X: random"], "X >= 0"),
    "mean of the positive": _axiom("Mean(X) > 0", ["X: random"], "X > 0"),
    "whole power": _axiom("x**(n + 1) == x*x**n", ["n: integer"], "n >= 0 or x != 0"),
}
