"""Run work in forked processes, where a runaway library call can really be stopped.

Forking keeps the imports warm, so a limit costs milliseconds. It is done by hand because a
multiprocessing pool can neither kill one job nor let a job start limited work of its own.
"""

import ctypes
import gc
import math
import os
import pickle
import resource
import selectors
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic, NoReturn, TypeVar

from theory._errors import InputError

MEMORY_LIMIT = 2 * 2**30
_ORPHAN_GRACE = 2
_PR_SET_PDEATHSIG = 1

T = TypeVar("T")


class LimitExceeded(Exception):
    """The work ran out of time or memory, or its process died."""


@dataclass(frozen=True)
class Job(Generic[T]):
    function: Callable[[], T]
    seconds: float
    not_before: float = 0.0  # on time.monotonic(); a job that is never reached costs no fork


@dataclass
class _Child:
    index: int
    pid: int
    seconds: float
    deadline: float
    received: bytearray = field(default_factory=bytearray)


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_limited(function: Callable[[], T], *, seconds: float) -> T:
    """The function's result or exception; `LimitExceeded` if it does not finish in its limits."""
    [(_, outcome)] = run_each([Job(function, seconds)], workers=1)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def run_each(
    jobs: Iterable[Job[T]], *, workers: int
) -> Generator[tuple[int, T | Exception], None, None]:
    """Each job's position with its result or exception, as they finish."""
    waiting = enumerate(jobs)
    entry = None
    with selectors.DefaultSelector() as running:
        try:
            while True:
                while len(running.get_map()) < workers and (entry := entry or next(waiting, None)):
                    if entry[1].not_before > time.monotonic():
                        break
                    _start(*entry, running)
                    entry = None
                keys = list(running.get_map().values())
                due = [key.data.deadline for key in keys] + ([entry[1].not_before] if entry else [])
                if not due:
                    return
                patience = min(due) - time.monotonic()
                ready = {key.fd for key, _ in running.select(min(patience, 60))}
                for key in keys:
                    child: _Child = key.data
                    if key.fd in ready:
                        chunk = os.read(key.fd, 2**20)
                        child.received += chunk
                        if not chunk:
                            _stop(key, running)
                            yield child.index, _unpack(child.received)
                    elif time.monotonic() >= child.deadline:
                        _stop(key, running)
                        yield child.index, LimitExceeded(f"stopped after {child.seconds:g} s")
        finally:
            for key in list(running.get_map().values()):
                _stop(key, running)


def _start(index: int, job: Job[T], running: selectors.BaseSelector) -> None:
    reading, writing = os.pipe()
    with warnings.catch_warnings():
        # Python 3.12 warns about any other thread, and BLAS always has some idling.
        warnings.simplefilter("ignore", DeprecationWarning)
        pid = os.fork()
    if pid == 0:
        os.close(reading)
        _serve(job, writing)
    os.close(writing)
    child = _Child(index, pid, job.seconds, time.monotonic() + job.seconds)
    running.register(reading, selectors.EVENT_READ, child)


def _stop(key: selectors.SelectorKey, running: selectors.BaseSelector) -> None:
    running.unregister(key.fd)
    os.close(key.fd)
    # In a program that ignores SIGCHLD, or reaps every child itself, this one may be gone.
    with suppress(ChildProcessError, ProcessLookupError):
        if os.waitpid(key.data.pid, os.WNOHANG) == (0, 0):
            os.kill(key.data.pid, signal.SIGKILL)
            os.waitpid(key.data.pid, 0)


def _serve(job: Job[T], pipe: int) -> NoReturn:
    outcome: T | Exception
    try:
        gc.freeze()  # Collecting what was inherited would copy every page that holds it.
        stream = os.fdopen(pipe, "wb")
        # A nested job must not hold this pipe open, or the answer would seem unfinished.
        os.register_at_fork(after_in_child=stream.close)
        with suppress(OSError):
            os.dup2(2, 1)  # FLINT prints its last words there, which would spoil --json.
        _never_outlive(job)
        _limit_memory()
        try:
            outcome = job.function()
        except MemoryError:
            outcome = LimitExceeded(f"stopped at the memory limit of {MEMORY_LIMIT >> 30} GB")
        except Exception as error:
            error.add_note(f"In a child process:\n{traceback.format_exc()}")
            outcome = error
        with stream:
            stream.write(_packed(outcome))
    finally:
        os._exit(0)


def _packed(outcome: object) -> bytes:
    """What cannot be sent is a fault of ours, and must not pass for a lack of memory."""
    try:
        packed = pickle.dumps(outcome)
        if isinstance(outcome, Exception):
            pickle.loads(packed)
    except MemoryError:
        raise
    except Exception as error:
        return pickle.dumps(RuntimeError(f"{outcome!r} could not leave its process: {error}"))
    return packed


def _never_outlive(job: Job[T]) -> None:
    """If the parent is killed, end at once on Linux, and elsewhere soon after the time limit."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(math.ceil(min(job.seconds, 2**30)) + _ORPHAN_GRACE)


def _limit_memory() -> None:
    """Allow MEMORY_LIMIT beyond what the fork inherited. Only Linux enforces such a limit."""
    with suppress(OSError, ValueError), open("/proc/self/statm") as statm:
        allowed = int(statm.read().split()[0]) * resource.getpagesize() + MEMORY_LIMIT
        resource.setrlimit(resource.RLIMIT_AS, (allowed, allowed))


def _unpack(received: bytearray) -> T | Exception:
    try:
        return pickle.loads(received)
    except (EOFError, pickle.UnpicklingError):
        return LimitExceeded("its process died without an answer, probably for lack of memory")


def within_limit(search: Callable[[float], T], timeout: float) -> T:
    """Run a search under a hard limit. It is told of a little less, to hand its answer over."""
    if not 0 < timeout < math.inf:
        raise InputError(f"the time limit must be a positive number of seconds, not {timeout:g}")
    return run_limited(lambda: search(timeout - min(0.3, timeout / 8)), seconds=timeout)
