"""The table of functions. Verdicts trust it, and tests/functions checks each entry against itself.

The identities and series are those of the NIST Digital Library of Mathematical Functions, chapters
4, 5 and 7.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from operator import methodcaller as method
from typing import Any

from theory._functions import numerics
from theory._functions.entry import Axiom, Form, Function, Shift, library

_LARGEST_EXACT_GAMMA = 3000
_POLYGAMMA_ORDERS = 16


def _everywhere(name: str, *, numpy: str = "numpy", arb: Form | None = None) -> dict[str, Any]:
    """The forms of a function that every library has under the one name."""
    return {
        "arb": arb or method(name),
        "numpy": library(f"{numpy}:{name}"),
        **{module: library(f"{module}:{name}") for module in ("mpmath", "torch", "sympy")},
    }


def _between_ends(form: Form) -> Form:
    """For a monotone function. On a wide or distant ball, Arb's own bound can swamp the value."""
    return lambda x: form(x) if x.is_exact() else form(x.lower()).union(form(x.upper()))


def _erfc(x: Any) -> Any:
    return _between_ends(method("erfc"))(x) if x > 8 else x.erfc()


def _if_positive(form: Form) -> Form:
    return lambda x: form(x) if x > 0 else x.nan()


def _series(terms: int, term: Callable[[int], str]) -> str:
    return " + ".join(map(term, range(terms))) or "0"


def _erfc_far(n: int) -> tuple[str, str]:
    def term(k: int) -> str:
        return f"({math.prod(Fraction(-2 * j - 1, 2) for j in range(k))})/x**{2 * k + 1}"

    return f"exp(-x**2)/sqrt(pi)*({_series(n, term)})", f"exp(-x**2)/x**{2 * n + 1}"


def _atan_far(n: int) -> tuple[str, str]:
    terms = _series(n, lambda k: f"({Fraction((-1) ** k, 2 * k + 1)})/x**{2 * k + 1}")
    return f"pi/2 - ({terms})", f"1/x**{2 * n + 1}"


@cache
def _bernoulli(n: int) -> Fraction:
    return 1 - sum((math.comb(n, k) * _bernoulli(k) / (n - k + 1) for k in range(n)), Fraction(0))


def _stirling(order: int, n: int) -> tuple[str, str]:
    """Stirling's series for loggamma (order -1), and for its derivatives, polygamma(order)."""

    def term(index: int) -> str:
        k = 2 * index + 2
        size = _bernoulli(k) * math.factorial(k + order - 1) / math.factorial(k)
        return f"({size if order % 2 else -size})/x**{k + order}"

    if order < 1:
        start = "log(x) - 1/(2*x)" if order == 0 else "(x - 1/2)*log(x) - x + (log(2) + log(pi))/2"
    else:
        size = math.factorial(order - 1) * (-1) ** (order + 1)
        start = f"({size})*(1/x**{order} + {order}/(2*x**{order + 1}))"
    return f"{start} + {_series(n, term)}", f"1/x**{2 * n + 2 + order}"


def _exact_gamma(x: Fraction) -> Fraction | None:
    is_small = x.denominator == 1 and 0 < x <= _LARGEST_EXACT_GAMMA
    return Fraction(math.factorial(int(x) - 1)) if is_small else None


def _polygamma(order: int) -> Function:
    """The derivatives of loggamma, on its domain. Each is needed for the one before it."""
    name, sign = f"polygamma{order}", (-1) ** order
    jump = f"({sign * math.factorial(order)})"

    def at_point(x: Any) -> Any:
        return -sign * math.factorial(order) * type(x)(order + 1).zeta(x) if order else x.digamma()

    return Function(
        name=name,
        domain=("x > 0",),
        derivative=f"polygamma{order + 1}(x)" if order + 1 < _POLYGAMMA_ORDERS else "",
        bounds=(("y > 0",) if order % 2 else ("y < 0",)) if order else (),
        trend=sign,
        shift=Shift(
            "1",
            up=f"{name}(x) + {jump}/x**{order + 1}",
            down=f"{name}(x) - {jump}/(x - 1)**{order + 1}",
        ),
        near={"0": f"{name}(x + 1) - {jump}/x**{order + 1}"},
        far=partial(_stirling, order),
        arb=_if_positive(_between_ends(at_point)),
        numpy=library("scipy.special:polygamma", order),
        mpmath=library("mpmath:psi", order),
        torch=numerics.torch_polygamma(order),
        sympy=library("sympy:polygamma", order),
        symbol="ψ" + f"({order})".translate(str.maketrans("(0123456789)", "⁽⁰¹²³⁴⁵⁶⁷⁸⁹⁾")),
        is_listed=False,
    )


_POWERS = (
    Function(
        name="exp",
        derivative="exp(x)",
        bounds=("y > 0",),
        trend=1,
        values={"0": "1"},
        arb_series=method("exp"),
        **_everywhere("exp"),
    ),
    Function(
        name="log",
        aliases=("ln",),
        domain=("x > 0",),
        derivative="1/x",
        trend=1,
        values={"1": "0"},
        arb_series=method("log"),
        **_everywhere("log"),
    ),
    Function(
        name="sqrt",
        definition="x**(1/2)",
        domain=("x >= 0",),
        smooth=("x > 0",),
        derivative="1/(2*sqrt(x))",
        **_everywhere("sqrt"),
    ),
    Function(
        name="tanh",
        definition="(exp(2*x) - 1)/(exp(2*x) + 1)",
        derivative="1/cosh(x)**2",
        **_everywhere("tanh"),
    ),
    Function(
        name="cosh", definition="(exp(x) + exp(-x))/2", derivative="sinh(x)", **_everywhere("cosh")
    ),
    Function(
        name="sinh", definition="(exp(x) - exp(-x))/2", derivative="cosh(x)", **_everywhere("sinh")
    ),
)

_GAUSSIAN = (
    Function(
        name="erf",
        definition="1 - erfc(x)",
        derivative="2*exp(-x**2)/sqrt(pi)",
        **_everywhere("erf", numpy="scipy.special"),
    ),
    Function(
        name="erfc",
        derivative="-2*exp(-x**2)/sqrt(pi)",
        bounds=("y > 0", "y < 2"),
        trend=-1,
        values={"0": "1"},
        reflection="2 - erfc(x)",
        after={"erfcinv": "x"},
        far=_erfc_far,
        arb_series=method("erfc"),
        **_everywhere("erfc", numpy="scipy.special", arb=_erfc),
    ),
    Function(
        name="Phi",
        definition="erfc(-x/sqrt(2))/2",
        derivative="exp(-x**2/2)/sqrt(2*pi)",
        numpy=library("scipy.special:ndtr"),
        symbol="Φ",
    ),
    Function(
        name="Phi_inv",
        aliases=("Phiinv", "PhiInv", "invPhi", "probit", "ndtri"),
        definition="-sqrt(2)*erfcinv(2*x)",
        domain=("x > 0", "x < 1"),
        derivative="sqrt(2*pi)*exp(Phi_inv(x)**2/2)",
        numpy=library("scipy.special:ndtri"),
        symbol="Φ⁻¹",
    ),
    Function(
        name="erfinv",
        definition="erfcinv(1 - x)",
        domain=("x > -1", "x < 1"),
        derivative="sqrt(pi)/2*exp(erfinv(x)**2)",
        numpy=library("scipy.special:erfinv"),
        mpmath=library("mpmath:erfinv"),
        torch=library("torch:erfinv"),
    ),
    Function(
        name="erfcinv",
        domain=("x > 0", "x < 2"),
        derivative="-sqrt(pi)/2*exp(erfcinv(x)**2)",
        trend=-1,
        values={"1": "0"},
        after={"erfc": "x"},
        axioms={
            "erfcinv is odd about 1": Axiom("erfcinv(2 - x) == -erfcinv(x)", ("x > 0", "x < 2"))
        },
        arb=lambda x: _between_ends(method("erfcinv"))(x) if 0 < x < 2 else x.nan(),
        numpy=library("scipy.special:erfcinv"),
        mpmath=numerics.mpmath_erfcinv,
        torch=numerics.torch_erfcinv,
        sympy=lambda x: library("sympy:erfinv")(1 - x),  # its erfcinv has no numerical value
    ),
)

_CIRCULAR = (
    Function(
        name="sin",
        derivative="cos(x)",
        bounds=("y >= -1", "y <= 1"),
        values={"0": "0", "pi/6": "1/2", "pi/4": "sqrt(2)/2", "pi/3": "sqrt(3)/2"},
        reflection="-sin(x)",
        after={"asin": "x", "atan": "x/sqrt(1 + x**2)"},
        shift=Shift("pi/2", up="cos(x)", down="-cos(x)"),
        far=lambda _: ("0", "1"),
        axioms={
            "sin is positive up to pi": Axiom("sin(x) > 0", ("x > 0", "x < pi")),
            "sin is nonnegative up to pi": Axiom("sin(x) >= 0", ("x >= 0", "x <= pi")),
            "Pythagoras": Axiom("sin(x)**2 + cos(x)**2 == 1"),
            "sin of a sum": Axiom("sin(x + y) == sin(x)*cos(y) + cos(x)*sin(y)"),
        },
        arb_series=method("sin"),
        **_everywhere("sin"),
    ),
    Function(
        name="cos",
        derivative="-sin(x)",
        bounds=("y >= -1", "y <= 1"),
        values={"0": "1", "pi/6": "sqrt(3)/2", "pi/4": "sqrt(2)/2", "pi/3": "1/2"},
        reflection="cos(x)",
        after={"asin": "sqrt(1 - x**2)", "atan": "1/sqrt(1 + x**2)"},
        shift=Shift("pi/2", up="-sin(x)", down="sin(x)"),
        far=lambda _: ("0", "1"),
        arb_series=method("cos"),
        **_everywhere("cos"),
    ),
    Function(
        name="tan",
        definition="sin(x)/cos(x)",
        domain=("cos(x) != 0",),
        derivative="1/cos(x)**2",
        **_everywhere("tan"),
    ),
    Function(
        name="asin",
        aliases=("arcsin",),
        domain=("x >= -1", "x <= 1"),
        smooth=("x > -1", "x < 1"),
        derivative="1/(sqrt(1 - x)*sqrt(1 + x))",
        trend=1,
        values={"0": "0", "1/2": "pi/6", "sqrt(2)/2": "pi/4", "sqrt(3)/2": "pi/3", "1": "pi/2"},
        reflection="-asin(x)",
        near={"1": "pi/2 - 2*asin(sqrt((1 - x)/2))", "-1": "2*asin(sqrt((1 + x)/2)) - pi/2"},
        axioms={
            "asin is at most pi/2": Axiom("asin(x) <= pi/2", ("x >= -1", "x <= 1")),
            "asin undoes sin": Axiom("asin(sin(x)) == x", ("x >= -pi/2", "x <= pi/2")),
        },
        arb_series=method("asin"),
        **_everywhere("asin"),
    ),
    Function(
        name="acos",
        aliases=("arccos",),
        definition="pi/2 - asin(x)",
        domain=("x >= -1", "x <= 1"),
        **_everywhere("acos"),
    ),
    Function(
        name="atan",
        aliases=("arctan",),
        derivative="1/(1 + x**2)",
        trend=1,
        values={"0": "0", "sqrt(3)/3": "pi/6", "1": "pi/4", "sqrt(3)": "pi/3"},
        reflection="-atan(x)",
        far=_atan_far,
        axioms={
            "atan is below pi/2": Axiom("atan(x) < pi/2"),
            "atan undoes tan": Axiom("atan(tan(x)) == x", ("x > -pi/2", "x < pi/2", "cos(x) > 0")),
        },
        arb_series=method("atan"),
        **_everywhere("atan"),
    ),
)

_GAMMA = (
    Function(
        name="gamma",
        aliases=("Gamma",),
        definition="Piecewise((exp(loggamma(x)), x > 0), "
        "(pi/sin(pi*x)/exp(loggamma(1 - x)), True))",
        domain=("x > 0 or x != floor(x)",),
        derivative="gamma(x)*digamma(x)",
        exact=_exact_gamma,
        arb=method("gamma"),
        numpy=library("scipy.special:gamma"),
        mpmath=library("mpmath:gamma"),
        torch=numerics.torch_gamma,
        sympy=library("sympy:gamma"),
        symbol="Γ",
    ),
    Function(
        name="loggamma",
        aliases=("lgamma", "gammaln"),
        domain=("x > 0",),
        derivative="polygamma0(x)",
        values={"1/2": "log(pi)/2", "1": "0"},
        shift=Shift("1", up="loggamma(x) + log(x)", down="loggamma(x) - log(x - 1)"),
        near={"0": "loggamma(x + 1) - log(x)"},
        far=partial(_stirling, -1),
        arb=_if_positive(method("lgamma")),
        arb_series=method("lgamma"),
        numpy=library("scipy.special:gammaln"),
        mpmath=library("mpmath:loggamma"),
        torch=library("torch:lgamma"),
        sympy=library("sympy:loggamma"),
        symbol="log Γ",
    ),
    Function(
        name="digamma",
        definition="Piecewise((polygamma0(x), x > 0), "
        "(polygamma0(1 - x) - pi*cos(pi*x)/sin(pi*x), True))",
        domain=("x > 0 or x != floor(x)",),
        numpy=library("scipy.special:digamma"),
        mpmath=library("mpmath:digamma"),
        torch=library("torch:digamma"),
        sympy=library("sympy:polygamma", 0),
        symbol="ψ",
    ),
    *map(_polygamma, range(_POLYGAMMA_ORDERS)),
    Function(
        name="factorial",
        definition="gamma(x + 1)",
        domain=("x > -1 or x != floor(x)",),
        brackets=("", "!"),
    ),
    Function(
        name="binomial",
        parameters=("n", "k"),
        aliases=("comb",),
        definition="Piecewise((Piecewise("
        "(0, k <= -1 and k == floor(k) or n - k <= -1 and n - k == floor(n - k)), "
        "(factorial(n)/(factorial(k)*factorial(n - k)), True)), n > -1))",
        domain=("n > -1",),
        brackets=("(", ")"),
    ),
)

_STEPS = (
    Function(
        name="floor",
        derivative="0",
        smooth=("x != floor(x)",),
        exact=lambda x: Fraction(math.floor(x)),
        is_whole=True,
        after={"floor": "floor(x)"},
        shift=Shift("1", up="floor(x) + 1", down="floor(x) - 1"),
        axioms={
            "floor is not above": Axiom("floor(x) <= x"),
            "floor is less than 1 below": Axiom("x < floor(x) + 1"),
        },
        brackets=("⌊", "⌋"),
        **_everywhere("floor"),
    ),
    Function(name="ceil", aliases=("ceiling",), definition="-floor(-x)", brackets=("⌈", "⌉")),
    Function(
        name="sign", aliases=("sgn",), definition="Piecewise((1, x > 0), (-1, x < 0), (0, True))"
    ),
)

_NETWORKS = (
    Function(
        name="sigmoid",
        aliases=("expit",),
        definition="1/(1 + exp(-x))",
        derivative="sigmoid(x)*sigmoid(-x)",
        numpy=library("scipy.special:expit"),
        torch=library("torch:sigmoid"),
        symbol="σ",
    ),
    Function(
        name="softplus",
        definition="log(1 + exp(x))",
        derivative="sigmoid(x)",
        arb=lambda x: x.exp().log1p(),
        numpy=library("numpy:logaddexp", 0.0),
    ),
    Function(name="relu", aliases=("ReLU",), definition="Max(0, x)"),
)

ENTRIES = (*_POWERS, *_GAUSSIAN, *_CIRCULAR, *_GAMMA, *_STEPS, *_NETWORKS)
