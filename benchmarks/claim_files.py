"""How `tailproof check` grows with a chain of claims, and what a second run saves, in CPU seconds.

The target: a chain of 10,000 claims costs at most 1.5 times what 10,000 independent ones do.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

_CLAIMS = 10_000
_MOST_RATIO = 1.5


def check(*arguments: object) -> float:
    """CPU seconds of the command and its workers."""
    before = os.times()
    command = [sys.executable, "-m", "verify", "check", *map(str, arguments)]
    subprocess.run(command, capture_output=True, check=True)
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def claim_file(*, chained: bool) -> str:
    """Citations need no search, so nothing hides the cost of their dependencies."""
    return "".join(
        f'[[claim]]\nid = "lemma-{k}"\ncite = "Lemma {k}"\n'
        + (f'uses = ["lemma-{k - 1}"]\n' if chained and k else "")
        for k in range(_CLAIMS)
    )


def main() -> int:
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, "claims.toml"), Path(folder, "out")
        for shape, chained in (("independent", False), ("in a chain", True)):
            path.write_text(claim_file(chained=chained))
            seconds.append(check(path, "--out", out))
            size = (out / "report.html").stat().st_size / 1e6
            print(f"{_CLAIMS:,} claims, {shape}: {seconds[-1]:.1f} s, a page of {size:.1f} MB")
        is_met = (ratio := seconds[1] / seconds[0]) <= _MOST_RATIO
        print(f"The chain costs {ratio:.2f} times as much: {'met' if is_met else 'MISSED'}")
        for run in ("first", "second"):
            print(f"Both ledgers, {run} run: {check('--out', Path(folder, 'ledgers')):.1f} s")
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
