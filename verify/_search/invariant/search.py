"""Let hypothesis look for an instance that breaks an invariant, and shrink what it finds."""

import random
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from hypothesis import HealthCheck, Phase, Verbosity, find, settings
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import NoSuchExample, Unsatisfiable
from msgspec.structs import replace

from theory._errors import InputError
from theory._formula import rational_value
from verify._algebra import Rejected
from verify._kernel import inequality
from verify._search.invariant.climbing import Climber
from verify._search.invariant.instances import Instance, instances
from verify._search.invariant.trial import Trial, as_text, attempt
from verify._search.invariant.typecheck import typecheck
from verify._theories.invariant.program import Program, parse_program
from verify._theories.invariant.records import Certificate, Statement
from verify._theories.invariant.rules import NoCounterexample, checked_draws, obligations

_PRECISIONS = (128, 1024)
_MAX_SHRINK_TRIALS = 400
_MAX_UNCONFIRMED = 5


@dataclass
class Outcome:
    """What the search saw. The trials are those generated before any shrinking."""

    trials: list[Trial] = field(default_factory=list)
    counterexamples: list[Trial] = field(default_factory=list)  # ever smaller; the first is sure
    against_these_constants: Trial | None = None  # confirmed, but other constants may do
    unconfirmed: list[tuple[Trial, str]] = field(default_factory=list)
    climbs: int = 0  # trials that an optimiser then moved towards a failure
    out_of_time: bool = False

    @property
    def met(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.unmet is None]


class _Stop(BaseException):
    """Leaves hypothesis at once; it would treat an ordinary exception as a failure to shrink."""


def search(statement: Statement, deadline: float) -> Outcome:
    searcher = _Searcher(statement, deadline)
    options = settings(
        settings.get_profile("default"),
        max_examples=statement.instances,
        phases=(Phase.generate, Phase.shrink),
        database=None,
        derandomize=False,
        deadline=None,
        verbosity=Verbosity.quiet,
        suppress_health_check=list(HealthCheck),
    )
    # Or hypothesis would keep its cache in the user's working directory.
    set_hypothesis_home_dir(Path.home() / ".cache" / "tailproof" / "hypothesis")
    with np.errstate(all="ignore"):
        with suppress(NoSuchExample, Unsatisfiable, _Stop):
            generator = random.Random(statement.seed)
            find(instances(searcher.program), searcher.breaks, settings=options, random=generator)
        with suppress(_Stop, InputError):  # a rounder number may take a size past its limit
            searcher.climb()
            searcher.shorten_decimals()
    return searcher.outcome


def confirmed(
    program: Program, trial: Trial
) -> tuple[Certificate, list[inequality.Statement | None]]:
    """A certificate that the kernel accepts, but for the proofs of the statements listed."""
    for precision in _PRECISIONS:
        certificate = trial.certificate(precision)
        try:
            return certificate, obligations(program, certificate, set())
        except NoCounterexample:
            raise
        except (Rejected, ArithmeticError, TypeError) as error:
            reason = str(error)
    raise Rejected(reason)


class _Searcher:
    def __init__(self, statement: Statement, deadline: float) -> None:
        self.deadline, self.program = deadline, parse_program(statement)
        defined = (*statement.let, *statement.constants)
        self.with_stated_constants = parse_program(replace(statement, let=defined, constants=()))
        self.refutable = typecheck(self.program)
        self.outcome = Outcome()
        self._answers: dict[str, bool] = {}  # hypothesis replays, and needs the same answer
        self._shrinks_left = _MAX_SHRINK_TRIALS

    def breaks(self, instance: Instance) -> bool:
        key = repr(instance)
        if key not in self._answers:
            self._shrinks_left -= bool(self.outcome.counterexamples)
            self.outcome.out_of_time = time.monotonic() > self.deadline
            if self.outcome.out_of_time or self._shrinks_left < 0:
                raise _Stop
            self._answers[key] = self._judge(instance)
        return self._answers[key]

    def climb(self) -> None:
        """Not where failures are allowed: under stated constants, or with some probability."""
        outcome, program = self.outcome, self.program
        is_sure = not program.constants and rational_value(program.probability) == 1
        if outcome.counterexamples or not (is_sure and self.refutable):
            return
        climber = Climber(program, self.deadline)
        for instance in filter(self._can_be_drawn, climber.failures(outcome.met)):
            trial = attempt(program, instance, vary_constants=False)
            with suppress(Rejected):
                if trial.broken and confirmed(program, trial):
                    outcome.counterexamples.append(trial)
                    break
        outcome.climbs = climber.climbs

    def shorten_decimals(self) -> None:
        """Hypothesis shrinks choices, and sees a vector only as a seed. This shrinks the digits."""
        found = self.outcome.counterexamples
        self._shrinks_left = _MAX_SHRINK_TRIALS
        for place in found[-1].instance.places() if found else ():
            if self.program.draws[place[0]].body.op != "integer":
                any(map(self.breaks, filter(self._can_be_drawn, found[-1].instance.plainer(place))))

    def _can_be_drawn(self, instance: Instance) -> bool:
        try:
            checked_draws(self.program, {k: as_text(v) for k, v in instance.values.items()})
        except (Rejected, ArithmeticError, ValueError):
            return False
        return True

    def _judge(self, instance: Instance) -> bool:
        outcome = self.outcome
        vary = self.refutable and bool(self.program.constants)
        trial = attempt(self.program, instance, vary_constants=vary)
        refutes = trial.broken and self.refutable and (trial.whatever_constants or not vary)
        if not outcome.counterexamples:
            outcome.trials.append(trial)
            if not trial.broken or (outcome.against_these_constants and not refutes):
                return False
            if not self._fails_in_balls(trial):
                return False
            if not refutes:
                outcome.against_these_constants = trial
                if not self.refutable:
                    raise _Stop
        if refutes:
            outcome.counterexamples.append(trial)
        return refutes

    def _fails_in_balls(self, trial: Trial) -> bool:
        try:
            confirmed(self.with_stated_constants, trial)
        except NoCounterexample:
            trial.failures, trial.broken = [], False  # only rounding
            return False
        except Rejected as error:
            self.outcome.unconfirmed.append((trial, str(error)))
            if len(self.outcome.unconfirmed) >= _MAX_UNCONFIRMED and not self.program.stochastic:
                raise _Stop from None
            return False
        return True
