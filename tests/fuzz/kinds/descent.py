"""Textbook bounds with their constants and ranges moved a little, against real runs in fractions.

A proof is tried on functions of the class. A refutation's table of values and gradients must meet
the interpolation conditions, and the run on that table must break the claim.
"""

from fractions import Fraction
from itertools import permutations
from typing import NamedTuple

from tests.fuzz.cases import RATIONAL_NUDGES, Case, fractions, nudged
from tests.fuzz.intervals import Unclear, Vector, coordinates, dot
from tests.fuzz.oracle import World, insist, is_whole
from tests.fuzz.trees import name, names, read, read_all, table

CONVEX, MINIMISER, POINT = {"function": ["convex"]}, {"minimiser": ["u"]}, {"points": ["u"]}
NONNEGATIVE = {"function": ["nonnegative"]}
# With K = 1, each holds for its keys and for steps up to the multiple of 1/beta given.
BOUNDS = (
    ("f(w(2)) <= f(w(1)) - (K - 1)*eta*norm(grad(w(1)))**2", {}, "2"),
    ("f(w(T + 1)) <= f(w(T)) - K*eta/2*norm(grad(w(T)))**2", {}, "1"),
    ("f(w(2)) <= f(w(1)) - K*eta*(1 - eta*beta/2)*norm(grad(w(1)))**2", {}, "2"),
    ("norm(w(2) - w(1))**2 == K*eta**2*norm(grad(w(1)))**2", {}, "1"),
    ("K*norm(grad(w(1)))**2 <= 2*beta*f(w(1))", NONNEGATIVE, "1"),
    ("K*norm(grad(w(T)))**2 <= 2*beta*(f(w(T)) - f(u))", MINIMISER, "1"),
    ("K*norm(grad(w(1)) - grad(u)) <= beta*norm(w(1) - u)", POINT, "1"),
    ("K*(f(w(1)) - f(u)) <= beta*norm(w(1) - u)**2/2", MINIMISER, "1"),
    ("K*norm(w(2) - u)**2 <= norm(w(1) - u)**2", CONVEX | MINIMISER, "2"),
    ("K*norm(grad(w(2))) <= norm(grad(w(1)))", CONVEX, "2"),
    ("f(u) >= f(w(1)) + K*dot(grad(w(1)), u - w(1))", CONVEX | POINT, "1"),
    (
        "K*norm(grad(w(1)) - grad(u))**2 <= beta*dot(grad(w(1)) - grad(u), w(1) - u)",
        CONVEX | POINT,
        "1",
    ),
    ("K*(f(w(2)) - f(u)) <= beta*norm(w(1) - u)**2/(4*eta*beta + 2)", CONVEX | MINIMISER, "1"),
    ("K*sum(norm(grad(w(t)))**2) <= 2*f(w(1))/eta", NONNEGATIVE, "1"),
    ("f(mean(w(t))) <= mean(f(w(t))) + 1 - K", CONVEX, "1"),
    ("norm(w(T + 1) - w(1) + K*eta*sum(grad(w(t))))**2 <= 0", {}, "1"),
    ("sum(K*t) == T*(T + 1)/2", {}, "1"),
    ("K*f(w(1)) <= beta/2 + f(u)", MINIMISER | {"given": ["norm(w(1) - u) <= 1"]}, "1"),
    ("K*f(w(1)) <= beta*norm(u)**2/2", MINIMISER | {"start": "0", "given": ["f(u) <= 0"]}, "1"),
    ("sum(spread(w(t))) <= 2*K*T*spread(mean(w(t)))", {}, "1"),
    ("sum(spread(w(t))) <= (K - 1)*spread(w(1))", {}, "1"),
)
SPREAD = table({"spread(x)": "sum(norm(w(t) - x)**2)"})
PROBES = {
    "T": fractions("1", "2", "3", "5"),
    "beta": fractions("1", "1/4", "3", "1e30", "1e-30"),
}
_RUNS = 30


def generate(chance):
    text, needs, reach = chance.choice(BOUNDS)
    claim = read(text, K=nudged(chance, read("1"), (*RATIONAL_NUDGES, "1/3"), probability=0.5))
    keys = {"claim": claim, "horizons": [], "function": needs.get("function", [])}
    keys |= {key: read_all(needs.get(key, ())) for key in ("given", "points", "minimiser")}
    if "start" in needs:
        keys["start"] = read(needs["start"])
    reach = nudged(chance, read(reach), (*RATIONAL_NUDGES, "1/2"), probability=0.3)
    explicit = chance.random() < 0.4
    if explicit:
        keys |= {"smoothness": name("beta"), "step": name("eta")}
    keys["given"].append(read(chance.choice(("eta <= R/beta", "eta*beta <= R")), R=reach))
    if "T" in text or "sum" in text:
        keys["given"].append(read(chance.choice(("T <= 2", "T <= 2", "T == 2", "2 <= T <= 3"))))
        if "spread" not in text and chance.random() < 0.3:
            keys["given"].pop()
    if "spread" in text:
        keys["definitions"] = SPREAD
    twist = chance.randrange(12)
    if twist < 4:
        keys |= (
            {"function": []},
            {"method": "sgd"},
            {"smooth": "upper"},
            {"function": ["convex"]},
        )[twist]
    elif twist == 4 and keys["minimiser"]:
        keys["points"], keys["minimiser"] = keys["minimiser"], []
    implicit = () if explicit else ("beta", "eta")
    return Case(
        "descent",
        keys,
        reserved=("t", "T", *implicit),
        notes={"implicit": ("T", *implicit)},
        hints=[{"horizons": [1]}] * (chance.random() < 0.3),
        may_be_refused="spread" in text,
    )


class Bowl(NamedTuple):
    """In one coordinate: a parabola out to `width` from its centre, and its tangents beyond."""

    curvature: Fraction
    centre: Fraction
    width: Fraction

    def slope(self, x):
        return self.curvature * max(-self.width, min(self.width, x - self.centre))

    def value(self, x):
        inner = min(abs(x - self.centre), self.width)
        return self.curvature * inner * (abs(x - self.centre) - inner / 2)


def _separable(bowls, floor):
    """A function, which gives its value and its gradient."""

    def function(point):
        pairs = list(zip(bowls, [*coordinates(point), 0, 0], strict=False))
        return floor + sum(b.value(x) for b, x in pairs), Vector(b.slope(x) for b, x in pairs)

    return function


class Descent(World):
    """`functions` has one for each step of SGD, and GD uses the first. The index t is `_now`."""

    def __init__(self, keys, point, first, functions):
        super().__init__(point, keys.get("definitions", ()))
        self.functions = functions if keys.get("method") == "sgd" else functions[:1]
        self.iterates = [self.value(keys["start"]) if "start" in keys else first]
        self._now = int(point["T"])

    def _function(self, step):
        return self.functions[step - 1 if step <= len(self.functions) else 0]

    def of_w(self, scope, index):
        while len(self.iterates) < (wanted := int(self.value(index, scope))):
            _, gradient = self._function(len(self.iterates))(self.iterates[-1])
            self.iterates.append(self.iterates[-1] - self.point["eta"] * gradient)
        return self.iterates[wanted - 1]

    def of_f(self, scope, point):
        return self._function(self._now)(self.value(point, scope))[0]

    def of_grad(self, scope, point):
        return self._function(self._now)(self.value(point, scope))[1]

    def at_step(self, step, work, *arguments):
        outer, self._now = self._now, step
        result = work(*arguments)
        self._now = outer
        return result

    def of_sum(self, scope, term):
        steps = range(1, int(self.point["T"]) + 1)
        return sum(self.at_step(t, self.value, term, scope | {"t": Fraction(t)}) for t in steps)

    def of_mean(self, scope, term):
        return self.of_sum(scope, term) * (1 / self.point["T"])

    def admits(self, hypotheses, scope=None):
        admits, steps = super().admits, range(1, len(self.functions) + 1)
        return all(self.at_step(t, admits, hypotheses) for t in steps)


def _run(keys, chance):
    """Worst cases have the longest step, the greatest curvature or a Huber function's kink."""
    beta, horizon = chance.choice(PROBES["beta"]), chance.choice(PROBES["T"])
    [limit] = [h for h in keys["given"] if "eta" in names(h)]
    world = World({"beta": beta, "eta": Fraction(1)})
    longest = world.value(limit.args[1]) / world.value(limit.args[0])
    eta = longest * chance.choice(fractions("1", "1", "1", "1/2", "1e-40"))
    curvatures = fractions("1", "1", "1", "1/2", "0")
    if not keys["function"] and not keys["minimiser"]:
        curvatures += fractions("-1", "-1", "-5" if keys.get("smooth") == "upper" else "-1/2")
    widths = [Fraction(10**9), Fraction(10**9), 1 / (2 * eta * beta + 1), Fraction(1, 2)]
    places = fractions("0", "0", "1", "1", "-1", "2")
    axes = range(chance.choice((1, 1, 2)))
    centre, first, other = ([chance.choice(places) for _ in axes] for _ in range(3))

    def function():
        bowls = [Bowl(beta * chance.choice(curvatures), c, chance.choice(widths)) for c in centre]
        floors = fractions("0", "0", "1") + fractions("-1") * (
            "nonnegative" not in keys["function"]
        )
        return _separable(bowls, chance.choice(floors))

    point = {"beta": beta, "eta": eta, "T": horizon}
    point["u"] = Vector(centre if keys["minimiser"] else other)
    return Descent(keys, point, Vector(first), [function() for _ in range(int(horizon) + 1)])


def confirm_proved(case, answer, chance):
    keys = case.keys
    runs = [_run(keys, chance) for _ in range(_RUNS * 3)]
    runs = [run for run in runs if run.admits(keys["given"])][:_RUNS]
    if not sum(run.confirm_holds(keys["claim"], [], run.point) for run in runs):
        raise Unclear


def _vector(texts):
    return Vector(map(Fraction, texts))


def _interpolant(keys, samples, point):
    """Taylor, Hendrickx and Glineur (2017) say when a function of the class fits the samples."""
    rows = [(_vector(s["at"]), Fraction(s["f"]), _vector(s["grad"])) for s in samples]
    beta = point["beta"]

    def function(x):
        found = [(f, g) for y, f, g in rows if dot(x - y, x - y) == 0]
        insist(found, "the run leaves the table")
        return found[0]

    # Adding beta*|x|^2/2 to a smooth function makes it convex, and twice as smooth.
    lift = 0 if "convex" in keys["function"] else beta
    lifted = [(x, f + lift * dot(x, x) / 2, g + lift * x) for x, f, g in rows]
    for (x, f, g), (y, other_f, other_g) in permutations(lifted, 2):
        least = f + dot(g, y - x) + dot(other_g - g, other_g - g) / (2 * (beta + lift))
        insist(other_f >= least, "no function of the class fits the table")
    floors = [0] * ("nonnegative" in keys["function"])
    floors += [function(point["u"])[0]] if keys["minimiser"] else []
    for _, f, g in rows:
        insist(all(f - dot(g, g) / (2 * beta) >= x for x in floors), "the function dips too low")
    return function


def confirm_refuted(case, answer, chance):
    keys, data = case.keys, answer.proof["instance"]
    point = {}
    for key, text in data["parameters"].items():
        original = answer.written.original.get(key, key)
        insist(point.setdefault(original, Fraction(text)) == Fraction(text), f"two {original}s")
    insist(is_whole(point["T"]) and min(point.values()) > 0, "a parameter is out of range")
    point |= {key: _vector(x) for key, x in answer.restored(data["points"]).items()}
    functions = [_interpolant(keys, samples, point) for samples in data["functions"]]
    run = Descent(keys, point, _vector(data["first"]), functions)
    run.confirm_fails(keys["claim"], keys["given"])
