"""The training objective. Methods differ by a formula and by tables with a row for each group.

The tables are tensors, not constants, so one compiled and captured step serves every weighting.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from experiments._data.dataset import Dataset
from experiments._sweep.spec import Method
from theory._torch import class_margins, margin_function
from theory._weights import importance_weights


class Objective(nn.Module):
    """The mean of weight * loss(scale * logits + shift), or group DRO's mixture of group means."""

    weight: Tensor
    scale: Tensor
    shift: Tensor
    mixture_step: Tensor
    log_mixture: Tensor

    def __init__(self, method: Method, dataset: Dataset, examples: np.ndarray) -> None:
        super().__init__()
        self.margin_loss = None if method.formula is None else _margin_loss(method.formula)
        self.robust = method.group_dro > 0
        tables = _tables(method, dataset, dataset.splits["train"].groups[examples])
        for name, table in tables.items():
            self.register_buffer(name, torch.tensor(table.astype(np.float32)))

    def forward(self, logits: Tensor, labels: Tensor, groups: Tensor) -> Tensor:
        logits = torch.addcmul(self.shift[groups], logits, self.scale[groups])
        if self.margin_loss is None:
            losses = functional.cross_entropy(logits, labels, reduction="none")
        else:
            losses = self.margin_loss(class_margins(logits, labels)).float()
        if self.robust:
            return self._worst_case_mixture(losses, groups)
        return (self.weight[groups] * losses).mean()

    def _worst_case_mixture(self, losses: Tensor, groups: Tensor) -> Tensor:
        """Sagawa et al.'s online step: groups gain weight exponentially in their mean loss."""
        member = groups == torch.arange(len(self.weight), device=groups.device)[:, None]
        means = (member * losses).sum(1) / member.sum(1).clamp(min=1)
        log_mixture = (self.log_mixture + self.mixture_step * means.detach()).log_softmax(0)
        self.log_mixture.copy_(log_mixture)
        return (log_mixture.exp() * means).sum()


@cache
def _margin_loss(formula: str) -> Callable[[Tensor], Tensor]:
    """One object a formula: a new one would be compiled anew."""
    return margin_function(formula)


def _tables(method: Method, dataset: Dataset, groups: np.ndarray) -> dict[str, np.ndarray]:
    counts = np.bincount(groups, minlength=len(dataset.group_names))
    sizes = np.maximum(counts, 1)
    share = sizes / sizes.max()
    own_class = np.eye(dataset.classes)[dataset.group_classes]

    # Logit adjustment, CDT and VS treat each class's logit by the size of that class. Where an
    # attribute divides the classes, they treat an example's margin by the size of its group.
    scale, shift = share**method.multiplicative, method.additive * np.log(share)
    classes = np.flatnonzero(counts) if dataset.trains_on_classes else np.arange(len(counts))
    if len(classes) == dataset.classes:
        scale, shift = (np.tile(row[classes], (len(counts), 1)) for row in (scale, shift))
    else:
        scale, shift = scale[:, None] * np.ones_like(own_class), shift[:, None] * own_class
    ldam_margin = method.margin * (counts[counts > 0].min() / sizes) ** 0.25
    shift -= ldam_margin[:, None] * own_class

    weight = np.zeros(len(counts))
    if method.capped_alpha is None:
        weight[groups] = importance_weights(groups, exponent=method.exponent)
    else:
        # s l(m / s) has the slope of l on the left, and s**(alpha + 1) times its tail.
        stretch = share ** ((1 - method.exponent) / (method.capped_alpha + 1))
        weight[groups] = importance_weights(groups)
        weight *= stretch / (2 * method.capped_alpha)
        scale /= stretch[:, None]
    return {
        "weight": weight,
        "scale": scale,
        "shift": shift,
        "mixture_step": np.array(method.group_dro),
        "log_mixture": np.where(counts > 0, 0.0, -np.inf),
    }
