"""What the table says about one function. Texts are formulas in its parameters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from pkgutil import resolve_name
from typing import Any, NamedTuple

Form = Callable[..., Any]


class Axiom(NamedTuple):
    """True for all real values that meet the hypotheses, each defined given those before it."""

    claim: str
    given: tuple[str, ...] = ()


class Shift(NamedTuple):
    """f(x + step) is `up`, and f(x - step) is `down`, where f is defined at both points."""

    step: str
    up: str
    down: str


@dataclass(frozen=True, kw_only=True)
class Function:
    """A function has a `definition` in other functions, or is a primitive in one parameter, x."""

    name: str
    parameters: tuple[str, ...] = ("x",)
    aliases: tuple[str, ...] = ()
    definition: str = ""
    # Conditions that all hold exactly where it is defined. A primitive's are comparisons.
    domain: tuple[str, ...] = ()
    # Optional with a definition, which is otherwise differentiated.
    derivative: str = ""
    # Beside a derivative: where it is analytic, if that is not all of its domain.
    smooth: tuple[str, ...] | None = None
    # Its value at rational points, where that is rational and known.
    exact: Callable[..., Fraction | None] | None = None

    # The algebra reads the following of primitives only.
    # A primitive is continuous on its domain, unless its values are whole numbers.
    is_whole: bool = False
    # Comparisons of its value, y, with rational numbers.
    bounds: tuple[str, ...] = ()
    # 1 if it strictly rises on its whole domain, and -1 if it strictly falls.
    trend: int = 0
    # f(key) is the value, f(-x) is the `reflection`, and f(g(x)) is `after[g]`.
    values: Mapping[str, str] = field(default_factory=dict)
    reflection: str = ""
    after: Mapping[str, str] = field(default_factory=dict)
    shift: Shift | None = None
    # Series at ordinary points follow from the derivative. Near a singular point, f(x) is
    # `near[point]`. As x grows, `far(n)` gives n terms of f(x) and the order of the error.
    near: Mapping[str, str] = field(default_factory=dict)
    far: Callable[[int], tuple[str, str]] | None = None
    # What a proof may cite by name.
    axioms: Mapping[str, Axiom] = field(default_factory=dict)

    # Each back end falls back on the definition. `arb` must be rigorous, and not finite wherever
    # the function may be undefined; `arb_series` is its form on Arb's power series, if it has one.
    # The others may do anything outside the domain. A primitive may lack `arb_series` and `torch`.
    arb: Form | None = None
    arb_series: Form | None = None
    numpy: Form | None = None
    mpmath: Form | None = None
    torch: Form | None = None
    sympy: Form | None = None

    # Typesetting: the signs around its arguments, if it is not written as name(x). Between
    # them, two arguments stand one above the other. `symbol` is shown in place of the name.
    brackets: tuple[str, str] | None = None
    symbol: str = ""
    # Whether lists of the functions mention it.
    is_listed: bool = True

    @property
    def smooth_where(self) -> tuple[str, ...]:
        return self.domain if self.smooth is None else self.smooth


class library:
    """A library's function, such as "scipy.special:erf", which is imported when first called."""

    def __init__(self, path: str, *leading: object) -> None:
        self.path, self.leading = path, leading

    @cached_property
    def loaded(self) -> Form:
        function = resolve_name(self.path)
        return partial(function, *self.leading) if self.leading else function

    def __call__(self, *arguments: Any) -> Any:
        return self.loaded(*arguments)
