"""Decide a claim about finite probability: which bounds to use, or where it fails."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice

import msgspec

from theory._formula import variables
from verify._algebra import Rejected, balls
from verify._findings import Finding, undecided
from verify._kernel.lemmas import Lemmas
from verify._search.lemmas import FoundLemmas, with_support
from verify._search.points.simplest import Point, boundary, simple_points
from verify._search.probability.explanation import claim_at, explain, largest_size
from verify._search.probability.partitions import bounded_partition
from verify._theories import Proof, Statement, decoded
from verify._theories.probability import records
from verify._theories.probability.calculation import MAX_SUMMED, Calculation
from verify._theories.probability.model import Model
from verify._theories.probability.records import Certificate, ExactPrefix
from verify._theories.probability.rules import given_after

# How many of the first sizes to sum exactly, for a bound that only takes hold later.
_FIRST_CASES = (0, 8, 40, 200)
_TINY_SIZE = 12  # samples up to this size are summed before any proof is tried


def decide(statement: Statement, seconds: float) -> Finding:
    model, start = Model(decoded(statement, records.Statement)), time.monotonic()
    names = sorted(model.parameters, key=lambda key: key not in model.integer)
    points = list(islice(simple_points(names, model.given, model.integer), 40))
    if not points:
        return undecided("No values were found that meet the hypotheses; do they conflict?")
    obstacle = ""
    quick = [point for point in points[:6] if largest_size(model, point) <= _TINY_SIZE]
    scans = (quick, chain((p for p in points if p not in quick), _size_by_size(model, names)))
    stages = (_FIRST_CASES[:1], _FIRST_CASES[1:])
    for scan, counts, share in zip(scans, stages, (0.4, 0.9), strict=True):
        deadline = start + share * seconds
        found = _witness(statement, model, iter(scan), (time.monotonic() + deadline) / 2)
        if found is not None:
            return found
        lemmas = FoundLemmas(deadline)
        for count in counts:
            try:
                proof = _proof(model, points[0], count, lemmas)
                return explain(statement, with_support("probability", statement, proof, lemmas))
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


def _witness(
    statement: Statement, model: Model, points: Iterator[Point], deadline: float
) -> Finding | None:
    for point in points:
        if time.monotonic() > deadline:
            break
        claim = claim_at(model, point)
        if claim is not None and balls.holds(claim, {}) is False:
            with suppress(Rejected):
                return explain(statement, msgspec.to_builtins(Certificate(witness=_texts(point))))
    return None


def _proof(model: Model, point: Point, count: int, lemmas: Lemmas) -> Proof:
    """With this many sizes summed exactly. Raises `Rejected` with the obstacle."""
    prefix, partition = _prefix(model, count) if count else None, None
    if prefix is None or not prefix.is_everything:
        partition = bounded_partition(Calculation(model, {}, given_after(model, prefix), lemmas))
    return msgspec.to_builtins(Certificate(_texts(point), prefix, partition))


def _prefix(model: Model, count: int) -> ExactPrefix:
    if (found := _range_of(model)) is None:
        raise Rejected("the sample sizes have no one parameter")
    size, least, most = found
    if most is not None and most < least + _FIRST_CASES[-1]:
        return ExactPrefix(size, least, most + 1, is_everything=True)
    return ExactPrefix(size, least, least + count)


def _texts(point: Point) -> dict[str, str]:
    return {key: str(value) for key, value in point.items()}
