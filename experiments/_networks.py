"""The networks: the paper's, a small perceptron, and torchvision's by name."""

import difflib
import itertools
import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from experiments._data.dataset import Dataset
from experiments._work import Model, Problem
from theory._errors import InputError

HIDDEN_UNITS = 64
# Tensor cores multiply 16-bit channels eight at a time.
CHANNEL_MULTIPLE = 8


def initial_network(problem: Problem, seed: int) -> nn.Module:
    """Built on the CPU, so that a seed means the same network on every device."""
    dataset = problem.dataset
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = _build(problem.model.name, dataset.input_shape, dataset.classes)
    pretrained = {name: torch.tensor(array) for name, array in problem.model.pretrained.items()}
    network.load_state_dict(pretrained, strict=False)
    return network


def inspect_model(name: str, dataset: Dataset) -> tuple[Model, dict[str, torch.Size]]:
    """Try the network on the data. Also gives the shapes of all tensors outside its head."""
    shape = dataset.input_shape
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        try:
            network = _build(name, shape, dataset.classes)
            before = torch.get_rng_state()
            network(torch.zeros(2, *shape))
        except (RuntimeError, AssertionError) as error:
            raise InputError(
                f"{name} cannot take inputs of shape {shape} ({error}); set image_size under [data]"
            ) from None
        model = Model(
            name=name,
            draws_random_numbers=not torch.equal(before, torch.get_rng_state()),
            has_batch_norm=any(isinstance(layer, nn.BatchNorm2d) for layer in network.modules()),
        )
        # The head is whatever changes shape with the number of classes.
        wider = _build(name, shape, dataset.classes + 1).state_dict()
    tensors = network.state_dict().items()
    return model, {key: value.shape for key, value in tensors if value.shape == wider[key].shape}


def _build(name: str, shape: tuple[int, ...], classes: int) -> nn.Module:
    if name == "mlp":
        hidden = nn.Linear(math.prod(shape), HIDDEN_UNITS)
        return nn.Sequential(nn.Flatten(), hidden, nn.ReLU(), nn.Linear(HIDDEN_UNITS, classes))
    if name == "paper-cnn":
        _need_images(name, shape)
        return _paper_network(shape, classes)
    from torchvision import models

    known = ["mlp", "paper-cnn", *models.list_models(models)]
    if name not in known:
        close = ", ".join(difflib.get_close_matches(name, known)) or "resnet50"
        raise InputError(
            f"there is no model called {name!r}. Choose mlp, paper-cnn, or a torchvision "
            f"classifier such as {close}"
        )
    _need_images(name, shape)
    one_output = {"aux_logits": False, "init_weights": True}
    options = one_output if name in ("googlenet", "inception_v3") else {}
    return models.get_model(name, num_classes=classes, **options)


def _need_images(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) != 3:
        raise InputError(f"{name} needs images, but each example is {shape[0]} numbers; use mlp")


def _paper_network(shape: tuple[int, ...], classes: int) -> nn.Module:
    """Byrd and Lipton's network, which Wang et al. use: 1,522,754 parameters for two classes."""

    def block(*widths: int) -> list[nn.Module]:
        layers: list[nn.Module] = []
        for inputs, outputs in itertools.pairwise(widths):
            layers += [nn.Conv2d(inputs, outputs, 3), nn.ReLU()]
        return [*layers, nn.MaxPool2d(2)]

    channels, *sides = shape
    features = 128 * math.prod(max(((side - 4) // 2 - 6) // 2, 1) for side in sides)
    return nn.Sequential(
        *block(channels, 64, 64),
        *block(64, 128, 128, 128),
        nn.Flatten(),
        nn.Linear(features, 512),
        nn.ReLU(),
        nn.Linear(512, 128),
        nn.ReLU(),
        nn.Linear(128, classes),
    )


class _PaddedConvolution(nn.Module):
    """The same convolution with zero channels added to its input and its kernel."""

    def __init__(self, plain: nn.Conv2d) -> None:
        super().__init__()
        self.weight, self.bias = plain.weight, plain.bias
        self.geometry: tuple[Any, ...] = (plain.stride, plain.padding, plain.dilation)
        self.zeros = (0, 0, 0, 0, 0, -plain.in_channels % CHANNEL_MULTIPLE)

    def forward(self, images: Tensor) -> Tensor:
        images, kernel = (
            functional.pad(tensor, self.zeros).contiguous(memory_format=torch.channels_last)
            for tensor in (images, self.weight)
        )
        return functional.conv2d(images, kernel, self.bias, *self.geometry)


def rearrange_for_speed(network: nn.Module, *, pad_channels: bool) -> None:
    """Change how a plain sequence of layers computes, but not its function or its parameters."""
    if not isinstance(network, nn.Sequential):
        return
    for position in range(len(network) - 1):
        first, second = network[position], network[position + 1]
        # The two commute, and pooling first leaves a quarter of the values to rectify.
        if isinstance(first, nn.ReLU) and isinstance(second, nn.MaxPool2d):
            network[position], network[position + 1] = second, first
    if pad_channels and isinstance(network[0], nn.Conv2d):
        network[0] = _PaddedConvolution(network[0])
