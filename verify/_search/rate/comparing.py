"""Make the choices that a comparison of sizes needs: scales, dominant terms, means and roots."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, combinations, islice

import sympy

from theory._formula import Node, number, parse_tree, rational_value, substitute, unparse
from verify._algebra import Rejected
from verify._algebra.balls import exact_value
from verify._algebra.factors import reduced, whole_power
from verify._algebra.terms import ONE, ZERO, Term, constant, total
from verify._kernel.lemmas import Lemmas
from verify._theories.rate.estimates import AWAY_FROM_ONE, Basis, Estimate, Estimator, Larger, Log
from verify._theories.rate.regime import Part, Regime
from verify._theories.rate.rules import Lemma, Limit, Sizes, compared, require, require_sign
from verify._theories.rate.sizes import UNIT, Means, Root, Size, Sum, expanded, inverse, powers

Floors = dict[str, str | None]  # scales, each with a constant below it, or None if it is large
Shares = dict[Term, Term]

_MAX_BASES = 60
_EXPONENTIALS_OUTGROW = 16


def exponents(node: Node, varying: Sequence[str]) -> list[Fraction]:
    """The powers of the varying parameters in a product of powers."""
    if node.free.isdisjoint(varying):
        return [Fraction(0)] * len(varying)
    if node.op == "name":
        return [Fraction(v == node.value) for v in varying]
    if node.op in ("*", "/"):
        left, right = (exponents(arg, varying) for arg in node.args)
        return [a + b if node.op == "*" else a - b for a, b in zip(left, right, strict=True)]
    power = rational_value(node.args[1]) if node.op == "**" else Fraction(node.op == "sqrt", 2)
    if not power:
        raise Rejected(f"`{unparse(node)}` is not a product of powers")
    return [power * a for a in exponents(node.args[0], varying)]


def matrix_of(scales: Collection[str], regime: Regime) -> sympy.Matrix:
    return sympy.Matrix([exponents(parse_tree(text), regime.varying) for text in scales])


def bases(regime: Regime) -> Iterator[Floors]:
    """Independent products of powers that the regime bounds from below, the large ones first."""
    floors: Floors = {unparse(node): None for node in regime.growing}
    for condition in (g for g in regime.given if g.op in ("<", "<=", ">", ">=")):
        high, low = condition.args if ">" in condition.op else condition.args[::-1]
        if regime.is_constant(condition) or low == number(0):
            continue
        if regime.is_constant(low):
            floors.setdefault(unparse(high), unparse(low))
        elif regime.is_constant(high):
            floors.setdefault(
                unparse(Node("/", (number(1), low))), unparse(Node("/", (number(1), high)))
            )
        else:
            floors.setdefault(unparse(Node("/", (high, low))), "1")
    for integer in sorted(set(regime.integer) & set(regime.varying)):
        floors.setdefault(integer, "1")
    products = []
    for text in floors:
        with suppress(Rejected):
            exponents(parse_tree(text), regime.varying)
            products.append(text)
    for basis in islice(combinations(products, len(regime.varying)), _MAX_BASES):
        if matrix_of(basis, regime).det():
            yield {text: floors[text] for text in basis}


def method_for(
    regime: Regime, part: Part, floors: Floors | None, lemmas: Lemmas
) -> Limit | Lemma | Sizes:
    """A proof of the part on these scales, or for None by a limit. Else raises `Rejected`."""
    if floors is None:
        require(regime, part, Limit(), lemmas)
        return Limit()
    if part.relation == "eventually" and lemmas.holds(part.subject, regime.given, regime.integer):
        return Lemma()
    chooser = Chooser(regime, floors, lemmas)
    if part.relation == "eventually":
        require_sign(chooser, part.subject)
        return Sizes(chooser.basis)
    small, large = compared(chooser, part)
    roots = chooser.hidden_roots() if part.relation.startswith("softly") else ()
    hidden = chooser.scales.logs_below(chooser.hidden_size(), roots) if roots else []
    vanishing = part.relation in ("vanishes", "diverges")
    means = chooser.means(small, large, vanishing=vanishing, hidden=hidden)
    if means is None:
        raise Rejected("the sizes of the two sides do not show it")
    return Sizes(chooser.basis, means, roots)


def _in_scales(floors: Floors, regime: Regime) -> dict[str, str]:
    """Each parameter that is not a scale, as a product of powers of the scales."""
    ones, normalised = dict.fromkeys(regime.varying, number(1)), []
    for text in floors:
        factor = substitute(parse_tree(text), ones)
        is_one = not factor.free and exact_value(factor) == 1
        normalised.append(f"({text})" if is_one else f"(({text})/({unparse(factor)}))")
    rows = matrix_of(floors, regime).inv().tolist()
    return {
        key: "*".join(f"{x}**({p})" for x, p in zip(normalised, row, strict=True) if p)
        for key, row in zip(regime.varying, rows, strict=True)
        if key not in floors
    }


class Chooser(Estimator):
    """Writes each choice into the basis, just before the rule that needs it."""

    def __init__(self, regime: Regime, floors: Floors, lemmas: Lemmas) -> None:
        basis = Basis(floors, _in_scales(floors, regime), {}, {}, {}, _EXPONENTIALS_OUTGROW)
        super().__init__(regime, basis, lemmas)

    def of_sum(self, node: Node, a: Estimate, b: Estimate) -> Estimate:
        if not a.sign == b.sign != 0:
            if (means := self.means(b.upper, a.lower, vanishing=True)) is not None:
                self.basis.sums[unparse(node)] = Larger(0, means)
            elif (means := self.means(a.upper, b.lower, vanishing=True)) is not None:
                self.basis.sums[unparse(node)] = Larger(1, means)
        return super().of_sum(node, a, b)

    def of_exp(self, node: Node, a: Estimate) -> Estimate:
        if (means := self.means(a.upper, UNIT)) is not None:
            self.basis.bounded_exponentials[unparse(node)] = means
        return super().of_exp(node, a)

    def of_log(self, node: Node, a: Estimate) -> Estimate:
        large = set(map(str, self.scales.large))
        for choice in (Log(1, self._roots(a.lower)), Log(-1, self._roots(inverse(a.upper)))):
            if any(root.level in large for root in choice.roots) or self.compares(
                node.args[0], *AWAY_FROM_ONE[choice.sign]
            ):
                self.basis.logs[unparse(node)] = choice
                break
        return super().of_log(node, a)

    def _roots(self, size: Size | None) -> tuple[Root, ...]:
        """In each monomial that does not fall, half the power of each scale's leading level."""
        roots: dict[Term, Root] = {}
        for monomial in size.above if size and size.below == UNIT.below else ():
            if not self.scales.is_bounded(-monomial, vanishing=False, hidden=()):
                continue
            found = powers(monomial)
            for levels in self.scales.levels:
                rising = (x for x in levels if x in found and self.scales.holds(f"{found[x]} > 0"))
                if (level := next(rising, None)) and level not in roots:
                    roots |= self._root(level, found[level] * Fraction(1, 2), size, {monomial: ONE})
        return tuple(roots.values())

    def hidden_roots(self) -> tuple[Root, ...]:
        """A scale has a root below a mean of its parameters and their reciprocals, or below one."""
        size = self.hidden_size()
        roots = {root.level: root for root in self._roots(size)}
        rows = matrix_of(self.basis.scales, self.regime).tolist()
        for row, (level, *_) in zip(rows, self.scales.levels, strict=True):
            power, shares = 1 / Fraction(sum(map(abs, row))), {}
            for key, count in zip(self.regime.varying, map(Fraction, row), strict=True):
                own = self.estimate(parse_tree(key)).lower
                if count and (own := own if count > 0 else inverse(own)):
                    shares[own.above[0]] = constant(abs(count) * power)
            for root in self._root(level, constant(power), size, shares).values():
                roots.setdefault(root.level, root)
        return tuple(roots.values())

    def _root(
        self, level: Term, power: Term, size: Size | None, shares: Shares
    ) -> dict[Term, Root]:
        [monomial] = expanded((level * power,), UNIT.below)
        root = Root(str(level), str(reduced(power)), {str(monomial): _texts(shares)})
        with suppress(Rejected, KeyError):
            self.scales.logs_below(size, [root])
            return {level: root}
        return {}

    def means(
        self,
        small: Size | None,
        large: Size | None,
        *,
        vanishing: bool = False,
        hidden: Collection[Term] = (),
    ) -> Means | None:
        if small is None or large is None:
            return None
        bounds, means = expanded(large.above, small.below), {}
        for monomial in expanded(small.above, large.below):
            singles = ({bound: ONE} for bound in bounds)
            for shares in chain(singles, self._pairs(monomial, bounds)):
                ratio = monomial - total(bound * share for bound, share in shares.items())
                if self.scales.is_bounded(ratio, vanishing=vanishing, hidden=hidden):
                    means[str(monomial)] = _texts(shares)
                    break
            else:
                return None
        return means

    def _pairs(self, monomial: Term, bounds: Sum) -> Iterator[Shares]:
        """Means of two bounds that match the monomial's exponent on one level."""
        for a, b in combinations(bounds, 2):
            wanted = powers(monomial - b)
            for level, gap in powers(a - b).items():
                share = reduced(wanted.get(level, ZERO) * whole_power(gap, -1))
                shares = {a: share, b: reduced(ONE - share)}
                if all(self.scales.holds(f"{x} >= 0") for x in shares.values()):
                    yield shares


def _texts(shares: Mapping[Term, Term]) -> dict[str, str]:
    return {str(bound): str(share) for bound, share in shares.items()}
