"""The folder `weights`: each run's scored weights and logits, and the index that names them."""

import io
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch

from experiments._inspection import probe
from experiments._networks import initial_network
from experiments._work import Problem, RunState
from theory._errors import InputError
from theory._io.atomic import write_atomically

FORMAT = 1
FOLDER = "weights"
INDEX = f"{FOLDER}/index.json"
INDEX_MARK = r'\A\{\s*"format": \d+,\s*"model": '


def files_of(stem: str, rule: str) -> tuple[str, str]:
    """Those of the weights and of the logits, within the output folder."""
    return f"{FOLDER}/{stem}-{rule}.safetensors", f"{FOLDER}/{stem}-{rule}.npz"


def write_kept(out: Path, stem: str, problem: Problem, state: RunState) -> None:
    dataset = problem.dataset
    for rule in state.kept:
        prefix = f"{rule}/network/"
        weights = {
            k.removeprefix(prefix): x for k, x in state.arrays.items() if k.startswith(prefix)
        }
        metadata = {"format": "pt", "tailproof_format": str(FORMAT)}
        if problem.model.function:
            network = initial_network(problem, 0)
            network.load_state_dict({name: torch.tensor(x) for name, x in weights.items()})
            metadata["probe"] = json.dumps(probe(network, dataset.input_shape).tolist())
        classes = np.array(dataset.labels)
        arrays: dict[str, Any] = {"format": FORMAT, "classes": classes}
        for part in ("validation", "test"):
            split = dataset.splits[part]
            arrays |= {
                f"{part}_logits": state.arrays[f"{rule}/logits/{part}"],
                f"{part}_labels": classes[split.labels],
                f"{part}_groups": np.array(dataset.group_names)[split.groups],
                f"{part}_examples": dataset.identifiers[part],
            }
        logits = io.BytesIO()
        np.savez(logits, **arrays)
        weights_file, logits_file = files_of(stem, rule)
        write_atomically(out / weights_file, safetensors.numpy.save(weights, metadata))
        write_atomically(out / logits_file, logits.getvalue())


def write_index(out: Path, problems: dict[int, Problem], rows: list[dict[str, Any]]) -> None:
    """It describes the last sweep alone, like the report, so that `load` gives no stale model."""
    if not (any(row["weights"] for row in rows) or (out / INDEX).exists()):
        return
    model = next(iter(problems.values())).model
    own = model.function
    index = {
        "format": FORMAT,
        "model": {
            "name": model.name,
            "options": model.options,
            "own": own is not None,
            "folder": str(own.folder) if own and own.folder else None,
        },
        "subsets": {subset: _inputs(problem) for subset, problem in problems.items()},
        "runs": rows,
    }
    write_atomically(out / INDEX, json.dumps(index, indent=1))


def _inputs(problem: Problem) -> dict[str, Any]:
    """All that it takes to treat new examples like those of training."""
    dataset = problem.dataset
    stored = dataset.splits["train"].inputs
    return {
        "classes": dataset.labels,
        "shape": stored.shape[1:],
        "dtype": stored.dtype.name,
        "mean": dataset.mean.tolist(),
        "sd": dataset.sd.tolist(),
        "image_size": dataset.image_size,
        "from_files": dataset.from_files,
        "encoding": dataset.encoding and asdict(dataset.encoding),
    }


def read_index(out: Path) -> dict[str, Any]:
    path = out / INDEX
    if not path.exists():
        advice = "Run the same sweep with --keep-weights, or keep_weights=True"
        raise InputError(
            f"{out} has no kept weights. {advice}" if out.is_dir() else f"there is no folder {out}"
        )
    try:
        index = json.loads(path.read_bytes())
        if index["format"] == FORMAT:
            return index
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"cannot read {path} ({error}); delete it and run the same sweep to write it again"
        ) from None
    raise InputError(f"{path} has format {index['format']}, not {FORMAT}; upgrade tailproof")
