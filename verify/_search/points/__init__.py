"""Find points: a counterexample, a point that meets given conditions, or samples of a domain.

`solving` is the one equation solver. With it, `elimination` and `landmarks` build a `chart`, whose
`axes` follow the hypotheses, and `drawing` draws points there. `scatter` and `samples` give many of
them to the prover. `search` minimises over them (`exploration`), makes a success exact (`pinning`,
`zeros`) and has it confirmed. `simplest` lists small rational points in order.

Nothing here is trusted. An exact point is returned only after the kernel's own check accepts it.
"""

from collections.abc import Collection, Iterable, Sequence

from theory._formula import Node, parse_condition
from verify._search.points.search import Point, PointSearch
from verify._theories import Proof, Statement

__all__ = ["Point", "PointSearch", "find_point", "find_witness"]


def find_point(
    conditions: Sequence[Node],
    deadline: float,
    *,
    integer: Collection[str] = (),
    names: Iterable[str] = (),
) -> Point | None:
    """Exact values, as text, at which every condition holds.

    `names` adds variables that no condition mentions.
    """
    return PointSearch(conditions, integer=integer, names=names).run(deadline)


def find_witness(statement: Statement, deadline: float) -> Proof | None:
    """A refutation of an inequality statement, for the kernel to check."""
    given = [parse_condition(text) for text in statement["given"]]
    claim = parse_condition(statement["claim"])
    point = PointSearch(given, against=claim, integer=statement["integer"]).run(deadline)
    return None if point is None else {"witness": point}
