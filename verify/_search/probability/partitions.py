"""Find the statistic that events without a closed form concern, and the bounds on its tails."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cmp_to_key
from itertools import combinations, product
from typing import get_args

from msgspec.structs import replace

from theory._formula import Node, name, unparse, variables
from verify._algebra import Rejected
from verify._theories.probability.calculation import Calculation
from verify._theories.probability.cells import Cells, comparisons_in, open_events
from verify._theories.probability.records import Comparison, Inequality, Partition, TailBound
from verify._theories.probability.rules import named_links
from verify._theories.quotients import Quotient

INEQUALITIES: tuple[Inequality, ...] = get_args(Inequality)


def partition_of(calculation: Calculation) -> Partition | None:
    """Still without bounds. None if every event has a closed form."""
    if not calculation.tails:
        return None
    field = calculation.field
    comparisons = [c for e in open_events(calculation).values() for c in comparisons_in(e)]
    counts = [count for count in calculation.model.counts if count in variables(*comparisons)]
    if not counts:
        raise Rejected("an event depends on the parameters alone")
    _, slopes = _linear(calculation, comparisons[0], counts)
    lead = next(count for count in counts if slopes[count])
    statistic = {count: (slope / slopes[lead]).rational for count, slope in slopes.items()}
    if None in statistic.values():
        raise Rejected(
            f"`{unparse(comparisons[0])}` is not linear in the counts, with fixed ratios"
        )
    thresholds, found = {}, {}
    for comparison in comparisons:
        offset, slopes = _linear(calculation, comparison, counts)
        if not slopes[lead]:
            raise Rejected("events without a closed form must concern one linear statistic")
        threshold = -offset / slopes[lead]
        thresholds[threshold] = unparse(field.formula(threshold))
        is_rising = _sign(calculation, slopes[lead]) > 0
        found[unparse(comparison)] = Comparison(
            thresholds[threshold], "positive" if is_rising else "negative"
        )

    def order(left: Quotient, right: Quotient) -> int:
        return _sign(calculation, left - right)

    rising = sorted(thresholds, key=cmp_to_key(order))
    return Partition(
        {count: str(slope) for count, slope in statistic.items()},
        tuple(thresholds[threshold] for threshold in rising),
        found,
    )


def _linear(
    calculation: Calculation, comparison: Node, counts: list[str]
) -> tuple[Quotient, dict[str, Quotient]]:
    """The left side minus the right, as its constant term and its slope in each count."""
    field = calculation.field
    gap = field.read(Node("-", comparison.args), rational_in=counts)
    by_powers = field.coefficients(gap, counts)
    if by_powers is None or max(map(sum, by_powers), default=0) != 1:
        raise Rejected(f"`{unparse(comparison)}` is not linear in the counts")
    slopes = {
        count: by_powers.get(tuple(int(other == count) for other in counts), field.zero)
        for count in counts
    }
    return gap - sum(field.unknown(name(count)) * slopes[count] for count in counts), slopes


def _is_shown(calculation: Calculation, value: Quotient, relation: str) -> bool:
    claim = calculation.against_zero(value, relation)
    return calculation.lemmas.holds(claim, calculation.given, calculation.model.integer)


def _sign(calculation: Calculation, value: Quotient) -> int:
    for sign, relation in ((1, ">"), (-1, "<")):
        if _is_shown(calculation, value, relation):
            return sign
    raise Rejected(f"`{unparse(calculation.field.formula(value))}` is not shown to have one sign")


def tail_bound(cells: Cells, inequality: Inequality, threshold: str, weight: str) -> TailBound:
    """On the side of the mean where the threshold lies, and on as much of the other as it can."""
    calculation, place = cells.calculation, cells.thresholds[threshold]
    side = 1 if inequality == "Markov" else _sign(calculation, place - cells.mean)
    bound = TailBound(inequality, threshold, "upper" if side > 0 else "lower", weight)
    if inequality == "Chebyshev":
        inwards = list(cells.thresholds)[::-side]
        for other in inwards[inwards.index(threshold) + 1 :]:
            room = (cells.mean * 2 - place - cells.thresholds[other]) * side
            if _is_shown(calculation, room, ">="):
                return replace(bound, opposite=other)
    return bound


def bounded_partition(calculation: Calculation) -> Partition | None:
    """With the bounds that give each link of the claim. Raises `Rejected` with the obstacle."""
    if (partition := partition_of(calculation)) is None:
        return None
    cells = Cells(calculation, partition)
    bounds = {
        text: _bounds_for(cells, link)
        for text, link in named_links(calculation)
        if link.free.intersection(cells.events)
    }
    return replace(partition, bounds={text: used for text, used in bounds.items() if used})


def _bounds_for(cells: Cells, link: Node) -> tuple[TailBound, ...]:
    slacks = cells.slacks(link)
    with suppress(Rejected):
        cells.check(link, ())
        return ()
    for bounds in _candidates(cells, slacks):
        with suppress(Rejected):
            cells.check(link, bounds)
            return bounds
    tried = f"{', '.join(INEQUALITIES[:-1])} and {INEQUALITIES[-1]}"
    raise Rejected(f"the inequalities of {tried} do not give it")


def _candidates(cells: Cells, slacks: list[Node]) -> Iterator[tuple[TailBound, ...]]:
    field = cells.field
    # A tail's weight is what the claim loses when X falls in it.
    gaps = dict.fromkeys(a - b for a, b in product(map(field.read, slacks), repeat=2))
    losses = [gap for gap in gaps if gap and _is_shown(cells.calculation, gap, ">=")]
    weights = [unparse(field.formula(loss)) for loss in losses]
    tails = [*combinations(cells.thresholds, 1), *combinations(cells.thresholds, 2)]
    for inequality, chosen, weight in product(INEQUALITIES, tails, weights):
        with suppress(Rejected):
            yield tuple(tail_bound(cells, inequality, threshold, weight) for threshold in chosen)
