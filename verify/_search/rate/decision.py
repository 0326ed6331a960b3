"""Decide a rate: find a method for each of its parts, or a family that breaks one."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product

import msgspec
import sympy
from flint import arb

from theory._formula import (
    Node,
    name,
    parse_tree,
    rational_value,
    substitute,
    to_sympy,
    unparse,
)
from verify._algebra import Rejected, balls
from verify._algebra.limits import asymptote
from verify._algebra.terms import Term
from verify._findings import Evidence, Finding, certified, undecided
from verify._kernel.lemmas import Lemmas
from verify._search.choices import Recorder
from verify._search.lemmas import FoundLemmas, stated_lemmas, with_support
from verify._search.points.simplest import simple_points
from verify._search.rate.comparing import Floors, bases, matrix_of, method_for
from verify._theories import Proof, Statement
from verify._theories.rate import rules
from verify._theories.rate.estimates import Estimator
from verify._theories.rate.regime import Part, Regime
from verify._theories.rate.rules import Certificate, Lemma, Limit, Sizes, admitted, holds_along
from verify._theories.rate.sizes import Size, powers

_S = sympy.Symbol("s", positive=True)
_GROWING = (_S, _S**2, _S**4, 4**_S, _S**24, sympy.log(_S))
_FAR = (Fraction(2**64), Fraction(2**128))
_MAX_FAMILIES = 4000
_MAX_ATTEMPTS = 100

_FAILURES = {
    "above": "is unbounded",
    "softly above": "outgrows every power of the hidden logs",
    "below": "is not bounded below by a positive constant",
    "softly below": "falls below every negative power of the hidden logs",
    "vanishes": "does not tend to 0",
    "diverges": "does not tend to infinity",
}


def regime_of(statement: Statement) -> Regime:
    return Regime(msgspec.convert(statement, rules.Statement))


def decide(statement: Statement, seconds: float) -> Finding:
    regime, deadline = regime_of(statement), time.monotonic() + 0.9 * seconds
    sides = FoundLemmas(time.monotonic() + seconds / 2)
    obstacles: list[str] = []
    chosen = [_method(regime, part, sides, obstacles) for part in regime.parts]
    open_parts = [i for i, found in enumerate(chosen) if found is None]
    inhabited, attempts = False, 0
    for texts in _families(regime):
        if time.monotonic() > deadline or attempts > _MAX_ATTEMPTS:
            break
        family = {key: parse_tree(text) for key, text in texts.items()}
        suspects = [i for i in open_parts if _seems_to_fail(regime.parts[i], family)]
        if (inhabited and not suspects) or not _seems_inside(regime, family):
            continue
        with suppress(Rejected):
            admitted(regime, texts, Recorder())
            inhabited, attempts = True, attempts + 1
            if not open_parts:
                methods = tuple(method for method in chosen if method is not None)
                return _finding(statement, Certificate(texts, methods), sides)
            for index in suspects:
                if not holds_along(regime, regime.parts[index], family, "s", [], Recorder()):
                    return _finding(statement, Certificate(texts, fails=index), sides)
    if not inhabited:
        return undecided(
            "No family of values was found that meets the hypotheses and tends where 'large' and "
            "'small' say; check that they are consistent."
        )
    return undecided(
        f"Not proved: {obstacles[0]}. No family of powers and exponentials breaks the claim. "
        "Bounds on each varying parameter, or a claim for each range of an exponent, may help."
    )


def _finding(statement: Statement, certificate: Certificate, lemmas: FoundLemmas) -> Finding:
    proof = msgspec.to_builtins(certificate)
    return explain(statement, with_support("rate", statement, proof, lemmas))


def _method(
    regime: Regime, part: Part, lemmas: FoundLemmas, obstacles: list[str]
) -> Limit | Lemma | Sizes | None:
    met = []
    by_limit: list[Floors | None] = [None] * (len(regime.varying) == 1)
    for floors in [*by_limit, *bases(regime)]:
        try:
            return method_for(regime, part, floors, lemmas)
        except Rejected as obstacle:
            met.append(str(obstacle))
    obstacles += met or ["a varying parameter is bounded on neither side by the hypotheses"]
    return None


def _families(regime: Regime) -> Iterator[dict[str, str]]:
    """Values of the constants with curves in s, the simplest first."""
    points = simple_points(regime.constants, regime.fixed_given, regime.integer)
    constants = [{key: str(x) for key, x in point.items()} for point in islice(points, 24)]
    curves: list[dict[str, str]] = []
    raw: Floors = dict.fromkeys(regime.varying, "0")
    for basis in [*islice(bases(regime), 3), raw]:
        inverse = matrix_of(basis, regime).inv()
        options = [_options(floor) for floor in basis.values()]
        if basis is raw:
            options = [tuple(y for x in row for y in (x, 1 / x)) for row in options]
        for picks in _simplest_first([len(row) for row in options]):
            values = [row[pick] for row, pick in zip(options, picks, strict=True)]
            curve = {
                v: str(sympy.Mul(*(x ** inverse[row, i] for i, x in enumerate(values))))
                for row, v in enumerate(regime.varying)
            }
            if not constants:
                return
            yield constants[0] | curve
            curves.append(curve)
    yield from (point | curve for curve in curves for point in constants[1:])


def _options(floor: str | None) -> tuple[sympy.Expr, ...]:
    """How a scale may move: it grows, or if it need not, it rests at or above its floor."""
    if floor is None:
        return _GROWING
    edge = sympy.Rational(rational_value(parse_tree(floor)) or 1)
    return (edge, *_GROWING[:2], 2 * edge, *_GROWING[2:])


def _simplest_first(sizes: Sequence[int]) -> Iterator[tuple[int, ...]]:
    width = max(2, int(_MAX_FAMILIES ** (1 / len(sizes))))
    picks = islice(product(*(range(min(size, width)) for size in sizes)), _MAX_FAMILIES)
    return iter(sorted(picks, key=sum))


def _far_out(node: Node, family: dict[str, Node]) -> list[arb]:
    return [balls.enclose(substitute(node, family), {"s": s}, 320) for s in _FAR]


def _seems_inside(regime: Regime, family: dict[str, Node]) -> bool:
    return all(
        near < far for near, far in (_far_out(node, family) for node in regime.growing)
    ) and all(balls.holds(substitute(g, family), {"s": _FAR[1]}) is not False for g in regime.given)


def _seems_to_fail(part: Part, family: dict[str, Node]) -> bool:
    relation, subject = part
    if relation == "eventually":
        return len(subject.free) < 3 or not balls.holds(substitute(subject, family), {"s": _FAR[1]})
    near, far = _far_out(subject, family)
    if relation in ("above", "softly above"):
        return bool(abs(far) > abs(near) * 1.001)
    if relation in ("below", "softly below"):
        return bool(far <= 0 or far * 1.001 < near)
    return not (abs(far) * 1.01 < abs(near) if relation == "vanishes" else far > abs(near) * 1.01)


def _leading(node: Node, variable: str, given: Sequence[Node] = ()) -> str:
    limit = asymptote(node, variable, Recorder(), given=given)
    factors = [f"({text})" for text in (limit.coefficient, limit.scale) if text != "1"]
    return unparse(parse_tree("*".join(factors) or "1"))


def explain(statement: Statement, proof: Proof) -> Finding:
    finding, regime = certified("rate", statement, proof), regime_of(statement)
    own = {key: value for key, value in proof.items() if key != "relies_on"}
    certificate = msgspec.convert(own, Certificate)
    if certificate.fails is not None:
        return _refuted(finding, regime, certificate.family, certificate.fails)
    return _proved(finding, statement, regime, certificate.parts, stated_lemmas(proof))


def _refuted(finding: Finding, regime: Regime, texts: dict[str, str], index: int) -> Finding:
    relation, subject = regime.parts[index]
    # For the reader, the family's variable takes a name that the claim does not use.
    s = next(letter for letter in ("s", "k", "j", "s" * 20) if letter not in texts)
    family = {key: substitute(parse_tree(text), {"s": name(s)}) for key, text in texts.items()}
    if relation == "eventually":
        summary = f"`{unparse(subject)}` fails for all large `{s}` along the family."
    else:
        ratio = _leading(substitute(subject, family), s)
        summary = (
            f"As `{s}` grows along the family, the left side over the right behaves like "
            f"`{ratio}`, which {_FAILURES[relation]}."
        )
    witness = {key: unparse(node) for key, node in family.items()}
    return replace(finding, summary=summary, witness=witness)


def _proved(
    finding: Finding,
    statement: Statement,
    regime: Regime,
    methods: Sequence[Limit | Lemma | Sizes],
    sides: Lemmas,
) -> Finding:
    outline = []
    for part, method in zip(regime.parts, methods, strict=True):
        for side in (side for side in part.subject.args if not side.is_condition):
            with suppress(Rejected):
                if regime.is_constant(side) or isinstance(method, Lemma):
                    continue
                if isinstance(method, Sizes):
                    outline.append(_size_line(side, Estimator(regime, method.basis, sides)))
                elif name(regime.varying[0]) in regime.growing:
                    leading = _leading(side, regime.varying[0], regime.fixed_given)
                    outline.append(f"`{unparse(side)}` behaves like `{leading}`.")
    limits = [f"`{text}` is large enough" for text in statement["large"]]
    limits += [f"`{text}` is small enough" for text in statement["small"]]
    summary = f"Holds once {' and '.join(limits)}"
    if regime.constants:
        summary += f"; the constants may depend on {', '.join(f'`{c}`' for c in regime.constants)}"
    evidence = Evidence(outline=list(dict.fromkeys(outline)))
    return replace(finding, summary=summary + ".", evidence=evidence)


def _size_line(side: Node, estimator: Estimator) -> str:
    symbols = {}
    for (scale, floor), levels in zip(
        estimator.basis.scales.items(), estimator.scales.levels, strict=True
    ):
        symbols[levels[0]] = sympy.Symbol(scale if scale.isidentifier() else f"({scale})")
        inner = scale if floor is None else f"E + {scale}"
        for depth, level in enumerate(levels[1:], 1):
            symbols[level] = sympy.Symbol("log(" * depth + inner + ")" * depth)

    def monomial(term: Term) -> sympy.Expr:
        pairs = powers(term).items()
        return sympy.Mul(*(symbols[x] ** to_sympy(parse_tree(str(power))) for x, power in pairs))

    def text(size: Size) -> str:
        above, below = (sympy.Add(*map(monomial, part)) for part in size)
        return f"`{above / below}`"

    found = estimator.estimate(side)
    if found.lower and found.lower == found.upper:
        return f"Up to constant factors, `{unparse(side)}` is {text(found.lower)}."
    bounds = [
        f"{word} {text(size)}"
        for word, size in (("at least", found.lower), ("at most", found.upper))
        if size
    ]
    known = " and ".join(bounds) or "unknown"
    return f"Up to constant factors, the size of `{unparse(side)}` is {known}."
