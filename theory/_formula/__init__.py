"""Formulas as people type them."""

from typing import TYPE_CHECKING

from theory._formula.domain import at_values, domain_conditions
from theory._formula.parser import parse_condition, parse_tree, parse_value, rational_value
from theory._formula.spelling import check_spellings
from theory._formula.tokens import FormulaError
from theory._formula.tree import (
    Node,
    fold,
    links,
    name,
    number,
    substitute,
    unparse,
    variables,
    walk,
)
from theory._lazy import lazy_exports

if TYPE_CHECKING:
    from theory._formula.symbolic import Formula, parse_formula, symbol, to_sympy

# sympy is slow to import, and makes each fork slower. Most proofs need none of it.
__getattr__ = lazy_exports(
    __name__,
    dict.fromkeys(("Formula", "parse_formula", "symbol", "to_sympy"), f"{__name__}.symbolic"),
)

__all__ = [
    "Formula",
    "FormulaError",
    "Node",
    "at_values",
    "check_spellings",
    "domain_conditions",
    "fold",
    "links",
    "name",
    "number",
    "parse_condition",
    "parse_formula",
    "parse_tree",
    "parse_value",
    "rational_value",
    "substitute",
    "symbol",
    "to_sympy",
    "unparse",
    "variables",
    "walk",
]
