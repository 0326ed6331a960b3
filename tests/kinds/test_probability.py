import math
import time
from contextlib import suppress
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from theory._errors import InputError
from theory._formula import number, parse_tree, rational_value
from verify._algebra import Rejected, balls
from verify._kernel.lemmas import Lemmas
from verify._search.lemmas import ProvedOnDemand
from verify._theories.probability.model import Calculation, Model
from verify._theories.probability.rules import BOUNDS, Cells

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


@pytest.mark.parametrize(
    "alter",
    [
        lambda p: p.update(first=None),
        lambda p: p.update(first=["n", 2, 9]),
        lambda p: p.update(first=["n", 1, 3]),
        lambda p: p.update(bounds=[[]]),
        lambda p: p["bounds"][0][0].__setitem__(2, "-1"),
        lambda p: p["bounds"][0][0].__setitem__(0, "Markov"),
        lambda p: p["side_conditions"].clear(),
        lambda p: p.pop("side_conditions"),
        lambda p: p["point"].update(n="3/2"),
    ],
)
def test_an_altered_proof_is_rejected(decide, rejects, alter):
    finding = decide("probability", **LATE)
    assert not rejects(finding)
    assert rejects(finding, alter)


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
    model = Model(read("probability", **THREE, claim=claim, given=["n >= 3"]))
    chance = by_listing_sequences("1", event, 3)
    if not chance:
        return
    expected = [by_listing_sequences(value, event, 3) / chance, chance]
    exact = Calculation(model, {"n": number(3)}, [], Lemmas({}))
    assert [rational_value(side) for side in exact.claim.args] == expected
    with suppress(Rejected):
        sides = ProvedOnDemand(time.monotonic() + 6)
        closed = Calculation(model, {}, model.given, sides).claim
        found = [float(balls.enclose(side, {"n": Fraction(3)}, 64)) for side in closed.args]
        assert found == pytest.approx([float(x) for x in expected])


@pytest.mark.parametrize("rule", BOUNDS)
@pytest.mark.parametrize(
    "statistic", ["count(S, a)", "count(S, a) + count(S, b)/2", "count(S, a) - count(S, b)"]
)
def test_each_bound_is_above_the_exact_tail(read, rule, statistic):
    def table(event):
        claim = f"P_given({event}, count(V, a) == 0) <= 1"
        return Model(read("probability", **THREE, claim=claim, given=["n >= 1"]))

    model = table(f"n/20 < {statistic} < 3*n/5")
    cells = Cells(Calculation(model, {}, model.given, ProvedOnDemand(time.monotonic() + 600)))
    pieces = ["X < n/20", "X == n/20", "n/20 < X < 3*n/5", "X == 3*n/5", "X > 3*n/5"]
    if rule in ("Markov", "Chernoff") and "-" in statistic:
        with pytest.raises(Rejected):
            cells.bound(rule, 1)
        return
    for rank, n in product((0, 1), (1, 5, 20)):
        tail, bound = cells.bound(rule, rank)
        event = " or ".join(pieces[cell].replace("X", statistic) for cell in tail)
        exact = Calculation(table(event), {"n": number(n)}, [], Lemmas({})).claim.args[0]
        assert float(exact.value) <= float(balls.enclose(bound, {"n": Fraction(n)}, 64)) + 1e-12


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"claim": "count(S, a) <= n"}, "is random"),
        ({"claim": "P(count(a, S) == 0) <= 1"}, "a sample and then an outcome"),
        ({"claim": "P(count(S, a)) <= 1"}, "P takes an event"),
        ({"claim": "P(a > 1) <= 1"}, "names an outcome"),
        ({"claim": "P(Mean(count(S, a)) > 1) <= 1"}, "do not nest"),
        ({"samples": {"S": "n/2"}}, "whole number"),
        ({"samples": {}}, "'samples'"),
        ({"outcomes": {}}, "'outcomes'"),
    ],
)
def test_mistakes_are_named(read, change, message):
    with pytest.raises(InputError, match=message):
        read("probability", **LATE | change)
