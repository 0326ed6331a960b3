"""The output folder. One command at a time holds it, and only that command's process writes.

A run's files are named by a hash of all that decides its result, so a changed configuration finds
none of the old ones, and going back to the old configuration finds them all.
"""

import hashlib
import io
import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from experiments._kept import FOLDER, files_of, write_kept
from experiments._sweep.spec import PARTS, Method, Run
from experiments._work import Problem, RunState
from theory._errors import InputError
from theory._io.atomic import write_atomically

FORMAT = 1
_RECORD = "record"
_RECORDED = [field.name for field in fields(RunState) if field.name not in ("run", "arrays")]
# Older folders lack these keys of a record. Their names lack these keys of a method, which are
# therefore left out wherever they have their defaults.
_LATER_IN_RECORD = ("validation_worst_group", "kept")
_LATER_IN_METHOD = ("optimizer", "schedule", "selection")
_PARTIAL = re.compile(r"\..+\.\d+\.partial")


class Folder:
    def __init__(self, path: Path, problems: dict[int, Problem]) -> None:
        self._path, self._runs, self._problems = path, path / "runs", problems
        for place in (path, self._runs, path / FOLDER):
            for partial in place.glob(".*.partial"):
                if _PARTIAL.fullmatch(partial.name):
                    partial.unlink()

    def load(self, run: Run, keep: Sequence[str] = ()) -> RunState:
        """The result, or else the checkpoint, or else a run that has not begun.

        A result that lacks the weights of a rule in `keep` does not count. It stays on disk until
        the run has been trained again.
        """
        result, checkpoint = self._paths(run)
        if result.exists():
            state = self._read(result, run)
            state.kept = [rule for rule in state.kept if self._has_weights(run, rule)]
            if state.diverged or set(keep) <= set(state.kept):
                checkpoint.unlink(missing_ok=True)
                return state
        state = self._read(checkpoint, run) if checkpoint.exists() else RunState(run=run)
        state.kept = list(keep)
        return state

    def has_result(self, run: Run) -> bool:
        return self._paths(run)[0].exists()

    def kept_files(self, run: Run, rule: str) -> tuple[str, str]:
        return files_of(self._paths(run)[0].stem, rule)

    def _has_weights(self, run: Run, rule: str) -> bool:
        return all((self._path / file).exists() for file in self.kept_files(run, rule))

    def _read(self, path: Path, run: Run) -> RunState:
        try:
            if path.suffix == ".json":
                record, arrays = json.loads(path.read_bytes()), {}
            else:
                with path.open("rb") as file:
                    arrays = dict(np.load(file))
                record = json.loads(arrays.pop(_RECORD).tobytes())
            if record["format"] == FORMAT:
                record = {key: [] for key in _LATER_IN_RECORD} | record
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
                write_kept(self._path, result.stem, self._problems[state.run.subset], state)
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
        configuration = asdict(run)
        for key in _LATER_IN_METHOD:
            if configuration["method"][key] == getattr(Method, key):
                del configuration["method"][key]
        return configuration | self._problems[run.subset].identity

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
