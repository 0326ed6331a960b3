"""One function against a constant times another, with hints that are right, nearly so, or wrong.

A proof's value is put into the claim, and a refutation's family is tried against many constants.
"""

from fractions import Fraction

import mpmath

from tests.fuzz.cases import POWER_HYPOTHESES, Case, fractions, nudged, positive
from tests.fuzz.intervals import Unclear, Undefined, ends
from tests.fuzz.kinds.inequality import confirm_everywhere, points
from tests.fuzz.oracle import World, Wrong, insist, is_whole, values_of
from tests.fuzz.trees import name, names, read, read_all, table

# A claim, its hypotheses, values of c near the edge of those that work, and families for x.
# K is a positive constant, and so is the variable p. Other keys can turn TRUE and FALSE round,
# so these only say which hint to prefer. The first of each list is the likeliest to work.
TRUE = (
    ("K*x <= c*x**2", ["x >= 1"], ["K"], ["1", "K/(2*c)"]),
    ("K*x**2 <= c*x", ["0 <= x <= 1"], ["K"], ["2*c/K", "1"]),
    ("K*log(x) <= c*x", ["x > 0"], ["K/E", "K"], ["E", "exp(c)"]),
    ("log(1 + K*x) <= c*x", ["x >= 0"], ["K"], ["1/c"]),
    ("c*x <= K*x + 1", ["x >= 0"], ["K"], ["2/c", "2/(c - K)"]),
    ("c <= K + x**2", [], ["K"], ["0", "sqrt(c - K)"]),
    ("x*p <= c*x", ["x >= 1", "0 < p <= K"], ["p", "K"], ["1"]),
    ("K*x <= x**2", ["x >= c"], ["K"], ["c", "K/2"]),
    ("x**2 <= K*x", ["0 < x <= c"], ["K"], ["c", "2*K"]),
    ("x*(x - 1) >= c - K", [], ["K - 1/4", "K"], ["1/2", "0"]),
    ("Abs(x - 1/2) >= c", [], ["1/2", "K"], ["1/2", "1/2 + c/2"]),
    ("1/x <= c or x < K", ["x > 0"], ["1/K"], ["1/(2*c)", "K"]),
    ("0 <= K*x <= c", ["0 <= x <= 1"], ["K"], ["2*c/K", "-1"]),
)
FALSE = (
    ("K*x <= c*x**2", ["x > 0"], ["K"], ["K/(2*c)", "K/c", "1/c"]),
    ("K*x <= c*x**2", ["x >= p", "p > 0"], ["K/p", "K"], ["K/(2*c)"]),
    ("K*x**2 <= c*x", ["x >= 0"], ["K"], ["2*c/K", "c/K", "c/K + 1"]),
    ("K*x**2 < c*x", ["x > 0"], ["K"], ["c/K"]),
    ("K*x <= c*log(x)", ["x >= 2"], ["K"], ["(2 + 2*c/K)**2"]),
    ("K*log(x) <= c", ["x > 0"], ["K"], ["exp(2*c/K)", "exp(c/K)"]),
    ("c <= K*x", ["x > 0"], ["K"], ["c/(2*K)", "c/K"]),
    ("c <= x**2 - K", [], ["K"], ["0", "sqrt(K)"]),
    ("x <= c", ["x >= K"], ["K"], ["c + K", "c", "c + 1/2"]),
    ("x*p <= c*x", ["x >= 1", "p > 0"], ["p", "1"], ["1", "c"]),
    ("x**2 <= K*x", ["x >= c"], ["K"], ["c + 2*K", "c + K"]),
)
# True, but false if the family is put in before the hypotheses' domain is worked out.
TEMPTING = tuple(("c*K*x > 0", hypotheses, ["1"], ["-2"]) for hypotheses in POWER_HYPOTHESES)
WHERE = ([],) * 15 + (["c > 0", "c <= K"], ["c >= 1"], ["0 < c < 1"], ["c >= 0"], ["c != 0"])
CONSTANTS = fractions("1", "2", "1/2", "10", "1e-20", "1e-45", "1e20", "1e45", "0", "-1")


def generate(chance):
    is_true = chance.random() < 0.5
    rows = TEMPTING if chance.random() < 0.05 else TRUE if is_true else FALSE
    text, hypotheses, values, families = chance.choice(rows)
    size = positive(chance, extreme=0.5)
    stated = nudged(chance, size, probability=0.15)
    claim, given = read(text, K=stated), read_all(hypotheses, K=size, X="x")
    others = [v for v in names(claim, *given) if v not in "cx"]
    keys = {"claim": claim, "given": given, "exists": [name("c")]}
    keys["where"] = read_all(chance.choice(WHERE), K=size)
    keys["integer"] = [name("x")] if chance.random() < 0.12 else []
    keys["depends_on"] = [name("p")] if "p" in others and chance.random() < 0.6 else []

    def pick(texts):
        return read(texts[0] if chance.random() < 0.6 else chance.choice(texts), K=size)

    def value():
        edge = pick([text for text in values if "p" not in text or keys["depends_on"]])
        return {"value": table({"c": nudged(chance, edge, probability=0.35)})}

    def family():
        x = nudged(chance, pick(families), probability=0.25)
        rest = {v: chance.choice(("2", "2", "c + 1")) for v in others}
        if keys["integer"] and chance.random() < 0.7:
            return {"beyond": table({"x": x}), "family": table(rest)}
        return {"family": table({"x": x} | rest)}

    first = value if (is_true == (chance.random() < 0.9)) else family
    hinted = keys | (first() if chance.random() < 0.97 else {})
    hints = [family() if first is value else value()]
    # A hint that cannot serve, such as a fraction for an integer, is a mistake in the file.
    unusable = bool(keys["integer"] or keys["depends_on"])
    hints = [{"value": {}, "family": {}, "beyond": {}} | hint for hint in hints]
    return Case("constant", hinted, notes={"size": size}, hints=hints, may_be_refused=unusable)


def _where(case):
    return case.keys["where"] or [read("c > 0")]


def _chosen(answer, key):
    choice = answer.proof if answer.proof_format == 1 else answer.proof["choice"]
    return answer.formulas(choice.get(key, {}))


def confirm_proved(case, answer, chance):
    claim, given, integer = (case.keys[key] for key in ("claim", "given", "integer"))
    value = _chosen(answer, "value")["c"]
    insist(set(names(value)) <= set(names(*case.keys["depends_on"])), "c depends on too much")
    size = World().value(case.notes["size"])

    def with_constant():
        variables = [v for v in names(claim, *given) if v != "c"]
        for point in points(variables, integer, chance, [size, World().value(read("E"))]):
            world = World(point)
            if world.admits([h for h in given if "c" not in names(h)]):
                point["c"] = world.value(value)
                insist(World(point).admits(_where(case)) is not False, "c breaks 'where'")
                yield point
                if not integer:
                    yield point | {"x": point["c"]}

    confirm_everywhere(claim, given, with_constant())


def confirm_refuted(case, answer, chance):
    family, beyond = _chosen(answer, "family"), _chosen(answer, "beyond")
    for earlier in case.keys["depends_on"]:
        insist(earlier.value in family and not names(family[earlier.value]), "p depends on c")
    tested = False
    for c in [*CONSTANTS, World().value(case.notes["size"])]:
        if World({"c": c}).admits(_where(case)):
            try:
                point = {"c": c} | {v: _ceiling(x) for v, x in values_of(beyond, {"c": c}).items()}
                point |= values_of(family, point)
                whole = all(is_whole(point[n.value]) for n in case.keys["integer"])
                insist(whole, "an integer is not whole")
                World(point).confirm_fails(case.keys["claim"], case.keys["given"])
                tested = True
            except Undefined:
                raise Wrong(f"the family is undefined at c = {c}") from None
            except Unclear:
                continue
    if not tested:
        raise Unclear


def _ceiling(x):
    if isinstance(x, Fraction):
        return Fraction(-(-x // 1))
    if abs(high := ends(x)[1]) > 1e200:
        raise Unclear
    return Fraction(int(mpmath.ceil(high)))
