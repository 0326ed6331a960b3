import pytest

from theory._formula import parse_tree
from verify._algebra import Rejected
from verify._algebra.balls import enclose, holds
from verify._algebra.choices import Choices, Expansion
from verify._algebra.limits import asymptote, eventually
from verify._search.choices import Recorder


def behaviour(formula, *given, **options):
    hypotheses = [parse_tree(g) for g in given]
    return asymptote(parse_tree(formula), "z", Recorder(), given=hypotheses, **options)


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("(1 + 1/z)**z", "E"),
        ("z*((1 + 1/z)**z - E)", "-E/2"),
        ("sqrt(z**2 + 3*z) - z", "3/2"),
        ("exp(z)*log(1 + exp(-z))", "1"),
        ("z*exp(z**2/2)*(1 - Phi(z))", "1/sqrt(2*pi)"),
        ("z**2*(1 - z*sqrt(pi)*exp(z**2)*erfc(z))", "1/2"),
        ("z*(erf(1 + 1/z) - erf(1))", "2/(E*sqrt(pi))"),
        ("exp(z)*(exp(1/z - exp(-z)) - exp(1/z))", "-1"),
        ("z**2*exp(z**2)*Phi(-z)**2", "1/(2*pi)"),
        ("(3**z + 5**z)**(1/z)", "5"),
        ("log(log(z + exp(z)))/log(z)", "1"),
        ("Piecewise((0, z < 10**50), (Min(z, 7), True))", "7"),
        ("erfc(-z) + Abs(1 - z) - z", "1"),
        ("z*(pi/2 - atan(z))", "1"),
        ("atan(-z)", "-pi/2"),
        ("exp(z)*acos(tanh(z))", "2"),
        ("z**2*(1 - cos(1/z))", "1/2"),
        ("(z + sin(z))/z", "1"),
        ("gamma(z + 1/2)/(gamma(z)*sqrt(z))", "1"),
        ("z*(log(z) - digamma(z))", "1/2"),
        ("gamma(1/z)/z", "1"),
        ("ceil(3*z)/floor(-z)", "-3"),
        ("z*Integral(exp(-t**2), (t, 0, 1/z))", "1"),
    ],
)
def test_a_finite_limit_is_right(formula, value):
    found = behaviour(formula)
    assert found.growth == 0
    assert holds(parse_tree(f"{found.coefficient} == {value}"), {})


def test_a_limit_is_withheld_when_its_parts_agree_in_every_power():
    with pytest.raises(Rejected):
        behaviour("exp(z)*(log(1 + 1/z + exp(-z)) - log(1 + 1/z))")


@pytest.mark.parametrize(
    "formula",
    [
        "log(1 + exp(-z))",
        "-log(Phi(z))",
        "log(Phi(-z)) + z**2/2 + log(z)",
        "exp(1 - log(E + z)**2)",
        "exp(-sqrt(1 + z))",
        "z*log(log(z))/log(z + 1)",
        "(sqrt(1 + z**2) - z)/2",
        "tanh(z) - 1",
        "z - log(z)**2",
    ],
)
def test_the_leading_term_matches_the_formula_far_out(formula):
    found = behaviour(formula)
    ratio = parse_tree(f"({formula})/(({found.coefficient})*{found.scale})")
    far = 150 if "Phi" in formula else 4000 if "tanh" in formula else 30_000
    assert abs(enclose(ratio, {"z": parse_tree(str(far))}, 50_000) - 1) < 0.01


def test_limits_are_one_sided():
    jump = "Piecewise((z**2, z <= 2), (5*z - 7, True))"
    two = parse_tree("2")
    assert behaviour(jump, to=two).coefficient == "4"
    assert behaviour(jump, to=two, rising=False).coefficient == "3"
    found = behaviour("z*log(z)", to=parse_tree("0"), rising=False)
    assert (found.sign, found.growth) == (-1, -1)


def test_a_small_factor_survives_being_multiplied_out():
    found = behaviour("Phi(0.3 - z)**2")
    assert (found.sign, found.growth, found.power) == (1, -1, "-2")


def test_parameters_may_be_symbolic():
    assert behaviour("3/(b + z)**a", "a > 0").power == "-a"
    assert behaviour("exp(1 - (1 + z/a)**a)", "a > 1").growth == -1
    assert eventually(
        parse_tree("log(z)**9 < z**a"), "z", Recorder(), given=[parse_tree("0 < a < 1")]
    )
    assert not eventually(parse_tree("z**a > z"), "z", Recorder(), given=[parse_tree("0 < a < 1")])


@pytest.mark.parametrize(
    ("formula", "given"),
    [("z**(1 - a)", "a > 0"), ("a*z + 1", "a >= 0"), ("log(a - z)", "a > 0"), ("z", "z > 0")],
)
def test_there_is_no_answer_unless_one_holds_for_all_parameters(formula, given):
    with pytest.raises(Rejected):
        behaviour(formula, given)


@pytest.mark.parametrize(
    "formula",
    [
        "sin(z)",
        "2 + cos(z)",
        "z*sin(z)",
        "exp(sin(z))",
        "1/(2 + sin(z))",
        "sin(z)**2",
        "tan(z)",
        "gamma(-z)",
        "z - floor(z)",
        "sign(sin(z))",
        "Max(sin(z), 0)",
        "Integral(sin(t), (t, 0, z))",
    ],
)
def test_no_limit_is_found_where_there_is_none(formula):
    with pytest.raises(Rejected):
        behaviour(formula)


@pytest.mark.parametrize("formula", ["floor(1 - 1/z)", "ceil(1/z)"])
def test_a_step_is_not_taken_for_continuous(formula):
    with pytest.raises(Rejected, match="jumps"):
        behaviour(formula)


def test_the_kernel_takes_only_the_expansion_that_is_stated():
    formula, recorder = parse_tree("z*((1 + 1/z)**z - E)"), Recorder()
    found = asymptote(formula, "z", recorder)
    assert asymptote(formula, "z", Choices(recorder.needs, recorder.expansions)) == found
    too_short = dict.fromkeys(recorder.expansions, Expansion(1))
    for expansions, reason in (({}, "no expansion"), (too_short, "could not be found")):
        with pytest.raises(Rejected, match=reason):
            asymptote(formula, "z", Choices(recorder.needs, expansions))
