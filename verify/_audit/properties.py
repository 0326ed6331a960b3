"""The properties of a loss that every audit reports."""

PROPERTIES = (
    "nonnegative",
    "continuous",
    "differentiable",
    "convex",
    "strictly_decreasing",
    "vanishes",
)
