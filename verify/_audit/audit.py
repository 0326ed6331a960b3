"""The whole audit of one loss, under a hard time limit."""

import pickle
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from theory._errors import InputError
from theory._formula import (
    FormulaError,
    Node,
    check_spellings,
    parse_condition,
    parse_value,
    unparse,
    variables,
)
from theory._formula.derivative import refuse_joins
from theory._formula.parser import parse_with_derivatives
from theory._losses import LOSS_NAMES, Loss, formula_of
from verify._algebra import Rejected
from verify._audit.decision import Investigation, patience_levels
from verify._audit.properties import PROPERTIES
from verify._audit.repair import Rescaling, repair_joins
from verify._audit.smoothness import enclose_smoothness
from verify._audit.tails import Tail, Theorem, Weights, find_tail, theorems_of, weights_of
from verify._audit.wording import location
from verify._findings import Finding, undecided
from verify._findings.verdicts import Verdict
from verify._runtime.isolation import LimitExceeded, within_limit
from verify._search.loss import claim_of
from verify._theories import Statement
from verify._theories.loss.pieces import Shape

DEFAULT_TIMEOUT = 60.0

_NOT_REACHED = undecided("The time limit came first. Try a longer one.")


@dataclass(frozen=True)
class Repair:
    """A loss with the same tail whose joins are exactly smooth, and its own audit."""

    constants: tuple[Rescaling, ...]
    audit: "LossAudit"


@dataclass(frozen=True)
class LossAudit:
    """What is known about a loss. Each `Finding` has a verdict, a summary and perhaps a witness.

    `smoothness` encloses the best Lipschitz constant of the derivative. It is None if there is no
    such constant (`smooth` is refuted) or if it was not enclosed.
    """

    formula: str
    given: tuple[str, ...]
    properties: Mapping[str, Finding]
    smooth: Finding = _NOT_REACHED
    smoothness: tuple[str, str] | None = None
    tail: Tail = field(default_factory=Tail)
    tail_function: Finding = _NOT_REACHED
    tail_class: Finding = _NOT_REACHED
    weights: Weights = field(default_factory=Weights)
    theorems: Mapping[str, Theorem] = field(default_factory=dict)
    repair: Repair | None = None
    sample: Mapping[str, str] = field(default_factory=dict)  # parameters at which to draw it
    joins: tuple[float, ...] = ()  # at those parameters

    def findings(self) -> dict[str, Finding]:
        more = ("smooth", "tail_function", "tail_class")
        return {**self.properties, **{key: getattr(self, key) for key in more}}


def audit_loss(
    formula: str,
    *,
    given: Iterable[str] | str = (),
    tail: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> LossAudit:
    """Decide the properties of a loss in the margin z, given as a formula or by a built-in name.

    Any other name in the formula is a parameter, and a property is proved only if it holds for all
    values that satisfy `given`. `tail_class` is about the class of the tail function `tail`, or by
    default about any class. `timeout` is a hard limit in seconds; what was decided by then is kept.

    >>> audit_loss("paper").properties["convex"].summary
    'At `z = 1` there is a kink: left slope -0.85852, right slope -1.'
    """
    hypotheses = (given,) if isinstance(given, str) else tuple(given)
    formula, tail = formula_of(formula), tail and formula_of(tail)
    _check_names([formula, *filter(None, [tail])], hypotheses)
    check_spellings(" ".join([formula, tail or "", *hypotheses]))
    audit = _blank(formula, hypotheses)
    with tempfile.TemporaryFile() as progress:

        def work(seconds: float) -> None:
            for stage in _Auditor(audit, tail, time.monotonic() + seconds).stages():
                progress.write(pickle.dumps(stage))
                progress.flush()

        with suppress(LimitExceeded):
            within_limit(work, timeout)
        progress.seek(0)
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                audit = pickle.load(progress)
    return audit


def _check_names(formulas: Iterable[str], given: Iterable[str]) -> None:
    restricted = variables(*map(parse_condition, given))
    for hypothesis in given:
        refuse_joins(parse_with_derivatives(hypothesis, {}))
    if "z" in restricted:
        raise InputError(
            "a hypothesis restricts z, but a loss is audited on the whole line; "
            "hypotheses are for its parameters, and Piecewise is for its branches"
        )
    for formula in formulas:
        names = variables(parse_value(formula))
        if names and "z" not in names:
            raise InputError(
                f"a loss is a formula in the margin z, and {formula!r} has no z; "
                f"the built-in losses are {', '.join(LOSS_NAMES)}"
            )
        if "e" in names and "e" not in restricted:
            raise InputError(
                "e would be a free parameter; write exp(x) or E for Euler's number, "
                "or else give a hypothesis on e"
            )


def _blank(formula: str, given: tuple[str, ...], why: Finding = _NOT_REACHED) -> LossAudit:
    properties = dict.fromkeys(PROPERTIES, why)
    return LossAudit(formula, given, properties, smooth=why, tail_function=why, tail_class=why)


class _Auditor:
    def __init__(self, audit: LossAudit, tail: str | None, deadline: float) -> None:
        self.audit, self.tail, self.deadline = audit, tail, deadline
        self.investigation = Investigation(deadline)
        self.claim = claim_of(self._statement("continuous"))

    def _statement(self, key: str) -> Statement:
        tail = {"tail": self.tail} if key == "in_class" else {}
        return {
            "loss": self.audit.formula,
            "given": [*self.audit.given],
            "properties": [key],
            **tail,
        }

    def _decided(self, key: str, so_far: Finding) -> Finding:
        if so_far.verdict is not Verdict.UNDECIDED:
            return so_far
        return self.investigation.decide(self._statement(key))

    def _update(self, **changes: object) -> LossAudit:
        audit = replace(self.audit, **changes)  # type: ignore[arg-type]
        decreasing = audit.properties["strictly_decreasing"].verdict
        self.audit = replace(audit, weights=weights_of(audit.tail, decreasing))
        return self.audit

    def stages(self, *, repairing: bool = True) -> Iterator[LossAudit]:
        """The audit as it stands after each step, the most important steps first."""
        sample = self.investigation.sample(self._statement("continuous"))
        if sample is None:
            nothing = self._decided("continuous", _NOT_REACHED)
            yield _blank(self.audit.formula, self.audit.given, nothing)
            return
        for _ in patience_levels(self.investigation.library):
            for key, so_far in self.audit.properties.items():
                decided = {key: self._decided(key, so_far)}
                yield self._update(properties={**self.audit.properties, **decided})
            if self.audit.tail.kind is None:
                yield self._with_tail(sample)
            yield self._update(smooth=self._decided("smooth", self.audit.smooth))
            if self.audit.smooth.verdict is not Verdict.REFUTED and not self.audit.smoothness:
                yield self._with_smoothness()
            self._update(tail_function=self._decided("tail_function", self.audit.tail_function))
            self._update(tail_class=self._tail_class())
            yield self._with_theorems()
            if repairing and self.audit.properties["differentiable"].verdict is Verdict.REFUTED:
                repairing = False
                with suppress(FormulaError):
                    yield from self._with_repair()

    def _shape(self, values: Mapping[str, str] | None = None) -> Shape | None:
        claim = claim_of(self._statement("continuous"), values)
        with suppress(Rejected, FormulaError):
            return self.investigation.shape(claim, {} if values else dict(self.audit.sample))
        return None

    def _plainest(self) -> Node:
        """The loss, or the closed form that it was shown to equal."""
        shape = self._shape()
        same_as = shape.cutting.same_as if shape else None
        return parse_value(same_as) if same_as else self.claim.formulas["loss"]

    def _with_tail(self, sample: Mapping[str, str]) -> LossAudit:
        tail = find_tail(self._plainest(), self.claim.given, self._shape())
        is_one_loss = not self.claim.parameters
        if (
            not tail.kind
            and is_one_loss
            and self.audit.properties["vanishes"].verdict is Verdict.REFUTED
        ):
            tail = Tail("none")
        if shape := self._shape(sample):
            with suppress(Rejected):  # a join beyond the floats is not drawn
                self._update(joins=tuple(float(location(join.place)) for join in shape.joins))
        return self._update(tail=tail, sample=sample)

    def _with_smoothness(self) -> LossAudit:
        with suppress(FormulaError):
            finding = enclose_smoothness(self.investigation, self._statement("smooth"))
            if finding is not None and finding.certificate is not None:
                proved = finding.certificate.statement
                self._update(smooth=finding, smoothness=(proved["at_least"], proved["smoothness"]))
        return self.audit

    def _tail_class(self) -> Finding:
        finding = self._decided("in_class" if self.tail else "in_some_class", self.audit.tail_class)
        if self.tail or finding.verdict is not Verdict.PROVED:
            return finding
        if self.audit.tail_function.verdict is Verdict.PROVED:
            return replace(finding, summary="The loss is in its own class.")
        scale = "s"
        if not self.audit.sample:
            slope = Loss(unparse(self._plainest())).precise(0, order=1)
            scale = str(int(-2 * slope) + 1)
        example = f"loss(z/{scale}) + exp(-z)/2" + ", for large s" * (scale == "s")
        return replace(finding, summary=f"The loss is in the class of {example}.")

    def _with_theorems(self) -> LossAudit:
        audit = self.audit
        any_class = self._decided("in_some_class", _NOT_REACHED) if self.tail else audit.tail_class
        findings = {
            **audit.properties,
            "in any tail class": any_class,
            "a tail function": audit.tail_function,
        }
        loss, given = self._plainest(), self.claim.given
        return self._update(theorems=theorems_of(loss, given, findings, audit.tail, self._shape()))

    def _with_repair(self) -> Iterator[LossAudit]:
        shape = self._shape()
        repaired = shape and repair_joins(self._plainest(), shape, {**self.audit.sample})
        if repaired:
            formula, constants = repaired
            half_way = (time.monotonic() + self.deadline) / 2
            auditor = _Auditor(_blank(formula, self.audit.given), self.tail, half_way)
            for stage in auditor.stages(repairing=False):
                yield self._update(repair=Repair(tuple(constants), stage))
