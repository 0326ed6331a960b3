"""Random formulas in shapes that are tight somewhere, checked at points near the tight ones."""

from contextlib import suppress
from fractions import Fraction
from itertools import product

from tests.fuzz.cases import POWER_HYPOTHESES, Case, fractions, nudged, positive
from tests.fuzz.intervals import Unclear, Undefined
from tests.fuzz.oracle import ANTIDERIVATIVES, World, Wrong, insist, is_whole
from tests.fuzz.special import floor
from tests.fuzz.trees import free_names, name, read, read_all, substitute, walk
from tests.fuzz.witnesses import point_of

NUMBERS = ("0", "1", "1", "2", "3", "1/2", "-1", "-2", "1/10", "E")
UNARY = (
    *("exp(A)", "exp(-A)", "log(A)", "log(1 + A)", "log(1 + exp(A))", "log(1 + A**2)"),
    *("sqrt(A)", "sqrt(1 + A**2)", "sqrt(A**2)", "tanh(A)", "cosh(A)", "sinh(A)"),
    *("erf(A)", "erfc(A)", "Phi(A)", "Abs(A)", "-A", "A**2", "A**3", "1/A"),
    *("A**(1/3)", "A**(3/2)", "A**-2", "A**0", "2**A"),
)
SPECIAL = (
    *("sin(A)", "cos(A)", "sin(pi*A)", "tan(A)", "atan(A)", "asin(A)", "acos(A)", "asin(sin(A))"),
    *("floor(A)", "ceil(A)", "A - floor(A)", "sign(A)", "relu(A)", "sigmoid(A)", "softplus(A)"),
    *("gamma(A)", "gamma(1 + A**2)", "factorial(A)", "loggamma(A)", "digamma(A)"),
)
BINARY = (
    *("A + B", "A - B", "A*B") * 3,
    *("A/B", "A**B", "Min(A, B)", "Max(A, B)"),
    *("Piecewise((A, X < 1), (B, True))", "Piecewise((A, X == 0), (B, True))"),
)
RANGES = (
    *("", "X > 0", "X > 0", "X >= 0", "X >= 0", "X >= 1", "X > 1", "0 < X < 1", "0 <= X <= 1"),
    *("-1 <= X <= 1", "X > -1", "X < 0", "X != 0", "X != 1", "X**2 >= 1", "X < -1 or X > 2"),
    *("1/2 <= X <= 3", "X >= C", "0 < X <= C", "not X < C", "log(X) <= 1", "1/X > 1"),
)
LINKS = (
    "x <= y",
    "x < y",
    "x + y == 1",
    "x*y >= 1",
    "y <= x**2",
    "y >= exp(x)",
    "x**2 + y**2 <= 4",
)
# F and G are functions, C is a constant, and # is a relation.
SHAPES = (
    *("F(x) # G(x)", "F(x) # C", "F(x) # F(C)", "F(x) # F(C)", "F(x) # G(x) + F(C) - G(C)"),
    *("F(x) # F(y)", "F((x + y)/2) # (F(x) + F(y))/2", "F(x + y) # F(x) + F(y)"),
    *("(F(x) - F(y))*(x - y) # 0", "F(x) + G(y) # F(C) + G(C)", "Abs(F(x) - F(y)) # Abs(x - y)"),
    *("exp(F(x)) # 1 + F(x)", "log(F(x)) # F(x) - 1", "F(x)**2 + G(y)**2 # 2*F(x)*G(y)"),
    *("x*F(x) # x*G(x)", "F(x) # F(x + 1)", "F(2*x) # 2*F(x)", "F(x) # F(-x)", "F(x*y) # y*F(x)"),
    *("F(x)**y # 1 + y*(F(x) - 1)", "F(x)/G(x) # 0", "F(C) # F(x) # G(x)"),
    *("F(C) # G(C)", "F(C) # F(C)", "Max(F(x), C) # F(x)", "x*x # x", "(x - C)**2 # 0"),
    *("x**y # 0", "F(x) # C or x < C", "not F(x) # F(C)", "Abs(Abs(x) - Abs(y)) # Abs(x - y)"),
    "Implies(x > C, F(x) # F(C))",
)
PROBES = [Fraction(n, 2) for n in range(-6, 9)] + [
    centre + side * Fraction(10) ** power
    for centre in (0, 1, -1)
    for side in (-1, 1)
    for power in (-35, -12, -3, -1, 1, 4, 35)
]
_TESTS, _TRIES = 20, 80


def constant(chance):
    return read(chance.choice(NUMBERS)) if chance.random() < 0.7 else positive(chance, extreme=1)


def formula(chance, depth):
    """In the variable X."""
    if depth == 0:
        return name("X") if chance.random() < 0.8 else constant(chance)
    if chance.random() < 0.6:
        shapes = UNARY if chance.random() < 0.7 else SPECIAL
        return read(chance.choice(shapes), A=formula(chance, depth - 1))
    a, b = (formula(chance, chance.randrange(depth)) for _ in "ab")
    return read(chance.choice(BINARY), A=a, B=b)


def integral(chance):
    """As a function of its upper end, X."""
    body = substitute(chance.choice(list(ANTIDERIVATIVES)), {"X": name("u")})
    return read("Integral(A, (u, C, X))", A=body, C=constant(chance))


def variables_of(*trees):
    return sorted(set().union(*map(free_names, trees)))


def generate(chance):
    """Few are undefined somewhere, since those get no verdict."""
    while True:
        case = _any_case(chance)
        if chance.random() < 0.1 or _seems_defined(case):
            return case


def _seems_defined(case):
    claim, given = case.keys["claim"], case.keys["given"]
    variables = variables_of(claim, *given)
    for values in product(fractions("-2", "0", "1", "3"), repeat=len(variables)):
        try:
            if (world := World(zip(variables, values, strict=True))).admits(given):
                world.truth(claim)
        except Undefined:
            return False
        except Unclear:
            continue
    return True


def _any_case(chance):
    relation = chance.choice(("<=", ">=") * 5 + ("<", ">") * 2 + ("==", "!="))
    f, g = (formula(chance, chance.choice((0, 1, 1, 1, 2, 2))) for _ in "fg")
    if chance.random() < 0.06:
        f = integral(chance)
    tight = constant(chance)
    claim = read(chance.choice(SHAPES).replace("#", relation), F=f, G=g, C=tight)
    if claim.op == "compare":
        claim = claim.with_args([*claim.args[:-1], nudged(chance, claim.args[-1], probability=0.3)])
    variables, shared = variables_of(claim), chance.choice(RANGES)
    given = []
    for variable in variables:
        ranges = [shared if chance.random() < 0.7 else chance.details.choice(RANGES)]
        if chance.random() < 0.03:
            ranges = chance.choice(POWER_HYPOTHESES)
        given += read_all(ranges, X=variable, C=tight)
    if len(variables) == 2 and chance.random() < 0.4:
        given.append(read(chance.choice(LINKS)))
    integer = [name(variable) for variable in variables if chance.random() < 0.1]
    keys = {"claim": claim, "given": given, "integer": integer}
    too_large = any(map(_is_power_past_limit, walk(claim)))
    # As the end of an integral, oo is infinity.
    reserved = ("oo",) * any(node.op == "Integral" for node in walk(claim))
    return Case("inequality", keys, reserved, notes={"tight": tight}, may_be_refused=too_large)


def _is_power_past_limit(tree):
    if tree.op != "**" or variables_of(exponent := tree.args[1]):
        return False
    with suppress(Undefined, Unclear):
        return World().truth(read("Abs(A) > 10000", A=exponent)) is not False
    return True


def points(variables, integer, chance, special=()):
    """Mostly the places where claims are tight: the special values, 0, 1, and x = y."""
    likely = [*special, *special, *fractions("0", "1", "2", "1/2", "-1")]
    for _ in range(_TRIES if variables else 1):
        point = {}
        for variable in variables:
            pool = chance.choice((likely, PROBES, PROBES, [*point.values()] or likely))
            whole = [x for x in pool if is_whole(x)] or fractions("1")
            point[variable] = chance.choice(whole if name(variable) in integer else pool)
        yield point


def confirm_everywhere(claim, given, candidates):
    tested = 0
    for point in candidates:
        tested += World(point).confirm_holds(claim, given, point)
        if tested == _TESTS:
            break
    if not tested:
        raise Unclear


def confirm_proved(case, answer, chance):
    claim, given, integer = (case.keys[key] for key in ("claim", "given", "integer"))
    special = []
    with suppress(Undefined, Unclear):
        tight = World().value(case.notes["tight"])
        special = [tight, tight + Fraction(1, 10**40), tight - Fraction(1, 10**40)]
    confirm_everywhere(claim, given, points(variables_of(claim, *given), integer, chance, special))


def confirm_undefined(case, answer, chance):
    world = World(point_of(answer))
    if answer.witness:
        insist(world.admits(case.keys["given"]) is not False, "the point breaks a hypothesis")
    else:
        world.point = dict.fromkeys(variables_of(case.keys["claim"]), Fraction(1))
    with suppress(Undefined):
        world.truth(case.keys["claim"])
        raise Wrong("it is defined at the point")


def confirm_refuted(case, answer, chance):
    point = point_of(answer)
    for value in (point[n.value] for n in case.keys["integer"]):
        with suppress(Unclear):  # a whole number in a form such as asinh(sinh(1))
            insist(floor(value) == value, "an integer is not whole")
    World(point).confirm_fails(case.keys["claim"], case.keys["given"])
