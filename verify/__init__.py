"""Decide inequalities and audit losses, with evidence that a small kernel re-checks."""

from typing import TYPE_CHECKING

from theory._lazy import lazy_exports

if TYPE_CHECKING:
    from verify._audit import audit_loss
    from verify._prove import prove

__all__ = ["audit_loss", "prove"]

__getattr__ = lazy_exports(__name__, {"audit_loss": "verify._audit", "prove": "verify._prove"})
