"""The networks: our own few, torchvision's and timm's by name, and the user's."""

import difflib
import itertools
import math
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from experiments._sweep.spec import USUAL_HIDDEN
from experiments._work import Model, Problem
from theory._errors import InputError

OWN_NETWORKS = ("linear", "mlp", "small-cnn", "paper-cnn")
# Ported from TensorFlow: they have extra heads, and their weights expect pixels from -1 to 1.
INCEPTIONS = ("googlenet", "inception_v3")
# Tensor cores multiply 16-bit channels eight at a time.
CHANNEL_MULTIPLE = 8


def initial_network(problem: Problem, seed: int) -> nn.Module:
    dataset = problem.dataset
    network = build_network(problem.model, dataset.input_shape, dataset.classes, seed=seed)
    pretrained = {name: torch.tensor(array) for name, array in problem.model.pretrained.items()}
    network.load_state_dict(pretrained, strict=False)
    return network


def initial_arrays(problem: Problem, seed: int) -> dict[str, np.ndarray]:
    """The checkpoint of a run that has not begun."""
    tensors = initial_network(problem, seed).state_dict()
    return {f"network/{name}": tensor.numpy() for name, tensor in tensors.items()}


def trainable(network: nn.Module) -> list[Tensor]:
    return [tensor for tensor in network.parameters() if tensor.requires_grad]


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed every generator on the host that a network might draw from, and restore it after."""
    states = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            random.seed(seed)
            np.random.seed(seed % 2**32)
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def build_network(model: Model, shape: tuple[int, ...], classes: int, *, seed: int) -> nn.Module:
    """Built on the CPU, so that a seed means the same network on every device."""
    with seeded(seed):
        if model.function:
            return _users_network(model.name, model.function(shape, classes), shape)
        if model.name == "linear":
            return _perceptron([math.prod(shape), classes])
        if model.name == "mlp":
            hidden = model.options.get("hidden", USUAL_HIDDEN)
            return _perceptron([math.prod(shape), *hidden, classes])
        return _image_network(model, shape, classes)


def is_timms(name: str) -> bool:
    """Where both libraries have a name, it means torchvision's."""
    if name in OWN_NETWORKS:
        return False
    from torchvision import models

    ours = [*OWN_NETWORKS, *models.list_models(models)]
    if name in ours:
        return False
    from experiments import _timm

    if _timm.knows(name):
        return True
    close = difflib.get_close_matches(name, list(dict.fromkeys(ours + _timm.names())))
    raise InputError(
        f"there is no model called {name!r}. Choose {', '.join(OWN_NETWORKS)}, your own "
        "module:function, or a classifier of torchvision or timm such as "
        + (", ".join(close) or "resnet50")
    )


def _users_network(name: str, built: Any, shape: tuple[int, ...]) -> nn.Module:
    if not isinstance(built, nn.Module):
        raise InputError(f"{name} must return a torch.nn.Module, not a {type(built).__name__}")
    # The function may hand out the same layers every time, and no two runs may share one.
    network = deepcopy(built).cpu()
    if any(map(nn.parameter.is_lazy, [*network.parameters(), *network.buffers()])):
        with torch.no_grad():
            network.eval()(torch.zeros(2, *shape))
    return network.train()


def _image_network(model: Model, shape: tuple[int, ...], classes: int) -> nn.Module:
    name, from_timm = model.name, is_timms(model.name)
    if len(shape) != 3:
        raise InputError(f"{name} needs images, but each example is {shape[0]} numbers; use mlp")
    if name == "small-cnn":
        return _convolutional(shape, blocks=[[16], [32]], dense=[128, classes])
    if name == "paper-cnn":
        # Byrd and Lipton's, which Wang et al. use: 1,522,754 parameters for two classes.
        return _convolutional(shape, blocks=[[64, 64], [128] * 3], dense=[512, 128, classes])
    if from_timm:
        from experiments import _timm

        return _timm.build(model, shape, classes)
    from torchvision import models

    one_output = {"aux_logits": False, "init_weights": True} if name in INCEPTIONS else {}
    return models.get_model(name, num_classes=classes, **one_output, **model.options)


def _perceptron(widths: Sequence[int]) -> nn.Sequential:
    layers: list[nn.Module] = [nn.Flatten()]
    for inputs, outputs in itertools.pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    return nn.Sequential(*layers[:-1])


def _convolutional(
    shape: tuple[int, ...], *, blocks: list[list[int]], dense: list[int]
) -> nn.Sequential:
    """Blocks of unpadded 3x3 convolutions with these channels, each pooled, then dense layers."""
    channels, *sides = shape
    layers: list[nn.Module] = []
    for block in blocks:
        for inputs, outputs in itertools.pairwise([channels, *block]):
            layers += [nn.Conv2d(inputs, outputs, 3), nn.ReLU()]
        layers.append(nn.MaxPool2d(2))
        channels, sides = block[-1], [max((side - 2 * len(block)) // 2, 1) for side in sides]
    return nn.Sequential(*layers, *_perceptron([channels * math.prod(sides), *dense]))


class _ConvolutionAsProduct(nn.Module):
    """An unpadded convolution of stride 1, as one product of all patches with all kernels.

    cuDNN is slow on an image's three channels. A column of ones carries the bias.
    """

    def __init__(self, plain: nn.Conv2d) -> None:
        super().__init__()
        self.weight, self.bias = plain.weight, plain.bias

    def forward(self, images: Tensor) -> Tensor:
        assert self.bias is not None
        height, width = self.weight.shape[2:]
        patches = images.permute(0, 2, 3, 1).unfold(1, height, 1).unfold(2, width, 1)
        rows = functional.pad(patches.flatten(3).flatten(0, 2), (0, 1), value=1.0)
        kernels = torch.cat([self.weight.flatten(1), self.bias[:, None]], 1)
        zeros = (0, -rows.shape[1] % CHANNEL_MULTIPLE)
        products = functional.linear(functional.pad(rows, zeros), functional.pad(kernels, zeros))
        return products.unflatten(0, patches.shape[:3]).permute(0, 3, 1, 2)


def rearrange_for_speed(network: nn.Module, *, for_tensor_cores: bool) -> None:
    """Change how a plain sequence of layers computes, but not its function or its parameters."""
    if type(network) is not nn.Sequential:
        return
    for position in range(len(network) - 1):
        first, second = network[position], network[position + 1]
        # The two commute, and pooling first leaves a quarter of the values to rectify.
        if isinstance(first, nn.ReLU) and isinstance(second, nn.MaxPool2d):
            network[position], network[position + 1] = second, first
    if for_tensor_cores and isinstance(network[0], nn.Conv2d):
        network[0] = _ConvolutionAsProduct(network[0])
