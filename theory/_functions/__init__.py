"""The functions that formulas may call, one entry each. To add one, edit `table.py` alone."""

from theory._functions.entry import Axiom, Form, Function, library
from theory._functions.table import ENTRIES

FUNCTIONS = {function.name: function for function in ENTRIES}
ALIASES = {alias: function.name for function in ENTRIES for alias in function.aliases}
AXIOMS = {name: axiom for function in ENTRIES for name, axiom in function.axioms.items()}


def forms(back_end: str) -> dict[str, Form]:
    """The functions that have a form in "numpy", "mpmath" or "torch", which this imports."""
    found = {name: getattr(function, back_end) for name, function in FUNCTIONS.items()}
    return {name: f.loaded if isinstance(f, library) else f for name, f in found.items() if f}


__all__ = ["ALIASES", "AXIOMS", "FUNCTIONS", "Axiom", "Form", "Function", "forms"]
