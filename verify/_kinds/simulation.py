"""A claim checked by one of the numerical experiments that come with tailproof."""

import inspect
from importlib import import_module

from theory._errors import InputError
from theory._io.toml import Fields
from verify._findings import Finding
from verify._kinds.fields import ClaimFields
from verify._simulations import SIMULATIONS
from verify._theories import Statement

PRELOAD = ("verify._simulations.checks", "theory._mixture.mean_gram", "theory._descent_flow")


def read(fields: ClaimFields) -> Statement:
    seed = fields.integer("seed", 0)
    if seed < 0:
        raise fields.error("'seed' must be 0 or more")
    options = fields.table("options")
    return {
        "simulation": fields.choice("simulation", SIMULATIONS),
        "seed": seed,
        "options": {key: _plain(options, key, value) for key, value in options.as_typed.items()},
    }


def _plain(options: Fields, key: str, value: object) -> object:
    """The option as a JSON value."""
    if isinstance(value, list):
        return [_plain(options, key, item) for item in value]
    if isinstance(value, str | int):
        return value
    return Fields({"value": value}, f"{options.where}, {key}").number("value")


def decide(statement: Statement, seconds: float) -> Finding:
    name, options = statement["simulation"], statement["options"]
    module, _, function = SIMULATIONS[name].partition(":")
    run = getattr(import_module(f"verify._simulations.{module}"), function)
    defaults = {
        key: parameter.default
        for key, parameter in inspect.signature(run).parameters.items()
        if key != "seed"
    }
    for key, value in options.items():
        if key not in defaults:
            known = ", ".join(defaults) or "none"
            raise InputError(f"the simulation {name} has no option '{key}'; its options: {known}")
        if not _is_like(value, defaults[key]):
            raise InputError(
                f"the option '{key}' of {name} takes a value like {defaults[key]!r}, not {value!r}"
            )
    return run(seed=statement["seed"], **options)


def _is_like(value: object, default: object) -> bool:
    if isinstance(default, tuple):
        return (
            isinstance(value, list) and bool(value) and all(_is_like(v, default[0]) for v in value)
        )
    return type(value) is type(default) or (type(value), type(default)) == (int, float)
