"""A trained model back from a sweep's folder, ready for new examples."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from theory._errors import InputError, needs_extra
from theory._io.tables import plain_name

with needs_extra("experiments"):
    import safetensors
    import torch
    from torch import Tensor, nn

    from experiments._data.dataset import network_shape
    from experiments._data.new_inputs import stored_form
    from experiments._engine.step import network_inputs
    from experiments._inspection import probe
    from experiments._kept import read_index
    from experiments._networks import build_network
    from experiments._own_model import OwnFunction

from experiments._sweep.spec import ModelFunction
from experiments._work import Model

VALUES_A_BATCH = 2**22
# Of the largest logit. It allows for another machine's rounding.
PROBE_TOLERANCE = 1e-3


class TrainedModel(nn.Module):
    """A run's network, behind the encoding, scaling and resizing that its training data had.

    Calling it gives logits, a column for each of `classes`. `network` is the bare network, and
    `logits_file` holds the logits that the run was scored on.
    """

    mean: Tensor
    sd: Tensor

    def __init__(self, network: nn.Module, inputs: dict[str, Any], logits_file: Path) -> None:
        super().__init__()
        self.network, self.logits_file, self._inputs = network, logits_file, inputs
        self.classes = np.array(inputs["classes"])
        self.register_buffer("mean", torch.tensor(inputs["mean"]))
        self.register_buffer("sd", torch.tensor(inputs["sd"]))

    def forward(self, x: Any) -> Tensor:
        stored = stored_form(x, self._inputs)
        # A tensor that needs no rearranging is used as it is, so that gradients reach it.
        as_it_is = isinstance(x, Tensor) and x.shape == stored.shape
        return self._logits(x if as_it_is else torch.tensor(stored))

    @torch.no_grad()
    def predict(self, x: Any) -> np.ndarray:
        """The label of each example in arrays, a DataFrame, a CSV, or images or their paths."""
        stored, was_training = stored_form(x, self._inputs), self.training
        shape = network_shape(stored.shape[1:], self._inputs["image_size"])
        size = int(np.clip(VALUES_A_BATCH // np.prod(shape), 1, 1024))
        self.eval()
        try:
            best = [
                self._logits(torch.tensor(stored[start : start + size])).argmax(1).tolist()
                for start in range(0, len(stored), size)
            ]
        finally:
            self.train(was_training)
        return self.classes[[position for batch in best for position in batch]]

    def _logits(self, stored: Tensor) -> Tensor:
        inputs = network_inputs(
            stored.to(self.mean), self.mean, self.sd, self._inputs["image_size"]
        )
        return self.network(inputs.contiguous())


def load(
    folder: str | os.PathLike[str],
    *,
    setting: str | None = None,
    loss: str | None = None,
    seed: int | None = None,
    subset: int | None = None,
    candidate: str | None = None,
    model: ModelFunction | str | None = None,
) -> TrainedModel:
    """The model behind a row of results.csv, on the CPU and in evaluation mode.

    The sweep must have kept its weights. `seed` and `subset` default to the first, and `candidate`
    to the one that validation chose. `model` is the function that `run` was given, if any. A model
    that the sweep named as module:function is imported, which runs that code.
    """
    out = Path(folder).expanduser()
    index = read_index(out)
    row = _row(
        index["runs"], setting=setting, loss=loss, subset=subset, seed=seed, candidate=candidate
    )
    which = f"{row['setting']}, {row['loss']}, seed {row['seed']}"
    if row["status"] == "diverged":
        raise InputError(f"the run {which} diverged, so it has no model")
    if not row["weights"] or not (out / row["weights"]).exists():
        raise InputError(
            f"the weights of {which} are not kept. Run the same sweep with --keep-weights, or "
            "keep_weights=True: it trains only the runs that lack them"
        )
    inputs = index["subsets"][str(row["subset"])]
    shape = network_shape(inputs["shape"], inputs["image_size"])
    recipe = _recipe(index["model"], model)
    network = build_network(recipe, shape, len(inputs["classes"]), seed=0)
    _restore(network, recipe.name, out / row["weights"], shape)
    return TrainedModel(network, inputs, out / row["logits"]).eval()


def _row(rows: list[dict[str, Any]], **wanted: Any) -> dict[str, Any]:
    runs = pd.DataFrame(rows)
    for key, value in wanted.items():
        offered = runs[key].astype(str)
        choices = ", ".join(map(repr, runs[key].unique().tolist()))
        if value is None:
            if key in ("setting", "loss") and offered.nunique() > 1:
                raise InputError(f"pass {key}=, one of {choices}")
            matches = runs["chosen"] if key == "candidate" else offered == offered.iloc[0]
        elif not (matches := offered == str(value)).any() and key in ("setting", "loss"):
            matches = offered.map(plain_name) == plain_name(str(value))
        if not matches.any():
            raise InputError(f"there is no {key} {value!r} here; choose from {choices}")
        runs = runs[matches]
    return rows[runs.index[0]]


def _recipe(recorded: dict[str, Any], given: ModelFunction | str | None) -> Model:
    name = recorded["name"]
    if not recorded["own"]:
        if given is not None and given != name:
            raise InputError(f"this sweep trained {name}; leave out model=")
        return Model(name=name, options=recorded["options"])
    if given is None and recorded["folder"] is None:
        raise InputError(f"this sweep was given {name} as model=; pass that to load as well")
    if given is None or isinstance(given, str):
        function = OwnFunction.named(given or name, Path(recorded["folder"] or "."))
    else:
        function = OwnFunction.given(given)
    return Model(name=function.name, function=function)


def _restore(network: nn.Module, name: str, path: Path, shape: tuple[int, ...]) -> None:
    try:
        with safetensors.safe_open(path, "pt") as file:
            tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
            recorded = (file.metadata() or {}).get("probe")
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(
            f"cannot read {path} ({error}); delete it, and run the sweep with --keep-weights"
        ) from None
    other = f"{name} is not the model that was trained"
    try:
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise InputError(f"{other}: {' '.join(str(error).split())[:400]}") from None
    if recorded:
        expected = torch.tensor(json.loads(recorded))
        allowed = PROBE_TOLERANCE * float(expected.nan_to_num(0, 0, 0).abs().max())
        if not torch.allclose(probe(network, shape), expected, 0, allowed, equal_nan=True):
            raise InputError(f"{other}: it takes the same weights, but gives other logits")
