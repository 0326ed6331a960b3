"""All that the theory of gradient methods takes on trust."""

from typing import NamedTuple


class Fact(NamedTuple):
    """The `quantity` is nonnegative for all points X and Y, if f is L-smooth and as it `needs`."""

    needs: str
    quantity: str


PROPERTIES = {
    "any": "",
    "smooth": "f is L-smooth",
    "lipschitz": "the gradient of f is L-Lipschitz",
    "convex": "f is convex and L-smooth",
    "nonnegative": "f is nonnegative",
    "minimum": "M minimises f",
    "one convex function": "f is convex and the same at every step",
}
FACTS = {
    "one": Fact("any", "1"),
    "square": Fact("any", "norm(X)**2"),
    "upper bound": Fact("smooth", "f(X) + dot(grad(X), Y - X) + L*norm(Y - X)**2/2 - f(Y)"),
    "smoothness": Fact(
        "lipschitz",
        "f(Y) - f(X) - dot(grad(X) + grad(Y), Y - X)/2"
        " - norm(grad(Y) - grad(X))**2/(4*L) + L*norm(Y - X)**2/4",
    ),
    "co-coercivity": Fact(
        "convex", "f(Y) - f(X) - dot(grad(X), Y - X) - norm(grad(Y) - grad(X))**2/(2*L)"
    ),
    "nonnegativity": Fact("nonnegative", "f(X)"),
    "minimality": Fact("minimum", "f(X) - f(M)"),
    "Jensen for norms": Fact("any", "mean(norm(X - at(Y, 1))**2) - norm(mean(X) - at(Y, 1))**2"),
    "Jensen": Fact("one convex function", "mean(f(X)) - f(mean(X))"),
}


def _sentence(fact: Fact) -> str:
    inequality = f"`{fact.quantity.replace('at(Y, 1)', 'Y')} >= 0`."
    return inequality if fact.needs == "any" else f"If {PROPERTIES[fact.needs]}, then {inequality}"


AXIOMS = {name: _sentence(fact) for name, fact in FACTS.items() if name != "one"} | {
    "inner products": (
        "`dot` is symmetric and linear in each vector, and `norm(X)**2 == dot(X, X)`."
    ),
    "induction on the steps": (
        "A quantity that is nonnegative at one step, and does not fall from there to step T, is "
        "nonnegative at T. A sum over the steps gains one term at each."
    ),
    "gradient at a minimiser": "If M minimises f, then `grad(M) == 0`.",
    "squaring both sides": (
        "For nonnegative a, b and c, `a**2 <= b**2 + c**2` gives `a <= b + c`, and `a <= b` gives "
        "`a**2 <= b**2`."
    ),
    "splitting a square": (
        "For nonnegative a and b, `(a + b)**2` is the infimum of `a**2/s + b**2/(1 - s)` over "
        "`0 < s < 1`."
    ),
    "smooth interpolation": (
        "Values and gradients at finitely many points are those of an L-smooth function if each "
        "pair meets the smoothness inequality, and of a convex one if each meets co-coercivity "
        "(Taylor, Hendrickx and Glineur, 2017)."
    ),
    "least value of the interpolant": (
        "That function can be chosen so that its minimum is the least of "
        "`f(X) - norm(grad(X))**2/(2*L)` over the points (Drori, 2017; Drori and Shamir, 2020)."
    ),
}
