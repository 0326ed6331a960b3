"""What a claim rests on, in files so long that the lists must be cut."""

from verify._claims.dependencies import link
from verify._claims.model import Claim
from verify._claims.resting import rests_on
from verify._findings.verdicts import Verdict

SIZE = 10_000


def chain(name):
    return {name(k): Claim(name(k), uses=(name(k - 1),) * (k > 0)) for k in range(SIZE)}


def test_a_long_chain_lists_only_the_nearest():
    claims = link(chain(str))
    resting = rests_on(claims, dict.fromkeys(claims, Verdict.CITED))
    assert resting["3"] == (("2", "1", "0"), False)
    assert resting["9999"] == (tuple(map(str, range(9998, 9988, -1))), True)
    assert sum(len(ids) for ids, _ in resting.values()) < 11 * SIZE


def test_one_citation_is_passed_along_a_whole_chain():
    claims = link(chain(str))
    verdicts = dict.fromkeys(claims, Verdict.PROVED) | {"0": Verdict.CITED}
    assert rests_on(claims, verdicts)["9999"] == (("0",), False)


def test_steps_that_use_their_statement_close_no_cycle():
    claims = chain(lambda k: f"theorem/{k}" if k else "theorem") | {"theorem/x": Claim("theorem/x")}
    assert link(claims)["theorem"].uses == ("theorem/x",)


def test_a_long_cycle_has_a_short_message():
    claims = link(chain(str) | {"0": Claim("0", uses=("9999",))})
    assert all("cycle" in claim.mistake and len(claim.mistake) < 100 for claim in claims.values())
