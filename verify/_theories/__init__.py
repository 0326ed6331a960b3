"""Trusted: the kinds of claim. Each reduces what it can to the kernel, and names its axioms.

The command's help imports this module, so the theories themselves load only when they are used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from theory._errors import InputError
from verify._algebra import Rejected

if TYPE_CHECKING:
    from verify._kernel.lemmas import Lemmas
    from verify._kernel.theorem import Theorem

# As JSON has them. Each theory decodes them into its own `Statement` and `Certificate`.
Statement = dict[str, Any]
Proof = dict[str, Any]
Typed = TypeVar("Typed")

RULES = {
    "inequality": "verify._kernel.inequality",
    "logic": "verify._logic.theorems",
    "constant": "verify._theories.constant",
    **{
        kind: f"verify._theories.{kind}.rules"
        for kind in ("loss", "descent", "rate", "probability", "invariant")
    },
}
KINDS = tuple(RULES)
# The other kinds state their side goals as lemmas, under this key of the certificate.
_WITHOUT_LEMMAS = ("inequality", "logic", "constant", "invariant")
_LEMMAS_KEY = "relies_on"


def check(kind: str, statement: Statement, proof: Proof) -> "Theorem":
    """The theorem that proves or refutes the statement. Raises `Rejected` if there is none.

    This is for a certificate from outside, which may have any shape.
    """
    try:
        return check_well_formed(kind, statement, proof)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise Rejected(f"malformed certificate: {type(error).__name__}: {error}") from error


def check_well_formed(kind: str, statement: Statement, proof: Proof) -> "Theorem":
    """The same, for a certificate that the search made. Any other exception is a fault of ours."""
    return _checked(kind, statement, proof, None)


def rehearse(kind: str, statement: Statement, proof: Proof, lemmas: "Lemmas") -> None:
    """Go through a check with a search's lemmas, to learn which are needed. It proves nothing."""
    _checked(kind, statement, proof, lemmas)


def decoded(stored: dict[str, Any], type_: type[Typed]) -> Typed:
    """A statement or a certificate, less its lemmas, as a theory's record."""
    import msgspec

    try:
        return msgspec.convert({k: v for k, v in stored.items() if k != _LEMMAS_KEY}, type_)
    except msgspec.ValidationError as error:
        raise Rejected(f"malformed certificate: {error}") from error


def _checked(kind: str, statement: Statement, proof: Proof, lemmas: "Lemmas | None") -> "Theorem":
    from theory._formula import check_spellings
    from verify._kernel.lemmas import Lemmas, Support
    from verify._theories.axioms import declared_by

    if kind not in KINDS:
        raise Rejected(f"no kernel rules for the kind {kind!r}")
    if kind != "logic" and (ignored := {"declare", "by"}.intersection(statement)):
        raise Rejected(f"the rules for the kind {kind!r} do not read {min(ignored)!r}")
    rules = import_module(RULES[kind])
    try:
        check_spellings(str(statement))
        arguments = [decoded(statement, rules.Statement), decoded(proof, rules.Certificate)]
        if kind not in _WITHOUT_LEMMAS:
            arguments.append(lemmas or Lemmas(decoded(proof.get(_LEMMAS_KEY, {}), Support)))
        theorem: Theorem = rules.check(*arguments)
    except InputError as error:
        raise Rejected(f"a formula is refused: {getattr(error, 'problem', error)}") from error
    except ArithmeticError as error:
        raise Rejected(f"a value is not shown to be defined: {error}") from error
    except RecursionError as error:
        raise Rejected("a formula nests too deeply") from error
    if unstated := theorem.axioms - set(declared_by(kind)):
        raise Rejected(f"the axiom {min(unstated)!r} has no statement")
    return theorem
