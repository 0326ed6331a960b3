import json
import time

import pytest
from typer.testing import CliRunner

from verify import _bounds
from verify._cli.app import app

USUAL = {"tail": "exp(-u)", "n": "35", "steps": "1e7", "margin": "1/8", "timeout": "120"}


def run(*flags, status=0, **changes):
    options = [word for key, value in (USUAL | changes).items() for word in (f"--{key}", value)]
    result = CliRunner().invoke(app, ["bounds", *options, *flags], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def report(**changes):
    return json.loads(run("--json", **changes))


def test_beta_and_the_step_default_to_the_tail_s_own():
    result = report(tail="(1 + x/2)^-2", steps="1e8")
    assert (result["beta"], result["eta"]) == (1.5, 1 / 3)
    assert all(hypothesis["holds"] for hypothesis in result["hypotheses"])
    assert 0 < result["lower"]["value"] < 40.674 < result["upper"]["value"]
    assert result["rate"]["risk"] == "sqrt(T)/(gamma*n) + 1/(sqrt(T)*gamma)"


@pytest.mark.parametrize(
    ("changes", "failing", "applies"),
    [
        ({"n": "1"}, ["n >= 2", "n >= 35"], (False, False, True)),
        ({"n": "34"}, ["n >= 35"], (True, False, True)),
        ({"margin": "0.126"}, ["gamma <= 1/8"], (True, False, True)),
        ({"eta": "0.51"}, ["eta <= 1/(2 beta)"], (False, False, False)),
        ({"steps": "1007582"}, ["epsilon < 1/256"], (True, False, True)),
        ({"steps": "1"}, ["epsilon < 1/256", "epsilon <= 1/16"], (True, False, False)),
        ({"beta": "1/2"}, ["the tail meets Definition 1 with this beta"], (False, False, False)),
        ({"tail": "y^-2"}, ["the tail meets Definition 1 with this beta"], (False, False, False)),
    ],
)
def test_a_failing_hypothesis_is_named_with_what_it_costs(changes, failing, applies):
    result = report(**changes)
    assert [h["statement"] for h in result["hypotheses"] if h["holds"] is False] == failing
    bounds = (result["upper"], result["lower"], result["lower"]["lemma_4"])
    assert tuple(bound["applies"] for bound in bounds) == applies


def test_a_bound_above_the_untrained_risk_is_called_vacuous():
    assert "vacuous" in run()
    assert "vacuous" not in run(n="1e18", steps="1e14")


def test_the_rate_is_given_up_at_the_time_limit(monkeypatch):
    monkeypatch.setattr(_bounds, "asymptotic_rate", lambda tail: time.sleep(10**4))
    result = report(timeout="12")
    assert result["rate"] is None
    assert result["upper"]["value"] > 0


def test_an_integral_has_the_bounds_of_its_closed_form():
    found, expected = report(tail="Integral(exp(-t), (t, u, oo))"), report(tail="exp(-u)")
    assert found["upper"]["value"] == pytest.approx(expected["upper"]["value"])
    assert found["rate"] == expected["rate"] is not None


def test_the_extremes_of_the_inputs_give_valid_json():
    result = report(tail="1/log(E + 3*u)^0.9", n="1e50", steps="1e50", margin="1e-50", eta="1e-50")
    assert result["upper"]["vacuous"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"n": "0"}, "--n must be positive"),
        ({"n": "2.5"}, "whole number"),
        ({"steps": "many"}, "--steps takes a number"),
        ({"steps": "1,000"}, "--steps takes a number"),
        ({"steps": "1e60"}, "between"),
        ({"margin": "2"}, "at most 1"),
        ({"delta": "1"}, "below 1"),
        ({"beta": "-1"}, "--beta must be positive"),
        ({"timeout": "0"}, "time limit"),
        ({"tail": "exp(-a*u)"}, "one variable"),
        ({"tail": "exp(u)"}, "fall below"),
    ],
)
def test_bad_input_names_its_cause(changes, cause):
    assert cause in run(status=2, **changes)
