"""The shapes in which format 1 stored the certificates of four kinds. Nothing here is trusted."""

from collections.abc import Callable

from msgspec.structs import replace

from theory._formula import Node, name, number, unparse
from verify._kernel import inequality
from verify._kernel.lemmas import Lemmas
from verify._search.probability.partitions import partition_of, tail_bound
from verify._theories import Proof, Statement, constant, decoded
from verify._theories.descent import records as descent
from verify._theories.descent.goals import consequences, goals
from verify._theories.descent.setting import Setting
from verify._theories.invariant import records as invariant
from verify._theories.invariant.program import parse_program
from verify._theories.invariant.rules import obligations
from verify._theories.probability import records as probability
from verify._theories.probability.calculation import Calculation
from verify._theories.probability.cells import Cells
from verify._theories.probability.model import Model
from verify._theories.probability.rules import MAX_SIZES, given_after, named_links, prefix_cases

# Converts the proof of one inequality.
Converter = Callable[[Statement, Proof], Proof]


def of_constant(statement: Statement, old: Proof, convert: Converter) -> constant.Certificate:
    """The proofs were listed in the order of the obligations, even where two were the same."""
    choice = decoded({key: old[key] for key in old if key != "steps"}, constant.Choice)
    needs = constant.obligations(decoded(statement, constant.Statement), choice)
    proofs = {
        text: decoded(convert({**goal}, proof), inequality.Certificate)
        for (text, goal), proof in zip(needs, old["steps"], strict=True)
    }
    return constant.Certificate(choice, proofs)


def of_invariant(statement: Statement, old: Proof, convert: Converter) -> invariant.Certificate:
    """A failure gave its claim by position."""
    program = parse_program(decoded(statement, invariant.Statement))
    named = [
        {"claim": unparse(program.claims[f["claim"]]), "at": f["at"], "picks": f["picks"]}
        for f in old["failures"]
    ]
    certificate = decoded(old | {"failures": named}, invariant.Certificate)
    needs, failures = obligations(program, certificate, set()), []
    for failure, stored, goal in zip(certificate.failures, old["failures"], needs, strict=True):
        if goal:
            proof = decoded(convert({**goal}, stored["proof"]), inequality.Certificate)
            failure = replace(failure, proof=proof)
        failures.append(failure)
    return replace(certificate, failures=tuple(failures))


def of_descent(statement: Statement, old: Proof) -> descent.Certificate:
    """Goals and hypotheses were given by position."""
    instance = decoded(old["instance"], descent.RunData)
    if "goals" not in old:
        return descent.Certificate(instance)
    setting = Setting(decoded(statement, descent.Statement))
    hypotheses = [unparse(quantity) for quantity in consequences(setting.about_f)]

    def summand(term: Proof) -> descent.Summand:
        if term["fact"] == "hypothesis":
            kept = {key: term[key] for key in ("weight", "factors", "at")}
            term = kept | {"hypothesis": hypotheses[term["number"]]}
        return decoded(term, descent.Summand)

    def argument(goal: Proof) -> descent.Argument:
        cases = tuple(tuple(map(summand, terms)) for terms in goal["cases"])
        if "potential" not in goal:
            return descent.Argument(goal["least"], goal["scale"], cases)
        stages = (tuple(map(summand, goal[stage])) for stage in ("base", "step", "end"))
        induction = descent.Induction(goal["potential"], goal["start"], *stages)
        return descent.Argument(goal["least"], goal["scale"], cases, induction)

    pairs = zip(goals(setting.claim, old["split"]), old["goals"], strict=True)
    arguments = {unparse(goal): argument(stored) for goal, stored in pairs}
    return descent.Certificate(instance, descent.Proof(arguments, old["split"]))


def of_probability(statement: Statement, old: Proof, lemmas: Lemmas) -> probability.Certificate:
    """The partition was left out, and a bound gave its threshold by rank."""
    if "side_conditions" not in old:
        return probability.Certificate(witness=old["point"])
    model, prefix = Model(decoded(statement, probability.Statement)), None
    if old["first"]:
        prefix = _prefix(model, probability.ExactPrefix(*old["first"]), lemmas)
        if prefix.is_everything:
            return probability.Certificate(old["point"], prefix)
    calculation = Calculation(model, {}, given_after(model, prefix), lemmas)
    partition = partition_of(calculation)
    if partition and old["bounds"]:
        cells, bounds = Cells(calculation, partition), {}
        for (text, link), used in zip(named_links(calculation), old["bounds"], strict=True):
            if used and link.op != "==":
                bounds[text] = tuple(
                    tail_bound(cells, rule, partition.thresholds[rank], weight)
                    for rule, rank, weight in used
                )
        partition = replace(partition, bounds=bounds)
    return probability.Certificate(old["point"], prefix, partition)


def _prefix(
    model: Model, prefix: probability.ExactPrefix, lemmas: Lemmas
) -> probability.ExactPrefix:
    if not 0 <= prefix.stop - prefix.start <= MAX_SIZES:
        return prefix  # for the kernel to refuse
    partitions = {
        value: partition
        for value, fixed in prefix_cases(model, prefix).items()
        if (partition := partition_of(Calculation(model, fixed, model.given, lemmas)))
    }
    ends = Node("<", (name(prefix.variable), number(prefix.stop)))
    is_everything = lemmas.holds(ends, model.given, model.integer)
    return replace(prefix, is_everything=is_everything, partitions=partitions)
