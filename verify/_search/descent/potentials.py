"""Find a potential and the identities of its induction, as one semidefinite programme.

Weights are polynomials in the parameters, written in products of the distances to the ends of
their ranges, so one solution serves every step size and every T.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import combinations_with_replacement, product
from typing import Any

from flint import fmpq
from msgspec.structs import replace

from theory._formula import Node, unparse, variables, walk
from verify._algebra import Rejected
from verify._search.descent.facts import RecordedRun
from verify._search.descent.parameters import Factor, Parameters, product_text
from verify._search.descent.rounding import Block, Column, System, solve_exactly
from verify._theories.descent.goals import SHARE
from verify._theories.descent.records import Argument, Induction, Sum, Summand
from verify._theories.descent.run import Form, Time, combine
from verify._theories.descent.setting import read_formula

MAX_CASES = 8
MAX_BLOCKS = 400


@dataclass(frozen=True)
class Effort:
    """How rich a certificate to look for."""

    potential: bool = True
    first_cases: int = 0
    degree: int = 1
    all_products: bool = False  # of the vectors, in the potential
    moving_squares: bool = False  # the vectors that are squared depend on the parameters


QUICK = (
    Effort(potential=False),
    Effort(potential=False, moving_squares=True),
    Effort(),
    Effort(first_cases=1),
)
THOROUGH = (
    Effort(moving_squares=True),
    Effort(degree=2),
    Effort(first_cases=1, degree=2, all_products=True),
)


def suits(effort: Effort, goal: Node) -> bool:
    """Sums need a potential, and so does w(T) as a rule, unless one step from it is the subject."""
    indices = {unparse(part.args[0]) for part in walk(goal) if part.op == "w"}
    sums = any(part.op in ("sum", "mean") for part in walk(goal))
    if effort.potential:
        return sums or "T" in variables(goal) or effort.degree > 1
    return not (effort.moving_squares and (sums or indices - {"1"} == {"T"}))


def horizons(parameters: Parameters) -> tuple[int, int | None]:
    """The least and the greatest T that the hypotheses allow."""
    low, high = parameters.ranges["T"]
    least = math.ceil(low or 1)
    excluded = [f"T > {least}", f"{least} < T"]
    least += any(unparse(condition) in excluded for condition in parameters.setting.given)
    return least, None if high is None else math.floor(high)


class Search:
    """One attempt at one goal."""

    def __init__(self, parameters: Parameters, goal: Node, effort: Effort) -> None:
        self.parameters, self.setting, self.effort = parameters, parameters.setting, effort
        self.goal, self.system = goal, System()
        self.ring = parameters.field.ring
        self.varying = parameters.in_coefficients()
        sums = [part.args[0] for part in walk(goal) if part.op in ("sum", "mean")]
        self.averaged = [unparse(term) for term in sums if self.setting.is_vector(term)]
        self.summed = [unparse(term) for term in sums if not self.setting.is_vector(term)]
        self.centres = self.setting.points or ["0*w(1)"]
        self.scale = self._scale()
        self.scaled = read_formula(f"({self.scale})*({unparse(goal)})")
        self.degrees = self._degrees()

    def argument(self, seconds: float) -> Argument | None:
        least, most = horizons(self.parameters)
        finite = most is not None and most <= MAX_CASES and self.effort.first_cases
        after = (most or 0) + 1 if finite else least + self.effort.first_cases * (least < MAX_CASES)
        start = after if after <= 3 else 1
        for horizon in range(least, after):
            self._stage(horizon, horizon, self.scaled, [], [], [])
        if not finite:
            self._induction(start, after)
        if len(self.system.blocks) > MAX_BLOCKS:
            return None
        solution = solve_exactly(self.system, seconds)
        if solution is None:
            return None
        cases = tuple(self._terms(solution, horizon) for horizon in range(least, after))
        if finite:
            return Argument(least, self.scale, cases)
        stages = (self._terms(solution, stage) for stage in ("base", "step", "end"))
        induction = Induction(self._potential_text(solution), start, *stages)
        return Argument(least, self.scale, cases, induction)

    def _run(self, horizon: int | None = None) -> RecordedRun:
        return RecordedRun(self.setting, self.parameters.values, self.parameters.field.one, horizon)

    def _denominator(self, form: Form) -> Any:
        denominators = (self.parameters.flat(value.denom) for value in form.values())
        return self.parameters.positive(
            reduce(lambda a, b: a.lcm(b), denominators, self.ring.one).monic()
        )

    def _scale(self) -> str:
        run, parameters = self._run(), self.parameters
        scale = self._denominator(run.evaluate(self.goal, run.end))
        factors = [parameters.polynomial_text(scale), *parameters.per_unit(self.goal)]
        if self.averaged or self.effort.all_products:
            factors.append("T")
        if self.effort.all_products:
            factors += [unparse(self.setting.step), unparse(self.setting.smoothness)]
        return product_text(factors)

    def _induction(self, start: int, after: int) -> None:
        parameters = self.parameters
        t, horizon = parameters.variable["t"], parameters.variable["T"]
        features = self._features() if self.effort.potential else []
        # A bound on the average iterate weighs each step by how many are still to come.
        looks_ahead = bool(self.averaged and features)
        times = [((), t), *[((), horizon)] * looks_ahead]
        groups = [self._products(times, self.degrees["T"])]
        for name in self.varying:
            groups.append(self._products([((), parameters.variable[name])], self.degrees[name]))
        monomials = [math.prod(p for _, p in factors) for factors in product(*groups)]
        self.system.free = [(("potential", f, m), {}) for f in features for m in monomials]

        late = [parameters.factor(horizon - after)]
        running = [parameters.factor(t - start)]
        running += [parameters.factor(horizon - t - 1)] * looks_ahead
        stages = {
            "base": (None, late * looks_ahead, [(-1, ("", start), self.ring(start))]),
            "step": (None, running, [(-1, ("t", 1), t + 1), (1, ("t", 0), t)]),
            "end": (self.scaled, late, [(1, ("T", 0), horizon)]),
        }
        for stage, (target, clocks, appearances) in stages.items():
            if target or features:
                self._stage(stage, None, target, clocks, appearances, features)

    def _features(self) -> list[str]:
        """The quantities that a potential combines."""
        setting = self.setting
        values = [unparse(n) for n in walk(self.goal) if n.op in ("f", "grad")]
        fixed = [*setting.points, *["w(1)"] * any(v in values for v in ("f(w(1))", "grad(w(1))"))]
        queried = [] if setting.stochastic else ["w(t)", *fixed]
        features = [*self.parameters.offsets(), *(f"f({point})" for point in queried)]
        features += [f"before({term})" for term in self.summed]
        features += [f"before({term})" for _, term in self._jensen()]
        if self.effort.all_products:
            vectors = ["w(t)", "w(1)", *setting.points, *(f"grad({p})" for p in queried)]
            return features + [
                f"dot({a}, {b})" for a, b in combinations_with_replacement(vectors, 2)
            ]
        features += [
            f"norm({w} - {centre})**2" for w in ("w(t)", "w(1)") for centre in self.centres
        ]
        return features + [
            f"norm(grad({p}))**2" for p in queried if f"grad({p})" in values or p == "w(t)"
        ]

    def _jensen(self) -> Iterator[tuple[Summand, str]]:
        """The facts about average iterates, each with the quantity that it averages."""
        for x in dict.fromkeys(self.averaged):
            if (
                f"f(mean({x}))" in unparse(self.goal)
                and "one convex function" in self.setting.properties
            ):
                yield Summand("1", fact="Jensen", points=(x,), at="T"), f"f({x})"
                continue
            for centre in self.centres:
                fact = Summand("1", fact="Jensen for norms", points=(x, centre), at="T")
                yield fact, f"norm({x} - at({centre}, 1))**2"

    def _degrees(self) -> dict[str, int]:
        """Of the weights, in each parameter: at least those of the goal."""
        run, least = self._run(), self.effort.degree
        wanted = self._polynomials(run.evaluate(self.scaled, run.end)).values()
        floors = {name: 3 if name == SHARE else least for name in self.varying}
        floors["T"] = (least + bool(self.averaged)) * self.effort.potential
        return {
            name: max([floor, *(p.degree(self.parameters.variable[name]) for p in wanted)])
            for name, floor in floors.items()
        }

    def _products(
        self, factors: Sequence[Factor], degree: int, *, exactly: bool = False
    ) -> list[Factor]:
        return [
            (
                tuple(text for texts, _ in chosen for text in texts),
                math.prod((p for _, p in chosen), start=self.ring.one),
            )
            for size in range(degree * exactly, degree + 1)
            for chosen in combinations_with_replacement(factors, size)
        ]

    def _weights(self, clocks: list[Factor], extra: int) -> list[Factor]:
        """Products that are nonnegative on the whole range of the parameters."""
        groups = [self._products(clocks, self.degrees["T"])]
        for name in self.varying:
            edges = self.parameters.edges(name)
            degree = self.degrees[name] + extra * (name != SHARE)
            groups.append(self._products(edges, degree * bool(edges), exactly=len(edges) == 2))
        return [
            (tuple(text for texts, _ in chosen for text in texts), math.prod(p for _, p in chosen))
            for chosen in product(*groups)
        ]

    def _polynomials(self, form: Form) -> dict[Any, Any]:
        flat = self.parameters.flat
        quotients = {atom: divmod(flat(x.numer), flat(x.denom)) for atom, x in form.items()}
        if any(remainder for _, remainder in quotients.values()):
            raise Rejected("a coefficient is not a polynomial in the parameters")
        return {atom: quotient for atom, (quotient, _) in quotients.items()}

    def _stage(
        self,
        stage: int | str,
        horizon: int | None,
        target: Node | None,
        clocks: list[Factor],
        appearances: list[tuple[int, Time, Any]],
        features: list[str],
    ) -> None:
        """Add the equations: the target and the potential's appearances make a sum of facts."""
        run, system = self._run(horizon), self.system

        def column(polynomials: dict[Any, Any], weight: Any) -> Column:
            return {
                (stage, atom, powers): fmpq(int(x.numerator), int(x.denominator))
                for atom, polynomial in polynomials.items()
                for powers, x in (weight * polynomial).items()
            }

        wanted = column(self._polynomials(run.evaluate(target, run.end)), 1) if target else {}
        system.target |= wanted
        for sign, time, clock in appearances:
            forms = {f: self._polynomials(run.evaluate(read_formula(f), time)) for f in features}
            for (_, feature, monomial), total in system.free:
                weight = sign * monomial.compose(self.parameters.variable["t"], clock)
                for row, x in column(forms[feature], weight).items():
                    total[row] = total.get(row, 0) + x

        facts = [[term] for term, _ in self._jensen()] if target else []
        for fact in facts:
            run.form(fact)
        facts += run.facts()
        unknowns = dict(run.unknown_vectors)
        weights = self._weights(clocks, 0)
        for fact in facts:
            form = run.form(fact)
            cleared = self._denominator(form)
            polynomials = self._polynomials(combine([(self.parameters.field(cleared), form)]))
            for texts, weight in weights:
                label = stage, (*texts, self.parameters.polynomial_text(cleared)), fact
                system.nonnegative.append((label, column(polynomials, weight)))

        weights = self._weights(clocks, 1)
        for offset in self.parameters.offsets():
            if self._is_nonnegative(offset):
                node = read_formula(offset)
                polynomials = self._polynomials(run.evaluate(node, run.end))
                for texts, weight in weights:
                    factors = (*texts, offset, *self.parameters.per_unit(node))
                    label = stage, factors, [Summand("1", fact="one")]
                    system.nonnegative.append((label, column(polynomials, weight)))
        self._add_squares(stage, unknowns, weights, column)

    def _is_nonnegative(self, offset: str) -> bool:
        factors = [name for name in offset.split("*") if name != "1"]
        lows = [self.parameters.ranges[name][0] for name in factors if factors.count(name) % 2]
        return all(low is not None and low >= 0 for low in lows)

    def _add_squares(
        self,
        stage: int | str,
        unknowns: dict[str, str],
        weights: list[Factor],
        column: Callable[[dict[Any, Any], Any], Column],
    ) -> None:
        basis = [(label, text, self.ring.one) for label, text in unknowns.items()]
        if self.effort.moving_squares and stage != "base":
            # The share of a root matters at the end of the induction, the rest in its step.
            split = SHARE in self.varying
            moving = [n for n in self.varying if not split or (n == SHARE) == (stage != "step")]
            basis += [
                (label, f"{self.parameters.text(name)}*{text}", self.parameters.variable[name])
                for label, text in unknowns.items()
                for name in moving[-2:]
            ]
        elif stage == "end" and self.summed:
            # The last term of a sum needs the step to w(T + 1), which moves with the step size.
            basis += [
                (label, f"{self.parameters.text(name)}*{text}", self.parameters.variable[name])
                for label, text in unknowns.items()
                for name in set(self.varying).intersection(variables(self.setting.step))
                if "grad(w(" in text
            ]
        for texts, weight in weights if basis else ():
            columns = [
                column({tuple(sorted((a, b))): p * q}, weight)
                for (a, _, p), (b, _, q) in product(basis, repeat=2)
            ]
            label = stage, texts, [text for _, text, _ in basis]
            self.system.blocks.append(Block(label, len(basis), columns))

    def _terms(self, solution: list[tuple[Any, Fraction]], stage: int | str) -> Sum:
        run, terms = self._run(), []
        for label, weight in solution:
            if len(label) == 2:
                (owner, factors, basis), vector = label
                parts = [f"({x})*{text}" for x, text in zip(vector, basis, strict=True) if x]
                label = (
                    owner,
                    factors,
                    [Summand("1", fact="square", points=(" + ".join(parts),))],
                )
            for term in label[2] if label[0] == stage else ():
                factors = [*label[1], *self.parameters.per_unit(run.node(term))]
                kept = tuple(factor for factor in factors if factor != "1")
                terms.append(replace(term, weight=str(weight), factors=kept))
        return tuple(terms)

    def _potential_text(self, solution: list[tuple[Any, Fraction]]) -> str:
        coefficients: dict[str, Any] = {}
        for label, weight in solution:
            if label[0] == "potential":
                _, feature, monomial = label
                term = monomial * self.ring.domain(weight.numerator, weight.denominator)
                coefficients[feature] = coefficients.get(feature, 0) + term
        parts = [
            product_text(
                [self.parameters.polynomial_text(p), f, *self.parameters.per_unit(read_formula(f))]
            )
            for f, p in coefficients.items()
        ]
        return " + ".join(parts) or "0"
