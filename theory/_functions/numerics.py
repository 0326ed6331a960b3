"""Floating-point forms that a library lacks. No verdict depends on them."""

import math
from collections.abc import Callable
from typing import Any


def mpmath_erfcinv(x: Any) -> Any:
    import mpmath as mp

    if x > 1:
        return -mpmath_erfcinv(2 - x) if x < 2 else mp.nan
    if not x > 2**-64:
        return _far_erfcinv(x) if x > 0 else mp.nan
    with mp.extraprec(64):
        return mp.erfinv(1 - x)


def _far_erfcinv(x: Any) -> Any:
    """1 - x would lose x. So solve erfc(y) = exp(-s) U(1/2, 1/2, s)/sqrt(pi) for s = y**2."""
    import mpmath as mp

    square = start = -mp.log(x * mp.sqrt(mp.pi))
    for _ in range(mp.mp.prec.bit_length()):  # each of Newton's steps doubles the digits
        scaled = mp.hyperu(0.5, 0.5, square)
        square += (start + mp.log(scaled) - square) * scaled * mp.sqrt(square)
    return mp.sqrt(square)


def torch_erfcinv(x: Any) -> Any:
    import torch

    return -torch.special.ndtri(x / 2) / math.sqrt(2)


def torch_gamma(x: Any) -> Any:
    size = x.lgamma().exp()
    return size.where((x > 0) | (x.floor() % 2 == 0), -size)


def torch_polygamma(order: int) -> Callable[[Any], Any]:
    """By the zeta function, as torch's own polygamma(1, x) has only nine digits."""

    def form(x: Any) -> Any:
        import torch

        if order == 0:
            return x.digamma()
        return (-1.0) ** (order + 1) * math.factorial(order) * torch.special.zeta(order + 1, x)

    return form
