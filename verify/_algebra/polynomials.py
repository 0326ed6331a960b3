"""The leaves that z3 decides: polynomial relations, with each call of a function as an unknown."""

from collections.abc import Iterable, Iterator, Sequence

import z3
from flint import fmpq

from verify._algebra.enclosures import constant_ball
from verify._algebra.factors import Unit, factor, unit_power, unit_powers
from verify._algebra.signs import ANY, NONZERO, POSITIVE, RELATION, Context, Fact, bounds
from verify._algebra.terms import Atom, Term, TooLarge, base_of

MAX_DEGREE = 64
MAX_EFFORT = 20_000_000  # z3 counts its own steps, so load on the machine changes no answer

_LEAST_RADIUS = fmpq(1, 2**8192)
_SMT = {"<": "<", "<=": "<=", "==": "=", "!=": "distinct", ">=": ">=", ">": ">"}
_unsatisfiable: set[str] = set()  # scripts that z3 has already decided in this process


def contradictory(
    context: Context,
    facts: Sequence[Fact],
    *,
    bits: int,
    effort: int = MAX_EFFORT,
    seconds: float | None = None,
) -> bool | None:
    """Whether the facts contradict each other as polynomials; None if z3 gives up.

    Each query has a fresh z3 context, so that no answer depends on the queries before it.
    """
    script = Script(context, facts, bits).text
    if script in _unsatisfiable:
        return True
    solver = z3.Tactic("qfnra-nlsat", z3.Context()).solver()
    solver.set("rlimit", min(effort, MAX_EFFORT))
    if seconds is not None:
        solver.set("timeout", max(1, int(1000 * seconds)))
    solver.from_string(script)
    answer = solver.check()
    if answer == z3.unsat:
        _unsatisfiable.add(script)
    return None if answer == z3.unknown else bool(answer == z3.unsat)


class Script:
    """An SMT-LIB script that has a solution if some point of the context satisfies the facts.

    Each unknown is a fixed power of a unit, such as sqrt(x) or exp(t/2). The script states the
    signs that the context shows, what each root is a root of, and bounds on calls and constants.
    """

    def __init__(self, context: Context, facts: Sequence[Fact], bits: int) -> None:
        relations = list(dict.fromkeys(r for fact in facts for r in _relations(context, fact)))
        self.steps = _steps(base for factors, _ in relations for base in factors)
        self.names = {unit: f"u{index}" for index, unit in enumerate(self.steps)}
        claims = [
            _compared(f"(* 1 1 {' '.join(map(self._polynomial, factors))})", signs)
            for factors, signs in relations
        ]
        for unit in self.steps:
            claims += self._about(unit, context, bits)
        lines = [f"(declare-const {name} Real)" for name in self.names.values()]
        self.text = "\n".join(lines + [f"(assert {claim})" for claim in claims])

    def _about(self, unit: Unit, context: Context, bits: int) -> list[str]:
        name, step = self.names[unit], self.steps[unit]
        value = unit_power(unit, step)
        signs = context.shown_signs(value) if isinstance(unit, Atom) else POSITIVE
        claims = [_compared(name, signs)]
        if isinstance(unit, Atom) and unit.kind == "base":
            whole = f"(* 1 {self._power(unit, fmpq(1))})"
            return [*claims, f"(= {whole} {self._polynomial(unit.argument)})"]
        for offset, allowed in bounds(unit.kind) if isinstance(unit, Atom) else ():
            whole = f"(* 1 {self._power(unit, fmpq(1))})"
            claims.append(_compared(f"(+ {whole} {_number(offset)})", allowed))
        if not value.variables:
            ball = constant_ball(value, min(bits, 4096))
            if ball.is_finite() and 2.0**-900 < abs(ball) < 2.0**900:
                # A radius with a vast exponent has no fraction, and FLINT would end the process.
                radius = _LEAST_RADIUS if 0 < ball.rad() < _LEAST_RADIUS else ball.rad().fmpq()
                centre = ball.mid().fmpq()
                claims.append(f"(<= {_number(centre - radius)} {name} {_number(centre + radius)})")
        return claims

    def _polynomial(self, term: Term) -> str:
        summands = []
        for monomial, c in term.parts.items():
            powers = [self._power(unit, e) for unit, e in unit_powers(monomial).items()]
            summands.append(f"(* 1 {_number(c)} {' '.join(powers)})")
        return f"(+ 0 0 {' '.join(summands)})"

    def _power(self, unit: Unit, exponent: fmpq) -> str:
        count = int(exponent / self.steps[unit])
        if abs(count) > MAX_DEGREE:
            raise TooLarge("the degree is too high for z3")
        text = " ".join([self.names[unit]] * abs(count))
        return text if count > 0 else f"(/ 1 (* 1 {text}))"


def _relations(context: Context, fact: Fact) -> Iterator[tuple[tuple[Term, ...], int]]:
    """Signs of products, free of denominators, that the fact implies at the context's points."""
    kept, signs = context.cancel(fact)
    yield tuple(base for base, count in kept for _ in range(count)), signs
    for base, exponent in factor(fact.term)[1]:
        known = context.shown_signs(base) & (NONZERO if exponent < 0 else ANY)
        if known != ANY and (len(base.parts) > 1 or known == NONZERO or exponent < 0):
            yield (base,), known


def _steps(terms: Iterable[Term]) -> dict[Unit, fmpq]:
    """For each unit, a power of it of which every power that occurs is a whole power."""
    steps: dict[Unit, fmpq] = {}
    pending = list(terms)
    for term in pending:
        for monomial in term.parts:
            for unit, exponent in unit_powers(monomial).items():
                if isinstance(unit, Atom) and unit not in steps:
                    steps[unit] = fmpq(1)
                    if unit.kind == "base":
                        pending.append(base_of(unit))
                steps[unit] = exponent.gcd(steps.get(unit, 0))
    return steps


def _compared(text: str, signs: int) -> str:
    if signs in (0, ANY):
        return "true" if signs else "false"
    return f"({_SMT[RELATION[signs]]} {text} 0)"


def _number(value: fmpq) -> str:
    size = f"(/ {abs(value.p)} {value.q})"
    return f"(- {size})" if value < 0 else size
