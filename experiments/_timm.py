"""Networks and weights from timm. It is slow to import, so only its own models import this."""

from functools import partial
from typing import Any

import timm
import torch
from torch import Tensor, nn

from experiments._data.dataset import IMAGENET_MEAN, IMAGENET_SD
from experiments._work import Model

PREFIX = "timm/"


def names() -> list[str]:
    return timm.list_models()


def knows(name: str) -> bool:
    return timm.is_model(name.removeprefix(PREFIX))


def build(model: Model, shape: tuple[int, ...], classes: int) -> nn.Module:
    network = _create(model.name, shape, num_classes=classes)
    expected: Any = network.pretrained_cfg
    if model.options.get("transform_input") and expected["mean"] != IMAGENET_MEAN:
        network.register_forward_pre_hook(partial(_rescale, expected["mean"], expected["std"]))
    return network


def pretrained_tensors(name: str, shape: tuple[int, ...]) -> dict[str, Tensor]:
    return _create(name, shape, pretrained=True).state_dict()


def _create(name: str, shape: tuple[int, ...], **options: Any) -> nn.Module:
    name = name.removeprefix(PREFIX)
    if getattr(timm.models.get_pretrained_cfg(name), "fixed_input_size", False):
        options["img_size"] = shape[1] if shape[1] == shape[2] else shape[1:]
    return timm.create_model(name, **options)


def _rescale(
    means: tuple[float, ...], sds: tuple[float, ...], network: nn.Module, inputs: tuple[Tensor]
) -> Tensor:
    """From ImageNet's mean and deviation to those that the weights were trained with."""
    channels = zip(inputs[0].unbind(1), IMAGENET_MEAN, IMAGENET_SD, means, sds, strict=True)
    return torch.stack([(x * our_sd + our - mean) / sd for x, our, our_sd, mean, sd in channels], 1)
