"""Sums of powers and logs whose exponents nearly tie, checked along curves through the regime."""

from contextlib import suppress
from itertools import product

from tests.fuzz.cases import POWER_HYPOTHESES, TINY, Case, close_call, positive
from tests.fuzz.growth import Limit, S
from tests.fuzz.intervals import Unclear, Undefined
from tests.fuzz.oracle import Wrong, insist, is_whole
from tests.fuzz.trees import name, names, read, read_all, substitute, table

# Each with the quantities in it that tend to infinity, or may.
REGIMES = (
    *[({"large": ["n"]}, ["n"])] * 5,
    ({"small": ["h"]}, ["1/h"]),
    ({"large": ["n"], "integer": ["n"]}, ["n"]),
    ({"large": ["n"], "scaling": {"h": "n**(-1/3)"}}, ["n", "1/h"]),
    *[({"large": ["n", "m"]}, ["n", "m"])] * 3,
    ({"large": ["n", "m"], "given": ["m <= n"]}, ["n", "m"]),
    ({"large": ["n", "m"], "hides": ["n"]}, ["n", "m"]),
    ({"large": ["n"], "small": ["h"]}, ["n", "1/h"]),
    ({"large": ["n*h**2"], "small": ["h"]}, ["n", "1/h"]),
    ({"large": ["n"], "varies": ["h"], "given": ["h <= 1/2"]}, ["n", "1/h"]),
    ({"large": ["n"], "varies": ["m"], "given": ["2 <= m <= n"]}, ["n", "m"]),
)
POWERS = ("1", "1", "2", "1/2", "-1", "-1/2", "3")
# A formula in X, with one that has the same leading term as X grows.
LIKE = (
    ("sqrt(X + 1) - sqrt(X)", "1/(2*sqrt(X))"),
    ("log(1 + 1/X)", "1/X"),
    ("exp(1/X) - 1", "1/X"),
    ("(X + 1)**2 - X**2", "2*X"),
    ("(1 + 1/X)**X", "E"),
    ("log(1 + exp(X))", "X"),
    ("X - X/(1 + D)", "X*D/(1 + D)"),
    ("-log(Phi(-X))", "X**2/2"),
    ("1 - X*log(1 + 1/X)", "1/(2*X)"),
    ("Max(X, X + 1) - X", "1"),
)
FACTORS = ("X**A",) * 5 + ("log(X)**A", "X**A*log(X)", "log(1 + X)", "exp(-X)", "sqrt(X + K)")
FORMS = ("U", "U", "U + V", "U + V", "U*V", "U/V", "Max(U, V)", "Min(U, V)", "Abs(U - V)", "U - V")
ORDERS = ("O", "O", "Omega", "Theta", "Theta", "o", "omega", "softO", "softOmega", "softTheta")
RANGES = (("a > 0",), ("a >= 1",), ("0 < a < 1",), ("1 <= a <= 2",))

CURVES = read_all(("s", "s**2", "s**(1/10**45)", "s**(10**45)", "log(s)", "2**s", "2"))
CONSTANTS = read_all(("1e-45", "1/2", "1", "3/2", "2", "10"))


def generate(chance):
    regime, growing = chance.choice(REGIMES)
    keys = {key: table(x) if key == "scaling" else read_all(x) for key, x in regime.items()}
    keys.setdefault("given", [])
    is_symbolic = chance.random() < 0.2

    def power():
        if is_symbolic and chance.random() < 0.5:
            return read(chance.choice(("a", "a", "-a", "2*a", "a - 1")))
        return close_call(chance) if chance.random() < 0.06 else read(chance.choice(POWERS))

    def factor(x):
        return read(chance.choice(FACTORS), X=x, A=power(), K=positive(chance))

    first, second = factor(growing[0]), factor(growing[-1])
    forms = FORMS[2:] if len(growing) > 1 else FORMS
    left = read(chance.choice(forms), U=read("K*U", K=positive(chance), U=first), V=second)
    rivals = ("U", "U", "V", "U + V", "U + V", "U*V", "U/V", "sqrt(U*V)", "1", "W", "W")
    right = read(chance.choice(rivals), U=first, V=second, W=left)
    right = _tilted(chance.details, right, growing)
    plain = left
    if len(growing) == 1 and chance.random() < 0.3:
        tiny = chance.choice(TINY)
        typed, like = read_all(chance.choice(LIKE), X=growing[0], D=tiny)
        left, plain, right = (
            read("A*B", A=x, B=y) for x, y in ((left, typed), (left, like), (right, like))
        )
    relation = chance.choice((*ORDERS, "<=", ">"))
    shape = f"A == {relation}(B)" if relation in ORDERS else f"A {relation} B"
    if "a" in names(left, right):
        keys["given"] += read_all(chance.choice(RANGES))
        keys["integer"] = keys.get("integer", []) + [name("a")] * (chance.random() < 0.3)
    elif chance.random() < 0.04:
        keys["given"] += read_all([*chance.choice(POWER_HYPOTHESES), "X <= 3"], X="a")
        left, plain = read("a*U", U=left), read("a*U", U=plain)
    keys["claim"] = read(shape, A=left, B=right)
    notes = {"relation": relation, "left": plain, "right": right, "is_exact": plain == left}
    return Case("rate", keys, notes=notes)


def _tilted(chance, tree, growing):
    """The formula, or one that grows barely faster or slower."""
    if chance.random() < 0.6:
        return tree
    shape = chance.choice(("R*X**D", "R/X**D", "R*log(X)", "R/log(X)", "R*log(X)**D"))
    small = chance.choice(("1e-15", "1e-30") if chance.random() < 0.7 else TINY)
    return read(shape, R=tree, X=chance.choice(growing), D=small)


def _varying(keys):
    return names(*keys.get("large", ()), *keys.get("small", ()), *keys.get("varies", ()))


def _along(keys, family):
    """The limit along a family of formulas in s, or None if that leaves the regime."""
    limit = Limit({key: Limit({"s": S}).value(tree) for key, tree in family.items()})
    for head, tree in keys.get("scaling", {}).items():
        limit.point[head.value] = limit.value(tree)
    positive_ones = [read("X > 0", X=variable) for variable in _varying(keys)]
    if not limit.admits([*positive_ones, *keys["given"]]):
        return None
    for key, trend in (("large", 1), ("small", -1)):
        if any(limit.value(tree).trend != trend for tree in keys.get(key, ())):
            return None
    constants = [limit.point[n.value] for n in keys.get("integer", ())]
    return limit if all(c.order or is_whole(c.coefficient) for c in constants) else None


def _holds(case, limit):
    relation, left, right = (case.notes[key] for key in ("relation", "left", "right"))
    if relation not in ORDERS:
        leading = limit.value(left)
        leading = leading._replace(is_exact=leading.is_exact and case.notes["is_exact"])
        return limit.compare(leading, relation, limit.value(right))
    slack = read("1")
    if relation.startswith("soft"):
        for hidden in case.keys.get("hides") or _varying(case.keys):
            slack = read("U*(2 + Abs(log(X)))**(10**60)", U=slack, X=hidden)
    lowered, raised = (limit.value(read(x, A=left, B=right, U=slack)) for x in ("A/B/U", "A/B*U"))
    above, below = lowered.trend <= 0, raised.sign > 0 and raised.trend >= 0
    return {
        "O": above,
        "Omega": below,
        "Theta": above and below,
        "o": lowered.trend < 0,
        "omega": below and raised.trend > 0,
    }[relation.removeprefix("soft")]


def confirm_proved(case, answer, chance):
    keys, tested = case.keys, False
    varying = _varying(keys)
    fixed = [v for v in names(keys["claim"], *keys["given"]) if v in ("a", "k")]
    pools = [[read("1/X" if v == "h" else "X", X=curve) for curve in CURVES] for v in varying]
    choices = list(product(*pools, *[CONSTANTS] * len(fixed)))
    for choice in chance.sample(choices, min(30, len(choices))):
        family = dict(zip([*varying, *fixed], choice, strict=True))
        with suppress(Unclear):
            if limit := _along(keys, family):
                _confirm(case, limit, True, f"along {limit.point}")
                tested = True
    if not tested:
        raise Unclear


def confirm_refuted(case, answer, chance):
    family = {key: read(text) for key, text in answer.restored(answer.witness).items()}
    family = {key: substitute(x, dict.fromkeys(names(x), name("s"))) for key, x in family.items()}
    insist(not names(*(family[v] for v in "ak" if v in family)), "a constant varies")
    limit = _along(case.keys, family)
    insist(limit, "the family leaves the regime")
    _confirm(case, limit, False, "along the family")


def _confirm(case, limit, wanted, where):
    try:
        insist(_holds(case, limit) is wanted, f"it is {not wanted} {where}")
    except Undefined:
        raise Wrong(f"it is undefined {where}") from None
