"""Claims that begin "there is a constant c": find its value, or beat every value of it."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from theory._errors import InputError
from theory._formula import parse_condition, variables
from verify._algebra import Rejected
from verify._findings import Evidence, Finding, certified, undecided
from verify._findings.verdicts import Verdict
from verify._kinds import inequality
from verify._kinds.fields import ClaimFields
from verify._theories import Proof, Statement

PRELOAD = inequality.PRELOAD

_VALUES = ("1", "2", "1/2", "10", "1/10", "1000", "1/1000", "10**9", "1/10**9")
_GUESS_SECONDS = 2.0


def read(fields: ClaimFields) -> Statement:
    exists, depends_on = fields.names("exists"), fields.names("depends_on")
    if not exists:
        raise fields.error("'exists' must name the constants")
    fields.shown += [("there is", constant) for constant in exists]
    where = fields.conditions("where")
    if "where" not in fields:
        where = [f"{constant} > 0" for constant in exists]
        fields.shown += [("where", condition) for condition in where]
    statement = inequality.read(fields)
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
    from verify._theories.constant import obligations

    deadline = time.monotonic() + seconds
    obstacles = []
    for choice in statement["hints"] or _guesses(statement):
        try:
            goals = obligations(statement, choice)
        except Rejected as reason:
            if statement["hints"]:
                raise InputError(str(reason)) from None
            continue
        budget = (
            deadline if statement["hints"] else min(deadline, time.monotonic() + _GUESS_SECONDS)
        )
        steps = []
        for goal in goals:
            finding = inequality.decide(goal, max(0.0, budget - time.monotonic()))
            if finding.verdict != Verdict.PROVED or finding.certificate is None:
                obstacles.append(f"{_described(choice)}: `{goal['claim']}` is {finding.verdict}.")
                break
            steps.append(finding.certificate.proof)
        else:
            return explain(statement, choice | {"steps": steps})
        if time.monotonic() >= deadline:
            break
    return undecided(
        "No value of the constants was proved to work, and no family of counterexamples to beat "
        "them all. Suggest one with 'value', or with 'family' and 'beyond'.",
        evidence=Evidence(outline=obstacles),
    )


def _guesses(statement: Statement) -> Iterator[Proof]:
    constants = statement["exists"]
    for value in _VALUES:
        yield {"value": dict.fromkeys(constants, value)}
    conditions = map(parse_condition, [statement["claim"], *statement["given"]])
    others = [variable for variable in variables(*conditions) if variable not in constants]
    size = "(2 + " + " + ".join(f"{c}**2 + 1/{c}**2" for c in constants) + ")"
    for shapes in product((size, f"1/{size}", f"exp({size})", "1", "0"), repeat=len(others)):
        family = dict(zip(others, shapes, strict=True))
        large = [v for v in statement["integer"] if family[v] not in ("0", "1")]
        yield {"beyond": {v: family.pop(v) for v in large}, "family": family}


def _described(choice: Proof) -> str:
    equal = choice.get("value") or choice["family"]
    return "With " + ", ".join(
        [f"`{variable} == {text}`" for variable, text in equal.items()]
        + [f"any `{variable} >= {text}`" for variable, text in choice.get("beyond", {}).items()]
    )


def explain(statement: Statement, proof: Proof) -> Finding:
    from verify._theories.constant import obligations

    finding = certified("constant", statement, proof)
    goals = obligations(statement, proof)
    evidence = Evidence(outline=[f"Proved: `{goal['claim']}`." for goal in goals])
    if "value" in proof:
        return replace(finding, summary=f"{_described(proof)} it holds.", evidence=evidence)
    summary = f"{_described(proof)} it fails, whatever the constants are."
    witness = proof["family"] | {v: f">= {bound}" for v, bound in proof["beyond"].items()}
    return replace(finding, summary=summary, witness=witness, evidence=evidence)
