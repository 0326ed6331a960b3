"""The kinds of claim. Each is a module with

- `read(fields) -> statement`, which validates the kind's own keys;
- `decide(statement, seconds) -> Finding`;
- `explain(statement, proof) -> Finding`, if the kind has certificates: the kernel's verdict on
  one, put into words with no search;
- `PRELOAD`, slow imports to make once, before a process is forked for each claim.
"""

from importlib import import_module
from types import ModuleType

# In the order in which they are checked: those with light imports first.
DEFAULT_SECONDS = {
    "inequality": 20.0,
    "constant": 40.0,
    "loss": 60.0,
    "rate": 60.0,
    "probability": 60.0,
    "descent": 120.0,
    "invariant": 180.0,
    "simulation": 300.0,
}
KINDS = tuple(DEFAULT_SECONDS)


def load_kind(kind: str) -> ModuleType:
    return import_module(f"{__name__}.{kind}")
