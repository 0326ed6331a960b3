"""Points whose values have no closed form: as witnesses, and to show that hypotheses can be met."""

import json
import re
import sys

import mpmath
import pytest
import sympy

from verify import prove
from verify._cli.app import main
from verify._findings.zeros import exact_values

ROOT = "CRootOf(x**5 - x - 1, 0)"


@pytest.mark.parametrize(
    ("claim", "given", "witness"),
    [
        ("(x**5 - x - 1)**2 > 0", [], {"x": ROOT}),
        ("x < 1", ["x**5 - x == 1"], {"x": ROOT}),
        ("y < 1", ["t**5 - t == 1", "y == t**2"], {"t": ROOT, "y": f"{ROOT}**2"}),
        ("x < 1", ["x**3 - 3*x + 1 == 0"], {"x": "CRootOf(x**3 - 3*x + 1, 2)"}),
        ("x > 1", ["x**5 + x == 2"], {"x": "1"}),
    ],
)
def test_a_polynomials_root_is_spelled_as_in_sympy(claim, given, witness):
    finding = prove(claim, given=given, timeout=120)
    assert (finding.verdict, finding.witness) == ("refuted", witness)


def test_a_curve_with_no_simple_point_has_a_witness():
    curve = "3*x**6 + x**2 + 4*y**6 + y**2 - 7 - x*y/5"
    finding = prove("x**2 + y**2 < 1", given=f"{curve} == 0", timeout=120)
    x, y = (sympy.sympify(finding.witness[name]).evalf(40) for name in "xy")
    assert finding.verdict == "refuted" and x**2 + y**2 > 1
    assert abs(sympy.sympify(curve).subs({"x": x, "y": y})) < 1e-35


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        ("x < 1/2", ["x*exp(x) == 1"]),
        ("x*exp(x) != 1", []),
        ("x**2*exp(2*x) - 2*x*exp(x) + 1 > 0", []),
    ],
)
def test_another_zero_is_described(claim, given):
    finding = prove(claim, given=given, timeout=120)
    found = re.fullmatch(r"a zero of exp\(x\)\*x - 1 between (\S+) and (\S+)", finding.witness["x"])
    assert finding.verdict == "refuted" and "0.56714329041" in finding.summary
    assert mpmath.mpf(found[1]) < mpmath.lambertw(1).real < mpmath.mpf(found[2])


@pytest.mark.parametrize(
    ("claim", "given"), [("x > 1", "x**5 - x == 1"), ("x > 0.7", "cos(x) == x")]
)
def test_a_proof_may_meet_its_hypotheses_at_a_zero(claim, given):
    finding = prove(claim, given=given, timeout=120)
    assert finding.verdict == "proved" and finding.certificate.proof["at_point"]


@pytest.mark.parametrize("given", [["tan(x) + x == 1", "1 < x < 2"], ["floor(x) + x == 1.5"]])
def test_a_pole_or_a_jump_is_not_a_zero(given):
    assert "nothing satisfies" in prove("x == 7", given=given, timeout=2).summary.lower()


def test_a_claim_may_be_undefined_at_a_zero():
    finding = prove("1/(x**5 - x - 1)**2 > 0", timeout=120)
    assert (finding.verdict, finding.witness) == ("undecided", {"x": ROOT})


@pytest.mark.parametrize(
    ("zero", "text"),
    [
        (("(x**2 - 2)*(x + 5)/3", "1", "2"), "CRootOf(x**2 - 2, 1)"),
        (("x**3 - 3*x + 1", "-2", "2"), "a zero of x**3 - 3*x + 1 between -2 and 2"),
        (("x**5 - x - pi", "1", "2"), "a zero of x**5 - x - pi between 1 and 2"),
    ],
)
def test_only_a_lone_root_of_a_rational_polynomial_gets_an_index(zero, text):
    assert exact_values({"x": dict(zip(("of", "low", "high"), zero, strict=True))}) == {"x": text}


def test_zeros_are_reported_stored_and_replayed(tmp_path, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tailproof", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().out

    status, out = run("prove", "x < 1", "--given", "x^5 - x = 1", "--json", "--out", tmp_path / "a")
    assert (status, json.loads(out)["witness"]) == (1, {"x": ROOT})
    assert run("replay", tmp_path / "a")[0] == 0

    claims = tmp_path / "claims.toml"
    claims.write_text(
        '[[claim]]\nid = "a"\nclaim = "y < 1"\ngiven = ["cos(x) == x", "y == x + 1"]\n'
        '[[claim]]\nid = "b"\nclaim = "x < 1"\ngiven = ["x**5 - x == 1"]\n'
    )
    assert run("check", claims, "--out", tmp_path / "b")[0] == 1
    described, root = json.loads((tmp_path / "b" / "report.json").read_text())["claims"]
    assert described["witness"]["y"].startswith("x + 1, where x is a zero of cos(x) - x between")
    assert root["witness"] == {"x": ROOT}
    assert "0.739085133215" in (tmp_path / "b" / "report.html").read_text()
    assert run("replay", tmp_path / "b")[0] == 0
