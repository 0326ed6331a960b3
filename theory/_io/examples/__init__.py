"""Labelled examples from a table or an .npz file, for `tailproof direction`."""

from theory._io.examples.choices import Choices, Examples
from theory._io.examples.npz import read_npz_examples
from theory._io.examples.table import read_table_examples

__all__ = ["Choices", "Examples", "read_npz_examples", "read_table_examples"]
