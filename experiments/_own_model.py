"""The user's own function for building a network: finding it, and sending it to workers."""

import pkgutil
import runpy
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cloudpickle

from experiments._sweep.spec import ModelFunction
from theory._errors import InputError


class OwnFunction:
    """It travels with the code of its module, so a script's or a notebook's function will do."""

    def __init__(self, function: ModelFunction, name: str, folder: Path | None = None) -> None:
        self.name, self.folder = name, folder
        self._function: ModelFunction | None = function
        self._pickled = b""

    @classmethod
    def given(cls, function: ModelFunction) -> "OwnFunction":
        if not callable(function) or hasattr(type(function), "state_dict"):
            raise InputError(
                "model must be a function(input_shape, classes) that builds a torch.nn.Module, "
                f"so that each seed gets a new one; this is a {type(function).__name__}"
            )
        return cls(function, getattr(function, "__name__", "your function"))

    @classmethod
    def named(cls, name: str, folder: Path) -> "OwnFunction":
        """MODULE:FUNCTION, in that folder, the working folder, or an installed package."""
        module, _, attribute = name.partition(":")
        if not all(word.isidentifier() for word in [*module.split("."), attribute]):
            raise InputError(f"write your own model as package.module:function, not {name!r}")
        file = module.replace(".", "/") + ".py"
        home = (folder if (folder / file).is_file() else Path()).absolute()
        try:
            with _importing_from(home):
                if (home / file).is_file():
                    # An import would miss any edit since this process last imported the file.
                    function = runpy.run_path(str(home / file), run_name=module).get(attribute)
                else:
                    function = getattr(pkgutil.resolve_name(module + ":"), attribute, None)
        except Exception as error:
            raise InputError(
                f"cannot load the model {name}: {type(error).__name__}: {error}"
            ) from error
        if not callable(function):
            raise InputError(f"cannot load the model {name}: {module} has no function {attribute}")
        return cls(function, name, home)

    def __call__(self, shape: tuple[int, ...], classes: int) -> Any:
        with _importing_from(self.folder):
            if self._function is None:
                self._function = cloudpickle.loads(self._pickled)
            return self._function(shape, classes)

    def pickled(self) -> bytes:
        if not self._pickled:
            inner = getattr(self._function, "func", self._function)  # of a functools.partial
            module = sys.modules.get(getattr(inner, "__module__", ""), sys.modules["__main__"])
            cloudpickle.register_pickle_by_value(module)
            try:
                self._pickled = cloudpickle.dumps(self._function)
            except Exception as error:
                raise InputError(
                    f"the model {self.name} cannot be sent to the workers ({error}); "
                    "create that object inside the function"
                ) from error
            finally:
                cloudpickle.unregister_pickle_by_value(module)
        return self._pickled

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pickled": self.pickled(), "_function": None}


@contextmanager
def _importing_from(folder: Path | None) -> Iterator[None]:
    """Only for a while: a worker that inherited it could take the user's theory.py for ours."""
    added = [str(folder)] if folder else []
    sys.path[:0] = added
    try:
        yield
    finally:
        for entry in added:
            sys.path.remove(entry)
