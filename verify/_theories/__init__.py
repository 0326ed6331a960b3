"""Trusted: the kinds of claim. Each reduces what it can to the kernel, and names its axioms.

The command's help imports this module, so the theories themselves load only when they are used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from theory._errors import InputError
from verify._algebra import Rejected

if TYPE_CHECKING:
    from verify._kernel.lemmas import Lemmas
    from verify._kernel.theorem import Theorem

# As JSON has them. Each theory decodes them into its own `Statement` and `Certificate`.
Statement = dict[str, Any]
Proof = dict[str, Any]

RULES = {
    "inequality": "verify._kernel.inequality",
    "constant": "verify._theories.constant",
    **{
        kind: f"verify._theories.{kind}.rules"
        for kind in ("loss", "descent", "rate", "probability", "invariant")
    },
}
KINDS = tuple(RULES)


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


def _checked(kind: str, statement: Statement, proof: Proof, lemmas: "Lemmas | None") -> "Theorem":
    import msgspec

    from theory._formula import check_spellings
    from verify._kernel.lemmas import Lemmas, Support

    if kind not in KINDS:
        raise Rejected(f"no kernel rules for the kind {kind!r}")
    rules = import_module(RULES[kind])
    try:
        check_spellings(str(statement))
        own = {key: value for key, value in proof.items() if key != "relies_on"}
        decoded = (
            msgspec.convert(statement, rules.Statement),
            msgspec.convert(own, rules.Certificate),
        )
        if kind in ("inequality", "constant", "invariant"):
            return rules.check(*decoded)
        support = msgspec.convert(proof.get("relies_on", {}), Support)
        return rules.check(*decoded, lemmas or Lemmas(support))
    except msgspec.ValidationError as error:
        raise Rejected(f"malformed certificate: {error}") from error
    except InputError as error:
        raise Rejected(f"a formula is refused: {getattr(error, 'problem', error)}") from error
    except ArithmeticError as error:
        raise Rejected(f"a value is not shown to be defined: {error}") from error
    except RecursionError as error:
        raise Rejected("a formula nests too deeply") from error
