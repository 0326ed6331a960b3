"""Claims about finite probability, for every sample size: exact sums, and concentration bounds."""

from collections.abc import Collection, Mapping
from fractions import Fraction

from theory._formula import (
    Node,
    domain_conditions,
    links,
    name,
    number,
    rational_value,
    substitute,
    unparse,
)
from verify._algebra import Rejected, balls
from verify._kernel.lemmas import Lemmas
from verify._kernel.theorem import Theorem, theorem
from verify._theories.probability.calculation import Calculation
from verify._theories.probability.cells import Cells
from verify._theories.probability.model import Model
from verify._theories.probability.records import Certificate, ExactPrefix, Partition, Statement

MAX_SIZES = 1000

AXIOMS = {
    "finite probability": (
        "A mean is the sum of its parts over the values of a count; `P(A)` is the mean of A's "
        "indicator; `Var(X) == Mean(X**2) - Mean(X)**2`; a condition divides by its probability."
    ),
    "multinomial formula": (
        "An outcome of probability p occurs k times in n draws with probability "
        "`binomial(n, k)*p**k*(1 - p)**(n - k)`. The other draws are then an independent sample "
        "of the other outcomes."
    ),
    "factorial moments": (
        "In one sample, the mean of a product of falling powers of counts is the size's falling "
        "power of their total order, times each outcome's probability to its order."
    ),
    "cells of a statistic": (
        "A comparison that is affine in the probabilities of the cells of a partition holds if it "
        "holds whenever one cell has probability 1."
    ),
    "Markov's inequality": "If `X >= 0` and `b > 0`, then `P(X >= b) <= Mean(X)/b`.",
    "Chebyshev's inequality": "If `d > 0`, then `P(Abs(X - Mean(X)) >= d) <= Var(X)/d**2`.",
    "Cantelli's inequality": (
        "If `d > 0`, then `P(X - Mean(X) >= d) <= Var(X)/(Var(X) + d**2)`, and so for `-X`."
    ),
    "Hoeffding's inequality": (
        "If X is a sum of independent terms whose squared ranges add up to at most `r > 0`, and "
        "`d > 0`, then `P(X - Mean(X) >= d) <= exp(-2*d**2/r)`, and so for `-X`."
    ),
    "Chernoff's inequality": (
        "If X is a sum of independent terms between 0 and 1 with mean `m > 0`, then "
        "`exp(b - m - b*log(b/m))` bounds `P(X >= b)` for `b > m`, and `P(X <= b)` for `0 < b < m`."
    ),
}


def check(statement: Statement, certificate: Certificate, lemmas: Lemmas) -> Theorem:
    model = Model(statement)
    if certificate.witness is not None:
        claim = Calculation(model, admitted(model, certificate.witness), [], lemmas).claim
        is_defined = all(balls.holds(condition, {}) for condition in domain_conditions(claim))
        if not is_defined or balls.holds(claim, {}) is not False:
            raise Rejected("the claim is not shown to fail at the point")
    elif certificate.point is not None:
        admitted(model, certificate.point)
        check_everywhere(model, certificate.prefix, certificate.partition, lemmas)
    else:
        raise Rejected("a proof needs a point that meets the hypotheses")
    return theorem(
        model.all_hypotheses(),
        model.as_typed,
        model.integer,
        refutes=certificate.witness is not None,
        axioms=lemmas.axioms,
    )


def admitted(model: Model, texts: Mapping[str, str]) -> dict[str, Node]:
    """The values of the parameters, which must meet the hypotheses."""
    values = {key: Fraction(texts[key]) for key in model.parameters}
    if any(value.denominator != 1 for key, value in values.items() if key in model.integer):
        raise Rejected("an integer has a value that is not whole")
    if not all(balls.holds(hypothesis, values) for hypothesis in model.given):
        raise Rejected("the point breaks a hypothesis")
    return {key: number(value) for key, value in values.items()}


def check_everywhere(
    model: Model, prefix: ExactPrefix | None, partition: Partition | None, lemmas: Lemmas
) -> None:
    """The values in the prefix one at a time, and then all the others at once."""
    if prefix is not None:
        if prefix.variable not in model.integer or not 0 <= prefix.stop - prefix.start <= MAX_SIZES:
            raise Rejected("the first cases are not a short range of an integer")
        variable = name(prefix.variable)
        lemmas.require(Node(">=", (variable, number(prefix.start))), model.given, model.integer)
        for value, fixed in prefix_cases(model, prefix).items():
            calculation = Calculation(model, fixed, model.given, lemmas)
            _check_claim(calculation, prefix.partitions.get(value))
        if prefix.is_everything:
            lemmas.require(Node("<", (variable, number(prefix.stop))), model.given, model.integer)
            return
    _check_claim(Calculation(model, {}, given_after(model, prefix), lemmas), partition)


def prefix_cases(model: Model, prefix: ExactPrefix) -> dict[str, dict[str, Node]]:
    """The variable at each of its values, but for those that plainly break a hypothesis."""
    cases = {}
    for value in range(prefix.start, prefix.stop):
        fixed = {prefix.variable: number(value)}
        if not any(_is_impossible(substitute(g, fixed), model.integer) for g in model.given):
            cases[str(value)] = fixed
    return cases


def given_after(model: Model, prefix: ExactPrefix | None) -> list[Node]:
    if prefix is None:
        return model.given
    return [*model.given, Node(">=", (name(prefix.variable), number(prefix.stop)))]


def _is_impossible(hypothesis: Node, integer: Collection[str]) -> bool:
    """Whether it is false without variables, or makes an integer equal to a fraction."""
    if hypothesis.op == "==" and hypothesis.args[0].value in integer:
        return (rational_value(hypothesis.args[1]) or 0) % 1 != 0
    return not hypothesis.free and balls.holds(hypothesis, {}) is False


def named_links(calculation: Calculation) -> list[tuple[str, Node]]:
    """Each link of the claim as a formula in the parameters, with its text as it was typed."""
    texts = map(unparse, links(calculation.model.claim))
    return list(zip(texts, links(calculation.claim), strict=True))


def _check_claim(calculation: Calculation, partition: Partition | None) -> None:
    cells = Cells(calculation, partition) if partition else None
    for text, link in named_links(calculation):
        if link.free.isdisjoint(calculation.tails.values()):
            calculation.require(link)
        elif cells and partition:
            cells.check(link, partition.bounds.get(text, ()))
        else:
            raise Rejected(f"`{text}` has an event with no closed form, and so needs a partition")
