"""Turn what the search saw into a finding."""

import math
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import msgspec
import numpy as np

from theory._formula import unparse
from theory._formula.tree import RELATIONS
from verify._algebra import Rejected
from verify._findings import Cell, Evidence, Finding, Table, certified, supported, undecided
from verify._findings.statistics import failure_bound
from verify._kernel import inequality
from verify._search.invariant.search import Outcome, confirmed, search
from verify._search.invariant.trial import Trial, instance_of
from verify._theories import Proof, Statement, decoded
from verify._theories.invariant import records
from verify._theories.invariant.program import Program, parse_program
from verify._theories.invariant.records import Certificate

_SEARCH_SHARE = 0.6  # of the time; the rest is for confirming
_MAX_WITNESS_ENTRIES = 120


def decide_invariant(statement: Statement, seconds: float) -> Finding:
    started, typed = time.monotonic(), decoded(statement, records.Statement)
    outcome = search(typed, started + _SEARCH_SHARE * seconds)
    program, facts = parse_program(typed), _facts(typed, outcome)
    found = outcome.counterexamples
    for trial in found[:-4:-1] + found[:-3][:1]:
        with suppress(Rejected):
            certificate = _refutation(program, trial, started + 0.9 * seconds)
            return _with_facts(explain(statement, msgspec.to_builtins(certificate)), facts)

    def unsettled(summary: str, trial: Trial | None = None) -> Finding:
        witness = _witness(trial.certificate(precision=0)) if trial else None
        return undecided(summary, witness=witness, evidence=Evidence(facts))

    if doubtful := (found[0] if found else outcome.against_these_constants):
        stated = ", ".join(f"`{name} = {value}`" for name, value in typed.constants)
        return unsettled(
            f"It fails with {stated}, as balls confirm. That does not refute a statement that "
            "such constants exist: try others, or move them to let to test these very values.",
            doubtful,
        )
    if outcome.unconfirmed:
        trial, reason = outcome.unconfirmed[0]
        return unsettled(
            f"It fails in floats, but the exact run did not confirm that: {reason}. Try fewer "
            "steps or examples, or ranges that keep away from ties.",
            trial,
        )
    if not outcome.met:
        return unsettled(_why_none(outcome))
    if partial := next((trial for trial in outcome.met if trial.undefined), None):
        assert partial.undefined
        return unsettled(
            f"`{unparse(partial.undefined)}` is undefined or overflows on an instance that meets "
            "the hypotheses. Exclude the case, as in: t == 0 or ...",
            partial,
        )
    failed = sum(len(trial.failures) for trial in outcome.met)
    allowed = sum(trial.allowed for trial in outcome.met)
    if failed > allowed + 4 * math.sqrt(allowed):
        return unsettled(
            f"{failed} runs failed where the stated probability allows about {allowed:.1f}, but no "
            "one instance shows it. Try fewer steps and examples, so that all runs are enumerated."
        )
    if program.control and not any(trial.control_failed for trial in outcome.met):
        return unsettled(
            "No instance broke the control either, so these instances test too little. Widen the "
            "ranges or draw more instances."
        )
    return _support(typed, outcome, facts)


def _facts(statement: records.Statement, outcome: Outcome) -> dict[str, Cell]:
    draws = ", ".join(f"{name} from {source}" for name, source in statement.draw)
    facts: dict[str, Cell] = {
        "setting": f"{statement.method.upper()} on `{statement.loss}`, drawing {draws}",
        "seed": statement.seed,
        "draws": len(outcome.trials),
        "met the hypotheses": len(outcome.met),
    }
    if outcome.met:
        sizes = np.array([trial.sizes for trial in outcome.met])
        for name, least, most in zip(
            ("examples", "steps"), sizes.min(0), sizes.max(0), strict=True
        ):
            facts[name] = f"{least} to {most}" if least < most else int(most)
    if outcome.climbs:
        facts["then optimised towards a failure"] = outcome.climbs
    if statement.constants:
        facts["constants tried"] = ", ".join(f"`{c} = {value}`" for c, value in statement.constants)
    if outcome.out_of_time:
        facts["note"] = "the search stopped at its time limit"
    return facts


def _why_none(outcome: Outcome) -> str:
    if not outcome.trials:
        return (
            "No instance could be drawn, so none met the hypotheses: a range in draw is empty or "
            "undefined, or the time limit is too short."
        )
    unmet = Counter(trial.unmet for trial in outcome.trials if trial.unmet)
    hypothesis, count = unmet.most_common(1)[0]
    return (
        f"None of {len(outcome.trials)} instances met the hypotheses; {count} stopped at "
        f"`{unparse(hypothesis)}`. Change the ranges in draw so that it can hold."
    )


def _support(statement: records.Statement, outcome: Outcome, facts: dict[str, Cell]) -> Finding:
    met = outcome.met
    slack = max(0.0, min(trial.slack for trial in met))
    facts["interval"] = (
        f"at most {failure_bound(0, len(met)):.1%} of such instances fail (95%, taking them as "
        "independent)"
    )
    facts["slack"] = f"{slack:.3g} of the largest term" if slack < math.inf else "none: an equality"
    if statement.method == "sgd":
        failed, runs = sum(len(trial.failures) for trial in met), sum(trial.runs for trial in met)
        facts["runs of SGD"] = f"{runs}, of which {failed} broke the condition"
    if statement.control:
        rejections = sum(trial.control_failed for trial in met)
        facts["negative control"] = f"`{statement.control}` failed on {rejections} instances"
    return supported(
        f"Of {len(outcome.trials)} instances, {len(met)} met the hypotheses, and it held on all.",
        evidence=Evidence(facts),
    )


def _refutation(program: Program, trial: Trial, deadline: float) -> Certificate:
    certificate, needs = confirmed(program, trial)
    failures = []
    for failure, needed in zip(certificate.failures, needs, strict=True):
        if needed:
            from verify._search.prover import find_proof

            proof = find_proof({**needed}, (time.monotonic() + deadline) / 2)
            if proof is None:
                raise Rejected("no proof that the claim fails for all values of its constants")
            failure = msgspec.structs.replace(failure, proof=decoded(proof, inequality.Certificate))
        failures.append(failure)
    return msgspec.structs.replace(certificate, failures=tuple(failures))


def _with_facts(refutation: Finding, facts: dict[str, Cell]) -> Finding:
    facts = {**facts, "shrinking": "the instance was shrunk, then run again in ball arithmetic"}
    evidence = replace(refutation.evidence, facts={**facts, **refutation.evidence.facts})
    return replace(refutation, evidence=evidence)


def explain(statement: Statement, proof: Proof) -> Finding:
    finding, certificate = certified("invariant", statement, proof), decoded(proof, Certificate)
    program = parse_program(decoded(statement, records.Statement))
    failures, facts = certificate.failures, dict[str, Cell]()
    claim = next(claim for claim in program.claims if unparse(claim) == failures[0].claim)
    at = failures[0].at
    with np.errstate(all="ignore"):
        run = instance_of(program, certificate).run(program)
        n, steps, may_fail = run.n, run.steps, run.scalar(program.probability) < 1
        rows: list[list[Cell]] = [
            [i, int(i <= run.count("P", 0, n)) * 2 - 1, _vector(x[0])]
            for i, x in enumerate(run.for_examples("x"), 1)
        ]
        if claim.op in RELATIONS and not program.stochastic:
            for side, node in zip(("left side", "right side"), claim.args, strict=True):
                facts[side] = f"{run.scalar(node, at):.6g}"
    place = ", ".join(f"`{index} = {value}`" for index, value in at.items())
    summary = f"`{unparse(claim)}` fails{place and ' at '}{place} on an instance with `n = {n}`"
    if any(failure.proof for failure in failures):
        summary += (
            f", whatever the positive value of {' and '.join(f'`{c}`' for c in program.constants)}"
        )
    if may_fail:
        summary += f", in {len(failures)} of its {n**steps} equally likely runs"
    table = Table("The instance's examples, rounded", ["i", "label", "features"], rows)
    evidence = Evidence(facts, [table] if n * run.axes <= _MAX_WITNESS_ENTRIES else [])
    return replace(finding, summary=f"{summary}.", witness=_witness(certificate), evidence=evidence)


def _witness(certificate: Certificate) -> dict[str, str]:
    def text(value: object) -> str:
        return f"[{', '.join(map(text, value))}]" if isinstance(value, list) else str(value)

    witness = {name: text(value) for name, value in certificate.values.items()}
    for failure in certificate.failures[:1]:
        witness |= {index: str(value) for index, value in failure.at.items()}
        if failure.picks:
            witness["picks"] = text(list(failure.picks))
    return witness


def _vector(values: np.ndarray) -> str:
    return f"({', '.join(f'{value + 0:.5g}' for value in values)})"
