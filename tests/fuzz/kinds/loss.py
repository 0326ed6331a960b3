"""Losses with joins, slopes and limits that are barely right or barely wrong.

A proof is checked on chords between probes, and by difference quotients at the joins. A refutation
must show the same kind of failure at its witness.
"""

from contextlib import suppress
from fractions import Fraction
from itertools import pairwise, product

import mpmath

from tests.fuzz.cases import POWER_HYPOTHESES, Case, fractions, nudged, positive
from tests.fuzz.growth import Limit, S, Term
from tests.fuzz.intervals import Unclear, absolute, divide, ends
from tests.fuzz.oracle import World, all_of, insist, related, values_of
from tests.fuzz.trees import name, names, read, read_all

# Each in X, with the largest size of its second derivative, or 1 if it has none.
SMOOTH = (
    *(("log(1 + exp(-X))", "1/4"), ("exp(-X)", "1"), ("sqrt(1 + X**2) - X", "1")),
    *(("X**2", "2"), ("(1 - X)**2", "2"), ("1/(1 + exp(X))", "sqrt(3)/18"), ("-X", "1")),
    *(("1/(1 + X**2)", "2"), ("erfc(X)", "1"), ("-X**3", "1"), ("1 - tanh(X)", "4*sqrt(3)/9")),
)
# Each joins at X = 1, and is as regular as it can be there when U and V are 1.
JOINED = (
    *(("Max(0, U - X)**2 + V - 1", "2"), ("Max(0, 1 - X)", "1"), ("Abs(1 - X)*U - V*X", "1")),
    *(("Max(0, 1 - X)**(3/2)", "1"), ("Min(1, exp(1 - X))", "1"), ("Abs(X - 1)**3", "1")),
    *[("Piecewise((U - V*(X - 1), X # 1), (1/X, True))", "2")] * 3,
    *[("Piecewise((U - V*(X - 1), X # 1), (exp(1 - X), True))", "1")] * 2,
    ("Piecewise((U*exp(V*(1 - X)), X # 1), (1/X, True))", "2"),
    ("Piecewise((U - 2*V*(X - 1), X # 1), (X**-2, True))", "6"),
    ("Piecewise(((U - 1) + (V - 1)*(1 - X) + (1 - X)**2, X # 1), (0, True))", "2"),
    ("Piecewise((U, X == 1), (exp(1 - X), True))", "1"),
    ("Piecewise((1/(1 + log(X)), X > 1), (U - V*(X - 1), True))", "3"),
)
SPOILERS = ("F",) * 7 + ("F + D", "F - D", "F + D*z", "F - D*z", "F - D*z**2", "F + D*z**2")
RANGES = (["a > 0"], ["a >= 0"], ["a >= 1"], ["0 < a <= 1"], ["-1 < a <= 1"], *POWER_HYPOTHESES)

_DIFFERENTIABLE = ("no_jump", "no_kink")
_CLASS = ("sign", "falls", "bends_up", *_DIFFERENTIABLE, "bounded")
TESTS_OF = {
    "nonnegative": ("sign",),
    "continuous": ("no_jump",),
    "differentiable": _DIFFERENTIABLE,
    "convex": ("bends_up",),
    "decreasing": ("falls",),
    "strictly_decreasing": ("falls_strictly",),
    "vanishes": ("vanishes",),
    "smooth": (*_DIFFERENTIABLE, "bounded"),
}
_TAIL_FUNCTION = (*_CLASS, "falls_strictly", "vanishes", "start")

GRID = fractions("-1e45", "-50", "-2", "-1", "0", "1e-9", "1/2", "1", "3/2", "3", "50", "1e45")
PARAMETERS = fractions("-1/2", "0", "1e-20", "1/2", "1", "2")
# A difference quotient has this step. The generated constants all exceed the tolerance.
_STEP, _TOLERANCE, _DIGITS = Fraction(1, 10**260), Fraction(1, 10**90), 900


def generate(chance):
    text, curvature = chance.choice(SMOOTH if chance.random() < 0.4 else JOINED)
    size = positive(chance) if chance.random() < 0.4 else read("1")
    shift = chance.choice(("0", "0", "1", "-1", "1/2", "1e-15", "log(2)"))
    keys = {"given": []}
    if chance.random() < 0.15:
        size, keys["given"] = name("a"), read_all(chance.choice(RANGES), X="a")
    u, v = (nudged(chance, read("1"), probability=0.25) for _ in "uv")
    argument = read("z" if shift == "0" else "z + C", C=shift)
    loss = read(text.replace("#", chance.choice(("<", "<="))), X=argument, U=u, V=v)
    loss = loss if size == read("1") else read("K*A", K=size, A=loss)
    keys["loss"] = read(chance.choice(SPOILERS), F=loss, D=positive(chance, extreme=0.9))
    keys["variable"] = [name("z")]
    asked = chance.choice((*TESTS_OF, *TESTS_OF, "smoothness", "smoothness", "tail", "class"))
    if asked == "smoothness":
        keys["smoothness"] = nudged(chance, read("K*A", K=size, A=curvature))
    elif asked == "tail":
        keys["tail_function"] = True
    elif asked == "class":
        keys["in_class_of"] = nudged(chance, chance.choice((loss, read("exp(-z)"))))
    else:
        keys["properties"] = [asked]
    return Case("loss", keys, reserved=("y",), notes={"join": read("1 - C", C=shift)})


class _Rounding(World):
    """A join at an irrational place is probed at a rounded one, which must count as that place."""

    def compare(self, left, relation, right):
        if relation == "==" and related(absolute(left - right), "<", _STEP**2):
            return True
        return super().compare(left, relation, right)


class Graph:
    """Each test is True, False or None on three points in order, which may be very close."""

    def __init__(self, keys, parameters):
        self.keys, self.world, self._known = keys, _Rounding(parameters), {}
        self.is_half = "tail_function" in keys
        self.tests = [test for asked in keys.get("properties", ()) for test in TESTS_OF[asked]]
        self.tests += TESTS_OF["smooth"] * ("smoothness" in keys)
        self.tests += _TAIL_FUNCTION * self.is_half + (*_CLASS, "below") * ("in_class_of" in keys)

    def at(self, z):
        if z not in self._known:
            self._known[z] = self.world.value(self.keys["loss"], {"z": z})
        return self._known[z]

    def slopes(self, *points):
        return [divide(self.at(b) - self.at(a), b - a) for a, b in pairwise(points)]

    def curvature(self, a, b, c):
        first, second = self.slopes(a, b, c)
        return divide(2 * (second - first), c - a)

    def outcomes(self, points, *, is_local):
        """`is_local` adds the tests that need a tiny step."""
        skipped = ("vanishes", "start") + (() if is_local else _DIFFERENTIABLE)
        return {test: getattr(self, test)(*points) for test in self.tests if test not in skipped}

    def near(self, z):
        """The outcomes just before, around and just after z."""
        with mpmath.workdps(_DIGITS):
            self._known.clear()
            points = [z + k * _STEP for k in range(0 if self.is_half and z == 0 else -2, 3)]
            triples = zip(points, points[1:], points[2:], strict=False)
            found = [self.outcomes(triple, is_local=True) for triple in triples]
            return {test: all_of(outcome[test] for outcome in found) for test in found[0]}

    def sign(self, *points):
        return all_of(related(self.at(z), ">=", 0) for z in points)

    def falls(self, *points):
        return all_of(related(slope, "<=", 0) for slope in self.slopes(*points))

    def falls_strictly(self, *points):
        return all_of(related(slope, "<", 0) for slope in self.slopes(*points))

    def bends_up(self, *points):
        return related(self.curvature(*points), ">=", 0)

    def no_jump(self, a, b, c):
        return all_of(_is_negligible(self.at(z) - self.at(b)) for z in (a, c))

    def no_kink(self, *points):
        first, second = self.slopes(*points)
        return _is_negligible(second - first)

    def bounded(self, *points):
        bound = self.keys.get("smoothness", read("1e100"))
        return related(absolute(self.curvature(*points)), "<=", self.world.value(bound))

    def below(self, *points):
        tail = self.keys["in_class_of"]
        right = [z for z in points if related(z, ">=", 0)]
        return all_of(related(self.at(z), "<=", self.world.value(tail, {"z": z})) for z in right)

    def vanishes(self):
        constants = {key: Term(x, {}) for key, x in self.world.point.items()}
        try:
            return Limit(constants | {"z": S}).value(self.keys["loss"]).trend < 0
        except Unclear:  # leading terms that cancel
            far = self.world.value(self.keys["loss"], {"z": Fraction(10**100)})
            return _is_negligible(far)

    def start(self):
        with mpmath.workdps(_DIGITS):
            self._known.clear()
            [slope] = self.slopes(Fraction(0), _STEP)
            gaps = (self.at(Fraction(0)) - Fraction(1, 2), slope + 1, -slope - Fraction(1, 2))
            return all_of(related(gap, ">", -_TOLERANCE) for gap in gaps)

    def overall(self):
        return {test: getattr(self, test)() for test in ("vanishes", "start") if test in self.tests}


def _is_negligible(x):
    return related(absolute(x), "<", _TOLERANCE)


def _rounded(place):
    """An irrational place is rounded far below the step, so probes still fall on both sides."""
    with mpmath.workdps(_DIGITS):
        z = World().value(place)
        return z if isinstance(z, Fraction) else Fraction(mpmath.nstr(ends(z)[0], 600))


def confirm_proved(case, answer, chance):
    keys, join = case.keys, _rounded(case.notes["join"])
    variables = names(*keys["given"])
    choices = product(PARAMETERS, repeat=len(variables))
    points = [dict(zip(variables, choice, strict=True)) for choice in choices]
    points = [point for point in points if World(point).admits(keys["given"])]
    for point in points[:2] + points[2:][-1:]:
        graph = Graph(keys, point)
        grid = [z for z in GRID if z >= 0 or not graph.is_half]
        found = {}
        for triple in zip(grid, grid[1:], grid[2:], strict=False):
            with suppress(Unclear):
                found[triple[1]] = graph.outcomes(triple, is_local=False)
        with suppress(Unclear):
            found["the ends"] = graph.overall()
        for z in (join, Fraction(0)):
            if z >= 0 or not graph.is_half:
                found[f"just {float(z)}"] = graph.near(z)
        for place, outcomes in found.items():
            failed = [test for test, outcome in outcomes.items() if outcome is False]
            insist(not failed, f"it fails {failed} at {place}, for {point}")


def confirm_refuted(case, answer, chance):
    texts = dict(answer.witness)
    # The witness calls the loss's argument z, and a second value of it y, whatever the file does.
    places = [texts.pop(key) for key in "zy" if key in texts]
    graph = Graph(case.keys, values_of(answer.formulas(texts)))
    insist(graph.world.admits(case.keys["given"]) is not False, "the witness breaks a hypothesis")
    outcomes = list(graph.overall().values())
    far = {"oo": GRID[-1], "-oo": GRID[0]}
    points = [far[text] if text in far else _rounded(read(text)) for text in places]
    insist(not graph.is_half or min(points) >= 0, "the witness is not on the half-line")
    if places[0] in far:
        outcomes += graph.outcomes([points[0] * k for k in (1, 2, 3)], is_local=False).values()
        if "bounded" in graph.tests:
            sizes = (graph.curvature(*(points[0] * k * j for j in (1, 2, 3))) for k in (1, 10))
            near, further = map(absolute, sizes)
            outcomes.append(related(further, "<=", 2 * near + _TOLERANCE))
    elif len(points) == 2:
        outcomes += graph.outcomes([points[0], sum(points) / 2, points[1]], is_local=False).values()
    else:
        outcomes += graph.near(points[0]).values()
    insist(all_of(outcomes) is not True, "nothing fails at the witness")
