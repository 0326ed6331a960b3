"""A table's columns as rows of numbers. All that is learnt comes from the training rows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

# Rarer ones share the code of a category that training never met: all zeros.
MAX_CATEGORIES = 200
# A value this many deviations out is as good as any further, and cannot overflow a network.
MAX_DEVIATIONS = 1e4


@dataclass(frozen=True, kw_only=True)
class Encoding:
    """What scikit-learn's transformers learnt, as plain values that are kept without a pickle."""

    numeric: list[str]
    medians: list[float]
    means: list[float]
    sds: list[float]
    flagged: list[str]
    """Numeric columns with gaps, each of which gets a second column that marks them."""
    categories: dict[str, list[str]]
    decimal: str | None

    @classmethod
    def fit(cls, columns: Mapping[str, np.ndarray], decimal: str | None) -> "Encoding":
        """Columns are floats with NaN for gaps, or else categories."""
        from sklearn.impute import SimpleImputer
        from sklearn.preprocessing import OneHotEncoder, StandardScaler

        numeric = [name for name, values in columns.items() if values.dtype != object]
        medians, means, sds = [], [], []
        if numeric:
            imputer = SimpleImputer(strategy="median", keep_empty_features=True)
            filled = imputer.fit_transform(np.column_stack([columns[name] for name in numeric]))
            scaler = StandardScaler().fit(filled)
            medians, means, sds = (
                found.tolist() for found in (imputer.statistics_, scaler.mean_, scaler.scale_)
            )
        categories = {}
        for name in (name for name in columns if name not in numeric):
            encoder = OneHotEncoder(max_categories=MAX_CATEGORIES + 1).fit(columns[name][:, None])
            rare = encoder.infrequent_categories_[0]
            categories[name] = sorted(
                set(encoder.categories_[0]) - set([] if rare is None else rare)
            )
        return cls(
            numeric=numeric,
            medians=medians,
            means=means,
            sds=sds,
            flagged=[name for name in numeric if np.isnan(columns[name]).any()],
            categories=categories,
            decimal=decimal,
        )

    def transform(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        from sklearn.preprocessing import OneHotEncoder

        parts = []
        for name, median, mean, sd in zip(
            self.numeric, self.medians, self.means, self.sds, strict=True
        ):
            scaled = (np.nan_to_num(columns[name], nan=median) - mean) / sd
            parts.append(scaled.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS).astype(np.float32))
        parts += [np.isnan(columns[name]).astype(np.float32) for name in self.flagged]
        for name, known in self.categories.items():
            encoder = OneHotEncoder(
                categories=[known], handle_unknown="ignore", sparse_output=False, dtype=np.float32
            )
            parts.append(encoder.fit_transform(columns[name][:, None]))
        return np.column_stack(parts)
