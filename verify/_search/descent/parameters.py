"""The parameters without units, as in eta*beta, and the range of each.

Measuring f in units of the smoothness removes one parameter from every search.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import product
from typing import Any

from sympy import QQ

from theory._formula import Node, unparse, variables, walk
from verify._algebra import balls
from verify._search.points.simplest import boundary
from verify._theories.descent.goals import SHARE, consequences
from verify._theories.descent.run import Form, Run
from verify._theories.descent.setting import Setting, read_formula

# A nonnegative quantity: its formulas, whose product it is, and its polynomial.
Factor = tuple[tuple[str, ...], Any]


class Parameters:
    def __init__(self, setting: Setting, goals: Sequence[Node]) -> None:
        self.setting = setting
        self.names = [*setting.parameters, "t", SHARE]
        self.field = QQ.frac_field(*(f"x{i}" for i in range(len(self.names)))).field
        self.values = dict(zip(self.names, self.field.gens, strict=True))
        self.variable = dict(zip(self.names, self.field.ring.gens, strict=True))
        self._unrolled = Run(setting, self.values, self.field.one, 3)
        self.forms = [self._sample(node) for node in (*goals, *consequences(setting.about_f))]
        self.unit, self.dimensions = self._units()
        self.ranges = {name: self._range(name) for name in self.names}

    def _sample(self, node: Node) -> Form:
        return self._unrolled.evaluate(node, ("", 2))

    def _units(self) -> tuple[str | None, list[int]]:
        """The power of the smoothness in which each parameter is measured."""
        units = variables(self.setting.smoothness)
        if len(units) == 1:
            step = self._sample(Node("*", (self.setting.step, self.setting.smoothness)))
            forms = [
                *self.forms,
                self._sample(self.setting.smoothness),
                {**step, ("1",): self.field.one},
            ]
            fixed = {units[0]: (1,), "t": (0,), "T": (0,), SHARE: (0,)}
            for choice in product(*(fixed.get(name, (0, 1, -1, 2)) for name in self.names[-8:])):
                dimensions = [0] * (len(self.names) - len(choice)) + list(choice)
                if all(len(_degrees(form, dimensions)) <= 1 for form in forms):
                    return units[0], dimensions
        return None, [0] * len(self.names)

    def _range(self, name: str) -> tuple[Fraction | None, Fraction | None]:
        if name == SHARE:
            return Fraction(0), Fraction(1)
        unit = {self.unit: Fraction(1)} if self.unit else {}
        lows, highs = [], []
        for condition in self.setting.given:
            if (edge := boundary(condition, name, unit)) is not None:
                if not balls.holds(condition, {**unit, name: edge - Fraction(1, 10**9)}):
                    lows.append(edge)
                if not balls.holds(condition, {**unit, name: edge + Fraction(1, 10**9)}):
                    highs.append(edge)
        return max(lows, default=None), min(highs, default=None)

    def flat(self, polynomial: Any) -> Any:
        """The polynomial when the smoothness is 1."""
        return polynomial.subs(self.variable[self.unit], 1) if self.unit else polynomial

    def per_unit(self, node: Node) -> tuple[str, ...]:
        """The factor that leaves the formula without units."""
        return self._power(-min(_degrees(self._sample(node), self.dimensions), default=0))

    def _power(self, exponent: int) -> tuple[str, ...]:
        factor = str(self.unit) if exponent > 0 else f"1/{self.unit}"
        return (factor,) * abs(exponent)

    def text(self, name: str) -> str:
        """The parameter without its unit."""
        return product_text((name, *self._power(-self.dimensions[self.names.index(name)])))

    def polynomial_text(self, polynomial: Any) -> str:
        terms = []
        for powers, coefficient in polynomial.terms():
            factors = [
                self.text(n) for n, k in zip(self.names, powers, strict=True) for _ in range(k)
            ]
            size = [] if abs(coefficient) == 1 and factors else [str(abs(coefficient))]
            terms.append(f"{'-' if coefficient < 0 else '+'} {'*'.join(size + factors)}")
        return " ".join(terms).removeprefix("+ ") or "0"

    def factor(self, polynomial: Any) -> Factor:
        return (self.polynomial_text(polynomial),), polynomial

    def edges(self, name: str) -> list[Factor]:
        """The distances from the parameter to the ends of its range."""
        low, high = self.ranges[name]
        signed = [(sign, end) for sign, end in ((1, low), (-1, high)) if end is not None]
        return [
            self.factor(sign * (self.variable[name] - QQ(end.numerator, end.denominator)))
            for sign, end in signed
        ]

    def positive(self, polynomial: Any) -> Any:
        """The polynomial or its negative, whichever is positive inside the ranges."""
        inside = []
        for name in self.names:
            match self.ranges[name]:
                case None, None:
                    value = Fraction(1000)
                case low, None:
                    value = (low or 0) + Fraction(1000)
                case low, high:
                    value = ((high or 0) + ((high or 0) - 1 if low is None else low)) / Fraction(2)
            inside.append(QQ(value.numerator, value.denominator))
        return polynomial if polynomial(*inside) > 0 else -polynomial

    def in_coefficients(self) -> list[str]:
        """The parameters that multiply vectors or function values, other than T."""
        step = self._sample(self.setting.step)[()]
        runs = any(part.op == "w" for part in walk(self.setting.claim))
        polynomials = [step.numer, step.denom] * runs
        for atom, value in (item for form in self.forms for item in form.items()):
            polynomials += [value.numer, value.denom] if atom else [value.denom]
        return [
            name
            for name, variable in self.variable.items()
            if name not in ("T", self.unit) and any(p.degree(variable) > 0 for p in polynomials)
        ]

    def offsets(self) -> list[str]:
        """Products of the other parameters, such as eps and R**2, that stand as terms alone."""
        others = {*self.in_coefficients(), "T", self.unit}
        found = {"1"}
        for form in self.forms:
            for powers in form[()].numer.monoms() if () in form else ():
                factors = [n for n, k in zip(self.names, powers, strict=True) for _ in range(k)]
                found.add("*".join(n for n in factors if n not in others) or "1")
        return sorted(found)


def _degrees(form: Form, dimensions: Sequence[int]) -> set[int]:
    def of(polynomial: Any) -> set[int]:
        return {sum(k * d for k, d in zip(m, dimensions, strict=True)) for m in polynomial.monoms()}

    return {a - b for value in form.values() for a in of(value.numer) for b in of(value.denom)}


def product_text(factors: Sequence[str]) -> str:
    """a*b/c from the factors a, b and 1/c."""
    text = "1"
    for factor in sorted((f for f in factors if f != "1"), key=lambda f: f.startswith("1/")):
        node = read_formula(factor)
        part = f"({unparse(node)})" if node.op in ("+", "-", "neg") else factor
        text = (
            text + part[1:] if part.startswith("1/") else part if text == "1" else f"{text}*{part}"
        )
    return text
