"""The output folder. One command at a time holds it, and only that command's process writes.

A run's files are named by a hash of all that decides its result, so a changed configuration finds
none of the old ones, and going back to the old configuration finds them all.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from experiments._sweep.spec import PARTS, Run
from experiments._work import Problem, RunState
from theory._errors import InputError
from theory._io.atomic import write_atomically

FORMAT = 1
_RECORD = "record"
_RECORDED = [field.name for field in fields(RunState) if field.name not in ("run", "arrays")]


class Folder:
    def __init__(self, path: Path, problems: dict[int, Problem]) -> None:
        self._runs, self._problems = path / "runs", problems
        for partial in [*path.glob(".*.partial"), *self._runs.glob(".*.partial")]:
            partial.unlink()

    def load(self, run: Run) -> RunState:
        """The result, or else the checkpoint, or else a run that has not begun."""
        result, checkpoint = self._paths(run)
        path = result if result.exists() else checkpoint
        if not path.exists():
            return RunState(run=run)
        try:
            if path == result:
                checkpoint.unlink(missing_ok=True)
                record, arrays = json.loads(path.read_bytes()), {}
            else:
                with path.open("rb") as file:
                    arrays = dict(np.load(file))
                record = json.loads(arrays.pop(_RECORD).tobytes())
            if record["format"] == FORMAT:
                return RunState(run=run, arrays=arrays, **{key: record[key] for key in _RECORDED})
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(
                f"cannot read {path} ({error}); delete it to train that run again"
            ) from None
        raise InputError(f"{path} has format {record['format']}, not {FORMAT}; upgrade tailproof")

    def save(self, state: RunState) -> None:
        result, checkpoint = self._paths(state.run)
        record = json.dumps(self._record(state), indent=1, allow_nan=False)
        try:
            if state.ended:
                write_atomically(result, record)
                checkpoint.unlink(missing_ok=True)
            else:
                content = io.BytesIO()
                arrays: dict[str, Any] = {_RECORD: np.frombuffer(record.encode(), np.uint8)}
                arrays |= state.arrays
                np.savez(content, **arrays)
                write_atomically(checkpoint, content.getvalue())
        except InputError as error:
            raise InputError(
                f"{error}. What was saved before is intact: put that right and run the same command"
            ) from None

    def count_others(self, runs: list[Run]) -> int:
        """Finished runs that this sweep does not ask for."""
        return len(set(self._runs.glob("*.json")) - {self._paths(run)[0] for run in runs})

    def _configuration(self, run: Run) -> dict[str, Any]:
        return asdict(run) | self._problems[run.subset].identity

    def _paths(self, run: Run) -> tuple[Path, Path]:
        configuration = json.dumps(self._configuration(run), sort_keys=True)
        stem = self._runs / hashlib.sha256(configuration.encode()).hexdigest()[:20]
        return stem.with_suffix(".json"), stem.with_suffix(".npz")

    def _record(self, state: RunState) -> dict[str, Any]:
        dataset = self._problems[state.run.subset].dataset
        return {
            "format": FORMAT,
            "configuration": self._configuration(state.run),
            "groups": dataset.group_names,
            "group_sizes": {part: dataset.group_sizes(part).tolist() for part in PARTS},
            **{key: getattr(state, key) for key in _RECORDED},
        }


@contextmanager
def holding(path: Path) -> Iterator[None]:
    """Lock the folder. The system lets go of the lock however the process ends."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path / ".lock")
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"another command is using {path}; wait for it to end, or pass another --out"
        ) from None
    except OSError as error:
        raise InputError(f"cannot write to {path}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()
