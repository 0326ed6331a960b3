"""The functions that formulas may call, one entry each. To add one, edit `table.py` alone."""

from theory._functions.entry import Axiom, Function
from theory._functions.table import ENTRIES

FUNCTIONS = {function.name: function for function in ENTRIES}
ALIASES = {alias: function.name for function in ENTRIES for alias in function.aliases}
AXIOMS = {name: axiom for function in ENTRIES for name, axiom in function.axioms.items()}

__all__ = ["ALIASES", "AXIOMS", "FUNCTIONS", "Axiom", "Function"]
