"""The [[setting]] tables of a sweep: losses by name, and grids of values to tune."""

import itertools
import math
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from experiments._sweep.spec import EARLY_STOPPED, Cell, Method
from theory._errors import InputError
from theory._io.toml import Fields
from theory._losses import as_loss, poly_tail

MAX_CANDIDATES = 10_000
PRECISIONS = ("auto", "float32", "bfloat16")


class Number(NamedTuple):
    default: float | None
    allowed: Callable[[float], bool] = lambda value: 0 <= value <= 1e6
    wanted: str = "a number from 0 to 1,000,000"


def _count(default: int | None) -> Number:
    return Number(default, lambda n: 1 <= n <= 1e6 and n == int(n), "a whole number, 1 or more")


TRAINING_NUMBERS = {
    "epochs": _count(None),
    "learning_rate": Number(None, lambda value: 0 < value < 1e38, "a positive number"),
    "batch_size": _count(64),
    "momentum": Number(0, lambda value: 0 <= value < 1, "at least 0 and below 1"),
    "weight_decay": Number(0),
    "exponent": Number(0, lambda value: 0 <= value <= 100, "a number from 0 to 100"),
    "group_dro": Number(0),
}
LOSS_NUMBERS = {
    "alpha": Number(1, lambda value: 0 < value <= 100, "positive and at most 100"),
    "additive": Number(1),
    "multiplicative": Number(0.3),
    "margin": Number(0.5),
}
# Each built-in loss, and the numbers that it takes.
LOSSES = {
    "cross-entropy": (),
    "poly": ("alpha",),
    "poly-smooth": ("alpha",),
    "poly-capped": ("alpha",),
    "logit-adjustment": ("additive",),
    "cdt": ("multiplicative",),
    "ldam": ("margin",),
    "vs": ("additive", "multiplicative"),
}
_LEFT_PARTS = {"poly": "paper", "poly-smooth": "logistic", "poly-capped": "linear"}


def read_cells(sweep: Fields, *, epochs: int | None) -> tuple[Cell, ...]:
    formulas = _formulas(sweep.table("formulas"))
    training = sweep.table("training")
    cells: list[Cell] = []
    for setting in sweep.tables("setting"):
        taken = {(cell.setting, cell.loss) for cell in cells}
        for cell in _cells(setting, training, formulas, epochs):
            if (cell.setting, cell.loss) in taken:
                raise sweep.error(f"two settings called {cell.setting} both train {cell.loss}")
            cells.append(cell)
        setting.finish()
        if len(cells) > MAX_CANDIDATES:
            raise sweep.error(f"there are more methods than the limit of {MAX_CANDIDATES:,}")
    if not cells:
        raise sweep.error("there is no [[setting]] table")
    training.finish()
    _check_names(sweep, cells)
    return tuple(cells)


def _formulas(fields: Fields) -> dict[str, str]:
    formulas: dict[str, str] = {}
    for name, text in fields.as_typed.items():
        if _spelling(name) in map(_spelling, [*LOSSES, *formulas]):
            raise fields.error(f"there is already a loss called {name}; choose another name")
        if not isinstance(text, str):
            raise fields.error(f"'{name}' must be a formula in z, in quotes")
        try:
            formulas[name] = as_loss(text).formula.text
        except InputError as error:
            raise fields.error(f"{name}: {error}") from None
    return formulas


def _spelling(name: str) -> str:
    return "-".join(name.lower().replace("_", " ").split())


def _cells(
    setting: Fields, training: Fields, formulas: dict[str, str], epochs: int | None
) -> Iterator[Cell]:
    def holder(key: str) -> Fields:
        """A setting's own value comes before the one under [training]."""
        shared, own = key in training, key in setting
        return training if shared and not own else setting

    name = setting.text("name").strip()
    losses = _losses(holder("losses"), formulas)
    numbers = {
        key: [epochs] if key == "epochs" and epochs else _values(source, key, number)
        for key, number in (TRAINING_NUMBERS | LOSS_NUMBERS).items()
        for source in [holder(key)]
    }
    for key in LOSS_NUMBERS:
        if key in setting and not any(key in LOSSES.get(loss, ()) for loss in losses):
            takers = [loss for loss, keys in LOSSES.items() if key in keys]
            raise setting.error(f"'{key}' has no effect here; it goes with {', '.join(takers)}")
    if math.prod(map(len, numbers.values())) > MAX_CANDIDATES:
        raise setting.error(f"the grid has more points than the limit of {MAX_CANDIDATES:,}")
    fixed = {
        "precision": holder("precision").choice("precision", PRECISIONS, "auto"),
        "undersample": holder("undersample").flag("undersample", False),
    }
    if any(numbers["group_dro"]) and (any(numbers["exponent"]) or "poly-capped" in losses):
        raise setting.error("group_dro learns its own weights; leave out exponent and poly-capped")
    early_stopping = holder("early_stopping").flag("early_stopping", False)
    for loss in losses:
        keys = [*TRAINING_NUMBERS, *LOSSES.get(loss, ())]
        for point in itertools.product(*(numbers[key] for key in keys)):
            values = dict(zip(keys, point, strict=True))
            yield Cell(
                setting=name,
                loss=loss,
                candidate=", ".join(f"{k} = {values[k]:.15g}" for k in keys if len(numbers[k]) > 1),
                early_stopping=early_stopping,
                method=_method(loss, formulas, values | fixed),
            )


def _losses(fields: Fields, formulas: dict[str, str]) -> list[str]:
    known = {_spelling(name): name for name in [*LOSSES, *formulas]}
    typed = fields.texts("losses") or ["cross-entropy", "poly"]
    for name in typed:
        if _spelling(name) not in known:
            raise fields.error(
                f"there is no loss called {name!r}. Choose from {', '.join(known.values())}, "
                "or name your formula under [formulas]"
            )
    return list(dict.fromkeys(known[_spelling(name)] for name in typed))


def _values(fields: Fields, key: str, number: Number) -> list[float]:
    if key not in fields:
        return [fields.value(key) if number.default is None else float(number.default)]
    typed = fields.items(key)
    values = [float(Decimal(value)) for value in typed if type(value) in (int, Decimal)]
    if not values or len(values) < len(typed) or not all(map(number.allowed, values)):
        raise fields.error(f"'{key}' must be {number.wanted}, or a list of those to tune")
    return list(dict.fromkeys(values))


def _method(loss: str, formulas: dict[str, str], values: dict[str, Any]) -> Method:
    formula, alpha = formulas.get(loss), values.pop("alpha", None)
    if loss in _LEFT_PARTS:
        formula = poly_tail(alpha, 1, _LEFT_PARTS[loss]).formula.text
    return Method(
        epochs=int(values.pop("epochs")),
        batch_size=int(values.pop("batch_size")),
        formula=formula,
        capped_alpha=alpha if loss == "poly-capped" else None,
        **values,
    )


def _check_names(sweep: Fields, cells: list[Cell]) -> None:
    stopped = {cell.setting + EARLY_STOPPED for cell in cells if cell.early_stopping}
    for cell in cells:
        if not cell.setting or cell.setting in stopped:
            raise sweep.error(
                f"a setting cannot be called {cell.setting!r}: the name is empty, "
                "or early_stopping adds a row of that name"
            )
