"""Put generated claims to both searches and to the kernel, and judge every answer."""

import random
import time
import traceback
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

import verify
from tests.fuzz.whole import claims, oracle
from tests.fuzz.whole.evaluator import TooLarge
from tests.fuzz.whole.instances import Shown
from theory import InputError
from verify._algebra import Rejected
from verify._logic.statements import meaning_of
from verify._logic.theorems import Certificate, check
from verify._search import whole
from verify._search.instances import described, find_counterexample, find_undefined

# In seconds. Nearly all that are decided at all need less.
_TO_PROVE, _TO_PROVE_THE_FALSE, _TO_REFUTE, _TO_REFUTE_THE_PROVED = 0.3, 0.08, 0.08, 0.015
_END_TO_END, _END_TO_END_SHARE = 1.0, 0.02


@dataclass
class Tally:
    counts: Counter = field(default_factory=Counter)
    failures: list = field(default_factory=list)
    open_claims: list = field(default_factory=list)


def statement_of(claim):
    statement = {"claim": claim.claim, "given": list(claim.given), "declare": claim.declare}
    return statement | ({"by": {"lemma": statement_of(claim.lemma)}} if claim.lemma else {})


def run(topic, seed, groups, patience=1):
    """A group is a true claim, a near miss of it, and one of the two with other indices or changed
    once more. A certificate is also offered to the other claims of its group.
    """
    tally, started = Tally(), time.process_time()
    for number in range(groups):
        chance = random.Random(f"{topic} {seed} {number}")
        group = [first := claims.generate(topic, chance), claims.near_miss(first, chance)]
        twin = chance.choice(group)
        is_renamed = " for " in str(twin) and chance.random() < 0.7
        group.append(claims.renamed(twin, chance) if is_renamed else claims.near_miss(twin, chance))
        answers = {claim: _Answer(claim, chance, tally, patience) for claim in dict.fromkeys(group)}
        for answer in answers.values():
            answer.borrow([other for other in answers.values() if other is not answer])
        if is_renamed and twin != group[-1]:
            answers[twin].compare(answers[group[-1]].verdicts, "with other indices")
    tally.counts["CPU seconds"] = round(time.process_time() - started)
    return tally


class _Answer:
    def __init__(self, claim, chance, tally, patience):
        self.claim, self.chance, self.tally = claim, chance, tally
        self.statement, self.verdicts, self.certificates = statement_of(claim), set(), []
        try:
            self.meaning = meaning_of(self.statement)
        except InputError:  # a near miss may mix up types
            self.meaning = None
            tally.counts["refused"] += 1
            return
        self.objection, self.instances = oracle.against_proof(claim, chance)
        try:
            self._decide(patience)
        except Exception:
            self._fail(traceback.format_exc())
        tally.counts["claims"] += 1
        tally.counts[min(self.verdicts, default="undecided")] += 1
        if not self.verdicts:
            tally.open_claims.append(f"{'false' if self.objection else 'true'}: {claim}")

    def _fail(self, complaint):
        self.tally.failures.append(f"{self.claim}\n    {complaint}")

    def _decide(self, patience):
        hints = whole.Hints(induction=self.claim.induction if "n" in self.meaning.scope else None)
        seconds = _TO_PROVE_THE_FALSE if self.objection else _TO_PROVE * patience
        if (steps := whole.find_proof(self.statement, seconds, hints).steps) is not None:
            self._judge(Certificate(tuple(steps)))
        seconds = _TO_REFUTE_THE_PROVED if self.verdicts else _TO_REFUTE * patience
        if witness := find_counterexample(self.meaning, seconds):
            self._judge(Certificate(witness=witness))
        elif hole := find_undefined(self.meaning, seconds / 2):
            self._judge_witness(hole, "undefined")
        if "refuted" in self.verdicts:
            self.tally.counts["planted"] += 1
            self.tally.counts["caught"] += bool(self.objection)
        if self.chance.random() < _END_TO_END_SHARE:
            keys = {key: self.statement[key] for key in ("given", "declare")}
            verdict = str(verify.prove(self.claim.claim, **keys, timeout=_END_TO_END).verdict)
            self.compare({verdict} - {"undecided"}, "through verify.prove")
            if verdict == "proved" and self.objection:
                self._fail(f"proved through verify.prove, but {self.objection}")

    def _judge(self, certificate):
        theorem = check(self.statement, certificate)
        self.certificates.append(certificate)
        if theorem.refutes:
            return self._judge_witness(certificate.witness, "refuted")
        self.tally.counts["proofs tried on 10 instances or more"] += self.instances >= 10
        self.tally.counts["proofs that use `by`"] += bool(theorem.assumes)
        return self._conclude("proved", self.objection)

    def _judge_witness(self, witness, verdict):
        shown, complaint = described(self.meaning, witness), None
        try:
            instance = Shown(shown, witness.dimension, witness.choices)
            is_undefined = verdict == "undefined"
            complaint = oracle.against_witness(self.claim, instance, is_undefined=is_undefined)
        except TooLarge:
            self.tally.counts["beyond the oracle"] += 1
        self._conclude(verdict, complaint and f"{complaint} {shown}")

    def _conclude(self, verdict, complaint):
        if complaint:
            self._fail(f"{verdict}, but {complaint}")
        self.verdicts.add(verdict)
        if "proved" in self.verdicts and len(self.verdicts) > 1:
            self._fail(f"it is {' and '.join(sorted(self.verdicts))}")

    def borrow(self, others):
        """This reaches faults of the kernel that the search would never trigger."""
        for certificate in [c for other in others for c in other.certificates[:1] if self.meaning]:
            self.tally.counts["certificates lent"] += 1
            before = self.tally.counts.copy()
            with suppress(Rejected, InputError):
                self._judge(certificate)
                before["lent and accepted"] += 1
            self.tally.counts = before

    def compare(self, verdicts, how):
        if self.verdicts and verdicts:
            self.tally.counts[f"decided again {how}"] += 1
            if ("proved" in self.verdicts) != ("proved" in verdicts):
                self._fail(f"it is {min(self.verdicts)}, but {min(verdicts)} {how}")
