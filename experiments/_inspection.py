"""Trying a network on the data before any training, and telling one network from another."""

import hashlib
import platform
from collections.abc import Iterator
from dataclasses import replace
from types import CodeType
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from experiments._data.dataset import digest_of
from experiments._networks import build_network, seeded, trainable
from experiments._work import Fingerprint, Model
from theory._errors import InputError

# Unlike any usual number of classes or channels, so that a transposed result shows.
TRIAL_BATCH = 5


def inspect_model(model: Model, shape: tuple[int, ...], classes: int) -> Model:
    """The model, with what the engine has to know about it."""
    try:
        network = build_network(model, shape, classes, seed=0)
        with seeded(0), torch.no_grad():
            before = torch.get_rng_state()
            _require_logits(model, network(_trial_inputs(shape)), classes)
            draws = not torch.equal(before, torch.get_rng_state())
        if not trainable(network):
            raise InputError(f"{model.name} has no parameter to train")
        fingerprint = _fingerprint(model, shape, classes) if model.function else None
    except InputError:
        raise
    except Exception as error:  # the user's code may raise anything
        advice = "; set image_size under [data]" if len(shape) == 3 and not model.function else ""
        raise InputError(
            f"{model.name} fails on inputs of shape {shape} and {classes} classes "
            f"({type(error).__name__}: {error}){advice}"
        ) from error
    if model.function:
        model.function.pickled()
        if fingerprint != _fingerprint(model, shape, classes):
            raise InputError(
                f"{model.name} builds another network each time, even under one seed. Draw its "
                "random numbers from torch, numpy.random or random, and not from a new generator"
            )
    layers = list(network.modules())
    return replace(
        model,
        fingerprint=fingerprint,
        draws_random_numbers=draws,
        has_batch_norm=any(isinstance(layer, nn.modules.batchnorm._BatchNorm) for layer in layers),
        has_convolutions=any(isinstance(layer, nn.Conv2d) for layer in layers),
        takes_channels_last=_takes_channels_last(network, shape),
    )


def body_shapes(model: Model, shape: tuple[int, ...], classes: int) -> dict[str, torch.Size]:
    """Of the tensors outside the head, which is whatever changes with the number of classes."""
    own, wider = (build_network(model, shape, classes + more, seed=0) for more in (0, 1))
    other = wider.state_dict()
    return {key: x.shape for key, x in own.state_dict().items() if x.shape == other[key].shape}


def require_same_model(model: Model, shape: tuple[int, ...], classes: int) -> None:
    """A worker imports what the user's function imports, and may find another version of it."""
    if not model.fingerprint:
        return
    here = inspect_model(model, shape, classes).fingerprint
    assert here
    comparable = here.platform == model.fingerprint.platform
    if comparable and here.operations != model.fingerprint.operations:
        raise InputError(
            f"a worker builds another network from {model.name} than this process does. If a "
            "module that it imports has changed, start Python again, or update it on the cluster"
        )


def probe(network: nn.Module, shape: tuple[int, ...]) -> Tensor:
    """Its logits for fixed inputs, which other code around the same weights would not give."""
    with seeded(0), torch.no_grad():
        return network.eval()(_trial_inputs(shape))


def _trial_inputs(shape: tuple[int, ...]) -> Tensor:
    return 4 * torch.rand(TRIAL_BATCH, *shape, generator=torch.Generator().manual_seed(0)) - 2


def _require_logits(model: Model, result: Any, classes: int) -> None:
    found = tuple(result.shape) if isinstance(result, Tensor) else f"a {type(result).__name__}"
    if found != (TRIAL_BATCH, classes):
        raise InputError(
            f"{model.name} must give one logit for each class: for {TRIAL_BATCH} examples a "
            f"tensor of shape {(TRIAL_BATCH, classes)}, and not {found}"
        )


def _takes_channels_last(network: nn.Module, shape: tuple[int, ...]) -> bool:
    """`Tensor.view` fails in that layout, for one."""
    layout = torch.channels_last if len(shape) == 3 else torch.contiguous_format
    try:
        with seeded(0), torch.no_grad():
            network.to(memory_format=torch.channels_last)
            network(_trial_inputs(shape).contiguous(memory_format=layout))
    except RuntimeError:
        return False
    return True


class _Trace(TorchDispatchMode):
    """Every operation that torch carries out, with its constants and its tensors' shapes."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Any] = []

    def __torch_dispatch__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        self.lines.append(str(function))
        for leaf in tree_leaves((args, kwargs)):
            if isinstance(leaf, Tensor):
                self.lines.append(tuple(leaf.shape))
            elif isinstance(leaf, int | float | str):
                self.lines.append(leaf)
        return function(*args, **(kwargs or {}))


def _fingerprint(model: Model, shape: tuple[int, ...], classes: int) -> Fingerprint:
    """From what the network does and not from its file, which may hold comments, other models, or
    edits that this process has not imported."""
    network, inputs = build_network(model, shape, classes, seed=0), _trial_inputs(shape)
    values = [tensor.detach().clone() for tensor in (*network.parameters(), *network.buffers())]
    with seeded(0), _Trace() as trace:
        network.train()(inputs).sum().backward()
    with seeded(0), trace, torch.no_grad():
        network.eval()(inputs)
    layers = list(network.modules())
    # Constants that are neither parameters nor buffers.
    values += [x.detach() for layer in layers for x in vars(layer).values() if torch.is_tensor(x)]
    names = [(name, tensor.requires_grad) for name, tensor in network.named_parameters()]
    code = [part for kind in dict.fromkeys(map(type, layers)) for part in _own_code(kind)]
    return Fingerprint(
        operations=hashlib.sha256(repr((trace.lines, names, code)).encode()).hexdigest(),
        values=digest_of(tensor.to_dense().numpy() for tensor in values),
        platform=f"{platform.machine()} {platform.python_version()} {torch.__version__}",
    )


def _own_code(kind: type) -> Iterator[Any]:
    """The methods of a layer that is not torch's, for the branches that the trace did not take."""
    for base in kind.__mro__:
        if not base.__module__.startswith("torch."):
            for name, member in sorted(vars(base).items()):
                if name != "__init__" and hasattr(member, "__code__"):
                    yield from _constants_and_instructions(member.__code__)


def _constants_and_instructions(code: CodeType) -> Iterator[Any]:
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _constants_and_instructions(constant)
        else:
            yield sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant
