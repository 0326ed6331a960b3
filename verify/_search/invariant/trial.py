"""Try one instance in floats: does it meet the hypotheses, and where does a claim break?"""

from dataclasses import dataclass, field
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
from scipy.special import bdtrc

from theory._formula import Node, unparse
from verify._search.invariant.floats import FALSE, ROUNDING, TRUE, UNKNOWN, FloatRun, named_axes
from verify._search.invariant.instances import Instance
from verify._theories.invariant.program import INDICES, Program, free_indices
from verify._theories.invariant.records import Certificate, Failure

_CONSTANT_FACTORS = (1e-8, 1e-2, 1e2, 1e8)
_MAX_SCALINGS = 64
_SIGNIFICANCE = 1e-6


@dataclass
class Trial:
    instance: Instance
    unmet: Node | None = None  # the first hypothesis that does not hold
    undefined: Node | None = None  # a claim that floats could not evaluate somewhere
    failures: list[Failure] = field(default_factory=list)  # one for each failing run
    broken: bool = False  # too many runs fail for the stated probability
    whatever_constants: bool = False  # they fail for tiny and huge constants too
    runs: int = 0
    allowed: float = 0  # how many of the runs may be expected to fail
    slack: float = np.inf
    control_failed: bool = False
    sizes: tuple[int, int] = (0, 0)  # examples and steps
    support: list[str] = field(default_factory=list)

    def certificate(self, precision: int) -> Certificate:
        distinct = {failure.picks: failure for failure in self.failures}
        values = {key: as_text(value) for key, value in self.instance.values.items()}
        return Certificate(values, precision, tuple(distinct.values()), tuple(self.support))


def as_text(value: Any) -> Any:
    """The decimals that the floats were rounded to."""
    if isinstance(value, list):
        return [as_text(entry) for entry in value]
    return repr(float(value)).removesuffix(".0")


def instance_of(program: Program, certificate: Certificate) -> Instance:
    """The instance that a certificate holds, in floats, with its failing runs."""

    def as_floats(value: Any) -> Any:
        return [*map(as_floats, value)] if isinstance(value, list) else float(Fraction(value))

    values = {key: as_floats(certificate.values[key]) for key in program.draws}
    lengths = [
        len(vector)
        for key, draw in program.draws.items()
        if draw.body.op in ("gaussian", "ball")
        for vector in (values[key] if draw.parameters else [values[key]])
    ]
    picks = [list(failure.picks) for failure in certificate.failures]
    axes = max([named_axes(program), *lengths])
    return Instance(values, axes, picks if program.stochastic else None)


def attempt(program: Program, instance: Instance, *, vary_constants: bool) -> Trial:
    trial, run = Trial(instance), instance.run(program)
    trial.sizes = run.n, run.steps
    counted = np.ones(len(instance.picks or [0]), dtype=bool)
    for hypothesis in program.given:
        counted &= (run.everywhere(hypothesis).value == TRUE).all(axis=(0, 1, 2))
        if not counted.any():
            trial.unmet = hypothesis
            return trial

    failing = []
    for claim in program.claims:
        truth = run.everywhere(claim)
        if (counted & (truth.value == UNKNOWN)).any():
            trial.undefined = claim
        held = counted & (truth.value == TRUE)
        trial.slack = min(
            trial.slack, np.nanmin(np.where(held, truth.slack, np.inf), initial=np.inf)
        )
        failing.append(counted & (truth.value == FALSE))
    risk = float(np.clip(1 - run.scalar(program.probability), 0, 1))
    trial.runs, trial.allowed = int(counted.sum()), risk * len(counted)
    if program.control:
        rejected = (counted & (run.everywhere(program.control).value == FALSE)).any(axis=(0, 1, 2))
        trial.control_failed = rejected.sum() > trial.allowed

    trial.failures = _failures(program, instance, failing)
    trial.broken = _too_many(run, trial.failures, risk)
    if trial.broken:
        trial.support = as_text([float(f"{share:.12g}") for share in run.support])
    if trial.broken and vary_constants:
        lasting = _failures(program, instance, _under_other_constants(run, failing))
        if _too_many(run, lasting, risk):
            trial.failures, trial.whatever_constants = lasting, True
    return trial


def _under_other_constants(run: FloatRun, failing: list[Any]) -> list[Any]:
    constants = run.program.constants
    scalings = product(_CONSTANT_FACTORS, repeat=len(constants))
    for factors, _ in zip(scalings, range(_MAX_SCALINGS), strict=False):
        run.factors = dict(zip(constants, factors, strict=True))
        failing = [
            where & (run.everywhere(claim).value == FALSE) if where.any() else where
            for claim, where in zip(run.program.claims, failing, strict=True)
        ]
    return failing


def _failures(program: Program, instance: Instance, failing: list[Any]) -> list[Failure]:
    """For each failing run, the earliest place at which a claim breaks."""
    found: dict[int, Failure] = {}
    for claim, where in zip(program.claims, failing, strict=True):
        for run in np.flatnonzero(where.any(axis=(0, 1, 2))):
            place = np.unravel_index(where[..., run].argmax(), where.shape[:-1])
            at = {
                index: int(offset) + (index != "t")
                for index, offset in zip(INDICES, place, strict=True)
                if index in free_indices(claim)
            }
            picks = instance.picks[run] if instance.picks else []
            found.setdefault(int(run), Failure(unparse(claim), at, tuple(picks)))
    return list(found.values())


def _too_many(run: FloatRun, failures: list[Failure], risk: float) -> bool:
    if not failures or risk >= 1:
        return False
    if run.picks is None or risk == 0:
        return True
    distinct = len({failure.picks for failure in failures})
    return distinct / run.n**run.steps > risk * (1 + ROUNDING) or (
        run.n**run.steps > len(run.picks)
        and bdtrc(len(failures) - 1, len(run.picks), risk) < _SIGNIFICANCE
    )
