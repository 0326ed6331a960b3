"""One step of SGD as three functions of their arguments, so that all runs share one compilation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from experiments._data.dataset import Dataset
from experiments._engine.objective import Objective

_DYNAMO = {
    # It stops compiling a function after 8 variants, and a sweep may well have more losses.
    "recompile_limit": 4096,
    "accumulated_recompile_limit": 4096,
    # A constant that differs between two losses would otherwise become a tensor on the host.
    "specialize_float": True,
}


class DeviceSplit(NamedTuple):
    """A part of the data, on the device for good. Images stay bytes until a batch is taken."""

    inputs: Tensor
    labels: Tensor
    groups: Tensor
    mean: Tensor
    sd: Tensor
    image_size: int | None


def upload(dataset: Dataset, device: torch.device) -> dict[str, DeviceSplit]:
    def placed(*arrays: Any) -> list[Tensor]:
        return [torch.tensor(array, device=device) for array in arrays]

    mean, sd = placed(dataset.mean, dataset.sd)
    splits = {}
    for part, split in dataset.splits.items():
        inputs, labels, groups = placed(split.inputs, split.labels, split.groups)
        splits[part] = DeviceSplit(inputs, labels, groups, mean, sd, dataset.image_size)
    return splits


def network_inputs(split: DeviceSplit, rows: Tensor | slice) -> Tensor:
    inputs = (split.inputs[rows] - split.mean) / split.sd
    if inputs.ndim == 2:
        return inputs
    images = inputs.permute(0, 3, 1, 2)  # a view, whose layout is channels-last
    size = split.image_size
    if size is None or images.shape[2:] == (size, size):
        return images
    shrinks = size < max(images.shape[2:])
    return functional.interpolate(images, (size, size), mode="bilinear", antialias=shrinks)


def predict(network: nn.Module, split: DeviceSplit, rows: Tensor | slice, half: bool) -> Tensor:
    inputs = network_inputs(split, rows)
    if not half:
        return network(inputs)
    # Autocast's cache of cast weights must not outlive a step, least of all in a graph.
    with torch.autocast(inputs.device.type, torch.bfloat16, cache_enabled=False):
        return network(inputs).float()


def batch_loss(objective: Objective, logits: Tensor, split: DeviceSplit, rows: Tensor) -> Tensor:
    return objective(logits, split.labels[rows], split.groups[rows])


def descend(
    parameters: list[Tensor],
    gradients: list[Tensor],
    velocities: list[Tensor],
    learning_rate: Tensor,
    momentum: Tensor,
    weight_decay: Tensor | None,
) -> None:
    """The update of torch.optim.SGD, with its numbers in tensors that a graph can reread."""
    if weight_decay is not None:
        gradients = list(
            torch._foreach_add(gradients, torch._foreach_mul(parameters, weight_decay))
        )
    torch._foreach_mul_(velocities, momentum)
    torch._foreach_add_(velocities, gradients)
    torch._foreach_sub_(parameters, torch._foreach_mul(velocities, learning_rate))


@dataclass(frozen=True)
class Step:
    predict: Callable[..., Tensor] = predict
    batch_loss: Callable[..., Tensor] = batch_loss
    descend: Callable[..., None] = descend


def compiled_step() -> Step:
    """The network is compiled apart from the loss, so a new loss costs only its own few kernels."""
    return Step(_compiled(predict), _compiled(batch_loss), _compiled(descend))


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    compiled = torch.compile(function, dynamic=False, fullgraph=True)

    def call(*arguments: Any) -> Any:
        with torch._dynamo.config.patch(_DYNAMO):
            return compiled(*arguments)

    return call
