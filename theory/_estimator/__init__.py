"""The scikit-learn estimator. docs/estimator.md gives its options and the evidence for them."""

from theory._estimator.classifier import PolyTailClassifier

__all__ = ["PolyTailClassifier"]
