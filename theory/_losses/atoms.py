"""Functions that floating point can evaluate accurately, each with a derivative that it can too."""

import sympy as sp


class Atom(sp.Function):
    """A real function of one real argument; its class name is the operation that evaluates it."""

    is_real = True

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self.slope(self.args[0])

    @staticmethod
    def slope(u: sp.Expr) -> sp.Expr:
        raise NotImplementedError


class softplus(Atom):
    """log(1 + exp(u))"""

    is_positive = True
    slope = staticmethod(lambda u: sp.exp(-softplus(-u)))


class log1p(Atom):
    """log(1 + u)"""

    slope = staticmethod(lambda u: 1 / (1 + u))


class tanh(Atom):
    """sympy's own has the derivative 1 - tanh(u)**2, which cancels."""

    slope = staticmethod(lambda u: 4 * sp.exp(-softplus(2 * u) - softplus(-2 * u)))


class log_phi(Atom):
    """log(Phi(u))"""

    is_negative = True
    slope = staticmethod(lambda u: hazard(u))


class hazard(Atom):
    """Phi'(u) / Phi(u)"""

    is_positive = True
    slope = staticmethod(lambda u: -hazard(u) * (hazard(u) + u))


class hypot(Atom):
    """sqrt(1 + u**2)"""

    is_positive = True
    slope = staticmethod(lambda u: saturate(u))


class saturate(Atom):
    """u / sqrt(1 + u**2)"""

    slope = staticmethod(lambda u: hypot(u) ** -3)


class rise(Atom):
    """(sqrt(1 + u**2) + u) / 2"""

    is_positive = True
    slope = staticmethod(lambda u: rise(u) / hypot(u))


class larger(sp.Function):
    """larger(a, b) is Max(a, b); larger(a, b, a', b') is its derivative, and so on.

    A tie goes to the one that is larger just to the right. So kinks that cancel in a formula, as in
    Max(0, -z) + log(1 + exp(-Abs(z))), cancel in its derivative too.
    """

    is_real = True
    options = 2

    def _eval_derivative(self, z: sp.Symbol) -> sp.Expr:
        return self.func(*self.args, *(arg.diff(z) for arg in self.args[-self.options :]))


class magnitude(larger):
    """magnitude(u) is Abs(u); magnitude(u, u') is its derivative, and so on."""

    options = 1
