"""`PolyTailClassifier`: a linear classifier whose class weights still count on separable data."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from theory._directions.inputs import checked_alpha
from theory._errors import InputError
from theory._estimator import fits
from theory._estimator.design import Design
from theory._estimator.units import warn_of_drowned_features
from theory._estimator.weighting import LAWS, class_weights, law_weights
from theory._losses import named_loss, poly_tail

_MAX_LOSS_ALPHA = 500  # the family's constants overflow past this; its tail is exponential by then


class PolyTailClassifier(ClassifierMixin, BaseEstimator):
    """A linear classifier for imbalanced data, trained with a loss that decays as z^-alpha.

    Separable data gets the limit direction of gradient descent which, unlike that of the logistic
    loss, depends on the weights. Other data gets an L2-regularised fit of the smooth loss. Several
    classes are each fitted against the rest. Features in different units should be standardised
    first; `fit` warns when it matters.

    Parameters
    ----------
    alpha : the tail's exponent. `math.inf` is max-margin, or the logistic loss if not separable.
    class_weight : for classes in the ratio tau, "balanced" weights the rarer by tau, "law" by
        tau^(alpha + 2), and "corrected_law" by a value between the two, estimated to balance the
        class errors. In a regularised fit both laws are "balanced". Or a dict, or None.
    C : the inverse strength of the regularised fit's penalty.
    fit_intercept : whether the boundary may leave the origin.
    use_limit : False gives separable data the regularised fit too.

    Attributes
    ----------
    coef_, intercept_ : one row for two classes, and otherwise one a class.
    classes_ : the labels that have rows of positive weight, sorted.
    separable_ : whether `coef_` holds limit directions, which have length 1.
    """

    coef_: np.ndarray
    intercept_: np.ndarray
    classes_: np.ndarray
    separable_: bool

    def __init__(
        self,
        alpha: float = 0.25,
        *,
        class_weight: str | Mapping[Any, float] | None = "corrected_law",
        C: float = 0.1,
        fit_intercept: bool = True,
        use_limit: bool = True,
    ) -> None:
        self.alpha = alpha
        self.class_weight = class_weight
        self.C = C
        self.fit_intercept = fit_intercept
        self.use_limit = use_limit

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """A `sample_weight` of k counts its row k times."""
        alpha = checked_alpha(self.alpha)
        if not (isinstance(self.C, Real) and 0 < self.C < math.inf):
            raise InputError(f"C must be a positive number, not {self.C!r}")
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
        counts = _checked_counts(sample_weight, len(y))
        weights = counts * class_weights(self.class_weight, y, counts)
        if not weights.all():
            X, y, counts, weights = (part[weights > 0] for part in (X, y, counts, weights))
        self.classes_, classes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("two classes are needed, but the rows with weight hold only one class")
        shares = counts / (np.bincount(classes, counts)[classes] * len(self.classes_))
        fitted = [1] if len(self.classes_) == 2 else range(len(self.classes_))
        design = Design(X, shares, intercept=self.fit_intercept, sides=len(fitted))
        sides = [np.where(classes == k, 1.0, -1.0) for k in fitted]

        thetas = self._limit_directions(design, sides, counts, weights, alpha)
        self.separable_ = thetas is not None
        if thetas is None:
            loss = named_loss("logistic") if alpha > _MAX_LOSS_ALPHA else poly_tail(alpha)
            # At the logistic loss's curvature, C means what it does in LogisticRegression.
            costs = weights * (self.C / (4 * loss.second_derivative(0.0)))
            thetas = [fits.regularised_fit(design, signs, costs, loss) for signs in sides]
        # The penalty on a feature of this variance weighs as much as all the rows do.
        heard = math.inf if self.separable_ else 4 / (self.C * weights.sum())
        names = getattr(self, "feature_names_in_", None)
        warn_of_drowned_features(design, shares, sides, names, heard_from=heard)
        coef, intercept = map(np.array, zip(*map(design.original, thetas), strict=True))
        if self.separable_:
            lengths = np.hypot.reduce(coef, axis=1, initial=0)
            coef, intercept = coef / lengths[:, None], intercept / lengths
        self.coef_, self.intercept_ = coef, intercept
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """For two classes one score a row, positive for `classes_[1]`; otherwise one a class."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        scores = X @ self.coef_.T + self.intercept_
        return scores.ravel() if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[
            (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        ]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _limit_directions(
        self,
        design: Design,
        sides: list[np.ndarray],
        counts: np.ndarray,
        weights: np.ndarray,
        alpha: float,
    ) -> list[np.ndarray] | None:
        """One for each side, or None unless all have one: their scores must be comparable."""
        if not self.use_limit:
            return None
        thetas = []
        for signs in sides:
            own = weights
            if self.class_weight in LAWS and alpha < math.inf:
                corrected = self.class_weight == "corrected_law"
                own = law_weights(design, signs, counts, weights, alpha, corrected=corrected)
            theta = fits.limit_fit(design, signs, own, alpha)
            if theta is None:
                return None
            thetas.append(theta)
        return thetas


def _checked_counts(sample_weight: ArrayLike | None, count: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(count)
    given = np.full(count, sample_weight) if isinstance(sample_weight, Real) else sample_weight
    counts = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if counts.shape != (count,):
        raise InputError(f"sample_weight has shape {counts.shape}, but X has {count} rows")
    if counts.min() < 0 or not counts.any():
        raise InputError("sample_weight must not be negative, and not all of its weights zero")
    return counts
