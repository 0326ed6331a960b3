"""Derive the weight that equalises the classes' errors on the mean Gram matrix."""

import sympy


def derive_balancing_weight() -> sympy.Expr:
    """In the positive symbols alpha, d, M (the squared length of a mean), P and N (class sizes).

    The direction is a times the sum of the majority rows plus b times the sum of the minority
    rows. It minimises |theta|^2/2 + sum_i w_i margin_i^-alpha / alpha.
    """
    alpha, d, signal, majority, minority = sympy.symbols("alpha d M P N", positive=True)
    a, b, weight = sympy.symbols("a b w", positive=True)

    def weight_that_gives(coefficient: sympy.Symbol, size: sympy.Symbol) -> sympy.Expr:
        # The classes are orthogonal, so each has its own part of the objective.
        margin = coefficient * (d + size * signal)
        part = size * (coefficient * margin / 2 + weight * margin**-alpha / alpha)
        (solution,) = sympy.solve(part.diff(coefficient), weight)
        return sympy.expand_power_base(sympy.factor(solution, deep=True))

    # A class's error is Phi(-|theta . mean| / |theta|), and |theta . mean| = coefficient size M.
    (equal_errors,) = sympy.solve(a * majority * signal - b * minority * signal, b)
    ratio = weight_that_gives(b, minority) / weight_that_gives(a, majority)
    return sympy.powsimp(sympy.expand_power_base(ratio.subs(b, equal_errors)))
