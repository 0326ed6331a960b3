"""One step of training as functions of their arguments, so that all runs share one compilation."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from experiments._data.dataset import Dataset
from experiments._engine.modes import is_out_of_memory
from experiments._engine.objective import Objective

# Without gradients, a batch this much larger still needs less memory than a training step.
EVALUATION_FACTOR = 4
# torch.optim.AdamW's defaults.
SECOND_BETA, EPSILON = 0.999, 1e-8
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


def upload(
    dataset: Dataset, device: torch.device, *, inputs_on_host: bool = False
) -> dict[str, DeviceSplit]:
    def placed(*arrays: Any) -> list[Tensor]:
        return [torch.tensor(array, device=device) for array in arrays]

    mean, sd = placed(dataset.mean, dataset.sd)
    splits = {}
    for part, split in dataset.splits.items():
        inputs = torch.tensor(split.inputs, device="cpu" if inputs_on_host else device)
        labels, groups = placed(split.labels, split.groups)
        splits[part] = DeviceSplit(inputs, labels, groups, mean, sd, dataset.image_size)
    return splits


def network_inputs(stored: Tensor, mean: Tensor, sd: Tensor, size: int | None) -> Tensor:
    inputs = (stored - mean) / sd
    if inputs.ndim == 2:
        return inputs
    images = inputs.permute(0, 3, 1, 2)  # a view, whose layout is channels-last
    if size is None or images.shape[2:] == (size, size):
        return images
    shrinks = size < max(images.shape[2:])
    return functional.interpolate(images, (size, size), mode="bilinear", antialias=shrinks)


def predict(
    network: nn.Module, split: DeviceSplit, rows: Tensor | slice, half: bool, *, contiguous: bool
) -> Tensor:
    if split.inputs.device == split.mean.device:
        stored = split.inputs[rows]
    else:
        stored = split.inputs[rows.cpu() if isinstance(rows, Tensor) else rows].to(
            split.mean.device
        )
    inputs = network_inputs(stored, split.mean, split.sd, split.image_size)
    if contiguous:
        inputs = inputs.contiguous()
    if not half:
        return network(inputs)
    # Autocast's cache of cast weights must not outlive a step, least of all in a graph.
    with torch.autocast(inputs.device.type, torch.bfloat16, cache_enabled=False):
        return network(inputs).float()


class Evaluator:
    """A network's logits for a split, in batches that are halved for good when memory runs out."""

    def __init__(
        self, network: nn.Module, batch_size: int, half: bool, *, contiguous: bool
    ) -> None:
        self._network, self._size = network, EVALUATION_FACTOR * batch_size
        self._predict = partial(predict, network, half=half, contiguous=contiguous)

    @torch.no_grad()
    def __call__(self, split: DeviceSplit, count: int | None = None) -> Tensor:
        """For all its examples, or for the first so many."""
        self._network.eval()
        count = count or len(split.labels)
        while True:
            starts = range(0, min(count, len(split.labels)), self._size)
            batches = (slice(start, min(start + self._size, count)) for start in starts)
            try:
                return torch.cat([self._predict(split, rows) for rows in batches])
            except RuntimeError as error:
                if self._size == 1 or not is_out_of_memory(error):
                    raise
                self._size //= 2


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


def adamw(
    parameters: list[Tensor],
    gradients: list[Tensor],
    velocities: list[Tensor],
    squares: list[Tensor],
    steps: Tensor,
    learning_rate: Tensor,
    first_beta: Tensor,
    weight_decay: Tensor | None,
) -> None:
    """The update of torch.optim.AdamW, in the same way."""
    steps.add_(1)
    if weight_decay is not None:
        torch._foreach_mul_(parameters, 1 - learning_rate * weight_decay)
    torch._foreach_mul_(velocities, first_beta)
    torch._foreach_add_(velocities, torch._foreach_mul(gradients, 1 - first_beta))
    torch._foreach_mul_(squares, SECOND_BETA)
    torch._foreach_addcmul_(squares, gradients, gradients, 1 - SECOND_BETA)
    unbiased = torch._foreach_mul(squares, -1 / torch.expm1(steps * math.log(SECOND_BETA)))
    moves = torch._foreach_div(
        velocities, torch._foreach_add(torch._foreach_sqrt(unbiased), EPSILON)
    )
    torch._foreach_sub_(
        parameters, torch._foreach_mul(moves, learning_rate / (1 - first_beta**steps))
    )


@dataclass(frozen=True)
class Step:
    predict: Callable[..., Tensor] = predict
    batch_loss: Callable[..., Tensor] = batch_loss
    descend: Callable[..., None] = descend
    adamw: Callable[..., None] = adamw


def compiled_step() -> Step:
    """The network is compiled apart from the loss, so a new loss costs only its own few kernels."""
    # Its advice, such as to use TF32, is not for a user to act on.
    warnings.filterwarnings("ignore", category=UserWarning, module="torch._inductor")
    return Step(_compiled(predict), _compiled(batch_loss), _compiled(descend), _compiled(adamw))


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    compiled = torch.compile(function, dynamic=False, fullgraph=True)

    def call(*arguments: Any, **options: Any) -> Any:
        with torch._dynamo.config.patch(_DYNAMO):
            return compiled(*arguments, **options)

    return call
