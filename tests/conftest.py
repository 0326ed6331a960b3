import os
import signal
import subprocess
import sys

import pytest

# Tests run one process a core, so threaded linear algebra would only contend.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

from hypothesis import HealthCheck, settings  # noqa: E402

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tailproof():
    """Run the command as a user does, and see that it never shows a traceback."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "verify", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture
def check_text(tmp_path):
    """Check a claim file's text in this process, and give the outcomes by id."""
    from verify._claims.checking import check_claims
    from verify._claims.loading import load_claims

    def check(text):
        path = tmp_path / "claims.toml"
        path.write_text(text, encoding="utf-8")
        return check_claims(load_claims([path]), workers=1)

    return check


@pytest.fixture(autouse=True)
def broken_pipes_raise():
    """A command that runs within a test would leave later tests to die of a closed pipe."""
    before = signal.getsignal(signal.SIGPIPE)
    yield
    signal.signal(signal.SIGPIPE, before)
