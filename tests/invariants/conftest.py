import pytest

from verify._kinds import invariant
from verify._kinds.fields import ClaimFields
from verify._theories import decoded
from verify._theories.invariant.program import parse_program
from verify._theories.invariant.records import Statement

DRAWS = {
    "P": "integer(1, 4)",
    "N": "integer(0, 3)",
    "T": "integer(1, 8)",
    "eta": "log_uniform(0.1, 50)",
    "point(i)": "ball(2)",
}


@pytest.fixture(scope="session")
def stated():
    """The statement for these keys, over descent on the logistic loss in the unit disc."""

    def read(**keys):
        table = {"loss": "logistic", "x": "point(i)", "step": "eta", "instances": 30, **keys}
        table["draw"] = {k: v for k, v in {**DRAWS, **keys.get("draw", {})}.items() if v}
        fields = ClaimFields({k: v for k, v in table.items() if v is not None}, "test")
        statement = invariant.read(fields)
        fields.finish()
        return statement

    return read


@pytest.fixture(scope="session")
def decided(stated):
    return lambda **keys: invariant.decide(stated(**keys), 300)


@pytest.fixture(scope="session")
def parsed(stated):
    return lambda **keys: parse_program(decoded(stated(**keys), Statement))
