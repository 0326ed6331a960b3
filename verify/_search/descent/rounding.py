"""Solve linear equations in free, nonnegative and semidefinite unknowns, exactly.

A certificate for a tight claim lies on the boundary of the cone, so rounding the SDP's answer
does not do. That answer only suggests rational vectors to square; a linear programme picks a few
of them, and the equations are then solved in rationals on those few.
"""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import combinations, product
from typing import Any

import cvxpy
import numpy as np
import scipy.linalg
import scipy.optimize
import scipy.sparse
from flint import fmpq, fmpq_mat

Column = dict[Hashable, Any]  # equation -> rational coefficient
Vector = tuple[Fraction, ...]


@dataclass
class Block:
    """A semidefinite matrix: the column of each entry (i, j), by rows."""

    label: Any
    size: int
    columns: list[Column]


@dataclass
class System:
    """The columns, each times its unknown, add up to `target`."""

    target: Column = field(default_factory=dict)
    free: list[tuple[Any, Column]] = field(default_factory=list)
    nonnegative: list[tuple[Any, Column]] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)


def solved(problem: cvxpy.Problem, seconds: float) -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            problem.solve(solver=cvxpy.CLARABEL, time_limit=max(seconds, 0.1), max_threads=1)
        except cvxpy.SolverError:
            return False
    return problem.status in (cvxpy.OPTIMAL, cvxpy.OPTIMAL_INACCURATE)


def solve_exactly(system: System, seconds: float) -> list[tuple[Any, Fraction]] | None:
    """The nonzero unknowns by label. A block's are (its label, v), the weight of v v^T."""
    scalars = system.free + system.nonnegative
    entries = [column for block in system.blocks for column in block.columns]
    columns = [column for _, column in scalars] + entries
    rows = {
        row: i
        for i, row in enumerate(dict.fromkeys(r for c in [system.target, *columns] for r in c))
    }
    if not system.target:
        return []
    matrix, target = _matrix(columns, rows), _matrix([system.target], rows).toarray().ravel()
    grams = _semidefinite_solution(system, matrix, target, seconds)
    if grams is None:
        return None

    candidates = [_vectors_to_square(gram) for gram in grams]
    outer = [np.array([np.outer(v, v).ravel() for v in np.array(c, float)]).T for c in candidates]
    matrix = matrix @ scipy.sparse.block_diag([scipy.sparse.identity(len(scalars)), *outer])
    signed = scipy.sparse.hstack([matrix, -matrix.tocsc()[:, : len(system.free)]]).tocsc()
    signed.eliminate_zeros()
    # Plain vectors are cheap, which keeps the certificate's numbers short.
    heights = [max(x.denominator for x in v) for c in candidates for v in c]
    cost = np.concatenate([np.ones(len(scalars)), heights, np.ones(len(system.free))])
    cost *= 1 + np.asarray(abs(signed).sum(axis=0)).ravel()
    answer = scipy.optimize.linprog(
        cost, A_eq=signed, b_eq=target, method="highs-ds", options={"time_limit": max(seconds, 0.1)}
    )
    if not answer.success:
        return None
    squares = [(block, v) for block, c in zip(system.blocks, candidates, strict=True) for v in c]
    chosen = []
    for index in sorted({i % matrix.shape[1] for i in np.flatnonzero(answer.x > 1e-10)}):
        if index < len(scalars):
            chosen.append((*scalars[index], index < len(system.free)))
        else:
            block, vector = squares[index - len(scalars)]
            chosen.append(((block.label, vector), _square(block, vector), False))
    weights = _rational_solution([column for _, column, _ in chosen], system.target)
    if weights is None or any(w < 0 and not c[2] for c, w in zip(chosen, weights, strict=True)):
        return None
    return [(c[0], weight) for c, weight in zip(chosen, weights, strict=True) if weight]


def _matrix(columns: list[Column], rows: dict[Hashable, int]) -> Any:
    cells = [(float(x), rows[row], j) for j, c in enumerate(columns) for row, x in c.items()]
    values, i, j = zip(*cells, strict=True) if cells else ((), (), ())
    return scipy.sparse.csc_matrix((values, (i, j)), shape=(len(rows), len(columns)))


def _semidefinite_solution(
    system: System, matrix: Any, target: np.ndarray, seconds: float
) -> list[np.ndarray] | None:
    """With no objective, an interior-point method returns a solution of the greatest rank."""
    scalars = cvxpy.Variable(len(system.free) + len(system.nonnegative))
    grams = [cvxpy.Variable((block.size, block.size), PSD=True) for block in system.blocks]
    unknowns = cvxpy.hstack([scalars, *(cvxpy.vec(gram, order="C") for gram in grams)])
    constraints = [matrix @ unknowns == target, scalars[len(system.free) :] >= 0]
    if not solved(cvxpy.Problem(cvxpy.Minimize(0), constraints), seconds):
        return None
    return [np.asarray(gram.value) for gram in grams]


def _vectors_to_square(gram: np.ndarray) -> list[Vector]:
    """Simple vectors, and rational ones whose squares have the matrix inside their cone."""
    found = _with_pairs(_rational(np.eye(len(gram)), 1))
    values, directions = np.linalg.eigh(gram)
    for rank in {int((values > cut * max(1.0, values[-1])).sum()) for cut in (1e-3, 1e-6)} - {0}:
        span = directions[:, -rank:].T
        pivots = scipy.linalg.qr(span, mode="r", pivoting=True)[1][:rank]
        face = _rational(np.linalg.solve(span[:, pivots], span), 32)
        # The solver's matrix may be slightly indefinite, so only the part that is kept is factored.
        upper = np.linalg.qr(np.sqrt(values[-rank:, None]) * span[:, pivots], mode="r")
        steps = _rational(upper / np.diag(upper)[:, None], 24)
        found += _with_pairs(face) + _with_pairs(steps @ face)
    return list(dict.fromkeys(tuple(v) for v in found))


def _rational(matrix: np.ndarray, denominator: int) -> np.ndarray:
    return np.array([[Fraction(x).limit_denominator(denominator) for x in row] for row in matrix])


def _with_pairs(vectors: np.ndarray) -> list[np.ndarray]:
    return [*vectors, *(v for a, b in combinations(vectors, 2) for v in (a + b, a - b))]


def _square(block: Block, vector: Vector) -> Column:
    total: Column = {}
    for (a, b), column in zip(product(vector, repeat=2), block.columns, strict=True):
        weight = fmpq(a.numerator * b.numerator, a.denominator * b.denominator)
        for row, x in column.items() if weight else ():
            total[row] = total.get(row, 0) + weight * x
    return total


def _rational_solution(columns: list[Column], target: Column) -> list[Fraction] | None:
    rows = dict.fromkeys(row for column in (*columns, target) for row in column)
    table = [[column.get(row, 0) for column in (*columns, target)] for row in rows]
    reduced, rank = fmpq_mat(table).rref()
    weights = [Fraction(0)] * len(columns)
    for row in reduced.tolist()[:rank]:
        pivot = next(j for j, x in enumerate(row) if x)
        if pivot == len(columns):
            return None
        weights[pivot] = Fraction(int(row[-1].p), int(row[-1].q))
    return weights
