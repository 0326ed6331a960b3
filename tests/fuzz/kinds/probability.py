"""Events and means of small samples, against a distribution that is built one draw at a time."""

from collections import defaultdict
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import product

import mpmath

from tests.fuzz.cases import TINY, Case, close_call, fractions, nudged, positive
from tests.fuzz.intervals import Unclear, Undefined, divide, ends
from tests.fuzz.oracle import World, insist, is_whole, values_of
from tests.fuzz.trees import name, names, number, read, read_all, table

OUTCOMES = (
    *({"a": "1/2", "b": "1/2"}, {"a": "1/3", "b": "2/3"}, {"a": "1e-20", "b": "1 - 1e-20"}),
    *({"a": "1/2", "b": "1/3", "c": "1/6"}, {"a": "1/4", "b": "3/4", "c": "0"}),
    *({"a": "p", "b": "1 - p"}, {"a": "p/2", "b": "p/2", "c": "1 - p"}),
)
CHANCES = ("0 < p < 1", "0 <= p <= 1", "1/4 <= p <= 1/2")
SIZES = ("1 <= n <= 4", "0 <= n <= 3", "2 <= n <= 5", "n >= 1", "n >= 2", "n >= 0")
RELATIONS = ("<", "<=", ">", ">=", "==", "!=")
# A and B are counts, N is the size of A's sample, J is a small number, and K is any constant.
EVENTS = (
    *("A # J", "A # J", "A # N", "A == N", "A # B", "A + B # J", "A # N/2", "J # A", "A*B # J"),
    *("0 < A == N", "J <= A # N", "A == N > B", "0 # A # B", "Abs(A - N/2) # J", "Abs(A - B) # J"),
    *("A # J + D", "A # J - D", "log(1 + exp(-30*A)) # D", "K*A # K*J", "Min(A, J) # B"),
)
VALUES = (
    *("A", "A**2", "A*B", "A - B", "A*(A - 1)", "K*A", "(A - J)**3", "A/(B + 1)", "Abs(A - J)"),
    *("exp(A)", "2**A", "sqrt(A)", "Max(A, J)", "log(1 + exp(-30*A))", "1/A", "(-1)**A", "A**B"),
    *("Max(log(1 + exp(-30*A)), D)", "Min(D*A, exp(-40))", "Abs(log(1 + exp(-30*A)) - D)"),
    *("Piecewise((1, log(1 + exp(-30*A)) > 0), (0, True))", "Piecewise((K, A == N), (B, True))"),
    *("CALL*A", "Piecewise((1/A, A > 0), (J, True))"),
)
QUANTITIES = (
    *("P(U)", "P(U)", "P(U)", "Mean(W)", "Mean(W)", "Mean(W)", "Var(W)", "P(U) - P(V)"),
    *("P_given(U, V)", "Mean_given(W, V)", "Var_given(W, V)"),
)
# True for every n >= 1, where Q is the outcome's probability. Most are tight.
LAWS = (
    ("Mean(A)", "n*Q", "=="),
    ("Var(A)", "n*Q*(1 - Q)", "=="),
    ("Mean(A*(A - 1))", "n*(n - 1)*Q**2", "=="),
    ("P(A == 0)", "(1 - Q)**n", "=="),
    ("P(A == n)", "Q**n", "=="),
    ("P(0 < A == n)", "Q**n", "=="),
    ("P(A >= 1)", "n*Q", "<="),
    ("Mean_given(A, A >= 1)", "n*Q/(1 - (1 - Q)**n)", "=="),
    ("P(A >= 2*n*Q)", "1/2", "<="),
    ("P(Abs(A/n - Q) >= 1/2)", "4*Q*(1 - Q)/n", "<="),
    ("P(A/n - Q >= 1/4)", "exp(-n/8)", "<="),
    ("P(Abs(A/n - Q) >= 1/2)", "exp(-n/2)", "<="),
    ("P(A/n - Q <= -1/4)", "exp(-n/2)", "<="),
    ("P(2*A >= n)", "1/2", ">="),
)
PROBES = {
    "n": fractions(*"012345678", "14"),
    "p": fractions("0", "1e-25", "1/4", "1/3", "1/2", "9/10", "1"),
}
_MOST_STATES = 3000
_ALWAYS = read("True")


@lru_cache(maxsize=256)
def _counts(chances, size):
    """The probability of each list of counts."""
    if size ** (len(chances) - 1) > _MOST_STATES or size > 200:
        raise Unclear
    law = {(0,) * len(chances): Fraction(1)}
    for _ in range(size):
        law, before = defaultdict(Fraction), law
        for (counts, mass), (i, chance) in product(before.items(), enumerate(chances)):
            if chance:
                law[(*counts[:i], counts[i] + 1, *counts[i + 1 :])] += mass * chance
    return law


class Sampling(World):
    def __init__(self, keys, point):
        super().__init__(point)
        self.keys = keys

    def _states(self, condition):
        outcomes, samples = self.keys["outcomes"], self.keys["samples"]
        chances = tuple(map(self.value, outcomes.values()))
        laws = [_counts(chances, int(self.value(size))).items() for size in samples.values()]
        for state in product(*laws):
            scope, mass = {}, Fraction(1)
            for sample, (counts, share) in zip(samples, state, strict=True):
                scope |= {(sample, z): Fraction(k) for z, k in zip(outcomes, counts, strict=True)}
                mass *= share
            if self._happens(condition, scope):
                yield scope, mass

    def _happens(self, event, scope):
        if (truth := self.truth(event, scope)) is None:
            raise Unclear
        return Fraction(truth)

    def _mean(self, measure, condition):
        states = list(self._states(condition))
        total = sum((mass * measure(scope) for scope, mass in states), Fraction(0))
        return divide(total, sum((mass for _, mass in states), Fraction(0)))

    def of_count(self, scope, sample, outcome):
        return scope[sample, outcome]

    def of_P(self, _, event, condition=_ALWAYS):
        return self._mean(lambda scope: self._happens(event, scope), condition)

    def of_Mean(self, _, value, condition=_ALWAYS):
        return self._mean(lambda scope: self.value(value, scope), condition)

    def of_Var(self, scope, value, *condition):
        mean = self.of_Mean(scope, value, *condition)
        return self.of_Mean(scope, read("A*A", A=value), *condition) - mean * mean

    of_P_given, of_Mean_given, of_Var_given = of_P, of_Mean, of_Var


def generate(chance):
    outcomes = chance.choice(OUTCOMES if chance.random() < 0.4 else OUTCOMES[:5])
    is_law = chance.random() < 0.15
    samples = {"S": "n" if is_law else chance.choice(("1", "2", "3", "4", "n", "n", "n + 1"))}
    if not is_law and chance.random() < 0.2:
        samples["R"] = chance.choice(("1", "2"))
    keys = {"outcomes": table(outcomes), "samples": table(samples), "given": [], "integer": []}
    if "p" in outcomes["a"]:
        keys["given"].append(read(chance.choice(CHANCES)))
    if "n" in samples["S"]:
        keys["given"].append(read(chance.choice(SIZES[3:5] if is_law else SIZES[:3] * 4 + SIZES)))
    if is_law:
        left, right, relation = chance.choice(LAWS)
        relation = chance.choice(("<=", ">=", "==")) if relation == "==" else relation
        left, right = read_all((left, right), A="count(S, a)", Q=outcomes["a"])
    elif chance.random() < 0.05:
        # True only because k is whole.
        keys |= {"outcomes": table(OUTCOMES[chance.randrange(2)]), "integer": [name("k")]}
        keys["samples"] = table({"S": chance.randrange(1, 4)})
        keys["given"] = read_all(["0 <= k <= 1"])
        left = read("Mean(count(S, a))*K*k*(k - 1)", K=positive(chance))
        relation, right = ">=", number(0)
    else:
        left, relation = _quantity(chance, samples, outcomes), chance.choice(RELATIONS[:5])
        right = _extreme_value(keys, left, min if ">" in relation else max)
    keys["claim"] = read(f"A {relation} B", A=left, B=nudged(chance, right, probability=0.5))
    return Case("probability", keys)


def _quantity(chance, samples, outcomes):
    def filled(shapes):
        shape = chance.choice(shapes)
        while "#" in shape:
            shape = shape.replace("#", chance.choice(RELATIONS), 1)
        other = f"count({chance.choice(list(samples))}, {chance.choice(list(outcomes))})"
        constants = {"K": positive(chance), "D": chance.choice(TINY), "CALL": close_call(chance)}
        return read(
            shape, A="count(S, a)", B=other, N=samples["S"], J=chance.randrange(4), **constants
        )

    def event():
        shape = chance.choice(("U", "U", "U", "U and V", "U or V", "not U", "not (U and not V)"))
        return read(shape, U=filled(EVENTS), V=filled(EVENTS))

    shape = chance.choice(QUANTITIES)
    return read(shape, U=event(), V=event(), W=filled(VALUES))


def _worlds(keys):
    variables = names(*keys["given"])
    for values in product(*(PROBES.get(v, PROBES["n"]) for v in variables)):
        world = Sampling(keys, zip(variables, values, strict=True))
        if world.admits(keys["given"]):
            yield world


def _extreme_value(keys, quantity, extreme):
    """The quantity's bound over small samples: exact if it is short, and else to 25 digits."""
    with suppress(Undefined, Unclear), mpmath.workdps(80):
        values = [w.value(quantity) for w in _worlds(keys) if w.point.get("n", 0) <= 5]
        value = extreme(values, key=lambda x: ends(x)[0])
        if isinstance(value, Fraction) and value.denominator < 10**100:
            return number(value)
        return read(mpmath.nstr(ends(value)[0], 25))
    return number(1)


def confirm_proved(case, answer, chance):
    claim = case.keys["claim"]
    if not sum(world.confirm_holds(claim, [], world.point) for world in _worlds(case.keys)):
        raise Unclear


def confirm_refuted(case, answer, chance):
    point = values_of(answer.formulas(answer.witness))
    insist(all(is_whole(point[v]) for v in "nk" if v in point), "an integer is not whole")
    Sampling(case.keys, point).confirm_fails(case.keys["claim"], case.keys["given"])
