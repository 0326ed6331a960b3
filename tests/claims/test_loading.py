import pytest

from theory import InputError
from verify._claims.dependencies import select
from verify._claims.loading import load_claims
from verify._claims.resting import rests_on
from verify._findings.verdicts import Verdict

GOOD = '[[claim]]\nid = "good"\nclaim = "x^2 >= 0"\n'


@pytest.fixture
def load(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "claims.toml").write_bytes(text.encode(encoding))
        return load_claims([tmp_path / "claims.toml"])

    return read


def cited(key, extra=""):
    return f'[[claim]]\nid = "{key}"\ncite = "elsewhere"\n{extra}\n'


def test_a_claim_without_definitions_is_kept_as_typed(load):
    assert load(GOOD)["good"].statement == {"claim": "x^2 >= 0", "given": [], "integer": []}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + GOOD,
        GOOD.replace("\n", "\r\n"),
        '\n\n[[Claim]]\n\nID = " good "\n"Claim " = "x^2 >= 0"\nKind = "Inequality"\n\n',
        GOOD.replace("[[claim]]", "[claim]"),
    ],
)
def test_files_as_people_save_them_read_like_the_clean_one(load, text):
    assert load(text) == load(GOOD)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('claim = "x > 0"\ngivn = ["x > 1"]', "unknown key 'givn'; did you mean 'given'"),
        ('clam = "x > 0"', "'claim' is missing (is 'clam'"),
        ('claim = "2x > 0"', "an operator is missing"),
        ('claim = "x + 1"', "expected a comparison"),
        ('claim = "x > 0"\nClaim = "x < 0"', "given twice"),
        ('claim = "x > 0"\nexpect = "true"', "'expect' must be one of proved"),
        ('claim = "x > 0"\nverdict = "proved"', "unknown key 'verdict'"),
        ('claim = "x > 0"\nkind = "magic"', "'kind' must be one of"),
        ('claim = "x > 0"\ngiven = [1]', "list of conditions in quotes"),
        ('claim = "x > 0"\nassume = ["none"]', "'assume' names 'none'"),
        ('claim = "x > 0"\nsetup = "none"', "no [setup.none]"),
        ('claim = "x > 0"\ninteger = ["n"]', "'integer' names n"),
        ('claim = "x > 0"\ntimeout = 0', "positive"),
        ('claim = "x > 0"\ntimeout = inf', "finite"),
        ('claim = "x > 0"\nuses = ["goood"]', "did you mean 'good'"),
        ('claim = "x > 0"\nuses = ["bad"]', "cycle"),
        ('claim = "x > 0"\nrepairs = "bad"', "cannot repair itself"),
        ('claim = "x > 0"\nparts = ["good"]', "only one of"),
        ('claim = "a > 0"\ndefinitions = { a = "b", b = "a + 1" }', "circular: a -> b -> a"),
        ('claim = "a > 0"\ndefinitions = { a = "1 +" }', "in the definition of a"),
        ('claim = "f > 0"\ndefinitions = { "f(x)" = "x" }', "write f(x)"),
        ('claim = "x > 0"\ndefinitions = { "Abs(x)" = "x" }', "cannot define"),
    ],
)
def test_a_mistake_names_its_claim_and_spares_the_others(load, body, message):
    claims = load(f'[[claim]]\nid = "bad"\n{body}\n{GOOD}')
    assert message in claims["bad"].mistake
    assert "claim 'bad'" in claims["bad"].mistake
    assert claims["bad"].statement is None
    assert claims["good"].statement and not claims["good"].mistake


def test_a_duplicate_id_keeps_the_first_claim(load):
    first, second = load(GOOD + GOOD).values()
    assert not first.mistake
    assert "claim 'good': duplicate id" in second.mistake


def test_a_cycle_is_spelled_out(load):
    claims = load(cited("a", 'uses = ["b"]') + cited("b", 'uses = "a"') + cited("c", 'uses = "a"'))
    assert "a -> b -> a" in claims["a"].mistake
    assert claims["b"].mistake and not claims["c"].mistake


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no \\[\\[claim\\]\\]"),
        ("format = 2\n" + GOOD, "upgrade"),
        (GOOD.replace("[[claim]]", "[[claims]]"), "did you mean 'claim'"),
        (GOOD + "given = [“x > 0”]\n", "line 4"),
        ("a = " + "[" * 5000, "nest"),
    ],
)
def test_a_broken_file_names_the_cause(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_another_encoding_is_refused(load):
    with pytest.raises(InputError, match="UTF-8"):
        load(GOOD, "utf-16")


def test_definitions_keep_their_grouping_and_their_scope(load):
    claims = load("""
given = "x > 0"
[definitions]
r = "x + 1"
R = 0.1
"f(x, y)" = "r*x - y"
[hypotheses]
small = ["r < 2"]
[[claim]]
id = "a"
claim = "f(y, -r)^2 >= R"
assume = "small"
given = ["y < 0"]
""")
    assert claims["a"].statement["claim"] == "((x + 1)*y - -(x + 1))**2 >= 0.1"
    assert claims["a"].statement["given"] == ["x > 0", "x + 1 < 2", "y < 0"]


def test_definitions_that_double_are_refused_quickly(load):
    doubling = "".join(f'a{i + 1} = "a{i} + a{i}"\n' for i in range(35))
    claims = load(f'[definitions]\n{doubling}[[claim]]\nid = "a"\nclaim = "a35 > 0"')
    assert "over 5,000 terms" in claims["a"].mistake


def test_a_setup_fills_in_keys_and_joins_hypotheses(load):
    claims = load("""
[setup.base]
claim = "a*x > b"
given = "x > 0"
definitions = { a = "1", b = "2" }
[[claim]]
id = "a"
setup = "base"
Given = ["x > 3"]
definitions = { b = "3" }
""")
    assert claims["a"].statement["claim"] == "1*x > 3"
    assert claims["a"].statement["given"] == ["x > 0", "x > 3"]


@pytest.fixture
def paper(load):
    return load(
        cited("book")
        + cited("lemma", 'uses = "book"')
        + cited("lemma/step")
        + cited("lemma/repaired", 'repairs = "lemma"')
        + cited("lemma-2")
        + cited("theorem", 'uses = ["lemma", "lemma-2"]')
        + cited("theorem/remark", 'uses = "theorem"')
    )


def test_steps_are_used_by_their_statement_and_its_repair(paper):
    assert paper["lemma"].uses == paper["lemma/repaired"].uses == ("book", "lemma/step")
    assert paper["theorem"].uses == ("lemma", "lemma-2")


def test_a_refuted_lemma_is_replaced_by_its_repair(paper):
    verdicts = dict.fromkeys(paper, Verdict.PROVED) | {"book": Verdict.CITED}
    assert rests_on(paper, verdicts)["theorem"] == (("book",), False)
    verdicts |= {"lemma": Verdict.REFUTED, "lemma-2": Verdict.REFUTED}
    assert set(rests_on(paper, verdicts)["theorem"][0]) == {"lemma/repaired", "lemma-2", "book"}


def test_only_takes_what_is_below_and_what_is_used(paper):
    assert list(select(paper, ["lemma"])) == ["book", "lemma", "lemma/step", "lemma/repaired"]
    with pytest.raises(InputError, match="did you mean 'theorem'"):
        select(paper, ["theorme"])
