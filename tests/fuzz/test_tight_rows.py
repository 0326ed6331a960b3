"""A true claim that is tight becomes false with 1e-15 on the wrong side."""

import pytest

from tests.prove.test_refuting import ROWS
from theory._formula import parse_condition, unparse
from verify import prove

# These hold with room to spare everywhere.
SLACK = {
    *("mt9", "mt14", "sqrt-two-variables", "log-inversion-offset", "log-inversion"),
    *("exp-cubic-error", "hypot-linear-fit", "probit-logit-gap"),
}
TIGHT = [row for row in ROWS if row["truth"] and row["id"] not in SLACK]


@pytest.mark.parametrize("row", TIGHT, ids=lambda row: row["id"])
def test_a_tight_row_moved_by_1e_15_is_refuted(row):
    claim = parse_condition(row["claim"])
    left, right = map(unparse, claim.args)
    moved = f"{left} {'-' if '>' in claim.op else '+'} 1e-15 {claim.op} {right}"
    finding = prove(moved, given=row["given"], integer=row.get("integer", ()), timeout=60)
    assert finding.verdict == "refuted"
