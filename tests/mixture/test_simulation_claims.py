from importlib import import_module

import numpy as np
import pytest

from theory._errors import InputError
from theory._mixture.sampling import reduced_rows
from theory._mixture.setting import scaling_example
from verify._kinds import simulation
from verify._kinds.fields import ClaimFields
from verify._simulations import SIMULATIONS
from verify._simulations.checks import conclude
from verify._simulations.wang.good_run import least_constant


def decide(name, **options):
    fields = ClaimFields({"simulation": name, "options": options}, "test")
    return simulation.decide(simulation.read(fields), 60)


@pytest.mark.parametrize("target", SIMULATIONS.values())
def test_every_name_leads_to_a_function(target):
    module, _, function = target.partition(":")
    assert callable(getattr(import_module(f"verify._simulations.{module}"), function))


@pytest.mark.parametrize(
    ("name", "options"),
    [("outside-the-hypotheses", {"draws": 20}), ("error-minimising-weight", {"draws": 20})],
)
def test_a_supported_claim_carries_its_evidence(name, options):
    finding = decide(name, **options)
    assert finding.verdict == "supported"
    assert set(finding.evidence.facts) == {"setting", "seed", "draws", "interval", "slack"}
    assert any(line.startswith("Negative control, rejected") for line in finding.evidence.outline)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("good-run", {"c": 1, "draws": 60}),
        ("good-run", {"draws": 10}),  # too few to bound the failure rate by delta
        ("balancing-weight", {"tolerance": 1, "draws": 5}),  # so loose that a control passes
    ],
)
def test_a_simulation_that_fails_is_undecided_and_never_refuted(name, options):
    assert decide(name, **options).verdict == "undecided"


@pytest.mark.parametrize(
    ("held", "control_passed", "verdict"),
    [(True, False, "supported"), (False, False, "undecided"), (True, True, "undecided")],
)
def test_support_needs_the_checks_to_pass_and_the_controls_to_fail(held, control_passed, verdict):
    facts = {"setting": "", "seed": 0, "draws": 1, "interval": "", "slack": ""}
    finding = conclude("", checks={"a": held}, controls={"b": control_passed}, **facts)
    assert finding.verdict == verdict


def test_each_way_to_spoil_a_good_run_is_seen():
    setting = scaling_example(1e10)
    good = reduced_rows(setting, np.random.default_rng(0))
    assert least_constant(setting, good, 8) < 2
    for row, column, value in [(0, 2, 2e5), (99, 2, 1e2), (5, 0, 0), (99, 0, 50), (5, 1, 50)]:
        spoiled = good.copy()
        spoiled[row, column] = value
        assert least_constant(setting, spoiled, 8) > 2


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("no-such", {}, "must be one of"),
        ("good-run", {"drawz": 3}, "its options: draws, c"),
        ("good-run", {"draws": "many"}, "takes a value like 300"),
        ("good-run", {"draws": 1}, "from 2 to"),
        ("good-run", {"draws": {"a": 1}}, "must be a number"),
    ],
)
def test_mistakes_name_their_cause(name, options, message):
    with pytest.raises(InputError, match=message):
        decide(name, **options)
