"""Identities and bounds along short runs, moved a little. A witness is run again from scratch."""

from fractions import Fraction
from functools import cache
from itertools import combinations, product

from tests.fuzz import intervals
from tests.fuzz.cases import RATIONAL_NUDGES, TINY, Case, fractions, nudged, positive
from tests.fuzz.intervals import Vector, divide, dot, norm
from tests.fuzz.oracle import World, insist, is_whole
from tests.fuzz.trees import free_names, read, read_all, table

# A loss, its derivative, and a bound on its curvature where it has one.
LOSSES = (
    ("log(1 + exp(-z))", "-1/(1 + exp(z))", "1/4"),
    ("exp(-z)", "-exp(-z)", "1"),
    ("(1 - z)**2", "2*(z - 1)", "2"),
    ("Max(0, 1 - z)**2", "-2*Max(0, 1 - z)", "2"),
    ("sqrt(1 + z**2) - z", "z/sqrt(1 + z**2) - 1", "1"),
    ("-log(Phi(z))", "-exp(-z**2/2)/sqrt(2*pi)/Phi(z)", "1"),
    ("1 - tanh(z)", "tanh(z)**2 - 1", "1"),
    ("2**-z + erfc(z)", "-log(2)*2**-z - 2*exp(-z**2)/sqrt(pi)", "2"),
    ("Piecewise((3/2 - z, z < 1/2), (1/(z + 1/2), True))", "-1/Max(1, z + 1/2)**2", "2"),
)
# Most are true, or true for small steps, when K is 1. C bounds the curvature.
CLAIMS = (
    "risk(theta(t + 1)) <= K*risk(theta(t))",
    "risk(theta(t + 1)) <= risk(theta(t))"
    " - K*step(t)*(1 - C*step(t)/2)*norm(gradient(theta(t)))**2",
    "K*norm(theta(t + 1) - theta(t)) <= step(t)*norm(gradient(theta(t)))",
    "K*margin(i, t + 1) >= margin(i, t)",
    "K*margin(i, t) <= norm(theta(t))",
    "K*min_over(k, examples, margin(k, T)) <= max_margin*norm(theta(T))",
    "K*max_margin <= norm(z(i))",
    "K*dot(z(i), z(j)) == y(i)*y(j)*dot(x(i), x(j))",
    "i == j or K*dot(z(i), z(j)) < 1",
    "t == 0 or K*risk(average(t)) <= mean_over(k, between(0, t), risk(theta(k)))",
    "K*risk(theta(T)) == sum_over(k, examples, weight(k)*loss(margin(k, T)))",
    "K*sum_over(k, positives, y(k)) + sum_over(k, negatives, y(k)) == P - N",
    "K*sum_over(k, examples, sum_over(m, between(1, T), k*m)) == n*(n + 1)*T*(T + 1)/4",
    "sum_over(k, between(0, T), max_over(m, examples, k - m)) == K*(T + 1)*(T - 2)/2",
    "K*sum_over(k, examples, triangle(k)) == 3*n*(n + 1)",
    "K*square(T + 1) == T**2 + 2*T + 1",
    "-1 <= K*dloss(margin(i, t)) < 0",
    "K*loss(margin(i, t)) >= loss(0) + dloss(0)*margin(i, t)",
    "margin(i, t + 1) >= c*K*norm(theta(t + 1))",
    "risk(theta(T)) <= c/T - K + 1",
)
HYPOTHESES = ("eta <= 2/C", "max_margin > 1/10", "n >= 2", "norm(x(i)) >= 1/2", "eta*T != 1")
TRIANGLE = table({"triangle(a)": "sum_over(m, between(1, 3), a*m)"})
CONSTANTS = fractions("1e-60", "1e-9", "1", "1e9", "1e60")
_RESERVED = ("P", "N", "T", "n", "i", "j", "t", "z", "x", "y", "e", "max_margin")
_RANGES = ("examples", "positives", "negatives")


def generate(chance):
    loss, slope, curvature = chance.choice(LOSSES)
    amounts = (*TINY[:4], *RATIONAL_NUDGES, "1/10", "1/2", "1/2")
    text = chance.choice(CLAIMS)
    keys = {
        "claim": read(text, K=nudged(chance, read("1"), amounts, probability=0.85), C=curvature),
        "given": read_all(chance.sample(HYPOTHESES, chance.choice((0, 0, 1, 2))), C=curvature),
        "loss": read(loss),
        "x": read(chance.choice(("point(i)", "point(i)", "point(i)/i", "e(1)*y(i)"))),
        "step": read(
            chance.choice(("eta", "eta", "eta/(t + 1)", "eta*K")), K=positive(chance, 0.1)
        ),
        "draw": table(
            {"P": "integer(1, 2)", "N": "integer(0, 1)", "T": "integer(1, 2)"}
            | {"eta": chance.choice(("uniform(1/2, 2)", "integer(1, 9)")), "point(i)": "ball(2)"}
        ),
        "instances": 3,
        "seed": chance.randrange(100),
    }
    if chance.random() < 0.2:
        keys["weight"] = read("2*i/(n*(n + 1))")
    if chance.random() < 0.2:
        keys["start"] = read("e(2)/2")
    if chance.random() < 0.25:
        keys |= {"method": "sgd", "probability": read(chance.choice(("1", "1/2", "2/3", "1/4")))}
    if "c*" in text or "c/" in text:
        keys["constants"] = table({"c": "1/10"})
    if "triangle" in text:
        keys["definitions"] = TRIANGLE
    if "square" in text:
        keys["let"] = table({"square(a)": "a*a"})
    hints = [{"seed": 100 + chance.randrange(100)}] * (chance.random() < 0.3)
    return Case("invariant", keys, _RESERVED + _RANGES, {"slope": read(slope)}, hints)


def _reduction(combine):
    def reduce(self, scope, index, span, term):
        values = self.value(span, scope)
        return combine([self.value(term, scope | {index.value: Fraction(k)}) for k in values])

    return reduce


def _evaluated(method):
    """A method on values, as a word of the vocabulary."""
    return lambda self, scope, *args: method(self, *(self.value(arg, scope) for arg in args))


class Trajectory(World):
    def __init__(self, case, drawn, rows, picks):
        keys = self.keys = case.keys
        super().__init__(drawn, {**keys.get("definitions", {}), **keys.get("let", {})})
        self.slope, self.rows, self.picks = case.notes["slope"], rows, picks
        positives, n = int(drawn["P"]), len(rows)
        self.examples = range(1, n + 1)
        self.point |= {"n": Fraction(n), "examples": self.examples}
        self.point |= {
            "positives": self.examples[:positives],
            "negatives": self.examples[positives:],
        }
        self.theta = cache(self._theta)
        self.point["max_margin"] = self._max_margin()

    def _key(self, key, default, **scope):
        return self.value(
            self.keys.get(key, read(default)), {k: Fraction(x) for k, x in scope.items()}
        )

    def x(self, i):
        return self._key("x", "0", i=i)

    def y(self, i):
        return Fraction(1 if i <= self.point["P"] else -1)

    def z(self, i):
        return self.y(i) * self.x(i)

    def weight(self, i):
        return self._key("weight", "1/n", i=i)

    def step(self, t):
        return self._key("step", "0", t=t)

    def loss(self, margin):
        return self.value(self.keys["loss"], {"z": margin})

    def dloss(self, margin):
        return self.value(self.slope, {"z": margin})

    def risk(self, v):
        return sum(self.weight(i) * self.loss(dot(self.z(i), v)) for i in self.examples)

    def gradient(self, v, examples=None):
        terms = examples or self.examples
        return sum(self.z(i) * (self.weight(i) * self.dloss(dot(self.z(i), v))) for i in terms)

    def _theta(self, t):
        if t == 0:
            return self._key("start", "0*e(1)")
        before, picked = self.theta(t - 1), self.picks[int(t) - 1 : int(t)]
        direction = self.gradient(before, picked) * (len(self.examples) if picked else 1)
        return before - direction * self.step(t - 1)

    def _max_margin(self):
        """In the plane, the best direction is to an example or to the line through two of them."""
        rows = [self.z(i) for i in self.examples]
        lines = [(a, b - a) for a, b in combinations(rows, 2) if dot(b - a, b - a)]
        directions = rows + [a - d * (dot(a, d) / dot(d, d)) for a, d in lines]
        margins = [divide(min(dot(z, v) for z in rows), norm(v)) for v in directions if dot(v, v)]
        return intervals.greatest(Fraction(0), *margins)

    of_x, of_y, of_z, of_weight, of_step = map(_evaluated, (x, y, z, weight, step))
    of_loss, of_dloss, of_risk, of_gradient = map(_evaluated, (loss, dloss, risk, gradient))
    of_theta = _evaluated(lambda self, t: self.theta(t))
    of_point = _evaluated(lambda self, i: self.rows[int(i) - 1])
    of_e = _evaluated(lambda self, k: Vector([Fraction(0)] * (int(k) - 1) + [Fraction(1)]))
    of_between = _evaluated(lambda self, a, b: range(int(a), int(b) + 1))
    of_margin = _evaluated(lambda self, i, t: dot(self.z(i), self.theta(t)))
    of_average = _evaluated(lambda self, t: sum(map(self.theta, range(int(t) + 1))) * (1 / (t + 1)))
    of_sum_over = _reduction(lambda terms: sum(terms, Fraction(0)))
    of_mean_over = _reduction(lambda terms: sum(terms) * Fraction(1, len(terms)))
    of_min_over = _reduction(lambda terms: intervals.least(*terms))
    of_max_over = _reduction(lambda terms: intervals.greatest(*terms))

    def always(self, condition):
        """The outcomes at every step and example that the condition leaves free."""
        spans = {"t": range(int(self.point["T"])), "i": self.examples, "j": self.examples}
        free = sorted(free_names(condition) & set(spans))
        for values in product(*(spans[index] for index in free)):
            yield self.truth(condition, dict(zip(free, map(Fraction, values), strict=True)))


def confirm_proved(case, answer, chance):
    insist(False, "no invariant can be proved")


def _checked_draws(keys, witness):
    drawn = {}
    for head, source in keys["draw"].items():
        if head.op == "name":
            low, high = map(World().value, source.args)
            value = drawn[head.value] = Fraction(witness[head.value])
            insist(
                low <= value <= high and (source.op != "integer" or is_whole(value)), "a bad draw"
            )
    texts = witness["point"].strip("[]").split("], [")
    rows = [Vector(fractions(*text.split(", "))) for text in texts]
    insist(len(rows) == drawn["P"] + drawn["N"] and all(dot(v, v) <= 1 for v in rows), "bad points")
    return drawn, rows


def confirm_refuted(case, answer, chance):
    keys = case.keys
    drawn, rows = _checked_draws(keys, answer.restored(answer.witness))
    length = int(drawn["T"]) if "method" in keys else 0
    every_pick = list(product(range(1, len(rows) + 1), repeat=length))
    for c in CONSTANTS if "constants" in keys else [None]:
        runs = [Trajectory(case, drawn | {"c": c}, rows, picks) for picks in every_pick]
        for hypothesis in keys["given"]:
            insist(False not in runs[0].always(hypothesis), "the witness breaks a hypothesis")
        held = Fraction(sum(all(run.always(keys["claim"])) for run in runs), len(runs))
        promised = World().value(keys.get("probability", read("1")))
        insist(held < promised, f"it holds with probability {held} on the witness")
