"""A true claim that is tight becomes false with 1e-15 on the wrong side."""

import pytest

from tests.fuzz.spelling import Printer
from tests.fuzz.trees import read
from tests.prove.test_refuting import ROWS
from verify import prove

# These hold with room to spare everywhere.
SLACK = {
    *("mt9", "mt14", "sqrt-two-variables", "log-inversion-offset", "log-inversion"),
    *("exp-cubic-error", "hypot-linear-fit", "probit-logit-gap"),
}
TIGHT = [row for row in ROWS if row["truth"] and row["id"] not in SLACK]


@pytest.mark.parametrize("row", TIGHT, ids=lambda row: row["id"])
def test_a_tight_row_moved_by_1e_15_is_refuted(row):
    claim = read(row["claim"])
    (left, right), [relation] = map(Printer().text, claim.args), claim.value
    moved = f"{left} {'-' if '>' in relation else '+'} 1e-15 {relation} {right}"
    finding = prove(moved, given=row["given"], integer=row.get("integer", ()), timeout=60)
    assert finding.verdict == "refuted"
