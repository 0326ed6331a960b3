"""Certificates written to fool the kernel for whole proofs, each beside an honest twin."""

import re

import pytest

from verify._algebra import Rejected
from verify._logic import theorems
from verify._theories import check

DECLARE = ["m, n: integer", "a: integer -> real", "u: vector", "X, Y: random"]


def says(claim, *given, **keys):
    return {"claim": claim, "given": list(given), "declare": DECLARE, **keys}


def step(rule, **fields):
    return {"rule": rule, **fields}


def use(lemma, at=None, source="by"):
    return step("use", name="lemma", source=source, lemma=lemma, at=at or {})


KNOWN = step("known")
CONTRARY = {"weight": "1", "facts": ["contrary"]}
DETACHED = [step("detach", name="conclusion", fact="lemma"), KNOWN, KNOWN]


def proves(statement, *steps):
    return not check("logic", statement, {"steps": steps}).refutes


def refutes(statement, values, **keys):
    return check("logic", statement, {"witness": {"values": values, **keys}}).refutes


def refused(reason):
    return pytest.raises(Rejected, match=re.escape(reason))


def test_an_instance_is_not_captured():
    steps = [step("instance", name="h", fact="given 1", at="x"), KNOWN]
    unbounded = "all(any(x > y for x in real) for y in real)"
    assert proves(says("any(z > x for z in real)", unbounded, "x >= 0"), *steps)
    with refused("is not among the facts"):
        proves(says("any(x > x for x in real)", unbounded, "x >= 0"), *steps)


def test_a_value_for_a_lemma_is_not_captured():
    by = {"constant": says("sum(c for i in 1..n) == n*c", "n >= 0")}
    steps = [use("constant", {"c": "a(i)"}), *DETACHED]
    keys = {"by": by, "integer": ["i"]}
    assert proves(says("sum(a(i) for j in 1..n) == n*a(i)", "n >= 0", **keys), *steps)
    with refused("is not among the facts"):
        proves(says("sum(a(i) for i in 1..n) == n*a(i)", "n >= 0", **keys), *steps)


def test_a_function_for_a_lemma_is_not_captured():
    at = {"a": "1", "b": "n", "f(k)": "a(k*i)"}
    steps = [use("last term", at, "axiom"), *DETACHED]

    def last_term(k):
        claim = f"sum(a({k}*i) for {k} in 1..n) == sum(a({k}*i) for {k} in 1..n - 1) + a(n*i)"
        return says(claim, "n >= 1", integer=["i"])

    assert proves(last_term("j"), *steps)
    with refused("is not among the facts"):
        proves(last_term("i"), *steps)


def test_an_equation_does_not_reach_under_an_index_of_the_same_name():
    steps = [step("rewrite", equation="given 1", term="a(i)"), KNOWN]
    assert proves(says("sum(a(i) for j in 1..n) == 0", "a(i) == 0", integer=["i"]), *steps)
    with refused("is not among the facts"):
        proves(says("sum(a(i) for i in 1..n) == 0", "a(i) == 0", integer=["i"]), *steps)


def test_what_an_equation_puts_in_is_not_captured():
    steps = [step("rewrite", equation="given 1", term="c"), KNOWN]

    def rewritten(k):
        claim = f"sum(exp(c*{k}) - exp(i*{k}) for {k} in 1..n) == 0"
        return says(claim, "c == i", integer=["i"])

    assert proves(rewritten("j"), *steps)
    with refused("is not among the facts"):
        proves(rewritten("i"), *steps)


def test_only_a_new_name_stands_for_every_value():
    with refused("'n' is not a new name"):
        proves(says("all(a(i) > 0 for i in integer)", "a(n) > 0"), step("fix", variable="n"), KNOWN)
    honest = says("all(a(i) > 0 for i in integer if a(i) > 0)", "a(n) > 0")
    assert proves(honest, step("fix", variable="k"), step("suppose", name="h"), KNOWN)


def test_only_a_new_name_stands_for_a_value_that_exists():
    some = "any(a(i) > 0 for i in integer)"
    with refused("'n' is not a new name"):
        proves(
            says("a(n) > 0", some), step("obtain", name="h", fact="given 1", variable="n"), KNOWN
        )
    assert proves(
        says("a(n) > 0", some, "all(a(i) <= 0 for i in integer)"),
        step("obtain", name="h", fact="given 1", variable="k"),
        step("instance", name="at k", fact="given 2", at="k"),
        step("deny", fact="h"),
        KNOWN,
    )


def test_an_unknown_is_a_new_name():
    def leaf(unknown):
        real = [step("assume", hypotheses=[f"0 < {unknown}"]), step("unfold"), KNOWN]
        return step("reals", facts=["given 1"], steps=real, unknowns={unknown: "a(n)"})

    assert proves(says("a(n) >= 0", "a(n) > 0"), leaf("y"))
    with refused("y is not a new name"):
        proves(says("y >= 0", "a(n) > 0"), leaf("y"))


def by_induction(variable, earlier):
    return [
        step("induct", name="so far", variable=variable, start="0"),
        step("cases", name="case", on=f"{variable} <= 0"),
        step("instance", name="lemma", fact="given 1", at=variable),
        *DETACHED,
        step("instance", name="earlier", fact="so far", at=earlier),
        step("detach", name="before", fact="earlier"),
        KNOWN,
        step("instance", name="lemma", fact="given 2", at=variable),
        *DETACHED,
    ]


POSITIVE = "all(a(i) > 0 for i in integer)"
BASE = "all(a(i) > 0 for i in integer if i <= 0)"
ONWARD = "all(a(i) > 0 for i in integer if a(i - 1) > 0)"


def test_the_variable_of_an_induction_is_in_no_hypothesis():
    assert proves(says(POSITIVE, BASE, ONWARD, "a(n) > 0"), *by_induction("k", "k - 1"))
    with refused("'n' is not a new name"):
        proves(says(POSITIVE, "a(n) > 0"), step("induct", name="h", variable="n", start="0"), KNOWN)


def test_an_induction_assumes_only_earlier_cases_from_its_start():
    with refused("is not an implication"):  # its premise is false as it stands
        proves(says(POSITIVE, BASE), *by_induction("k", "k"))
    with refused("`k - 2 >= 0` is not among the facts"):
        proves(says(POSITIVE, BASE, ONWARD.replace("1", "2")), *by_induction("k", "k - 2"))
    with refused("induction is over integers"):
        proves(says("all(x > 0 for x in real)"), *by_induction("k", "k - 1"))


@pytest.mark.parametrize(("op", "sign"), [("sum", "+"), ("prod", "*")])
def test_an_empty_range_has_no_last_term(op, sign):
    claim = f"{op}(a(i) for i in 1..n) == {op}(a(i) for i in 1..n - 1) {sign} a(n)"
    axiom = "last term" if op == "sum" else "last factor"
    steps = [use(axiom, {"a": "1", "b": "n", "f(k)": "a(k)"}, "axiom"), *DETACHED]
    assert proves(says(claim, "n >= 1"), *steps)
    with refused("`n - 1 >= 0` is not among the facts"):
        proves(says(claim, "n >= 0"), *steps)


def test_a_reversed_sum_does_not_run_backwards():
    def unrolling(ends):
        return [step("unroll", name="h", term=f"sum(1 for i in {ends})"), KNOWN]

    assert proves(says("sum(1 for i in 3..1) == 0"), *unrolling("3..1"))
    assert proves(says("Sum(1, (i, 3, 2)) == 0"), *unrolling("3..2"))
    with refused("is not among the facts"):
        proves(says("sum(1 for i in 3..1) == -1"), *unrolling("3..1"))
    with refused("is not among the facts"):
        proves(says("Sum(1, (i, 3, 1)) == 0"), *unrolling("3..1"))


@pytest.mark.parametrize("op", ["max", "min", "mean"])
def test_an_empty_range_has_no_extreme_and_no_mean(op):
    term = f"{op}(a(i) for i in 1..n)"
    defined = ["n >= 1", "n != 0"]
    assert proves(says(f"{term} == {term}", *defined), KNOWN)
    assert refutes(says(f"{term} > 0"), {"n": "1", "a(i)": "0"})
    with refused("is not among the facts"):
        proves(says(f"{term} == {term}"), KNOWN)
    with refused("is not shown to satisfy"):
        refutes(says(f"{term} > 0"), {"n": "0", "a(i)": "0"})


@pytest.mark.parametrize("term", ["mean(1 for i in 1..n)", "2*Sum(1, (i, 2, n))"])
def test_a_derivative_keeps_the_range_that_a_constant_needs(term):
    claim = f"diff(x + {term}, x) == 1"
    assert proves(says(claim, "n >= 1", "n != 0"), KNOWN)
    with refused("is not among the facts"):
        proves(says(claim), KNOWN)


def test_a_real_is_no_index():
    def at(value):
        return [step("instance", name="h", fact="given 1", at=value), KNOWN]

    gap = "all(i <= 0 or i >= 1 for i in integer)"
    assert proves(says("n <= 0 or n >= 1", gap), *at("n"))
    for value in ("x", "n/2"):
        with refused(f"`{value}` is not of the type that is needed"):
            proves(says(f"{value} <= 0 or {value} >= 1", gap), *at(value))


def test_a_real_is_no_value_for_a_lemma_about_integers():
    by = {"gap": says("n >= 1", "n > 0")}
    assert proves(says("m >= 1", "m > 0", by=by), use("gap", {"n": "m"}), *DETACHED)
    with refused("`x` is not of the type that is needed"):
        proves(says("x >= 1", "x > 0", by=by), use("gap", {"n": "x"}), *DETACHED)
    with refused("n has another type here"):
        proves(says("n >= 1", "n > 0", by=by) | {"declare": []}, use("gap"), *DETACHED)


def test_a_real_is_no_value_for_an_integer_in_a_witness():
    assert refutes(says("n >= 1", "n >= 0"), {"n": "0"})
    with refused("`1/2` is not of the type that is needed"):
        refutes(says("n >= 1", "n > 0"), {"n": "1/2"})


@pytest.mark.parametrize("term", ["x", "n/2", "2**n", "a(n)", "Mean(floor(X))", "1/(n**2 + 2)"])
def test_only_a_whole_number_above_0_is_at_least_1(term):
    assert proves(says(f"floor({term}) >= 1", f"floor({term}) > 0"), KNOWN)
    with refused("is not among the facts"):
        proves(says(f"{term} >= 1", f"{term} > 0"), KNOWN)


def test_a_random_name_does_not_come_out_of_a_mean():
    assert proves(says("Mean(y*X) == y*Mean(X)"), KNOWN)
    with refused("is not among the facts"):
        proves(says("Mean(Y*X) == Y*Mean(X)"), KNOWN)


def test_a_lemma_does_not_take_a_random_name_out_of_a_mean():
    by = {"constant": says("Mean(exp(c)) == exp(c)")}
    steps = [step("fix", variable="o"), use("constant", {"c": "Y(o)"}), KNOWN]
    with refused("is not among the facts"):
        proves(says("Mean(exp(Y)) == exp(Y)", by=by), *steps)
    with refused("Y is a function"):
        proves(says("Mean(exp(Y)) == exp(Y)", by=by), use("constant", {"c": "Y"}), KNOWN)
    assert proves(says("exp(Y) > 0", by={"constant": says("exp(c) > 0")}), *steps)


def test_a_mean_needs_its_bound_at_every_outcome():
    steps = [use("mean of the nonnegative", source="axiom"), *DETACHED]
    assert proves(says("Mean(X) >= 0", "X >= 0"), *steps)
    with refused("is not among the facts"):
        proves(says("Mean(X) >= 0", "P(X >= 0) > 0"), *steps)


def test_an_outcome_of_a_witness_has_positive_probability():
    values = {"X(o)": "o - 1"}
    assert refutes(says("X == 0"), values, probabilities=["1/2", "1/2"])
    with refused("the probabilities must be positive"):
        refutes(says("X == 0", "P(X == 0) == 1"), values, probabilities=["1", "0"])


def test_a_lemma_needs_its_hypotheses():
    by = {"root": says("x*x >= x", "x >= 1")}
    assert proves(says("x*x >= x", "x >= 1", by=by), use("root"), *DETACHED)
    with refused("`x - 1 >= 0` is not among the facts"):
        proves(says("x*x >= x", by=by), use("root"), *DETACHED)
    with refused("is not among the facts"):
        proves(says("x*x >= x", by=by), use("root"), KNOWN)


def test_a_lemma_needs_its_hypotheses_defined():
    by = {"defined": says("x != 0", "1/x >= 0")}
    assert proves(says("y != 0", "1/y >= 0", by=by), use("defined", {"x": "y"}), *DETACHED)
    with refused("is not among the facts"):
        proves(says("0 != 0", by=by), use("defined", {"x": "0"}), KNOWN)


def test_a_lemma_about_real_powers_needs_its_base_at_a_whole_one():
    by = {"sign": {"claim": "x >= 0", "given": ["x**y > 0"]}}
    assert proves(says("x >= 0", "x**z > 0", by=by), use("sign", {"y": "z"}), *DETACHED)
    with refused("is not among the facts"):
        proves(says("x >= 0", "x**n > 0", by=by), use("sign", {"y": "n"}), *DETACHED)


def test_an_undefined_fact_is_no_contradiction():
    real = [step("assume", hypotheses=["log(-1) == 0"])]
    denied = [step("assume", hypotheses=["log(-1) != 0"])]
    with refused("undefined"):
        proves(
            says("x > 0"),
            step("cases", name="h", on="log(-1) == 0"),
            step("reals", facts=["h"], steps=real),
            step("reals", facts=["h"], steps=denied),
        )
    assert proves(says("x > 0", "log(-1) == 0"), KNOWN)


def test_nothing_cancels_where_it_may_be_0():
    assert proves(says("x/x == x*(1/x)", "x != 0"), KNOWN)
    with refused("`x != 0` is not among the facts"):
        proves(says("x/x == x*(1/x)"), KNOWN)
    with refused("is not among the facts"):
        proves(says("x != 0"), step("have", name="h", claim="x/x == 1"), KNOWN, KNOWN)


def test_a_vector_has_no_sign():
    def by_its_square(weight):
        return step("combine", products=[{"weight": weight, "square": "u"}, CONTRARY])

    assert proves(says("dot(u, u) >= 0"), by_its_square("1"))
    with refused("do not add up to a contradiction"):
        proves(says("dot(u, u) > 0"), by_its_square("1"))
    with refused("the weight -1 is not a positive number"):
        proves(says("dot(u, u) <= 0"), by_its_square("-1"))
    with refused("cannot take a vector"):
        proves(says("u == 0"), step("cases", name="h", on="u >= 0"))


def test_a_case_does_not_reach_the_other_branch():
    steps = [step("cases", name="h", on="x > 0"), KNOWN, KNOWN]
    assert proves(says("x > 0", "x > 0"), *steps)
    with refused("`x > 0` is not among the facts"):
        proves(says("x > 0"), *steps)
    with refused("leaves a goal open"):
        proves(says("x > 0"), *steps[:-1])


def test_a_choice_does_not_see_the_indices_inside_it():
    proof = [[step("unfold"), KNOWN]]
    keys = {"choices": ["any_1 + 1"], "proofs": proof}
    assert refutes(says("any(all(x <= y for x in real) for y in real)"), {}, **keys)
    with refused("any_1 has no meaning here"):
        refutes(says("all(any(x <= y for y in real) for x in real)"), {}, **keys)


def test_a_claim_that_uses_itself_still_assumes_itself():
    """`replay` follows what is assumed from claim to claim: see test_claim_files.py."""
    circular = says("x > 0", by={"itself": says("x > 0")})
    assert check("logic", circular, {"steps": [use("itself"), KNOWN]}).assumes == {"itself"}
    with refused("there is no lemma called 'itself'"):
        proves(says("x > 0"), use("itself"), KNOWN)


@pytest.fixture
def library(monkeypatch):
    lemmas = {}
    monkeypatch.setattr(theorems, "library", lambda: lemmas)
    yield lemmas
    theorems.library_theorem.cache_clear()


def entry(statement, *steps):
    return {"statement": statement, "proof": {"steps": steps}}


def from_library(key):
    return use(key, source="library"), KNOWN


def test_the_library_has_no_circle(library):
    true, false = says("x*x == x**2"), says("x > 0")
    library["first"] = entry(true, KNOWN)
    library["second"] = entry(true, *from_library("first"))
    library["hen"] = entry(false, *from_library("egg"))
    library["egg"] = entry(false, *from_library("hen"))
    library["itself"] = entry(false, *from_library("itself"))
    assert proves(true, *from_library("second"))
    for key in ("hen", "egg", "itself"):
        with refused("which is not before it"):
            proves(false, *from_library(key))


def test_a_lemma_of_the_library_is_neither_assumed_nor_refuted(library):
    false = says("x > 0")
    library["assumed"] = entry(false | {"by": {"itself": false}}, use("itself"), KNOWN)
    library["refuted"] = {"statement": false, "proof": {"witness": {"values": {"x": "0"}}}}
    for key in library:
        with refused(f"the library does not prove {key!r}"):
            proves(false, *from_library(key))
