"""Claims that begin "there is a constant c": find its value, or beat every value of it."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import msgspec

from theory._errors import InputError
from theory._formula import parse_condition, variables
from verify._algebra import Rejected
from verify._findings import Evidence, Finding, certified, undecided
from verify._findings.verdicts import Verdict
from verify._kinds import inequality
from verify._kinds.fields import ClaimFields
from verify._theories import Proof, Statement, constant, decoded
from verify._theories.constant import Certificate, Choice, obligations

PRELOAD = inequality.PRELOAD

_VALUES = ("1", "2", "1/2", "10", "1/10", "1000", "1/1000", "10**9", "1/10**9")
_GUESS_SECONDS = 2.0


def read(fields: ClaimFields) -> Statement:
    exists, depends_on = fields.names("exists"), fields.names("depends_on")
    if not exists:
        raise fields.error("'exists' must name the constants")
    fields.shown += [("there is", name) for name in exists]
    where = fields.conditions("where")
    if "where" not in fields:
        where = [f"{name} > 0" for name in exists]
        fields.shown += [("where", condition) for condition in where]
    statement = inequality.read_formulas(fields)
    for key, names in (("exists", exists), ("depends_on", depends_on)):
        fields.check_occur(key, names, [statement["claim"], *statement["given"]])
    for key, names in (("integer", statement["integer"]), ("depends_on", depends_on)):
        if both := set(exists) & set(names):
            raise fields.error(f"{min(both)} is a real constant, so it cannot be in '{key}'")
    fields.shown += [("may depend on", variable) for variable in depends_on]
    hints: list[Proof] = []
    if "value" in fields:
        hints.append({"value": fields.assignments("value")})
    if "family" in fields or "beyond" in fields:
        hints.append({key: fields.assignments(key) for key in ("family", "beyond")})
    return statement | {"exists": exists, "where": where, "depends_on": depends_on, "hints": hints}


def decide(statement: Statement, seconds: float) -> Finding:
    deadline, typed = time.monotonic() + seconds, decoded(statement, constant.Statement)
    obstacles = []
    for choice in typed.hints or _guesses(typed):
        try:
            goals = dict(obligations(typed, choice))
        except Rejected as reason:
            if typed.hints:
                raise InputError(str(reason)) from None
            continue
        budget = deadline if typed.hints else min(deadline, time.monotonic() + _GUESS_SECONDS)
        proofs = {}
        for text, goal in goals.items():
            finding = inequality.decide({**goal}, max(0.0, budget - time.monotonic()))
            if finding.verdict != Verdict.PROVED or finding.certificate is None:
                obstacles.append(f"{_described(choice)}: `{goal['claim']}` is {finding.verdict}.")
                break
            proofs[text] = finding.certificate.proof
        else:
            return explain(statement, msgspec.to_builtins({"choice": choice, "proofs": proofs}))
        if time.monotonic() >= deadline:
            break
    summary = (
        f"The suggestion does not settle it. {' '.join(obstacles)} Correct it, or leave it out to "
        "have simple values and families tried."
        if typed.hints
        else "No value of the constants was proved to work, and no family of counterexamples to "
        "beat them all. Suggest one with 'value', or with 'family' and 'beyond'."
    )
    return undecided(summary, evidence=Evidence(outline=[] if typed.hints else obstacles))


def _guesses(statement: constant.Statement) -> Iterator[Choice]:
    for value in _VALUES:
        yield Choice(value=dict.fromkeys(statement.exists, value))
    conditions = map(parse_condition, [statement.claim, *statement.given])
    others = [variable for variable in variables(*conditions) if variable not in statement.exists]
    size = "(2 + " + " + ".join(f"{c}**2 + 1/{c}**2" for c in statement.exists) + ")"
    for shapes in product((size, f"1/{size}", f"exp({size})", "1", "0"), repeat=len(others)):
        family = dict(zip(others, shapes, strict=True))
        large = [v for v in statement.integer if family[v] not in ("0", "1")]
        beyond = {v: family.pop(v) for v in large}
        yield Choice(family=family, beyond=beyond)


def _described(choice: Choice) -> str:
    return "With " + ", ".join(
        [f"`{variable} == {text}`" for variable, text in (choice.value or choice.family).items()]
        + [f"any `{variable} >= {text}`" for variable, text in choice.beyond.items()]
    )


def explain(statement: Statement, proof: Proof) -> Finding:
    finding, choice = certified("constant", statement, proof), decoded(proof, Certificate).choice
    goals = dict(obligations(decoded(statement, constant.Statement), choice))
    evidence = Evidence(outline=[f"Proved: `{goal['claim']}`." for goal in goals.values()])
    if choice.value is not None:
        return replace(finding, summary=f"{_described(choice)} it holds.", evidence=evidence)
    summary = f"{_described(choice)} it fails, whatever the constants are."
    witness = choice.family | {v: f">= {bound}" for v, bound in choice.beyond.items()}
    return replace(finding, summary=summary, witness=witness, evidence=evidence)
