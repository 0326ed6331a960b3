import math
import re
import time
from contextlib import suppress
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from theory._errors import InputError
from theory._formula import number, parse_tree, rational_value, unparse
from verify._algebra import Rejected, balls
from verify._kernel.lemmas import Lemmas, Support
from verify._search.lemmas import FoundLemmas
from verify._search.probability.partitions import INEQUALITIES, partition_of, tail_bound
from verify._theories import check, decoded
from verify._theories.probability.calculation import Calculation
from verify._theories.probability.cells import Cells
from verify._theories.probability.model import Model
from verify._theories.probability.records import Statement

RARE = {
    "outcomes": {"z1": "59/64*(1 - 1/n)", "z2": "5/64*(1 - 1/n)", "z3": "1/n"},
    "samples": {"S": "n", "V": 1},
    "given": ["n >= 35"],
}
UNSEEN = "count(S, z3) == 0 and count(V, z3) == 1"
USUAL = "1/32 <= count(S, z2)/n <= 1/8"
FAR = "Abs(count(S, z2)/n - 5/64) >= 3/64"
LEMMA_14 = RARE | {"claim": f"P_given({USUAL}, {UNSEEN}) >= 1/60"}
COIN = {
    "outcomes": {"a": "p", "b": "1 - p"},
    "samples": {"S": "n"},
    "given": ["n >= 1", "0 < p < 1", "e > 0"],
}
FAIR = COIN | {"outcomes": {"a": "1/2", "b": "1/2"}, "given": ["n >= 1"]}
LATE = FAIR | {"claim": "P(count(S, a) >= 3*n/4) <= 1/2"}
DICE = {"outcomes": {"six": "1/6", "other": "5/6"}, "samples": {"S": 4}}


@pytest.mark.parametrize(
    ("verdict", "claim", "table"),
    [
        ("proved", f"P({UNSEEN} and {USUAL}) >= 1/(120*E*n)", RARE),
        ("refuted", f"P({UNSEEN}) >= 1/(2*E*n)", RARE | {"given": ["n >= 1"]}),
        ("proved", f"P({UNSEEN}) >= 1/(2*E*n)", RARE | {"given": ["n >= 2"]}),
        ("refuted", f"P({UNSEEN}) >= 1/(E*n)", RARE),
        ("proved", LEMMA_14["claim"], RARE),
        ("refuted", f"P_given({USUAL}, {UNSEEN}) >= 0.7", RARE),
        ("proved", f"Var_given(count(S, z2)/n, {UNSEEN}) == 295/(4096*n)", RARE),
        ("refuted", "Var(count(S, z2)/n) == 295/(4096*n)", RARE),
        ("refuted", f"P_given({USUAL}, {UNSEEN}) == 1 - P_given({FAR}, {UNSEEN})", RARE),
        ("proved", f"P_given({USUAL}, {UNSEEN}) >= 1 - P_given({FAR}, {UNSEEN})", RARE),
        ("proved", "P(count(S, a)/n <= 2*p) >= 1/2", COIN),
        ("proved", "P(Abs(count(S, a)/n - p) >= e) <= 1/(4*n*e^2)", COIN),
        ("proved", "P(Abs(count(S, a)/n - p) >= e) <= 2*exp(-2*n*e^2)", COIN),
        ("refuted", "P(Abs(count(S, a)/n - p) >= e) <= exp(-2*n*e^2)", COIN),
        ("proved", "P(count(S, a) >= 2*n*p) <= exp(-n*p/3)", COIN),
        ("proved", "P(count(S, a) >= 1) <= n*p", COIN),
        ("proved", "P(count(S, a) == n) == p^n", COIN),
        ("proved", "P(count(S, six) >= 2*10^8) <= 1e-6", DICE | {"samples": {"S": 10**9}}),
        ("proved", "Mean(count(S, a)*count(S, b)) == n*(n - 1)*p*(1 - p)", COIN),
        ("proved", LATE["claim"], FAIR),
        ("refuted", "P(count(S, a) >= 3*n/4) < 1/2", FAIR),
        ("proved", "P(count(S, a) >= count(S, b)) >= 1/2", FAIR | {"given": ["1 <= n <= 12"]}),
        ("proved", "P(count(S, six) >= 1) == 671/1296", DICE),
        ("proved", "Mean_given(1/count(S, six), count(S, six) > 3) == 1/4", DICE),
        ("proved", "Mean(floor(count(S, six)/2)) == 172/1296", DICE),
        ("proved", "P(count(S, six) == 2) == binomial(4, 2)*25/6^4", DICE),
        ("refuted", "Mean(sigmoid(count(S, six))) <= 1/2", DICE),
        ("proved", "Mean(Integral(x, (x, 0, count(S, six)))) == 1/2", DICE),
        ("proved", "P(Implies(count(S, six) > 0, count(S, six) > 3)) == 626/1296", DICE),
        ("undecided", "Mean(gamma(count(S, six))) >= 0", DICE),
        ("undecided", "Mean(1/count(S, six)) >= 0", DICE),
        ("undecided", "P_given(count(S, six) > 1, count(S, six) > 4) >= 0", DICE),
        ("undecided", "P(True) == 1", DICE | {"outcomes": {"six": "1/6", "other": "1/2"}}),
        ("undecided", "P(True) == 1", DICE | {"outcomes": {"six": "-1", "other": "2"}}),
        ("undecided", "P(True) == 0", FAIR | {"given": ["1 < n < 2"]}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_verdicts(decide, verdict, claim, table):
    finding = decide("probability", **table | {"claim": claim})
    assert finding.verdict == verdict, finding.summary


def test_a_proof_does_not_carry_over_to_a_mutant(decide, rejects):
    finding = decide("probability", **LEMMA_14)
    assert not rejects(finding)
    assert rejects(finding, claim=LEMMA_14["claim"].replace("1/60", "0.7"))
    assert rejects(finding, claim=LEMMA_14["claim"].replace(">= 1/60", "<= 1/60"))
    assert rejects(finding, claim=LEMMA_14["claim"].replace("1/8", "1/16"))
    assert rejects(finding, given=["n >= 2"])


def _bound(proof):
    [[bound]] = proof["partition"]["bounds"].values()
    return bound


def _comparison(proof):
    [comparison] = proof["partition"]["comparisons"].values()
    return comparison


@pytest.mark.parametrize(
    ("alter", "reason"),
    [
        (lambda p: p.pop("prefix"), "not shown"),
        (lambda p: p["prefix"].update(start=2), "n >= 2"),
        (lambda p: p["prefix"].update(stop=3), "not shown|undefined"),
        (lambda p: p["prefix"].update(is_everything=True), "n < 9"),
        (lambda p: p.pop("partition"), "needs a partition"),
        (lambda p: p["partition"].pop("bounds"), "not shown to follow"),
        (lambda p: _bound(p).update(weight="-1"), "-1 >= 0"),
        (lambda p: _bound(p).update(inequality="Markov"), "Markov"),
        (lambda p: _bound(p).update(side="lower"), "conditions of Chebyshev"),
        (lambda p: _bound(p).update(opposite=_bound(p)["threshold"]), "not shown to follow"),
        (lambda p: _comparison(p).update(factor="negative"), "< 0"),
        (lambda p: p["partition"].update(statistic={"count(S, a)": "2"}), "one linear statistic"),
        (lambda p: p["partition"].update(statistic={"n": "1"}), "combine counts"),
        (lambda p: p["partition"]["thresholds"].append("0"), "> 0"),
        (lambda p: p.pop("relies_on"), "n >= 1|not shown|undefined"),
        (lambda p: p.update(witness=p["point"]), "not shown to fail"),
        (lambda p: p["point"].update(n="3/2"), "not whole"),
    ],
)
def test_an_altered_proof_is_rejected(decide, rejects, alter, reason):
    finding = decide("probability", **LATE)
    assert not rejects(finding)
    assert re.search(reason, rejects(finding, alter))


@pytest.mark.parametrize(
    ("claim", "axioms"),
    [
        ("P(count(S, a) == n) == p^n", {"multinomial formula"}),
        ("Mean(count(S, a)*count(S, b)) == n*(n - 1)*p*(1 - p)", {"factorial moments"}),
        (
            "P(count(S, a)/n <= 2*p) >= 1/2",
            {"factorial moments", "cells of a statistic", "Markov's inequality"},
        ),
    ],
)
def test_a_theorem_is_stated_in_full_with_the_axioms_that_it_used(decide, claim, axioms):
    stored = decide("probability", **COIN, claim=claim).certificate
    theorem = check(stored.kind, stored.statement, stored.proof)
    assert theorem.axioms == {"finite probability", *axioms}
    assert unparse(theorem.conclusion) == claim.replace("^", "**")
    implied = {"n >= 0", "outcome(b, 1 - p)", "independent sample(S, n)"}
    assert implied <= set(map(unparse, theorem.hypotheses))
    assert theorem.integers == {"n"}


CHANCES = {"a": Fraction(1, 6), "b": Fraction(1, 3), "c": Fraction(1, 2)}
THREE = {"outcomes": {z: str(p) for z, p in CHANCES.items()}, "samples": {"S": "n", "V": 1}}
COUNTS = ["count(S, a)", "count(S, b)", "count(S, c)", "count(V, a)"]
EVENTS = st.recursive(
    st.builds(
        "{} {} {}".format,
        st.sampled_from(COUNTS),
        st.sampled_from(["==", "!=", "<", ">="]),
        st.integers(0, 2),
    ),
    lambda inner: (
        st.builds("({}) {} ({})".format, inner, st.sampled_from(["and", "or"]), inner)
        | st.builds("not ({})".format, inner)
    ),
    max_leaves=3,
)


def by_listing_sequences(value, event, n):
    def formula(text):
        for i, count in enumerate(COUNTS):
            text = text.replace(count, f"k{i}")
        return parse_tree(text)

    value, event, total = formula(value), formula(event), Fraction(0)
    for *sample, last in product(CHANCES, repeat=n + 1):
        counts = [*map(sample.count, CHANCES), last == "a"]
        point = {f"k{i}": Fraction(k) for i, k in enumerate(counts)}
        if balls.holds(event, point):
            chance = math.prod(CHANCES[z] for z in (*sample, last))
            total += chance * int(balls.enclose(value, point, 64).unique_fmpz())
    return total


@settings(max_examples=25)
@given(EVENTS, st.sampled_from(["1", "count(S, a)", "count(S, a)*count(S, b)^2 + count(V, a)"]))
def test_sums_and_closed_forms_agree_with_listing_every_sequence(read, event, value):
    claim = f"Mean_given({value}, {event}) >= P({event})"
    model = Model(decoded(read("probability", **THREE, claim=claim, given=["n >= 3"]), Statement))
    chance = by_listing_sequences("1", event, 3)
    if not chance:
        return
    expected = [by_listing_sequences(value, event, 3) / chance, chance]
    exact = Calculation(model, {"n": number(3)}, [], Lemmas(Support()))
    assert [rational_value(side) for side in exact.claim.args] == expected
    with suppress(Rejected):
        sides = FoundLemmas(time.monotonic() + 6)
        closed = Calculation(model, {}, model.given, sides).claim
        found = [float(balls.enclose(side, {"n": Fraction(3)}, 64)) for side in closed.args]
        assert found == pytest.approx([float(x) for x in expected])


@pytest.mark.parametrize("rule", INEQUALITIES)
@pytest.mark.parametrize(
    "statistic", ["count(S, a)", "count(S, a) + count(S, b)/2", "count(S, a) - count(S, b)"]
)
def test_each_bound_is_above_the_exact_tail(read, rule, statistic):
    def table(event):
        claim = f"P_given({event}, count(V, a) == 0) <= 1"
        return Model(
            decoded(read("probability", **THREE, claim=claim, given=["n >= 1"]), Statement)
        )

    model = table(f"n/20 < {statistic} < 3*n/5")
    calculation = Calculation(model, {}, model.given, FoundLemmas(time.monotonic() + 600))
    cells = Cells(calculation, partition_of(calculation))

    def bounded(rank):
        return cells.bounded(tail_bound(cells, rule, list(cells.thresholds)[rank], "1"))

    pieces = ["X < n/20", "X == n/20", "n/20 < X < 3*n/5", "X == 3*n/5", "X > 3*n/5"]
    if rule in ("Markov", "Chernoff") and "-" in statistic:
        with pytest.raises(Rejected, match="conditions"):
            bounded(1)
        return
    for rank, n in product((0, 1), (1, 5, 20)):
        tail, bound = bounded(rank)
        event = " or ".join(pieces[cell].replace("X", statistic) for cell in tail)
        exact = Calculation(table(event), {"n": number(n)}, [], Lemmas(Support())).claim.args[0]
        assert (
            float(rational_value(exact))
            <= float(balls.enclose(bound, {"n": Fraction(n)}, 64)) + 1e-12
        )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"claim": "count(S, a) <= n"}, "is random"),
        ({"claim": "P(count(a, S) == 0) <= 1"}, "a sample and then an outcome"),
        ({"claim": "P(count(S, a)) <= 1"}, "P takes an event"),
        ({"claim": "P(a > 1) <= 1"}, "names an outcome"),
        ({"claim": "P(Mean(count(S, a)) > 1) <= 1"}, "do not nest"),
        ({"claim": "Integral(P(count(S, a) > x), (x, 0, 1)) <= 1"}, "inside an integral"),
        ({"claim": "diff(n*Mean(count(S, a)), n) == n/2"}, "diff"),
        ({"samples": {"S": "n/2"}}, "whole number"),
        ({"samples": {}}, "'samples'"),
        ({"outcomes": {}}, "'outcomes'"),
    ],
)
def test_mistakes_are_named(read, change, message):
    with pytest.raises(InputError, match=message):
        read("probability", **LATE | change)


def test_sides_that_print_alike_come_with_their_difference(decide):
    table = {"outcomes": {"a": "1e-30", "b": "1 - 1e-30"}, "samples": {"S": 1}}
    finding = decide("probability", claim="P(count(S, a) == 0) >= 1 - 1e-31", **table)
    assert "(difference -9e-31)" in finding.summary
