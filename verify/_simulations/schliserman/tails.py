"""The tails of Table 2, shifted so that they meet Definition 1."""

from dataclasses import dataclass
from fractions import Fraction

from theory._errors import InputError
from theory._risk.bounds import Setting
from theory._risk.tail import Tail


@dataclass(frozen=True)
class Family:
    """A tail with its smoothness. Table 2 says that r^2 is (gamma^2 T)^power log(T)^logs."""

    name: str
    tail: Tail
    beta: Fraction
    power: float
    logs: float

    def setting(self, *, n: int, steps: int) -> Setting:
        """The largest margin and the largest step that the lower bounds allow."""
        return Setting(
            n=n, steps=steps, margin=Fraction(1, 8), beta=self.beta, eta=1 / (2 * self.beta)
        )


def family_of(tail: str, alpha: float) -> Family:
    if not 1 / 4 <= alpha <= 4:
        raise InputError(f"alpha must be between 1/4 and 4, not {alpha}")
    a, name = Fraction(str(alpha)), f"{tail}, α = {alpha:g}"
    shifted = f"(1 + u/{alpha})"
    if tail == "polynomial":
        return Family(name, Tail(f"{shifted}**(-{alpha})"), 1 + 1 / a, 2 / (alpha + 2), 0)
    if tail == "exponential":
        formula = "exp(-u)" if a == 1 else f"E*exp(-{shifted}**{alpha})"
        return Family(name, Tail(formula), 1 / a if a <= 1 else Fraction(2), 0, 2 / alpha)
    raise InputError(f"tail must be exponential or polynomial, not {tail!r}")
