"""Untrusted search for claims about finite probability: which bounds to use, or where one fails."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain, combinations, islice
from typing import Any

import sympy

from theory._formula import (
    Node,
    links,
    number,
    parse_tree,
    rational_value,
    substitute,
    unparse,
    variables,
)
from verify._algebra import Rejected, balls
from verify._findings import Evidence, Finding, Table, certified, undecided
from verify._kernel.lemmas import Lemmas, Support
from verify._search.lemmas import FoundLemmas, stated_lemmas, with_support
from verify._search.points.simplest import Point, boundary, simple_points
from verify._theories import Proof, Statement
from verify._theories.probability.model import MAX_SUMMED, VOCABULARY, Calculation, Model
from verify._theories.probability.rules import BOUNDS, Cells, admitted, check_everywhere
from verify._theories.rational_functions import rational_function

# How many of the first sizes to sum exactly, for a bound that only takes hold later.
_FIRST_CASES = (0, 8, 40, 200)
# The sample sizes that are summed before any proof is tried, and for the evidence.
_TINY_SIZE, _SMALL_SIZE = 12, 200


def decide(statement: Statement, seconds: float) -> Finding:
    model, start = Model(statement), time.monotonic()
    names = sorted(model.parameters, key=lambda key: key not in model.integer)
    points = list(islice(simple_points(names, model.given, model.integer), 40))
    if not points:
        return undecided("No values were found that meet the hypotheses; do they conflict?")
    obstacle = ""
    quick = [point for point in points[:6] if _largest_size(model, point) <= _TINY_SIZE]
    scans = (quick, chain((p for p in points if p not in quick), _size_by_size(model, names)))
    stages = (_FIRST_CASES[:1], _FIRST_CASES[1:])
    for scan, counts, share in zip(scans, stages, (0.4, 0.9), strict=True):
        deadline = start + share * seconds
        found = _witness(statement, model, iter(scan), (time.monotonic() + deadline) / 2)
        if found is not None:
            return found
        sides = FoundLemmas(deadline)
        for count in counts:
            try:
                return _proved(statement, model, points[0], _proof(model, count, sides), sides)
            except Rejected as error:
                obstacle = obstacle or str(error)
    return undecided(
        f"Not proved: {obstacle}. Exact sums found no sample size at which the claim fails. A "
        "larger least sample size, or a bounded range of sizes, may help."
    )


def _range_of(model: Model) -> tuple[str, int, int | None] | None:
    """The one parameter in the sample sizes, with its least and its greatest value."""
    sizes = variables(*model.sizes.values())
    if len(sizes) != 1:
        return None
    own = [g for g in model.given if variables(g) == sizes]
    edges = [edge for g in own if (edge := boundary(g, sizes[0], {})) is not None]
    near = sorted({math.floor(edge) + k for edge in edges for k in (-1, 0, 1, 2)})
    allowed = [n for n in near if all(balls.holds(g, {sizes[0]: Fraction(n)}) for g in own)]
    return (
        (sizes[0], allowed[0], None if allowed[-1] == near[-1] else allowed[-1])
        if allowed
        else None
    )


def _size_by_size(model: Model, names: list[str]) -> Iterator[Point]:
    if (found := _range_of(model)) is not None:
        size, least, _ = found
        later = [(least + 64) * 2**k + j for k in range(1, 5) for j in (0, 1)]
        for n in (n for n in (*range(least, least + 65), *later) if n <= MAX_SUMMED):
            points = simple_points(names, model.given, model.integer, {size: Fraction(n)})
            yield from islice(points, 4 if n < least + 65 else 1)


def _largest_size(model: Model, point: Point) -> Fraction:
    fixed = {key: number(value) for key, value in point.items()}
    return max(rational_value(substitute(n, fixed)) or Fraction(0) for n in model.sizes.values())


def _at(model: Model, point: Point) -> Node | None:
    """The claim in plain numbers."""
    with suppress(Rejected):
        if _largest_size(model, point) <= MAX_SUMMED:
            fixed = {key: number(value) for key, value in point.items()}
            return Calculation(model, fixed, [], Lemmas(Support())).claim
    return None


def _shown(node: Node) -> str:
    exact = rational_value(node)
    if exact is not None and exact.denominator < 10**9 and abs(exact) < 10**9:
        return str(exact)
    return balls.enclose(node, {}, 96).str(10, radius=False)


def _witness(
    statement: Statement, model: Model, points: Iterator[Point], deadline: float
) -> Finding | None:
    for point in points:
        if time.monotonic() > deadline:
            break
        claim = _at(model, point)
        if claim is not None and balls.holds(claim, {}) is False:
            with suppress(Rejected):
                return explain(statement, {"witness": _texts(point)})
    return None


def _proof(model: Model, count: int, sides: FoundLemmas) -> Proof:
    """Raises `Rejected` with the obstacle."""
    proof: Proof = {"first": None, "bounds": None}
    given = list(model.given)
    if count:
        if (found := _range_of(model)) is None:
            raise Rejected("the sample sizes have no one parameter")
        size, least, most = found
        finite = most is not None and most < least + _FIRST_CASES[-1]
        proof["first"] = [size, least, (most or 0) + 1 if finite else least + count]
        if finite:
            check_everywhere(model, proof, sides)
            return proof
        given.append(parse_tree(f"{size} >= {least + count}"))
    calculation = Calculation(model, {}, given, sides)
    if calculation.tails:
        cells = Cells(calculation)
        proof["bounds"] = [_bounds_for(cells, link) for link in links(calculation.claim)]
    check_everywhere(model, proof, sides)
    return proof


def _bounds_for(cells: Cells, link: Node) -> list[Any]:
    if not cells.occur_in(link):
        return []
    with suppress(Rejected):
        cells.check(link, [])
        return []
    slacks = [rational_function(slack) for slack in cells.slacks(link)]
    # A tail's weight is what the claim loses when X falls in it.
    gaps = dict.fromkeys(sympy.factor(a - b) for a in slacks for b in slacks)
    weights = [str(gap) for gap in gaps if gap != 0 and cells.calculation.compare(gap, ">=")]
    ranks = range(len(cells.thresholds))
    for rule in BOUNDS:
        for chosen in (*combinations(ranks, 1), *combinations(ranks, 2)):
            for weight in weights:
                with suppress(Rejected):
                    cells.check(link, used := [[rule, rank, weight] for rank in chosen])
                    return used
    raise Rejected(f"the inequalities of {', '.join(BOUNDS[:-1])} and {BOUNDS[-1]} do not give it")


def _proved(
    statement: Statement, model: Model, point: Point, proof: Proof, sides: FoundLemmas
) -> Finding:
    return explain(
        statement, with_support("probability", statement, proof | {"point": _texts(point)}, sides)
    )


def _texts(point: Point) -> dict[str, str]:
    return {key: str(value) for key, value in point.items()}


def explain(statement: Statement, proof: Proof) -> Finding:
    finding, model = certified("probability", statement, proof), Model(statement)
    if "witness" not in proof:
        point = {key: Fraction(text) for key, text in proof["point"].items()}
        return _with_methods(finding, model, point, proof)
    claim = Calculation(model, admitted(model, proof["witness"]), [], Lemmas(Support())).claim
    as_typed = parse_tree(statement["claim"], functions=VOCABULARY)
    pairs = zip(links(as_typed), links(claim), strict=True)
    typed, link = next(pair for pair in pairs if balls.holds(pair[1], {}) is False)
    summary = f"`{unparse(typed)}` fails"
    if not link.args[0].is_condition:
        summary += f": its sides are {' and '.join(map(_shown, link.args))}"
    return replace(finding, summary=summary + ".", witness=proof["witness"])


def _with_methods(finding: Finding, model: Model, point: Point, proof: Proof) -> Finding:
    used = stated_lemmas(proof)
    methods, given = [], list(model.given)
    if proof["first"]:
        size, least, after = proof["first"]
        methods.append(f"exact sums for `{least} <= {size} <= {after - 1}`")
        given.append(parse_tree(f"{size} >= {after}"))
    bounds = [bound for link in proof["bounds"] or () for bound in link]
    methods += sorted({f"{rule}'s inequality" for rule, _, _ in bounds})
    summary = f"Holds for every value allowed, by {' and '.join(methods) or 'exact calculation'}."
    outline = _outline(Calculation(model, {}, given, used), bounds) if bounds or not methods else []
    evidence = Evidence(outline=outline, tables=_exact_values(model, point))
    return replace(finding, summary=summary, evidence=evidence)


def _outline(calculation: Calculation, bounds: list[Any]) -> list[str]:
    if not calculation.tails:
        return [f"In closed form the claim is `{unparse(calculation.claim)}`."]
    cells = Cells(calculation)
    mean, variance = (unparse(calculation.formula(x)) for x in (cells.mean, cells.variance))
    condition = "".join(f", given `{count} == {k}`" for count, k in cells.pins.items())
    thresholds = ", ".join(f"`{threshold}`" for threshold in cells.thresholds)
    return [
        f"`{cells.statistic}` has mean `{mean}` and variance `{variance}`{condition}.",
        *(
            f"{rule}'s inequality at `{cells.thresholds[rank]}` bounds a tail's probability by "
            f"`{unparse(cells.bound(rule, rank)[1])}`."
            for rule, rank, _ in bounds
        ),
        f"The claim follows, however the rest of the probability lies around {thresholds}.",
    ]


def _exact_values(model: Model, point: Point) -> list[Table]:
    if _largest_size(model, point) > _SMALL_SIZE or (claim := _at(model, point)) is None:
        return []
    rows = [
        (f"`{unparse(typed)}`", *map(_shown, link.args))
        for typed, link in zip(links(model.claim), links(claim), strict=True)
        if not link.args[0].is_condition
    ]
    place = "".join(f", `{key} == {value}`" for key, value in point.items())
    return [Table(f"Exact values{place}", ("claim", "left", "right"), rows)]
