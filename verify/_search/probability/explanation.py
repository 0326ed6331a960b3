"""A certificate about finite probability in words, with exact values beside it."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from theory._formula import Node, links, number, rational_value, substitute, unparse
from verify._algebra import Rejected, balls
from verify._findings import Evidence, Finding, Table, certified
from verify._findings.sides import sides_at
from verify._kernel.lemmas import Lemmas, Support
from verify._search.lemmas import stated_lemmas
from verify._search.points.simplest import Point
from verify._theories import Proof, Statement, decoded
from verify._theories.probability import records
from verify._theories.probability.calculation import MAX_SUMMED, Calculation
from verify._theories.probability.cells import Cells
from verify._theories.probability.model import Model
from verify._theories.probability.records import Certificate, Partition
from verify._theories.probability.rules import admitted, given_after

_MOST_SHOWN = 200  # a larger sample is not summed for the evidence alone


def largest_size(model: Model, point: Point) -> Fraction:
    fixed = {key: number(value) for key, value in point.items()}
    return max(rational_value(substitute(n, fixed)) or Fraction(0) for n in model.sizes.values())


def claim_at(model: Model, point: Point) -> Node | None:
    """The claim in plain numbers."""
    with suppress(Rejected):
        if largest_size(model, point) <= MAX_SUMMED:
            fixed = {key: number(value) for key, value in point.items()}
            return Calculation(model, fixed, [], Lemmas(Support())).claim
    return None


def explain(statement: Statement, proof: Proof) -> Finding:
    finding, certificate = certified("probability", statement, proof), decoded(proof, Certificate)
    model = Model(decoded(statement, records.Statement))
    if certificate.witness is None:
        summary, evidence = _of_proof(model, certificate, stated_lemmas(proof))
        return replace(finding, summary=summary, evidence=evidence)
    claim = Calculation(model, admitted(model, certificate.witness), [], stated_lemmas(proof)).claim
    pairs = zip(links(model.as_typed), links(claim), strict=True)
    typed, link = next(pair for pair in pairs if balls.holds(pair[1], {}) is False)
    summary = f"`{unparse(typed)}` fails"
    if not link.args[0].is_condition:
        left, right = map(_shown, link.args)
        summary += f": its sides are {left} and {right}"
        if left == right and (difference := sides_at(link, {}).difference) != "0":
            summary += f" (difference {difference})"
    return replace(finding, summary=summary + ".", witness=certificate.witness)


def _of_proof(model: Model, certificate: Certificate, lemmas: Lemmas) -> tuple[str, Evidence]:
    prefix, partition = certificate.prefix, certificate.partition
    methods, outline = [], []
    if prefix:
        methods.append(f"exact sums for `{prefix.start} <= {prefix.variable} <= {prefix.stop - 1}`")
    if partition:
        used = {bound.inequality for bounds in partition.bounds.values() for bound in bounds}
        methods += [f"{inequality}'s inequality" for inequality in sorted(used)]
    if not prefix or (partition and not prefix.is_everything):
        outline = _outline(Calculation(model, {}, given_after(model, prefix), lemmas), partition)
    point = {key: Fraction(text) for key, text in (certificate.point or {}).items()}
    summary = f"Holds for every value allowed, by {' and '.join(methods) or 'exact calculation'}."
    return summary, Evidence(outline=outline, tables=_exact_values(model, point))


def _outline(calculation: Calculation, partition: Partition | None) -> list[str]:
    if partition is None:
        return [f"In closed form the claim is `{unparse(calculation.claim)}`."]
    cells = Cells(calculation, partition)
    statistic, mean, variance = (
        unparse(calculation.field.formula(x)) for x in (cells.statistic, cells.mean, cells.variance)
    )
    condition = "".join(f", given `{count} == {k}`" for count, k in cells.pins.items())
    thresholds = ", ".join(f"`{threshold}`" for threshold in partition.thresholds)
    return [
        f"`{statistic}` has mean `{mean}` and variance `{variance}`{condition}.",
        *(
            f"{bound.inequality}'s inequality at `{bound.threshold}` bounds a tail's probability "
            f"by `{unparse(cells.bounded(bound)[1])}`."
            for bounds in partition.bounds.values()
            for bound in bounds
        ),
        f"The claim follows, however the rest of the probability lies around {thresholds}.",
    ]


def _exact_values(model: Model, point: Point) -> list[Table]:
    if largest_size(model, point) > _MOST_SHOWN or (claim := claim_at(model, point)) is None:
        return []
    rows = [
        (f"`{unparse(typed)}`", *map(_shown, link.args))
        for typed, link in zip(links(model.as_typed), links(claim), strict=True)
        if not link.args[0].is_condition
    ]
    place = "".join(f", `{key} == {value}`" for key, value in point.items())
    return [Table(f"Exact values{place}", ("claim", "left", "right"), rows)]


def _shown(node: Node) -> str:
    exact = rational_value(node)
    if exact is not None and exact.denominator < 10**9 and abs(exact) < 10**9:
        return str(exact)
    return balls.enclose(node, {}, 96).str(10, radius=False)
