"""The [[setting]] tables of a sweep: losses by name, and grids of values to tune."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

from experiments._sweep.formulas import OwnLoss
from experiments._sweep.spec import EARLY_STOPPED, WORST_GROUP, Cell, Method
from theory._errors import InputError
from theory._io.toml import Fields, plain_key
from theory._losses import poly_tail

MAX_CANDIDATES = 10_000
# The first of each is the default.
CHOICES = {
    "precision": ("auto", "float32", "bfloat16"),
    "optimizer": ("sgd", "adamw"),
    "schedule": ("constant", "cosine"),
    "selection": ("balanced", WORST_GROUP),
}
FLAGS = ("undersample", "early_stopping", "keep_weights")
ADAMW_FIRST_BETA = 0.9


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
PARAMETER = Number(None, lambda value: abs(value) <= 1e6, "a number of size 1,000,000 at most")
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


def read_cells(sweep: Fields, *, epochs: int | None, keep_weights: bool) -> tuple[Cell, ...]:
    training, settings = sweep.table("training"), sweep.tables("setting")
    keys = {plain_key(key) for table in (training, *settings) for key in table.as_typed}
    formulas = _formulas(sweep.table("formulas"), keys)
    cells: list[Cell] = []
    for setting in settings:
        taken = {(cell.setting, cell.loss) for cell in cells}
        for cell in _cells(setting, training, formulas, epochs):
            if (cell.setting, cell.loss) in taken:
                raise sweep.error(f"two settings called {cell.setting} both train {cell.loss}")
            cells.append(replace(cell, keeps_weights=True) if keep_weights else cell)
        setting.finish()
        if len(cells) > MAX_CANDIDATES:
            raise sweep.error(f"there are more methods than the limit of {MAX_CANDIDATES:,}")
    if not cells:
        raise sweep.error("there is no [[setting]] table")
    training.finish()
    _check_names(sweep, cells)
    return tuple(cells)


def _formulas(fields: Fields, keys: set[str]) -> dict[str, OwnLoss]:
    formulas: dict[str, OwnLoss] = {}
    for name, text in fields.as_typed.items():
        if _spelling(name) in map(_spelling, [*LOSSES, *formulas]):
            raise fields.error(f"there is already a loss called {name}; choose another name")
        if not isinstance(text, str):
            raise fields.error(f"'{name}' must be a formula in z, in quotes")
        try:
            formulas[name] = OwnLoss(text, keys)
        except InputError as error:
            raise fields.error(f"{name}: {error}") from None
        for key in formulas[name].parameters:
            if key in ("name", "losses", *TRAINING_NUMBERS, *CHOICES, *FLAGS):
                raise fields.error(f"{name}: '{key}' is a key of every setting; rename it here")
    return formulas


def _spelling(name: str) -> str:
    return "-".join(name.lower().replace("_", " ").split())


def _cells(
    setting: Fields, training: Fields, formulas: dict[str, OwnLoss], epochs: int | None
) -> Iterator[Cell]:
    def holder(key: str) -> Fields:
        """A setting's own value comes before the one under [training]."""
        shared, own = key in training, key in setting
        return training if shared and not own else setting

    name = setting.text("name").strip()
    losses = _losses(holder("losses"), formulas)
    chosen = {key: holder(key).choice(key, names, names[0]) for key, names in CHOICES.items()}
    flags = {key: holder(key).flag(key, False) for key in FLAGS}
    shared = {
        key: [epochs] if key == "epochs" and epochs else _values(source, key, number)
        for key, number in TRAINING_NUMBERS.items()
        for source in [holder(key)]
    }
    if chosen["optimizer"] == "adamw" and "momentum" not in holder("momentum"):
        shared["momentum"] = [ADAMW_FIRST_BETA]
    if any(shared["group_dro"]) and (any(shared["exponent"]) or "poly-capped" in losses):
        raise setting.error("group_dro learns its own weights; leave out exponent and poly-capped")
    keys_of = LOSSES | {loss: own.parameters for loss, own in formulas.items()}
    for key in dict.fromkeys(itertools.chain(*keys_of.values())):
        takers = [loss for loss, keys in keys_of.items() if key in keys]
        if holder(key) is setting and key in setting and set(takers).isdisjoint(losses):
            raise setting.error(f"'{key}' has no effect here; it goes with {', '.join(takers)}")
    for loss in losses:
        grid = dict(shared)
        for key in keys_of[loss]:
            if loss in formulas and key not in holder(key):
                raise setting.error(f"{loss}: give its parameter a value here, such as {key} = 2")
            number = PARAMETER if loss in formulas else LOSS_NUMBERS[key]
            grid[key] = _values(holder(key), key, number)
        if math.prod(map(len, grid.values())) > MAX_CANDIDATES:
            raise setting.error(f"the grid has more points than the limit of {MAX_CANDIDATES:,}")
        for point in itertools.product(*grid.values()):
            values = dict(zip(grid, point, strict=True))
            try:
                method = _method(loss, formulas, values | chosen, flags["undersample"])
            except InputError as error:
                raise setting.error(f"{loss}: {error}") from None
            yield Cell(
                setting=name,
                loss=loss,
                candidate=", ".join(f"{k} = {values[k]:.15g}" for k in grid if len(grid[k]) > 1),
                early_stopping=flags["early_stopping"],
                keeps_weights=flags["keep_weights"],
                method=method,
            )


def _losses(fields: Fields, formulas: dict[str, OwnLoss]) -> list[str]:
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


def _method(
    loss: str, formulas: dict[str, OwnLoss], values: dict[str, Any], undersample: bool
) -> Method:
    formula = None
    if own := formulas.get(loss):
        formula = own.at({key: values.pop(key) for key in own.parameters})
    alpha = values.pop("alpha", None)
    if loss in _LEFT_PARTS:
        formula = poly_tail(alpha, 1, _LEFT_PARTS[loss]).formula.text
    return Method(
        epochs=int(values.pop("epochs")),
        batch_size=int(values.pop("batch_size")),
        formula=formula,
        undersample=undersample,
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
