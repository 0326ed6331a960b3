"""Losses for PyTorch, called like `CrossEntropyLoss` or `BCEWithLogitsLoss`."""

from theory._errors import needs_extra

with needs_extra("experiments"):
    from theory._torch.modules import FormulaLoss, PolyTailLoss

__all__ = ["FormulaLoss", "PolyTailLoss"]
