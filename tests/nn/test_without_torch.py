import importlib
import sys

import pytest

from theory._errors import MissingExtraError


def test_a_missing_torch_gives_the_install_command(monkeypatch):
    for module in [name for name in sys.modules if name.startswith(("theory.nn", "theory._torch"))]:
        monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingExtraError, match=r"pip install .*\[experiments\]"):
        importlib.import_module("theory.nn")
