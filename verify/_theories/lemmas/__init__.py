"""What a claim of each kind says in the language of whole proofs, for `by` to use.

Whenever the claim is proved, its lemma is true, at all values of its variables and functions.
"""

from importlib import import_module

from theory._errors import InputError
from verify._theories import Statement, decoded
from verify._theories.statements import alone

TRANSLATED = ("constant", "descent", "loss", "probability")
USABLE_KINDS = ("inequality", "logic", *TRANSLATED)


def as_lemma(kind: str, statement: Statement) -> Statement:
    """Raises `InputError` if the language cannot say it."""
    from verify._logic import statements

    if kind not in USABLE_KINDS:
        raise InputError(f"a claim of kind {kind} cannot be used in a proof")
    lemma = alone(statement)
    if kind in TRANSLATED:
        lemma = import_module(f"{__name__}.{kind}").translated(statement)
    statements.meaning_of(decoded(lemma, statements.Statement))
    return lemma
