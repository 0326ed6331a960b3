import json
import sys

import pytest

from verify._cli.app import main

FIGURE_2 = ["--dim", "1e6", "--signal", "1028", "--majority", "91", "--minority", "9"]


@pytest.fixture
def simulate(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tailproof", "simulate", *FIGURE_2, *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_json_has_each_error_and_the_assumptions(simulate):
    status, out, _ = simulate("--max-margin", "--draws", "50", "--json")
    result = json.loads(out)
    assert status == 0
    assert result["error"]["minority"]["mean"] == pytest.approx(0.1699, abs=0.004)
    assert result["error"]["balanced"]["sd"] == pytest.approx(0.0039, rel=0.3)
    assert result["assumptions"]["met"] is False
    assert json.loads(simulate("--max-margin", "--draws", "50", "--json")[1]) == result


def test_it_says_for_which_constant_the_assumptions_hold(simulate):
    _, out, _ = simulate("--dim", "1e10", "--signal", "177828", "--delta", "0.1", "--draws", "2")
    assert "hold for C up to 2.57 (delta = 0.1)" in out


@pytest.mark.parametrize(
    "extreme",
    [
        ["--dim", "1e100", "--signal", "1e-100", "--weight", "1e300"],
        ["--dim", "100", "--signal", "1e100"],
        ["--alpha", "1000", "--majority", "1"],
        ["--alpha", "inf"],
        ["--dim", "300", "--signal", "400", "--noise", "Uniform"],
    ],
)
def test_extreme_settings_and_a_single_draw_give_valid_json(simulate, extreme):
    status, out, _ = simulate(*extreme, "--draws", "1", "--json")
    balanced = json.loads(out)["error"]["balanced"]
    assert (status, balanced["sd"]) == (0, None)
    assert 0 <= balanced["mean"] <= 0.5 + 1e-9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--dim", "2.5"], "whole number"),
        (["--dim", "nan"], "whole number"),
        (["--signal", "0"], "squared length"),
        (["--minority", "0"], "minority must"),
        (["--majority", "100000"], "limit is 5000"),
        (["--weight", "0"], "weight must"),
        (["--alpha", "-1"], "alpha must"),
        (["--max-margin", "--weight", "2"], "one or the other"),
        (["--draws", "0"], "draws must"),
        (["--seed", "-1"], "seed must"),
        (["--delta", "1"], "delta is a probability"),
        (["--noise", "cauchy"], "gaussian, rademacher, uniform"),
        (["--dim", "1e30", "--explicit"], "any d without it"),
    ],
)
def test_bad_input_exits_2_and_names_its_cause(simulate, arguments, message):
    status, _, errors = simulate(*arguments)
    assert status == 2
    assert message in errors
