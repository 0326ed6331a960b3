"""What z3 and cvc5 answer on a step of a whole proof, written in SMT-LIB and taken at their word.

Sums, products, extremes and whole powers are recursive functions. Vectors are coordinates where
that loses nothing, and otherwise a sort with the axioms of an inner product. Means cannot be
stated, and z3 has no exp or log.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction
from itertools import count

import cvc5
import z3

from theory._formula import Node, name, number, walk
from theory._formula.declarations import Declarations
from theory._formula.sorts import is_integer, is_vector
from theory._formula.tree import INTEGER, VECTOR, bound_variable, implication
from verify._logic.instances import Writer
from verify._logic.normal import from_some_point_on
from verify._logic.statements import meaning_of
from verify._logic.theorems import Statement

_SORTS = {"": "Real", INTEGER: "Int", VECTOR: "V"}
_SAME = ("+", "-", "*", "/", "<", "<=", ">", ">=", "and", "or", "not", "exp", "true")
_NAMES = {**{op: op for op in _SAME}, "==": "=", "!=": "distinct", "neg": "-", "chain": "and"}
_NAMES |= {"Abs": "abs", "Min": "least", "Max": "most", "E": "exp 1.0", "pi": "real.pi"}
_NAMES |= {"dot": "dot", "norm": "norm", "sqrt": "root", "log": "ln"}
_ON_VECTORS = {"+": "(add {} {})", "-": "(add {} (scale (- 1.0) {}))", "neg": "(scale (- 1.0) {})"}
_JOINS = {"sum": "+", "prod": "*", "max": "most", "min": "least"}
_INNER_PRODUCT = """(declare-sort V 0) (declare-const zero V) (declare-fun add (V V) V)
(declare-fun scale (Real V) V) (declare-fun dot (V V) Real) (declare-fun norm (V) Real)
(assert (forall ((u V) (v V)) (= (dot u v) (dot v u))))
(assert (forall ((u V) (v V) (w V)) (= (dot (add u v) w) (+ (dot u w) (dot v w)))))
(assert (forall ((c Real) (u V) (w V)) (= (dot (scale c u) w) (* c (dot u w)))))
(assert (forall ((u V)) (and (= (dot zero u) 0.0) (>= (norm u) 0.0))))
(assert (forall ((u V)) (= (* (norm u) (norm u)) (dot u u))))
(assert (forall ((u V) (v V)) (=> (= (+ (dot u u) (dot v v)) (* 2.0 (dot u v))) (= u v))))"""
_DEFINITIONS = {
    "least": "(define-fun least ((a Real) (b Real)) Real (ite (< a b) a b))",
    "most": "(define-fun most ((a Real) (b Real)) Real (ite (> a b) a b))",
    "root": "(declare-fun root (Real) Real)",
    "ln": "(declare-fun ln (Real) Real)",
    "power": "(define-fun-rec power ((x Real) (n Int)) Real (ite (= n 0) 1.0 "
    "(ite (> n 0) (* x (power x (- n 1))) (/ (power x (+ n 1)) x))))",
}
_INVERSES = {
    "sqrt": "(=> (>= {x} 0.0) (and (>= {y} 0.0) (= (* {y} {y}) {x})))",
    "log": "(=> (> {x} 0.0) (= (exp {y}) {x}))",
}


class NotStated(Exception):
    """The peer's language lacks something that the step needs."""


def script(statement: Statement) -> str:
    """Unsatisfiable if the step holds. Each claim in `by` is given at the same names."""
    meaning = meaning_of(statement)
    scope, formulas = dict(meaning.scope), [*meaning.given, Node("not", (meaning.claim,))]
    for lemma in map(meaning_of, statement.get("by", {}).values()):
        scope |= lemma.scope
        own = (Node("true"), *(given for given in lemma.given if given not in meaning.given))
        formulas.append(implication(Node("and", own), lemma.claim))
    vectors = [key for key, entry in scope.items() if VECTOR in (entry.sort, *entry.parameters)]
    has_binders = any(part.index for formula in formulas for part in walk(formula))
    if vectors and not has_binders and not any(entry.parameters for entry in scope.values()):
        return _in_coordinates(scope, vectors, formulas)
    return _Script(scope, has_vectors=bool(vectors)).text(formulas)


def _in_coordinates(scope: Declarations, vectors: list[str], formulas: list[Node]) -> str:
    """k vectors span at most k dimensions."""
    axes = range(len(vectors))
    values = {
        key: tuple(name(f"{key}.{k}") for k in axes) if key in vectors else name(key, entry.sort)
        for key, entry in scope.items()
    }
    numbers = {f"{key}.{k}": scope[key]._replace(sort="") for key in vectors for k in axes}
    numbers |= {key: entry for key, entry in scope.items() if key not in vectors}
    written = (Writer(len(vectors), ()).condition(formula, values) for formula in formulas)
    return _Script(numbers, has_vectors=False).text(written)


class _Script:
    def __init__(self, scope: Declarations, *, has_vectors: bool) -> None:
        self.scope, self.serials = scope, count(1)
        self.lines = dict.fromkeys(["(set-logic ALL)", _INNER_PRODUCT * has_vectors])
        for key, entry in scope.items():
            inputs = " ".join(map(_sort, entry.parameters))
            self.lines[f"(declare-fun |${key}| ({inputs}) {_sort(entry.sort)})"] = None

    def text(self, formulas: Iterable[Node]) -> str:
        asserted = [f"(assert {self.term(formula, ())})" for formula in formulas]
        return "\n".join([*self.lines, *asserted])

    def term(self, node: Node, bound: tuple[Node, ...], sort: str = "") -> str:
        """As a value of this sort, inside binders of these indices."""
        if sort == VECTOR and not is_vector(node):
            return "zero"
        if node.op in ("name", "apply"):
            called, *args = node.args or [node]
            inputs = self.scope[called.text].parameters if args else ()
            typed = (self.term(arg, bound, s) for arg, s in zip(args, inputs, strict=True))
            text = self._call(f"|${called.value}|", typed)
            return f"(to_real {text})" if called.sort == INTEGER != sort else text
        if isinstance(node.value, Fraction):
            top, bottom = abs(node.value).as_integer_ratio()
            text = str(top) if sort == INTEGER else f"(/ {top}.0 {bottom}.0)"
            return f"(- {text})" if node.value < 0 else text
        if sort == INTEGER and node.op not in ("+", "-", "*", "neg"):
            return f"(to_int {self.term(node, bound)})"
        return self._binder(node, bound) if node.index else self._operation(node, bound, sort)

    def _operation(self, node: Node, bound: tuple[Node, ...], sort: str) -> str:
        op, args = node.op, node.args
        if op == "where":
            return self.term(args[0], bound, sort)
        if op == "**":
            return self._power(args[0], args[1], bound)
        if op == "Piecewise":
            value, rest = self.term(args[0], bound, sort), Node(op, args[2:])
            otherwise = self.term(rest if args[2:] else number(0), bound, sort)
            return f"(ite {self.term(args[1], bound)} {value} {otherwise})"
        if is_vector(node) and op in ("*", "/"):
            factor, vector = sorted(args, key=is_vector)
            scale = self.term(Node("/", (number(1), factor)) if op == "/" else factor, bound)
            return f"(scale {scale} {self.term(vector, bound, VECTOR)})"
        parts = [self.term(a, bound, VECTOR if any(map(is_vector, args)) else sort) for a in args]
        if is_vector(node):
            return _ON_VECTORS[op].format(*parts)
        if op not in _NAMES:
            raise NotStated(op)
        text = "(exp 1.0)" if op == "E" else self._call(_NAMES[op], parts)
        if op in _INVERSES:
            fact, used = _INVERSES[op].format(x=parts[0], y=text), _within(node, bound)
            fact = f"(forall ({_binding(used)}) {fact})" if used else fact
            self.lines[f"(assert {fact})"] = None
        return text

    def _power(self, base: Node, exponent: Node, bound: tuple[Node, ...]) -> str:
        if exponent.value in range(2, 13):
            return self._call("*", [self.term(base, bound)] * int(exponent.text))
        if is_integer(exponent):
            return self._call(
                "power", [self.term(base, bound), self.term(exponent, bound, INTEGER)]
            )
        return self.term(Node("exp", (Node("*", (exponent, Node("log", (base,)))),)), bound)

    def _binder(self, node: Node, bound: tuple[Node, ...]) -> str:
        if node.op == "eventually":
            return self.term(from_some_point_on(node), bound)
        index, sort = bound_variable(node), VECTOR * is_vector(node)
        ends = [self.term(end, bound, INTEGER) for end in node.args[1:-1]]
        outer = [other for other in _within(node, bound) if other.value != index.value]
        inside = (*(other for other in bound if other.value != index.value), index)
        own, at, body = (
            _binding([index]),
            f"|${index.value}|",
            self.term(node.args[-1], inside, sort),
        )
        if node.is_condition:
            within = f"(<= {ends[0]} {at} {ends[1]})" if ends else "true"
            quantifier, join = ("forall", "=>") if node.op == "all" else ("exists", "and")
            return f"({quantifier} ({own}) ({join} {within} {body}))"
        function, passed = f"{node.op}{next(self.serials)}", [f"|${o.value}|" for o in outer]
        earlier = self._call(function, [*passed, "low", f"(- {at} 1)"])
        step = self._call("add" if sort else _JOINS[node.op], [earlier, body])
        empty = {"sum": "zero" if sort else "0.0", "prod": "1.0"}.get(node.op)
        value = (
            f"(ite (< {at} low) {empty} {step})" if empty else f"(ite (<= {at} low) {body} {step})"
        )
        head = f"{function} ({_binding(outer)} (low Int) {own}) {_sort(sort)}"
        self.lines[f"(define-fun-rec {head} {value})"] = None
        return self._call(function, [*passed, *ends])

    def _call(self, function: str, arguments: Iterable[str]) -> str:
        if function in _DEFINITIONS:
            self.lines[_DEFINITIONS[function]] = None
        given = list(arguments)
        if function in ("and", "or") and len(given) == 1:
            return given[0]
        return f"({function} {' '.join(given)})" if given else function


def _sort(sort: str) -> str:
    if sort not in _SORTS:
        raise NotStated(sort)
    return _SORTS[sort]


def _within(node: Node, bound: Iterable[Node]) -> list[Node]:
    return [index for index in bound if index.value in node.free]


def _binding(indices: Iterable[Node]) -> str:
    return " ".join(f"(|${index.value}| {_sort(index.sort)})" for index in indices)


def _is_transcendental(text: str) -> bool:
    return "(exp " in text or "real.pi" in text


def ask_z3(text: str, seconds: float) -> str:
    if _is_transcendental(text):
        raise NotStated("exp")
    solver = z3.Solver()
    solver.set(timeout=int(1000 * seconds))
    solver.from_string(text)
    return str(solver.check())


def ask_cvc5(text: str, seconds: float) -> str:
    solver = cvc5.Solver(cvc5.TermManager())
    solver.setOption("tlimit-per", str(int(1000 * seconds)))
    solver.setOption("full-saturate-quant", "true")
    solver.setOption("quant-ind", "true")
    solver.setOption("nl-cov", str(not _is_transcendental(text)).lower())
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, text, "step")
    while not (command := parser.nextCommand()).isNull():
        command.invoke(solver, parser.getSymbolManager())
    return str(solver.checkSat())


PEERS: dict[str, Callable[[str, float], str]] = {"z3": ask_z3, "cvc5": ask_cvc5}
