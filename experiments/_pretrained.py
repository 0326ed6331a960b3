"""A sweep's model, with initial weights from torchvision, timm, the Hugging Face Hub or a file."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import torch

from experiments._data.dataset import Dataset, digest_of
from experiments._downloads import downloading
from experiments._inspection import body_shapes, inspect_model
from experiments._networks import INCEPTIONS, is_timms
from experiments._work import Model
from theory._errors import InputError

TORCHVISION_DEFAULT = "IMAGENET1K_V1"
HUB_FILE = "model.safetensors"


def load_model(model: Model, weights: str | None, dataset: Dataset) -> Model:
    """`weights` is none, imagenet, a name of torchvision's, a file, or OWNER/NAME on the Hub."""
    name, shape = model.name, dataset.input_shape
    from_timm = not model.function and is_timms(name)
    if weights is None and from_timm and "." in name:
        weights = "imagenet"  # what follows the dot names a set of weights
    if weights is None or weights.lower() == "none":
        return inspect_model(model, shape, dataset.classes)
    if from_timm or (name in INCEPTIONS and not model.function):
        model = replace(model, options={"transform_input": True})
    model = inspect_model(model, shape, dataset.classes)
    by_timm = from_timm and weights.lower() == "imagenet"
    tensors = _from_timm(name, shape) if by_timm else _tensors(name, weights)
    body = body_shapes(model, shape, dataset.classes)
    # Old checkpoints lack this counter, which is unused while BatchNorm has a momentum.
    needed = [key for key in body if not key.endswith("num_batches_tracked")]
    for key in needed:
        if getattr(tensors.get(key), "shape", None) != body[key]:
            raise InputError(
                f"the weights {weights} are not those of {name}: "
                f"they have no {key} of shape {tuple(body[key])}"
            )
    arrays = {key: tensors[key].detach().float().numpy() for key in needed}
    return replace(model, pretrained=arrays, digest=digest_of(arrays.values()))


def _tensors(model: str, weights: str) -> Mapping[str, torch.Tensor]:
    path = Path(weights).expanduser()
    if path.is_file():
        return _from_file(path)
    if weights.lower().startswith("imagenet") and not path.suffix:
        named = weights.upper()
        return _from_torchvision(model, TORCHVISION_DEFAULT if named == "IMAGENET" else named)
    is_file_name = path.suffix in (".safetensors", ".pth", ".pt", ".bin")
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+", weights) and not is_file_name:
        return _from_hub(weights)
    raise InputError(
        f"there is no weights file {weights}. Pass a file, imagenet, none, "
        "or a Hugging Face model such as timm/resnet50.a1_in1k"
    )


# Downloaders and unpicklers raise many kinds of error, and the advice is the same for all.


def _from_file(path: Path) -> Mapping[str, torch.Tensor]:
    from safetensors.torch import load_file

    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except Exception as error:
        raise InputError(
            f"{path} is damaged, or is not a state dict saved by torch.save or safetensors "
            f"({type(error).__name__}). Delete it and fetch it again"
        ) from None


def _from_torchvision(model: str, name: str) -> Mapping[str, torch.Tensor]:
    from torchvision import models

    offered = models.get_model_weights(model).__members__ if model in models.list_models() else {}
    if name not in offered:
        raise InputError(
            f"torchvision has no weights {name} for {model}; choose from "
            + ", ".join([*offered, "none"])
        )
    url = offered[name].url
    try:
        with downloading():
            return models.get_model(model, weights=offered[name]).state_dict()
    except Exception as error:
        place = Path(torch.hub.get_dir(), "checkpoints", url.rpartition("/")[2])
        raise InputError(
            f"torchvision's weights for {model} are missing or damaged ({error}). Fetch {url} and "
            f"save it as {place}, or pass --weights with a file or with timm/{model}.a1_in1k"
        ) from None


def _from_timm(model: str, shape: tuple[int, ...]) -> Mapping[str, torch.Tensor]:
    from experiments import _timm

    try:
        with downloading():
            return _timm.pretrained_tensors(model, shape)
    except Exception as error:
        raise InputError(
            f"cannot get timm's weights for {model} ({type(error).__name__}). Fetch its {HUB_FILE} "
            "from https://huggingface.co/timm and pass that file as --weights, or pass none"
        ) from None


def _from_hub(repository: str) -> Mapping[str, torch.Tensor]:
    import huggingface_hub

    try:
        path = huggingface_hub.hf_hub_download(repository, HUB_FILE)
    except Exception as error:
        raise InputError(
            f"cannot download {repository} ({type(error).__name__}). Fetch {HUB_FILE} from "
            f"https://huggingface.co/{repository} and pass that file as --weights"
        ) from None
    return _from_file(Path(path))
