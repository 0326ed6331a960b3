import os
import select
import sys
import time

import pytest

from theory import InputError
from verify._algebra import Rejected
from verify._runtime.isolation import MEMORY_LIMIT, Job, LimitExceeded, run_each, run_limited
from verify._theories import check


def test_large_results_and_errors_come_back():
    assert run_limited(lambda: "x" * 5_000_000, seconds=60) == "x" * 5_000_000

    def refuse():
        raise InputError("the cause")

    with pytest.raises(InputError, match="the cause"):
        run_limited(refuse, seconds=60)


def test_a_call_that_never_returns_to_python_is_stopped():
    with pytest.raises(LimitExceeded, match="stopped after"):
        run_limited(lambda: 9 ** (9**9), seconds=0.2)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_memory_is_limited():
    with pytest.raises(LimitExceeded, match="memory"):
        run_limited(lambda: len(bytearray(2 * MEMORY_LIMIT)), seconds=60)


def test_what_a_library_prints_stays_out_of_the_output(capfd):
    run_limited(lambda: os.write(1, b"last words"), seconds=60)
    assert capfd.readouterr() == ("", "last words")


def test_limits_nest():
    assert run_limited(lambda: run_limited(lambda: 7, seconds=30), seconds=60) == 7


def test_a_slow_job_does_not_hold_up_the_rest_and_dies_with_the_loop():
    outcomes = run_each([Job(lambda: time.sleep(600), 600), Job(os.getpid, 60)], workers=2)
    index, pid = next(outcomes)
    outcomes.close()
    assert index == 1
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it ends at its own time limit")
def test_a_nested_job_dies_with_the_job_that_started_it():
    reading, writing = os.pipe()
    with pytest.raises(LimitExceeded):
        run_limited(lambda: run_limited(lambda: time.sleep(600), seconds=600), seconds=1)
    os.close(writing)
    assert select.select([reading], [], [], 60)[0], "a descendant still holds the pipe"
    os.close(reading)


def test_the_kernels_reason_for_a_rejection_comes_back():
    statement = {"claim": "sqrt(exp(x) - y) >= 0", "given": [], "integer": []}
    proof = {"point": {"x": "0", "y": "0"}, "steps": [{"rule": "unfold"}]}
    with pytest.raises(Rejected, match=r"the sign of exp\(x\) - y"):
        run_limited(lambda: check("inequality", statement, proof), seconds=60)


def test_a_job_waits_for_its_time():
    due = time.monotonic() + 0.3
    [(_, started)] = run_each([Job(time.monotonic, 60, not_before=due)], workers=1)
    assert started >= due
